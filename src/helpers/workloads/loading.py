"""Finding a workload, and turning its faults into messages that name it."""

import os
import sys
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from helpers.errors import InputError, suggest
from helpers.workloads import _digest
from helpers.workloads._function import CheckedFunctionWorkload, FunctionWorkload
from helpers.workloads._own_modules import LateImports, forget_if_edited
from helpers.workloads._protocol import Arrays, Workload
from helpers.workloads.model_inputs import Feed, shapes_of

KERNELS = ("mandel_deep", "mandelbrot", "md5", "saxpy")
SUITE = ("dense", "stencil", "sparse", "fft", "sort", "nbody", "polynomial")
_MODULES = {
    **dict.fromkeys(KERNELS, "helpers.workloads._kernels"),
    **dict.fromkeys(SUITE, "helpers.workloads._suite"),
    "permutation": "helpers.permutation.workload",
    "onnx": "helpers.workloads._onnx_model",
}
BUILT_IN = tuple(_MODULES)
NOT_MODELS = tuple(name for name in BUILT_IN if name != "onnx")
_METHODS = ("inputs", "run", "check", "split", "carry", "checksum", "cost")


class WorkloadError(InputError):
    """A workload failed to import, raised, or gave a wrong result."""


class WrongResultError(WorkloadError):
    """A result failed the workload's own check."""


class Loaded(Workload):
    """A workload with its optional parts filled in, whose results are NumPy arrays."""

    def __init__(
        self, name: str, inner: Any, source: str, file: Path | None, maker: str = ""
    ) -> None:
        """`source` is how it was named. One that was given as a class or object has no `file`.
        `maker` is the function that makes its inputs, where `source` names one."""
        self.name, self.inner, self.source, self.file = name, inner, source, file
        self.maker = maker
        self.size = getattr(inner, "size", Workload.size)
        self.passes = getattr(inner, "passes", Workload.passes)
        for method in ("inputs", "run"):
            if not _defines(inner, method):
                raise WorkloadError(f"{source}: has no {method}(). Add it; see docs/workloads.md.")
        self.has_check = _defines(inner, "check")
        self._defined_in = {method: file or _file_of(inner, method) for method in _METHODS}
        is_own_code = source not in BUILT_IN and not is_model(source)
        self.object_digest = _digest.of_object(inner) if is_own_code else ""
        of_file = _digest.of_script if is_own_code else _digest.of_file
        self.digest = of_file(file) if file else self.object_digest
        self._late = LateImports(_digest.with_imports(file)[1:] if file and is_own_code else [])

    def inputs(self, size: int) -> Arrays:
        return self._arrays("inputs", self._call("inputs", size))

    def run(self, tile: Arrays) -> Arrays:
        return self._arrays("run", self._call("run", tile))

    def check(self, tile: Arrays, result: Arrays) -> bool:
        """With no check of its own, nothing fails; `has_check` tells the two apart."""
        return not self.has_check or bool(np.all(self._call("check", tile, result)))

    def split(self, inputs: Arrays) -> list[Arrays]:
        if tiles := [self._arrays("split", tile) for tile in self._call("split", inputs) or []]:
            return tiles
        raise WorkloadError(f"{self.source}: split() gave no tiles. Return a list of them.")

    def carry(self, tile: Arrays, result: Arrays) -> Arrays:
        return self._call("carry", tile, result)

    def checksum(self, results: Sequence[Arrays]) -> int:
        return int(self._call("checksum", results))

    def cost(self, size: int) -> tuple[float, float]:
        return self._call("cost", size)

    def shapes(self, tiles: Sequence[Arrays]) -> str:
        """What an ONNX model is sent in a pass. Other workloads say what their size means."""
        if not is_model(self.source):
            return ""
        calls = f", in {len(tiles):,} calls" if len(tiles) > 1 else ""
        return shapes_of(tiles[0]) + calls

    def verify(
        self, tiles: Sequence[Arrays], results: Sequence[Arrays], every: bool = False
    ) -> None:
        """Raise unless its own check passes the first and the last tile of a pass, or `every`."""
        for i in range(len(tiles)) if every else {0, len(tiles) - 1}:
            if not self.check(tiles[i], results[i]):
                raise WrongResultError(
                    f"{self.name}: wrong result for tile {i + 1} of {len(tiles)}, by its own "
                    "check(). Mend run() or check(); no time is reported."
                )

    def _blamed(self, method: str) -> AbstractContextManager[None]:
        return _blamed(self.source, f"{method}()", self._defined_in[method])

    def _call(self, method: str, *arguments: Any) -> Any:
        with self._blamed(method):
            if hasattr(self.inner, method):
                returned = getattr(self.inner, method)(*arguments)
            else:
                returned = getattr(Workload, method)(self, *arguments)
        if edited := self._late.edited():
            raise WorkloadError(
                f"{self.source}: {edited[0].name} was edited after the workload was loaded, and "
                "imported only then, so this is a mix of two versions. Restart the worker, or "
                "load the workload again."
            )
        return returned

    def _arrays(self, method: str, given: Any) -> Arrays:
        if isinstance(given, Mapping):
            with self._blamed(method):  # JAX raises only when read
                arrays = {str(name): np.asarray(array) for name, array in given.items()}
            if all(array.dtype.kind in "biuf" for array in arrays.values()):
                return arrays
        if isinstance(self.inner, FunctionWorkload):
            what = "its maker of inputs" if method == "inputs" else "the function"
            raise WorkloadError(
                f"{self.source}: {what} gave something that cannot be sent. Return real or "
                "integer numbers or arrays: one, or a tuple or a dict of them."
            )
        raise WorkloadError(
            f"{self.source}: {method}() gave a {type(given).__name__} that cannot be sent. "
            'Return a dict of real or integer arrays, such as {"y": y}.'
        )


