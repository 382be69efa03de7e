"""Relabellings for columns with gaps.

A shared relabelling may mark more or fewer of a column's samples than the true labels do. Its
statistic would then be that of other group sizes, which is not valid where one group has more
gaps. So each column drops the samples that were marked last, or takes those that were next in
line, until each block has the true count. The shared sums stay, and these few swaps are added.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from helpers.permutation._compiling import compiled, inlined, inner
from helpers.permutation._job import Lineup
from helpers.permutation._simd import any_negative, cast, count_ones, keep, load, store, where

WIDTH = 16

Array = NDArray[Any]


class Strip(NamedTuple):
    """The work space for 16 columns."""

    values: Array  # samples by columns, with NaN at the gaps
    gaps: Array  # as bits: a row for every 32 samples
    marked_gaps: Array  # a row for each block: how many of them the true labels mark
    blocks: Array  # how many may need swaps, and then which


def new_strip(n: int, blocks: int, dtype: Any) -> Strip:
    return Strip(
        np.zeros((n, WIDTH), dtype),
        np.zeros((-(-n // 32), WIDTH), np.int32),
        np.zeros((blocks, WIDTH), np.int32),
        np.zeros(1 + blocks, np.int64),
    )


@inner
def find_gaps(strip: Strip, lineup: Lineup) -> None:
    """Fill in the strip from its values."""
    strip.gaps[:], strip.blocks[0] = 0, 0
    zero = keep(load(strip.gaps, 0, WIDTH), 0)
    for block in range(len(lineup.marks)):
        start, stop = lineup.edges[block], lineup.edges[block + 1]
        marked = every = zero
        for i in range(start, stop):
            value, at = load(strip.values, i * WIDTH, WIDTH), (i >> 5) * WIDTH
            is_gap = where(value == value, zero, 1)
            store(strip.gaps, at, load(strip.gaps, at, WIDTH) + (is_gap << (i & 31)))
            marked, every = marked + is_gap * lineup.marked[i], every - is_gap
        store(strip.marked_gaps, block * WIDTH, marked)
        if any_negative(every, every) and 0 < lineup.marks[block] < stop - start:
            strip.blocks[0] += 1
            strip.blocks[strip.blocks[0]] = block


@inlined
def swap(strip: Strip, lineup: Lineup, r: int) -> tuple[Any, Any, Any]:
    """What the swaps of relabelling r add to each column's sum, and to its sum of squares; and
    whether it needed any."""
    values, edges, orders, bits = strip.values, lineup.edges, lineup.orders, lineup.bits
    sums = squares = keep(load(values, 0, WIDTH), 0)
    swapped = zero = keep(load(strip.gaps, 0, WIDTH), 0)
    for listed in range(strip.blocks[0]):
        block = strip.blocks[1 + listed]
        start, stop = edges[block], edges[block + 1]
        excess = load(strip.marked_gaps, block * WIDTH, WIDTH)
        for word in range(start >> 5, (stop + 31) >> 5):
            within = (-1 << max(start - 32 * word, 0)) & ((1 << min(stop - 32 * word, 32)) - 1)
            marked = bits[r, np.uint64(word)] & within
            excess = excess - count_ones(load(strip.gaps, word * WIDTH, WIDTH) & marked)
        swapped = where(excess == 0, swapped, 1)
        # Each counts up to zero: one in the columns that have too few, and one in the others.
        to_take, to_drop = excess, zero - excess
        following = start + lineup.marks[block]
        last = following - 1
        while any_negative(to_take, to_drop):
            value = load(values, orders[r, np.uint64(following)] * WIDTH, WIDTH)
            taken = (zero > to_take) & (value == value)
            sums = where(taken, sums + value, sums)
            squares = where(taken, squares + value * value, squares)
            to_take = where(taken, to_take + 1, to_take)

            value = load(values, orders[r, np.uint64(last)] * WIDTH, WIDTH)
            dropped = (zero > to_drop) & (value == value)
            sums = where(dropped, sums - value, sums)
            squares = where(dropped, squares - value * value, squares)
            to_drop = where(dropped, to_drop + 1, to_drop)
            following, last = min(following + 1, stop - 1), max(last - 1, start)
    return sums, squares, swapped


@compiled
def _swap_strips(z: Array, lineup: Lineup, strip: Strip, out: Array) -> None:
    _, count, width = out.shape
    for j in range(0, width, WIDTH):
        for i in range(len(z)):
            store(strip.values, i * WIDTH, load(z, i * width + j, WIDTH))
        find_gaps(strip, lineup)
        for r in range(count):
            sums, squares, swapped = swap(strip, lineup, r)
            store(out, r * width + j, sums)
            store(out, (count + r) * width + j, squares)
            store(out, (2 * count + r) * width + j, cast(swapped, z.dtype))


def swap_all(z: Array, lineup: Lineup) -> Array:
    """The three results of `swap`, each as relabellings by columns of z."""
    padded = np.ascontiguousarray(np.pad(z, ((0, 0), (0, -z.shape[1] % WIDTH))))
    out = np.empty((3, len(lineup.bits), padded.shape[1]), z.dtype)
    _swap_strips(padded, lineup, new_strip(len(z), len(lineup.marks), z.dtype), out)
    return out[:, :, : z.shape[1]]
