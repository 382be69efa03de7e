"""An ONNX model as a workload. Its size is the batch."""

import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from helpers.errors import InputError, listed, suggest
from helpers.formats.files import shown
from helpers.system import machine
from helpers.workloads._protocol import Arrays, Workload
from helpers.workloads.model_inputs import Feed, Input, Made, is_numeric, make_inputs

_TYPES = {"float": "float32", "double": "float64"}
_CALLS = "(calls)"  # beside the inputs, for `split`
_MOST_CALLS = 2**16
_SMALL_BYTES = 2**24
_BATCH = re.compile(r".*batch.*|bs|bsz", re.IGNORECASE)
# Of a first dimension: a batch's short names, and those that exporters make up.
_LIKELY_BATCH = re.compile(r"[nb]|none|\?|(unk_*|s|dynamicdimension\.)\d+", re.IGNORECASE)


def generated() -> bytes:
    """A small convolutional classifier with seeded, untrained weights: 96 x 96 RGB to 10 scores."""
    from onnx import TensorProto, helper, numpy_helper

    rng, nodes, weights, last = np.random.default_rng(0), [], [], "image"
    for layer, (before, after) in enumerate(pairwise((3, 32, 64, 64, 64, 10))):
        kernel = rng.standard_normal((after, before, 3, 3)) * (2 / 9 / before) ** 0.5
        weights.append(numpy_helper.from_array(kernel.astype(np.float32), f"w{layer}"))
        stride = 2 if layer in (0, 4) else 1
        shape: dict[str, Any] = {"pads": [1, 1, 1, 1], "strides": [stride, stride]}
        nodes.append(helper.make_node("Conv", [last, f"w{layer}"], [f"c{layer}"], **shape))
        nodes.append(helper.make_node("Relu", [f"c{layer}"], [last := f"r{layer}"]))
    nodes.append(helper.make_node("GlobalAveragePool", [last], ["scores"]))
    image = helper.make_tensor_value_info("image", TensorProto.FLOAT, ["batch", 3, 96, 96])
    scores = helper.make_tensor_value_info("scores", TensorProto.FLOAT, ["batch", 10, 1, 1])
    graph = helper.make_graph(nodes, "classifier", [image], [scores], weights)
    opsets = [helper.make_opsetid("", 17)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString()


class OnnxModel(Workload):
    """Where the model fixes its batch, a larger size is that many more calls, each a tile."""

    def __init__(self, path: Path | None, providers: Sequence[str], feed: Feed) -> None:
        available = onnxruntime.get_available_providers()
        if unknown := [name for name in providers if name not in available]:
            fix = suggest(unknown[0], available)
            raise InputError(f"ONNX Runtime has no provider {unknown[0]!r}. {fix}")
        self._name, self._feed = shown(path) if path else "onnx", feed
        self._model: str | bytes = str(path) if path else generated()
        self._session = self._opened(providers)
        if path and any("map(" in node.type for node in self._session.get_outputs()):
            self._model = _without_zipmap(path)
            self._session = self._opened(providers)
        self._inputs = list(map(_described, self._session.get_inputs()))
        self._outputs = self._numeric_outputs()
        self._dimensions = {node.name: node.shape for node in self._session.get_inputs()}
        axes = {name: _batch_axis(its) for name, its in self._dimensions.items()}
        self._batch_axes = {name: axis for name, axis in axes.items() if axis is not None}
        self._open_batch = bool(self._batch_axes)
        # The size by default: the batch that was given, or else the one that the model fixes.
        shapes = {each.name: feed.shapes.get(each.name, each.shape) for each in self._inputs}
        batched = self._batch_axes or dict.fromkeys(shapes, 0)
        batches = [shapes[name][axis] for name, axis in batched.items() if axis < len(shapes[name])]
        self.size = next((batch for batch in batches if batch > 0), 1)

    def signature(self) -> list[list[Input]]:
        """Name, dtype and shape of the inputs, then of the outputs; -1 is any length."""
        return [self._inputs, self._outputs]

    def content(self) -> bytes:
        """As a file would hold it."""
        return self._model if isinstance(self._model, bytes) else Path(self._model).read_bytes()

    def inputs(self, size: int) -> Arrays:
        arrays = self._made(size).announced(self._name)
        calls = 1 if self._open_batch else -(-size // self.size)
        if not self._open_batch and size % self.size:
            warnings.warn(
                f"{self._name}: its batch is fixed at {self.size}, so size {size} is run as "
                f"{calls * self.size}.",
                stacklevel=1,
            )
        if calls > _MOST_CALLS:
            raise InputError(
                f"{self._name}: its batch is fixed at {self.size}, so size {size:,} is over the "
                f"limit of {_MOST_CALLS:,} calls a pass. Give a smaller size."
            )
        return arrays if calls == 1 else arrays | {_CALLS: np.array(calls)}

    def guesses(self, size: int) -> list[str]:
        return self._made(size).guesses

    def split(self, inputs: Arrays) -> list[Arrays]:
        tile = {name: array for name, array in inputs.items() if name != _CALLS}
        return [tile] * int(inputs.get(_CALLS, 1))

    def run(self, tile: Arrays) -> Arrays:
        names = [each.name for each in self._outputs]
        return dict(zip(names, self._session.run(names, tile), strict=True))

    def check(self, tile: Arrays, result: Arrays) -> bool:
        pairs = zip(self._expected(list(result), tile), result.values(), strict=True)
        return all(np.allclose(*pair, rtol=1e-2, atol=1e-3) for pair in pairs)

    def _expected(self, names: list[str], tile: Arrays) -> Any:
        """By ONNX's own reference evaluator, which is NumPy. Where that would take minutes or
        lacks an operator, by ONNX Runtime on the CPU with no optimisation."""
        from onnx.reference import ReferenceEvaluator

        model = self._model
        model_bytes = len(model) if isinstance(model, bytes) else Path(model).stat().st_size
        if model_bytes + 32 * sum(array.nbytes for array in tile.values()) < _SMALL_BYTES:
            with suppress(Exception):  # its errors share no base class
                return ReferenceEvaluator(model).run(names, tile)
        return self._opened((), optimised=False).run(names, tile)

    def _made(self, size: int) -> Made:
        made = make_inputs(
            self._name, self._inputs, self._feed, size, seed=0, batch_axes=self._batch_axes
        )
        for name, axis in self._batch_axes.items():
            as_given = self._feed.shapes.get(name) == made.arrays[name].shape
            if not as_given and _is_doubtful(self._dimensions[name], axis):
                label = self._dimensions[name][axis] or "which has no name"
                made.guesses.append(
                    f"{name}'s first dimension ({label}) is taken for the batch, and set to {size}"
                )
        return made

    def _opened(self, providers: Sequence[str], optimised: bool = True) -> Any:
        options = onnxruntime.SessionOptions()
        # A batch is one tile, so only ONNX Runtime can spread it over the cores. Calls that run at
        # once share these threads, which must then not spin while they wait.
        options.intra_op_num_threads = machine.usable_cores()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        if not optimised:
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        try:
            session = onnxruntime.InferenceSession(
                self._model, options, list(providers) or ["CPUExecutionProvider"]
            )
        except Exception as error:  # ONNX Runtime's errors share no base class
            problem = f"{self._name}: cannot be loaded ({error})."
            raise InputError(f"{problem} Export it again.") from None
        # ONNX Runtime goes on without a provider that fails, both as it loads and in a call.
        session.disable_fallback()
        if failed := [name for name in providers if name not in session.get_providers()]:
            raise InputError(
                f"{self._name}: the provider {failed[0]} did not load, so the model would run on "
                f"{session.get_providers()[0]}. Install its libraries, or leave it out."
            )
        return session

    def _numeric_outputs(self) -> list[Input]:
        outputs = list(map(_described, self._session.get_outputs()))
        numeric = [each for each in outputs if is_numeric(each.dtype)]
        if others := [f"{x.name} ({x.dtype})" for x in outputs if x not in numeric]:
            problem = f"{self._name}: only tensors of numbers are served, and not {listed(others)}."
            if not numeric:
                raise InputError(f"{problem} Export it with such an output.")
            warnings.warn(problem, stacklevel=1)
        return numeric


def _described(node: Any) -> Input:
    kind = node.type[7:-1] if node.type.startswith("tensor(") else node.type
    shape = [length if isinstance(length, int) else -1 for length in node.shape]
    return Input(node.name, _TYPES.get(kind, kind), shape)


def _batch_axis(dimensions: Sequence[int | str | None]) -> int | None:
    """The one that the model calls its batch, as a recurrent one does its second; or else the
    first, if that is open."""
    for axis, label in enumerate(dimensions):
        if isinstance(label, str) and _BATCH.fullmatch(label):
            return axis
    return 0 if dimensions and not isinstance(dimensions[0], int) else None


def _is_doubtful(dimensions: Sequence[int | str | None], axis: int) -> bool:
    """Whether what is taken for the batch may be a length, such as that of a sound."""
    label = str(dimensions[axis])
    return not (_BATCH.fullmatch(label) or (len(dimensions) > 1 and _LIKELY_BATCH.fullmatch(label)))


def _without_zipmap(path: Path) -> bytes:
    """skl2onnx ends a classifier by turning its probabilities into a dict for each row. Here they
    stay a tensor, with a column for each class."""
    import onnx

    model = onnx.load(path)
    for node in model.graph.node:
        outputs = [each for each in model.graph.output if each.name in node.output]
        if node.op_type == "ZipMap" and outputs:
            classes = max(len(each.ints) + len(each.strings) for each in node.attribute)
            tensor = onnx.helper.make_tensor_type_proto(onnx.TensorProto.FLOAT, [None, classes])
            outputs[0].type.CopyFrom(tensor)
            node.CopyFrom(onnx.helper.make_node("Identity", node.input, node.output))
    if not any(each.domain in ("", "ai.onnx") for each in model.opset_import):
        model.opset_import.append(onnx.helper.make_opsetid("", 13))
    return model.SerializeToString()