def _defines(inner: Any, method: str) -> bool:
    return getattr(type(inner), method, None) not in (None, getattr(Workload, method))


def is_model(source: str) -> bool:
    return source == "onnx" or source.endswith(".onnx")


def load(
    source: Any,
    *,
    providers: Sequence[str] = (),
    shape: Mapping[str, Any] | Sequence[str] = (),
    inputs: Path | str | None = None,
) -> Loaded:
    """A workload from a built-in's name, `file.py:Class`, `model.onnx`, a class or an object.

    `file.py:function` takes its inputs from `inputs(size)` in that file, and
    `file.py:function+maker` from `maker(size)`.

    The options are for a model. `providers` are those of ONNX Runtime. `shape` gives its inputs'
    shapes, as {"ids": (1, 128)} or ["ids=1x128"], and `inputs` names a .npz of the arrays to send.
    """
    if (shape or inputs) and not (isinstance(source, str | os.PathLike) and is_model(str(source))):
        raise WorkloadError(
            f"{source}: makes its own inputs. Shapes and a file of inputs are for an ONNX model."
        )
    if isinstance(source, Loaded):
        return source
    if not isinstance(source, str | os.PathLike):
        return _from_object(source)
    source = os.fspath(source)
    if is_model(source):
        from helpers.workloads import _onnx_model

        path = None if source == "onnx" else Path(source)
        if path and not path.is_file():
            raise WorkloadError(f"{source}: no such file. Check the path.")
        model = _onnx_model.OnnxModel(path, providers, Feed.of(shape, inputs))
        return Loaded(Path(source).stem, model, source, path or Path(_onnx_model.__file__))
    if source in _MODULES:
        module = import_module(_MODULES[source])
        return Loaded(source, module.WORKLOADS[source], source, Path(str(module.__file__)))
    return _from_file(source)


def _from_object(given: Any) -> Loaded:
    name = given.__name__ if isinstance(given, type) else type(given).__name__
    with _blamed(name, f"{name}()", _file_of(given, "__init__")):
        inner = given() if isinstance(given, type) else given
    return Loaded(name.lower(), inner, name, file=None)


def _file_of(workload: Any, method: str) -> Path:
    """Where a method was defined. A notebook's cell has a file name of its own."""
    code = getattr(getattr(workload, method, None), "__code__", None)
    return Path(code.co_filename if code else "")


def _from_file(source: str) -> Loaded:
    path, names = locate(source)
    name, _, maker = names.partition("+")
    spec = spec_from_file_location(f"breakeven_workload_{path.stem}", path)
    assert spec is not None
    sys.modules[spec.name] = module = module_from_spec(spec)
    if str(path.resolve().parent) not in sys.path:
        sys.path.append(str(path.resolve().parent))  # so that it can import the files beside it
    forget_if_edited(_digest.with_imports(path)[1:])
    with _blamed(source, "importing it", path):
        # Not from cached bytecode, which misses an edit of the same length within a second.
        exec(
            compile(path.read_bytes(), spec.origin or path, "exec", dont_inherit=True), vars(module)
        )
    if not hasattr(module, name):
        raise WorkloadError(f"{path}: defines no {name!r}. {suggest(name, _defined_by(module))}")
    found = getattr(module, name)
    if callable(found) and not isinstance(found, type) and not hasattr(found, "run"):
        return Loaded(name.lower(), _of_function(found, module, maker, path), source, path, maker)
    if maker:
        raise WorkloadError(f"{source}: {name} has its own inputs(). Leave out +{maker}.")
    with _blamed(source, f"{name}()", path):
        inner = found() if isinstance(found, type) else found
    return Loaded(name.lower(), inner, source, path)


def _defined_by(module: ModuleType) -> list[str]:
    """Its workloads, and its own functions."""
    return [
        name
        for name, value in vars(module).items()
        if hasattr(value, "run") or getattr(value, "__module__", "") == module.__name__
    ]


def _of_function(function: Any, module: ModuleType, maker: str, path: Path) -> FunctionWorkload:
    if not callable(make := getattr(module, maker or "inputs", None)):
        raise WorkloadError(
            f"{path}: defines no function {maker or 'inputs'}(size) to make the inputs. Add it, or "
            f"name yours after a plus sign, as in {path}:work+make_inputs."
        )
    if callable(check := getattr(module, "check", None)):
        return CheckedFunctionWorkload(function, make, check)
    return FunctionWorkload(function, make)


def locate(source: str) -> tuple[Path, str]:
    """The file and the class of `file.py:Class`, without importing it."""
    file, _, name = source.rpartition(":")
    if not (file.endswith(".py") and name):
        raise WorkloadError(
            f"No workload {source!r}. {suggest(source, BUILT_IN)} Name your own as file.py:Class "
            "or file.py:function."
        )
    if not Path(file).is_file():
        raise WorkloadError(f"{file}: no such file. Check the path.")
    return Path(file), name


@contextmanager
def _blamed(source: str, step: str, file: Path) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if Path(frame.filename).name == file.name]
        line = lines[-1] if lines else getattr(error, "lineno", None)
        place = f"{source}, line {line}" if line else source
        raise WorkloadError(
            f"{place}: {step} raised {type(error).__name__}: {error}. Mend it or its input."
        ) from error
