"""The swaps of columns with gaps, for a tile."""

from typing import Any, NamedTuple

from helpers.permutation._arrays import Array
from helpers.permutation._compiling import compiled, inner
from helpers.permutation._cpu.tables import HALF, Tile
from helpers.permutation._loops.lineup import Lineup
from helpers.permutation._loops.swaps import Strip, add_swaps, find_gaps, new_strip
from helpers.permutation._simd import cast, load, store, where
from helpers.permutation._survey import Columns


class Gaps(NamedTuple):
    lineup: Lineup
    lower: Strip  # one for each half of the tile's lanes
    upper: Strip


def new_gaps(lineup: Lineup, dtype: Any) -> Gaps:
    return Gaps(lineup, new_strip(lineup, dtype), new_strip(lineup, dtype))


@compiled
def find_tiles_gaps(x: Array, columns: Columns, j: int, squares: bool, gaps: Gaps) -> None:
    """For the columns from j."""
    _fill(gaps.lower, x, columns, j, gaps.lineup)
    if not squares:
        _fill(gaps.upper, x, columns, j + HALF, gaps.lineup)


@inner
def _fill(strip: Strip, x: Array, columns: Columns, j: int, lineup: Lineup) -> None:
    """With y. A column that is left out may hold anything, and gets zeros."""
    unit = cast(load(columns.unit, j, HALF), x.dtype)
    shift = cast(load(columns.shift, j, HALF), x.dtype)
    for i in range(len(x)):
        y = load(x, i * x.shape[1] + j, HALF) * unit - shift
        store(strip.values, i * HALF, where(unit == 0, unit, y))
    find_gaps(strip, lineup)


@compiled
def swap_tile(gaps: Gaps, squares: bool, first: int, count: int, tile: Tile) -> None:
    """Fill `tile.swaps` for `count` permutations from `first`."""
    scales = tile.scale.astype(tile.swaps.dtype)
    tile.swaps[:count] = 0
    for half in range(1 if squares else 2):
        strip = gaps.upper if half else gaps.lower
        add_swaps(strip, gaps.lineup, first, count, scales, tile.swaps, half * HALF, squares)
