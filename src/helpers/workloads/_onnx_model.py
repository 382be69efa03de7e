"""An ONNX model as a workload. Its size is the batch."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from helpers.errors import InputError, suggest
from helpers.system import machine
from helpers.workloads._protocol import Arrays, Workload
from helpers.workloads.random_inputs import random_inputs

_TYPES = {"float": "float32", "double": "float64"}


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
    size = 1

    def __init__(self, path: Path | None, providers: Sequence[str] = ()) -> None:
        available = onnxruntime.get_available_providers()
        for name in set(providers) - set(available):
            raise InputError(f"ONNX Runtime has no provider {name!r}. {suggest(name, available)}")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1 if not providers else machine.usable_cores()
        self._model = str(path) if path else generated()
        try:
            self._session = onnxruntime.InferenceSession(
                self._model, options, list(providers) or ["CPUExecutionProvider"]
            )
        except Exception as error:  # its errors share no base class
            raise InputError(f"{path}: cannot be loaded ({error}). Export it again.") from None

    def signature(self) -> list[list[tuple[str, str, list[int]]]]:
        """Name, dtype and shape of the inputs, then of the outputs; -1 is any length."""

        def described(node: Any) -> tuple[str, str, list[int]]:
            kind = node.type.removeprefix("tensor(").removesuffix(")")
            shape = [length if isinstance(length, int) else -1 for length in node.shape]
            return node.name, _TYPES.get(kind, kind), shape

        sides = (self._session.get_inputs(), self._session.get_outputs())
        return [list(map(described, nodes)) for nodes in sides]

    def inputs(self, size: int) -> Arrays:
        return random_inputs(self.signature()[0], size, seed=0, batch_only=True)

    def run(self, tile: Arrays) -> Arrays:
        names = [node.name for node in self._session.get_outputs()]
        return dict(zip(names, self._session.run(names, tile), strict=True))

    def check(self, tile: Arrays, result: Arrays) -> bool:
        """Against ONNX's own reference evaluator, which is NumPy."""
        from onnx.reference import ReferenceEvaluator

        expected = ReferenceEvaluator(self._model).run(list(result), tile)
        pairs = zip(expected, result.values(), strict=True)
        return all(np.allclose(*pair, rtol=1e-2, atol=1e-3) for pair in pairs)
