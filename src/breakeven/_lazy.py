"""A package's public names, each imported on first use.

Every worker, measuring process and command imports some part of a package. None should wait for
pandas or Matplotlib unless it uses them.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def exports(package: str, **modules: str) -> Callable[[str], Any]:
    """The package's `__getattr__`, from the module within it that has each name."""

    def find(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{modules[name]}"), name)

    return find
