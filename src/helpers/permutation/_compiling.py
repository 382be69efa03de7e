"""Numba's compiler, with a cache wherever there is room for one."""

import warnings
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba

njit: Any = numba.njit  # its type hints lack some of the options
# A check for division by zero would keep a loop from being vectorised.
_OPTIONS = {"nogil": True, "error_model": "numpy"}


def compiled(function: Callable[..., Any]) -> Any:
    """`function` as machine code that releases the GIL. With no cache it is slow to start."""
    try:
        dispatcher: Any = njit(cache=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    except RuntimeError:  # neither the installation nor the home folder can be written
        _say_uncached()
        return njit(**_OPTIONS)(function)
    with suppress(AttributeError):  # Numba has no public way to survive a failed write
        dispatcher._cache.save_overload = _tolerant(dispatcher._cache.save_overload)
    with suppress(AttributeError):  # nor to notice that a function which this one calls has changed
        index = dispatcher._cache._cache_file
        index._source_stamp = index._source_stamp, _package_digest()
    return dispatcher


def inner(function: Callable[..., Any]) -> Any:
    """For a function that only compiled code calls. Its way in from Python would take longer to
    compile than it does itself."""
    return njit(no_cpython_wrapper=True, no_cfunc_wrapper=True)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """For one that must become part of its caller's loop."""
    return njit(inline="always")(function)


@cache
def _package_digest() -> int:
    return zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.rglob("*.py")))))


def _tolerant(save: Callable[..., None]) -> Callable[..., None]:
    def save_if_possible(*arguments: Any) -> None:
        try:
            save(*arguments)
        except OSError:  # such as a full disk
            _say_uncached()

    return save_if_possible


@cache
def _say_uncached() -> None:
    warnings.warn(
        "The compiled kernels cannot be saved, so every process compiles them again. Set "
        "NUMBA_CACHE_DIR to a folder that you can write.",
        stacklevel=1,
    )
