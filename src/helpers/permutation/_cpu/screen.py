"""From rounded sums to exact counts and maxima.

Nearly every rounded sum is clearly above or below its threshold, so all are first counted as they
stand. The few that are in doubt, and those that may be a permutation's largest score, are then made
exact and judged again.
"""

from typing import Any, NamedTuple

import numpy as np

from helpers.permutation._arrays import Array
from helpers.permutation._compiling import compiled, inlined, inner
from helpers.permutation._cpu.tables import LANES, LARGEST, Tile, exact_sum, in_float32
from helpers.permutation._simd import (
    absolute,
    any_negative,
    as_bits,
    largest,
    load,
    multiply_add,
    prefetch,
    signs,
    store,
    trailing_zeros,
)
from helpers.permutation._survey import Columns

SLACK = 2e-6  # covers the screen's own float32 arithmetic
_HALVES_FIT = 2**23  # float32 holds every whole and half number below this
# Where each gauge starts. A sum has reached its threshold once its distance from the centre is the
# reach, give or take the band. Its weighted score is that distance times the slope, give or take
# the margin.
_CENTRE, _REACH, _BAND, _SLOPE, _MARGIN = range(0, 5 * LANES, LANES)


class Test(NamedTuple):
    """What is the same for every column."""

    bits: Array  # 32 to a word, since a vector is masked straight from memory by that many
    words: Array  # the same, by sweep
    divisors: Array  # a permutation's score is its S over this; 1 without covariates
    chances: Array  # empty where only the worst case bounds the remainders
    two_sided: bool
    adjusted: bool  # for covariates
    pooled_maxima: bool  # for Welch's t


@compiled
def screen(
    tile: Tile,
    columns: Columns,
    j: int,
    test: Test,
    first: int,
    count: int,
    counts: Array,
    maxima: Array,
) -> None:
    """Judge `tile.sums`, which hold `count` permutations from `first`, for the columns from j."""
    _set_gauges(tile, columns, j, test)
    divisors, best = test.divisors[first : first + count], maxima[first : first + count]
    reached, queued = np.zeros(LANES, np.int32), np.zeros(LANES, np.int64)
    suspects = _count_roughly(tile, divisors, best, test.two_sided, reached)
    _queue(tile, suspects, divisors, best, test.two_sided, reached, queued)
    for lane in range(LANES):  # a lane at a time, so that its remainders stay in the cache
        length, null_sum = columns.length[j + lane], _null_sum(tile, lane, columns, j)
        for k in range(queued[lane]):
            r, uncounted = tile.queues[lane, k] >> 1, tile.queues[lane, k] & 1
            if k + 1 < queued[lane]:
                fetch_bits(test.bits, first + (tile.queues[lane, k + 1] >> 1))
            score = exact_sum(tile, lane, r, test.bits, first + r) - null_sum
            score = (abs(score) if test.two_sided else score) / (length * divisors[r])
            reached[lane] += uncounted & (score >= columns.threshold[j + lane])
            best[r] = max(best[r], score * columns.weight[j + lane])
        counts[j + lane] += reached[lane]


@inner
def _count_roughly(
    tile: Tile, divisors: Array, best: Array, two_sided: bool, reached: Array
) -> Array:
    """Count every sum as it stands, and give the permutations that need a second look.

    They are too many to guess, so this loop has no branch on them. It works on differences and
    their signs, since AVX2 is slow with vectors of booleans.
    """
    sums, swaps, gauges, suspects, listed = tile.sums, tile.swaps, tile.gauges, tile.suspects, 0
    margin, counted = largest(load(gauges, _MARGIN, LANES)), load(reached, 0, LANES)
    for r in range(len(best)):
        divisor = np.float32(divisors[r])
        rough = in_float32(sums, r * LANES, LANES)
        if len(swaps):  # Numba would count references on each pass if this branch were inlined
            rough = rough + in_float32(swaps, r * LANES, LANES)
        distance, short = _read(rough, gauges, divisor, two_sided)
        counted = counted + signs(short)
        doubt = absolute(short) - load(gauges, _BAND, LANES)
        bar = np.float32(best[r]) * divisor - margin
        behind = multiply_add(-distance, load(gauges, _SLOPE, LANES), bar)
        suspects[np.uint64(listed)] = r  # the next overwrites it, unless it is one
        listed += any_negative(doubt, behind)
    store(reached, 0, counted)
    return suspects[:listed]


