"""The screen for Welch's t, whose score S / sqrt(V) needs each permutation's sum of squares too.

It works as `screen` does. To do without roots and quotients, it holds S |S| against V times the
threshold's signed square.

V = a + b Q + c S^2 is written as level + b P - tilt S + c S^2, where P is the sum of
(y / length)^2: squares of y stay whole or sparse where y is, and those of z would not.

The maxima are of S / sqrt(U), where U is V, or 1 if they are to be the pooled t's.
"""

from typing import Any

import numpy as np

from helpers.permutation._arrays import Array
from helpers.permutation._compiling import compiled, inlined, inner
from helpers.permutation._cpu.screen import SLACK, Test, enqueue, fetch_bits
from helpers.permutation._cpu.tables import HALF, LANES, Tile, exact_sum, in_float32
from helpers.permutation._simd import (
    absolute,
    any_negative,
    as_bits,
    larger,
    largest,
    load,
    multiply_add,
    signs,
    sqrt,
    store,
    where,
)
from helpers.permutation._survey import Columns

# Where each gauge starts. S is (sum - offset) * slope, give or take its band, and V is off by no
# more than its own. The bar is the threshold's signed square, and the weight is minus the
# square of the column's.
_S_OFFSET, _S_SLOPE, _S_BAND, _P_SLOPE, _LEVEL, _TILT, _C, _V_BAND = range(0, 8 * HALF, HALF)
_BAR, _WEIGHT, _PENALTY, _U_SLOPE, _U_LEVEL, _U_BAND = range(8 * HALF, 14 * HALF, HALF)
_FAR = 1e15  # beyond any score, and its square is still a float32


@compiled
def screen_welch(
    tile: Tile,
    columns: Columns,
    j: int,
    test: Test,
    first: int,
    count: int,
    counts: Array,
    maxima: Array,
) -> None:
    """Judge `tile.sums`, which hold `count` permutations from `first`, for 16 columns from j."""
    _set_gauges(tile, columns, j, test.pooled_maxima)
    best = maxima[first : first + count]
    reached, queued = np.zeros(HALF, np.int32), np.zeros(HALF, np.int64)
    suspects = _count_roughly(tile, best, test.two_sided, reached)
    _queue(tile, suspects, best, test.two_sided, reached, queued)
    for lane in range(HALF):  # a lane at a time, so that its remainders stay in the cache
        at = j + lane
        length, rest, marked = columns.length[at], columns.rest[at], columns.marked[at]
        for k in range(queued[lane]):
            r, uncounted = tile.queues[lane, k] >> 1, tile.queues[lane, k] & 1
            if k + 1 < queued[lane]:
                fetch_bits(test.bits, first + (tile.queues[lane, k + 1] >> 1))
            sum_y = exact_sum(tile, lane, r, test.bits, first + r)
            sum_yy = exact_sum(tile, HALF + lane, r, test.bits, first + r)
            s = (sum_y - marked * rest) / length
            q = (sum_yy - 2 * rest * sum_y + marked * rest**2) / length**2
            v = columns.a[at] + columns.b[at] * q + columns.c[at] * s**2
            s = abs(s) if test.two_sided else s
            score = s / np.sqrt(max(v, 1e-30))
            reached[lane] += uncounted & (score >= columns.threshold[at])
            best[r] = max(best[r], (s if test.pooled_maxima else score) * columns.weight[at])
        counts[at] += reached[lane]


@inner
def _count_roughly(tile: Tile, best: Array, two_sided: bool, reached: Array) -> Array:
    """Count every sum as it stands, and give the permutations that need a second look."""
    sums, swaps, gauges, suspects, listed = tile.sums, tile.swaps, tile.gauges, tile.suspects, 0
    counted = load(reached, 0, HALF)
    for r in range(len(best)):
        s, p = _pair(sums, r)
        if len(swaps):
            more_s, more_p = _pair(swaps, r)
            s, p = s + more_s, p + more_p
        _, v, square, error = _read(s, p, gauges, two_sided)
        short, doubt = _judge(gauges, v, square, error)
        counted = counted + signs(short)
        behind = _lag(gauges, v, square, error, best[r])
        suspects[np.uint64(listed)] = r  # the next overwrites it, unless it is one
        listed += any_negative(doubt, behind)
    store(reached, 0, counted)
    return suspects[:listed]


@inner
def _queue(
    tile: Tile, suspects: Array, best: Array, two_sided: bool, reached: Array, queued: Array
) -> None:
    """Queue each pair of sums that must be made exact."""
    sums, swaps, gauges, queues = tile.sums, tile.swaps, tile.gauges, tile.queues
    for r in suspects:
        s, p = _pair(sums, r)
        if len(swaps):
            more_s, more_p = _pair(swaps, r)
            s, p = s + more_s, p + more_p
        s, v, square, error = _read(s, p, gauges, two_sided)
        short, doubt = _judge(gauges, v, square, error)
        store(reached, 0, load(reached, 0, HALF) - (signs(doubt) & signs(short)))
        rivals = as_bits(signs(_lag(gauges, v, square, error, best[r])) > 0)
        if rivals & (rivals - 1):
            rivals &= _near_the_top(gauges, s, v)
        enqueue(queues, queued, r, as_bits(signs(doubt) > 0), rivals)


@inlined
def _pair(array: Array, r: int) -> tuple[Any, Any]:
    return in_float32(array, r * LANES, HALF), in_float32(array, r * LANES + HALF, HALF)


