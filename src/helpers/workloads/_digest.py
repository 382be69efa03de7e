"""What tells one version of a workload from another.

With it `auto` does not mix up their timings, and a client refuses a worker that has older code.
"""

import ast
import dis
import hashlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

_PLAIN = (bool, int, float, complex, str, bytes, type(None))
_IMPORTERS = ("import_module", "__import__")
_WRAPPED = ("__func__", "__wrapped__", "py_func", "fget")  # by staticmethod, JAX, Numba, property


def of_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def of_script(path: Path) -> str:
    sources = (file.read_bytes().replace(b"\r\n", b"\n") for file in with_imports(path))
    return hashlib.sha256(b"".join(sources)).hexdigest()[:16]


def with_imports(path: Path) -> list[Path]:
    """A Python file, and all that it imports from its own folder."""
    files = [path.resolve()]
    for file in files:  # which grows
        for found in _imported(file.read_bytes(), file.parent, files[0].parent):
            if found not in files:
                files.append(found)
    return files


def _imported(source: bytes, folder: Path, top: Path) -> Iterator[Path]:
    modules: list[tuple[Path, str]] = []
    with suppress(SyntaxError, ValueError):  # importing it will say so
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                modules += [(top, alias.name) for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                start = folder.joinpath(*[".."] * (node.level - 1)) if node.level else top
                modules += [(start, f"{node.module or ''}.{alias.name}") for alias in node.names]
            elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(_IMPORTERS):
                modules += [
                    (top, str(x.value)) for x in node.args[:1] if isinstance(x, ast.Constant)
                ]
    for place, name in modules:
        for part in filter(None, name.split(".")):
            place = place / part
            candidates = (place.with_name(f"{part}.py"), place / "__init__.py")
            yield from (each.resolve() for each in candidates if each.is_file())


def of_object(workload: Any) -> str:
    """Of its attributes and its code, since a class from a notebook has no file. The functions,
    classes and constants of its own module count where that code uses them."""
    digest = hashlib.sha256()
    for part in _Walk(type(workload).__module__).parts(workload):
        content = part if isinstance(part, bytes | memoryview) else repr(part).encode()
        digest.update(f"{len(content)}:".encode())  # or 1 and 16 would pass for 11 and 6
        digest.update(content)
    return digest.hexdigest()[:16]


class _Walk:
    """It passes over what differs between two processes, or two runs of one cell: addresses, the
    order of a set, file names and line numbers."""

    def __init__(self, module: str) -> None:
        self._module = module
        self._seen: dict[int, Any] = {}  # the values are kept, so that no id is used twice

    def parts(self, value: Any) -> Iterator[Any]:
        if isinstance(value, _PLAIN):
            yield value
        elif isinstance(value, tuple):
            yield f"{len(value)} items"
            for each in value:
                yield from self.parts(each)
        elif id(value) not in self._seen:
            self._seen[id(value)] = value
            with suppress(Exception):  # an attribute may be anything, such as a lock
                yield from self._parts_of_other(value)

    def _parts_of_other(self, value: Any) -> Iterator[Any]:
        if isinstance(value, ModuleType):
            yield value.__name__
        elif isinstance(value, CodeType):
            yield from self.parts((value.co_code, value.co_names, value.co_consts))
        elif isinstance(value, FunctionType):
            yield from self._parts_of_function(value)
        elif isinstance(value, type):
            yield from self._parts_of_class(value)
        elif isinstance(value, set | frozenset):
            yield sorted(map(repr, value))
        elif isinstance(value, Mapping | list):
            yield from self.parts(tuple(value.items() if isinstance(value, Mapping) else value))
        elif type(value).__module__ == self._module:
            yield from self.parts((type(value), getattr(value, "__dict__", None)))
        elif inner := [getattr(value, name) for name in _WRAPPED if hasattr(value, name)]:
            yield from self.parts(inner[0])
        elif hasattr(value, "dtype") and (array := np.ascontiguousarray(value)).dtype != object:
            yield from (array.dtype.name, array.shape, array.reshape(-1).view(np.uint8).data)
        else:
            yield cloudpickle.dumps(value)

    def _parts_of_class(self, kind: type) -> Iterator[Any]:
        for each in kind.__mro__:
            if each.__module__ == self._module:
                members = vars(each).items()
                yield from self.parts(tuple(x for x in members if _is_written(*x)))
            else:
                yield each.__qualname__

    def _parts_of_function(self, function: FunctionType) -> Iterator[Any]:
        if function.__module__ != self._module:
            yield function.__qualname__
            return
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
        used = [function.__globals__.get(name) for name in _names(function.__code__)]
        # A list or a dict outside the workload is as likely a log or a cache as a setting.
        fixed = [each for each in (*cells, *used) if not isinstance(each, list | dict | set)]
        defaults = function.__defaults__, function.__kwdefaults__
        yield from self.parts((function.__code__, defaults, *fixed))


def _is_written(name: str, member: Any) -> bool:
    """As opposed to what Python adds to a class."""
    return isinstance(member, FunctionType) or not name.startswith(("__", "_abc_"))


def _names(code: CodeType) -> list[str]:
    """The globals that it reads."""
    own = [step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"]
    inner = [each for each in code.co_consts if isinstance(each, CodeType)]
    return own + [name for each in inner for name in _names(each)]