@inner
def _queue(
    tile: Tile,
    suspects: Array,
    divisors: Array,
    best: Array,
    two_sided: bool,
    reached: Array,
    queued: Array,
) -> None:
    """Queue each sum that must be made exact."""
    sums, swaps, gauges, queues = tile.sums, tile.swaps, tile.gauges, tile.queues
    for r in suspects:
        rough = in_float32(sums, r * LANES, LANES)
        if len(swaps):
            rough = rough + in_float32(swaps, r * LANES, LANES)
        distance, short = _read(rough, gauges, divisors[r], two_sided)
        doubt = signs(absolute(short) - load(gauges, _BAND, LANES))
        store(reached, 0, load(reached, 0, LANES) - (doubt & signs(short)))
        score, margin = distance * load(gauges, _SLOPE, LANES), load(gauges, _MARGIN, LANES)
        doubtful, rivals = as_bits(doubt > 0), as_bits(score + margin > best[r] * divisors[r])
        if rivals & (rivals - 1):  # of several, only those near the top can win
            rivals &= as_bits(score + margin >= largest(score - absolute(margin)))
        enqueue(queues, queued, r, doubtful, rivals)


@inlined
def enqueue(queues: Array, queued: Array, r: int, doubtful: int, rivals: int) -> None:
    """Each lane that is one or the other gets 2 r, plus 1 if its count was taken back."""
    lanes = doubtful | rivals
    while lanes:
        lane = trailing_zeros(lanes)
        queues[lane, queued[lane]] = 2 * r + (doubtful >> lane & 1)
        queued[lane] += 1
        lanes &= lanes - 1


@inlined
def fetch_bits(bits: Array, row: int) -> None:
    for word in range(0, bits.shape[1], 16):
        prefetch(bits, row * bits.shape[1] + word)


@inlined
def _read(rough: Any, gauges: Array, divisor: float, two_sided: bool) -> tuple[Any, Any]:
    """Each lane's distance from its centre, and how far that falls short of its threshold."""
    distance = rough - load(gauges, _CENTRE, LANES)
    if two_sided:
        distance = absolute(distance)
    return distance, multiply_add(load(gauges, _REACH, LANES), divisor, -distance)


@inlined
def _null_sum(tile: Tile, lane: int, columns: Columns, j: int) -> float:
    """The sum of y at which the score is zero."""
    marked = columns.marked[j + lane]
    return marked * columns.rest[j + lane] if marked else tile.total[lane] / 2


@inner
def _set_gauges(tile: Tile, columns: Columns, j: int, test: Test) -> None:
    """Put each lane's threshold in the units of its rounded sums."""
    gauges, highest = tile.gauges, len(tile.lifts) * LARGEST
    for lane in range(LANES):
        length, weight = columns.length[j + lane], columns.weight[j + lane]
        scale, least, most = tile.scale[lane], tile.least[lane], tile.most[lane]
        centre = _null_sum(tile, lane, columns, j) * scale - tile.base[lane]
        centre -= (least + most) / 2
        reach = columns.threshold[j + lane] * length * scale
        error = (most - least) / 2 + SLACK / 4 * highest
        band = error
        if weight and least == most and not test.adjusted and highest < _HALVES_FIT:
            # These sums are exact, and counts tie often. With the threshold halfway between two
            # whole numbers, none of them is ever in doubt.
            upper = np.ceil(centre + reach) - 0.5
            lower = np.floor(centre - reach) + 0.5
            centre = (upper + lower) / 2 if test.two_sided else np.rint(centre)
            reach, band, error = upper - centre, 0.0, error + 1
        slope = weight / length / scale
        gauges[_CENTRE + lane], gauges[_REACH + lane], gauges[_BAND + lane] = centre, reach, band
        gauges[_SLOPE + lane] = slope
        gauges[_MARGIN + lane] = error * slope + 1e-37 if weight else -np.inf
