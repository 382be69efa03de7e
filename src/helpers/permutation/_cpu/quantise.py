"""Rounding a tile's columns to the integers that the tables hold, and bounding what is left."""

from typing import Any

import numpy as np

from helpers.permutation._arrays import Array
from helpers.permutation._compiling import compiled, inlined, inner
from helpers.permutation._cpu.tables import HALF, LANES, LARGEST, SPARSE, SWEEP, Tile
from helpers.permutation._simd import (
    absolute,
    cast,
    interleave,
    keep,
    larger,
    load,
    nearest,
    store,
    total,
    where,
)
from helpers.permutation._survey import Columns

_HOEFFDING = 4.0  # a sum strays further than this with probability 2 exp(-2 * 4^2) = 3e-14


@compiled
def quantise(x: Array, columns: Columns, j: int, squares: bool, chances: Array, tile: Tile) -> None:
    """Round y for the columns from j, as finely as lets every sweep's sum fit 16 bits.

    With `squares`, the upper half of the lanes holds the squares of the lower.
    """
    n = len(x)
    tile.scale[:], tile.total[:], tile.base[:] = 0, 0, 0
    for start in range(0, n, SWEEP):
        for half in range(0, LANES, HALF):
            _measure(
                x, columns, j if squares else j + half, squares and half > 0, start, tile, half
            )
    for lane in range(LANES):
        width = tile.scale[lane]
        scale = (LARGEST - SWEEP) / width if width > 1e-290 else 1.0
        if columns.whole[j + (lane % HALF if squares else lane)]:
            scale = 2.0 ** np.floor(np.log2(scale))  # counts then leave no remainder
        tile.scale[lane] = scale
    for start in range(0, n, SWEEP):
        for half in range(0, LANES, HALF):
            _round(x, columns, j if squares else j + half, squares and half > 0, start, tile, half)
        _transpose(tile.rows, min(SWEEP, n - start), tile.remainders, start)
    for lane in range(LANES):
        _bound(tile, lane, n, chances)


@inlined
def _y(x: Array, i: int, j: int, unit: Any, shift: Any, squared: bool, precision: Any) -> Any:
    """Row i of 16 columns from j. A gap gives zero, and so does a column that is left out."""
    y = cast(load(x, i * x.shape[1] + j, HALF), precision) * cast(unit, precision)
    y = where(y == y, y - cast(shift, precision), 0)
    return y * y if squared else y


@inner
def _measure(
    x: Array, columns: Columns, j: int, squared: bool, start: int, tile: Tile, half: int
) -> None:
    """Raise `tile.scale` to the width of one sweep's sums, for the 16 lanes from `half`."""
    unit, shift = load(columns.unit, j, HALF), load(columns.shift, j, HALF)
    width = keep(load(x, 0, HALF), 0)
    for i in range(start, min(start + SWEEP, len(x))):
        width = width + absolute(_y(x, i, j, unit, shift, squared, x.dtype))
    store(tile.scale, half, larger(cast(width, np.float64), load(tile.scale, half, HALF)))


@inner
def _round(
    x: Array, columns: Columns, j: int, squared: bool, start: int, tile: Tile, half: int
) -> None:
    """Fill one half of one sweep's words, and leave the remainders in `tile.rows`."""
    unit, shift = load(columns.unit, j, HALF), load(columns.shift, j, HALF)
    scale, summed = load(tile.scale, half, HALF), load(tile.total, half, HALF)
    lift = zero = keep(load(tile.lifts, 0, HALF), 0)
    for i in range(start, min(start + SWEEP, len(x))):
        y = _y(x, i, j, unit, shift, squared, np.float64)
        rounded, summed = nearest(y * scale), summed + y
        store(tile.rows, (i - start) * LANES + half, cast(y * scale - rounded, x.dtype))
        whole = cast(rounded, np.int32)
        _pack(tile.rounded, i, whole, half)
        lift = lift + larger(zero - whole, zero)
    _pack(tile.lifts, start // SWEEP, lift, half)
    store(tile.base, half, load(tile.base, half, HALF) - cast(lift, np.float64))
    store(tile.total, half, summed)


@inner
def _transpose(rows: Array, count: int, remainders: Array, start: int) -> None:
    """Copy a sweep's remainders to their lanes, four rows of four lanes at a time."""
    rows[count:] = 0
    stride = remainders.shape[1]
    for lane in range(0, LANES, 4):
        for i in range(0, count, 4):
            at, to = i * LANES + lane, lane * stride + start + i
            low02, high02 = interleave(load(rows, at, 4), load(rows, at + 2 * LANES, 4))
            low13, high13 = interleave(load(rows, at + LANES, 4), load(rows, at + 3 * LANES, 4))
            first, second = interleave(low02, low13)
            third, fourth = interleave(high02, high13)
            store(remainders, to, first)
            store(remainders, to + stride, second)
            store(remainders, to + 2 * stride, third)
            store(remainders, to + 3 * stride, fourth)


@inlined
def _pack(words: Array, row: int, values: Any, half: int) -> None:
    """A negative low half borrows from the high one, and gives it back once the sum is lifted."""
    store(words, row * HALF, load(words, row * HALF, HALF) + (values << 16) if half else values)


@inner
def _bound(tile: Tile, lane: int, n: int, chances: Array) -> None:
    """Bound the remainders' sum: by the worst case and, for random draws, by Hoeffding."""
    remainders = tile.remainders[lane]
    signed = size = squares = expected = nonzero = keep(load(remainders, 0, HALF), 0)
    for i in range(0, n, HALF):
        value = load(remainders, i, HALF)
        signed, size, squares = signed + value, size + absolute(value), squares + value * value
        nonzero = nonzero + cast(cast(absolute(value) > 0, np.int32), remainders.dtype)
        if len(chances):
            expected = expected + value * load(chances, i, HALF)
    least, most = (total(signed) - total(size)) / 2, (total(signed) + total(size)) / 2
    if len(chances):
        reach = _HOEFFDING * np.sqrt(total(squares))
        least, most = max(least, total(expected) - reach), min(most, total(expected) + reach)
    slack = 1e-5 * total(size)  # for the rounding in these sums
    tile.least[lane], tile.most[lane], tile.lengths[lane] = least - slack, most + slack, -1
    if total(nonzero) <= n // SPARSE:
        tile.lengths[lane] = 0
        for i in range(n if total(nonzero) else 0):
            if remainders[i] != 0:
                tile.listed[lane, tile.lengths[lane]] = i
                tile.lengths[lane] += 1