@inlined
def _read(s: Any, p: Any, gauges: Array, two_sided: bool) -> tuple[Any, Any, Any, Any]:
    """From each lane's rounded sums: S, V and S |S|, and how far the last may be off."""
    s = (s - load(gauges, _S_OFFSET, HALF)) * load(gauges, _S_SLOPE, HALF)
    v = multiply_add(p, load(gauges, _P_SLOPE, HALF), load(gauges, _LEVEL, HALF))
    v = multiply_add(s, multiply_add(s, load(gauges, _C, HALF), load(gauges, _TILT, HALF)), v)
    size, band = absolute(s), load(gauges, _S_BAND, HALF)
    if two_sided:
        s = size
    return s, v, s * size, multiply_add(size, band + band, band * band)


@inlined
def _judge(gauges: Array, v: Any, square: Any, error: Any) -> tuple[Any, Any]:
    """Both are negative where the answer is yes: has the lane reached its threshold, and is that
    in doubt?"""
    bar = load(gauges, _BAR, HALF)
    short = multiply_add(bar, v, -square)
    return short, absolute(short) - multiply_add(absolute(bar), load(gauges, _V_BAND, HALF), error)


@inlined
def _lag(gauges: Array, v: Any, square: Any, error: Any, best: float) -> Any:
    """Negative in the lanes whose weighted score may be above the best so far."""
    leader, weight = np.float32(best if best > -_FAR else -_FAR), load(gauges, _WEIGHT, HALF)
    bar = multiply_add(load(gauges, _U_BAND, HALF), -leader * leader, load(gauges, _PENALTY, HALF))
    bar = multiply_add(_u(gauges, v), leader * abs(leader), bar)
    return multiply_add(square + error, weight, bar)


@inlined
def _u(gauges: Array, v: Any) -> Any:
    return multiply_add(v, load(gauges, _U_SLOPE, HALF), load(gauges, _U_LEVEL, HALF))


@inlined
def _near_the_top(gauges: Array, s: Any, v: Any) -> int:
    """The lanes whose weighted score may be the tile's largest."""
    weight, s_band = sqrt(-load(gauges, _WEIGHT, HALF)), load(gauges, _S_BAND, HALF)
    least = sqrt(larger(_u(gauges, v) - load(gauges, _U_BAND, HALF), 1e-30))
    most = sqrt(larger(_u(gauges, v) + load(gauges, _U_BAND, HALF), 1e-30))
    high, low = (s + s_band) * weight, (s - s_band) * weight
    high, low = high / where(high > 0, least, most), low / where(low > 0, most, least)
    return as_bits(high >= largest(low - load(gauges, _PENALTY, HALF)))


@inner
def _set_gauges(tile: Tile, columns: Columns, j: int, pooled_maxima: bool) -> None:
    gauges = tile.gauges
    for lane in range(HALF):
        at = j + lane
        if not columns.weight[at]:  # it never reaches its bar, and is never a rival
            gauges[lane::HALF] = 0
            gauges[_LEVEL + lane], gauges[_BAR + lane], gauges[_PENALTY + lane] = 1, 1, np.inf
            gauges[_U_LEVEL + lane] = 1
            continue
        length, rest, marked = columns.length[at], columns.rest[at], columns.marked[at]
        a, b, c, threshold = columns.a[at], columns.b[at], columns.c[at], columns.threshold[at]
        s_offset, s_slope, s_band = _linear(tile, lane, marked * rest, 1 / length)
        p_offset, p_slope, p_band = _linear(tile, HALF + lane, 0.0, b / length**2)
        level, tilt = a - b * marked * (rest / length) ** 2, -2 * b * rest / length
        largest_s = np.sqrt(marked)
        largest_p = abs(b) * tile.total[HALF + lane] / length**2
        s_band += SLACK / 4 * (abs(s_offset) * s_slope + largest_s)
        v_band = p_band + (abs(tilt) + abs(c) * (2 * largest_s + s_band)) * s_band
        v_band += SLACK * (abs(level) + largest_p + abs(tilt) * largest_s + abs(c) * marked)
        gauges[_S_OFFSET + lane], gauges[_S_SLOPE + lane] = s_offset, s_slope
        gauges[_S_BAND + lane], gauges[_V_BAND + lane] = s_band, v_band
        gauges[_P_SLOPE + lane], gauges[_LEVEL + lane] = p_slope, level - p_offset * p_slope
        gauges[_TILT + lane], gauges[_C + lane] = tilt, c
        gauges[_BAR + lane] = threshold * abs(threshold)
        gauges[_WEIGHT + lane], gauges[_PENALTY + lane] = -(columns.weight[at] ** 2), 0
        gauges[_U_SLOPE + lane], gauges[_U_LEVEL + lane] = not pooled_maxima, pooled_maxima
        gauges[_U_BAND + lane] = SLACK if pooled_maxima else v_band


@inlined
def _linear(tile: Tile, lane: int, centre: float, factor: float) -> tuple[float, float, float]:
    """(sum of y - centre) * factor is (sums - offset) * slope, give or take the band."""
    offset = centre * tile.scale[lane] - tile.base[lane] - (tile.least[lane] + tile.most[lane]) / 2
    slope = factor / tile.scale[lane]
    return offset, slope, (tile.most[lane] - tile.least[lane]) / 2 * abs(slope)
