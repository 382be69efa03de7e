"""What tells one version of a workload from another, so that `auto` does not mix them up."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType
from typing import Any

import cloudpickle


def of_file(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]


def of_object(workload: Any) -> str:
    """Of its methods' code and its attributes, since a class from a notebook has no file."""
    digest = hashlib.sha256()
    for kind in type(workload).__mro__:
        for member in vars(kind).values():
            if code := getattr(member, "__code__", None):
                digest.update(repr(list(_parts(code))).encode())
    with suppress(Exception):  # an attribute may be anything, such as a lock
        digest.update(cloudpickle.dumps(vars(workload)))
    return digest.hexdigest()[:16]


def _parts(code: CodeType) -> Iterator[Any]:
    """All but the file and the line, which change each time that a cell is run."""
    yield code.co_code, code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _parts(constant)
        else:
            yield constant
