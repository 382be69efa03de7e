"""The screen for Welch's t, whose score needs each relabelling's sum of squares too."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from helpers.permutation._compiling import compiled, inlined
from helpers.permutation._cpu.screen import SLACK, Test
from helpers.permutation._cpu.tables import HALF, LANES, Tile, exact_sum
from helpers.permutation._simd import (
    absolute,
    as_bits,
    cast,
    larger,
    load,
    sqrt,
    store,
    trailing_zeros,
)
from helpers.permutation._survey import Columns

Array = NDArray[Any]


@inlined
def _linear(tile: Tile, lane: int, centre: float, factor: float) -> tuple[float, float, float]:
    """(sum of y - centre) * factor is (sums - offset) * slope, give or take the band."""
    offset = centre * tile.scale[lane] - tile.base[lane] - (tile.least[lane] + tile.most[lane]) / 2
    slope = factor / tile.scale[lane]
    # Rounding the offset adds up to a half to the band; a hundredth more is to spare.
    return np.rint(offset), slope, ((tile.most[lane] - tile.least[lane]) / 2 + 0.51) * slope


@compiled
def screen_welch(
    tile: Tile,
    columns: Columns,
    j: int,
    test: Test,
    welch: tuple[float, float, float],
    first: int,
    count: int,
    counts: Array,
    maxima: Array,
) -> None:
    # The spread a + b Q + c S^2 is written as level + b P - tilt S + c S^2, where P is the sum of
    # (y / length)^2: squares of y stay whole or sparse where y is, and those of z would not.
    a, b, c = welch
    # S is (sum - s_offset) * s_slope, give or take s_band, and b P is found likewise.
    s_offset, p_offset = np.empty(HALF, np.int32), np.empty(HALF, np.int32)
    s_slope, p_slope = np.empty(HALF, np.float32), np.empty(HALF, np.float32)
    s_band, spread_band = np.empty(HALF, np.float32), np.empty(HALF, np.float32)
    level, tilt = np.empty(HALF, np.float32), np.empty(HALF, np.float32)
    threshold = np.empty(HALF, np.float32)
    penalty = np.empty(HALF, np.float32)  # keeps a column that is left out from being the maximum
    reached = np.zeros(HALF, np.int32)
    for lane in range(HALF):
        length, rest = columns.length[j + lane], columns.rest[j + lane]
        s_offset[lane], s_slope[lane], s_error = _linear(tile, lane, test.marked * rest, 1 / length)
        p_offset[lane], p_slope[lane], p_error = _linear(tile, HALF + lane, 0.0, b / length**2)
        its_level, its_tilt = a - b * test.marked * (rest / length) ** 2, 2 * b * rest / length
        level[lane], tilt[lane], s_band[lane] = its_level, its_tilt, s_error
        spread_band[lane] = p_error + abs(its_tilt) * s_error + SLACK * (a + 4 * (a - its_level))
        threshold[lane] = columns.threshold[j + lane]
        penalty[lane] = 0 if columns.weight[j + lane] else -np.inf

    for r in range(count):
        s = cast(load(tile.sums, r * LANES, HALF) - load(s_offset, 0, HALF), np.float32)
        p = cast(load(tile.sums, r * LANES + HALF, HALF) - load(p_offset, 0, HALF), np.float32)
        s, p = s * load(s_slope, 0, HALF), p * load(p_slope, 0, HALF)
        size, band = absolute(s), load(s_band, 0, HALF)
        spread = load(level, 0, HALF) + p + s * (s * c - load(tilt, 0, HALF))
        doubt = load(spread_band, 0, HALF) + (size + size + band) * band * abs(c)
        doubt = doubt + (absolute(p) + size * size * abs(c)) * (4 * SLACK)
        root, low_root = sqrt(larger(spread, 1e-30)), sqrt(larger(spread - doubt, 1e-36))
        score = (size if test.two_sided else s) / root
        band = (size + band) / low_root - absolute(score) * (1 - SLACK)
        ceiling = score + band + load(penalty, 0, HALF)
        sure = score - band >= load(threshold, 0, HALF)
        store(reached, 0, load(reached, 0, HALF) + cast(sure, np.int32))
        doubtful = as_bits((ceiling >= load(threshold, 0, HALF)) ^ sure)
        lanes = doubtful | as_bits(ceiling > maxima[first + r])
        while lanes:
            lane = trailing_zeros(lanes)
            length, rest = columns.length[j + lane], columns.rest[j + lane]
            sum_y = exact_sum(tile, lane, r, test.bits, first + r)
            sum_yy = exact_sum(tile, HALF + lane, r, test.bits, first + r)
            exact = (sum_y - test.marked * rest) / length
            q = (sum_yy - 2 * rest * sum_y + test.marked * rest**2) / length**2
            exact /= np.sqrt(max(a + b * q + c * exact**2, 1e-30))
            exact = abs(exact) if test.two_sided else exact
            counts[j + lane] += (doubtful >> lane) & (exact >= columns.threshold[j + lane])
            maxima[first + r] = max(maxima[first + r], exact)
            lanes &= (lanes - 1) & (doubtful | as_bits(ceiling > maxima[first + r]))
    for lane in range(HALF):
        counts[j + lane] += reached[lane]
