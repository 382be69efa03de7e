"""The loops that every backend runs on the host, either compiled or in plain NumPy."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple


class Loops(NamedTuple):
    draw: Callable[..., None]
    flip: Callable[..., None]
    enumerate_subsets: Callable[..., None]
    copy_columns: Callable[..., None]
    moments: Callable[..., None]
    residualise: Callable[..., None]
    project: Callable[..., Any]


@cache
def loops(compiled: bool) -> Loops:
    """Numba is imported only if it is asked for."""
    if not compiled:
        from helpers.permutation import _uncompiled

        return Loops._make(getattr(_uncompiled, name) for name in Loops._fields)
    from helpers.permutation import _draws, _panels, _residuals

    return Loops(
        _draws.draw,
        _draws.flip,
        _draws.enumerate_subsets,
        _panels.copy_columns,
        _panels.moments,
        _residuals.residualise,
        _residuals.project,
    )
