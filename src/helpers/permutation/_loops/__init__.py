"""The loops that every backend runs on the host, either compiled or in plain NumPy.

`draws`, `panels` and `residuals` are compiled. Their twins in `uncompiled` give the same bits.
`swaps`, for columns with gaps, has no twin.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple


class Loops(NamedTuple):
    draw: Callable[..., None]
    draw_keys: Callable[..., None]
    flip: Callable[..., None]
    enumerate_subsets: Callable[..., None]
    copy_columns: Callable[..., None]
    moments: Callable[..., None]
    residualise: Callable[..., Any]
    project: Callable[..., Any]


@cache
def loops(compiled: bool) -> Loops:
    """Numba is imported only if it is asked for."""
    if not compiled:
        from helpers.permutation._loops import uncompiled

        return Loops._make(getattr(uncompiled, name) for name in Loops._fields)
    from helpers.permutation._loops import draws, panels, residuals

    return Loops(
        draws.draw,
        draws.draw_keys,
        draws.flip,
        draws.enumerate_subsets,
        panels.copy_columns,
        panels.moments,
        residuals.residualise,
        residuals.project,
    )
