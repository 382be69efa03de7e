"""Adding the swaps of columns with gaps to a tile's rounded sums."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from helpers.permutation._compiling import compiled, inlined, inner
from helpers.permutation._cpu.tables import HALF, LANES, Tile
from helpers.permutation._job import Lineup
from helpers.permutation._loops.swaps import Strip, find_gaps, new_strip, swap
from helpers.permutation._simd import cast, load, nearest, store
from helpers.permutation._survey import Columns

Array = NDArray[Any]


class Gaps(NamedTuple):
    lineup: Lineup
    lower: Strip  # one for each half of the tile's lanes
    upper: Strip


def new_gaps(lineup: Lineup, dtype: Any) -> Gaps:
    shape = len(lineup.marked), len(lineup.marks)
    return Gaps(lineup, new_strip(*shape, dtype), new_strip(*shape, dtype))


@compiled
def find_tiles_gaps(
    x: Array, columns: Columns, j: int, squares: bool, gaps: Gaps, tile: Tile
) -> None:
    """For the columns from j, which `quantise` has just rounded."""
    _fill(gaps.lower, x, columns, j, gaps.lineup)
    if not squares:
        _fill(gaps.upper, x, columns, j + HALF, gaps.lineup)
    for lane in range(LANES):
        if tile.least[lane] != tile.most[lane]:  # or else its swaps need no rounding either
            tile.least[lane] -= 0.5
            tile.most[lane] += 0.5


@inner
def _fill(strip: Strip, x: Array, columns: Columns, j: int, lineup: Lineup) -> None:
    unit = cast(load(columns.unit, j, HALF), x.dtype)
    shift = cast(load(columns.shift, j, HALF), x.dtype)
    for i in range(len(x)):
        store(strip.values, i * HALF, load(x, i * x.shape[1] + j, HALF) * unit - shift)
    find_gaps(strip, lineup)


@compiled
def add_swaps(gaps: Gaps, squares: bool, first: int, count: int, tile: Tile) -> None:
    """To `tile.sums`, which hold `count` relabellings from `first`."""
    lineup, lower, upper = gaps
    sums, leftovers = tile.sums, tile.leftovers
    lower_scale = cast(load(tile.scale, 0, HALF), leftovers.dtype)
    upper_scale = cast(load(tile.scale, HALF, HALF), leftovers.dtype)
    for r in range(count):
        to_lower, to_upper, _ = swap(lower, lineup, first + r)
        if not squares:
            to_upper, _, _ = swap(upper, lineup, first + r)
        _add(sums, leftovers, r * LANES, to_lower * lower_scale)
        _add(sums, leftovers, r * LANES + HALF, to_upper * upper_scale)


@inlined
def _add(sums: Array, leftovers: Array, at: int, amount: Any) -> None:
    rounded = nearest(amount)
    store(sums, at, load(sums, at, HALF) + cast(rounded, np.int32))
    store(leftovers, at, amount - rounded)
