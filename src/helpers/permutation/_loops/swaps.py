"""Permutations for columns with gaps.

A shared permutation may mark more or fewer of a column's samples than the true labels do. Its
statistic would then be that of other group sizes, which is not valid where one group has more
gaps. So each column drops the samples that were marked last, or takes those that were next in
line, until each block has the true count. The shared sums stay, and these few swaps are added.
"""

from typing import Any, NamedTuple

import numpy as np

from helpers.permutation._arrays import Array
from helpers.permutation._compiling import compiled, inlined, inner
from helpers.permutation._loops.lineup import Lineup
from helpers.permutation._simd import (
    aligned_zeros,
    any_negative,
    count_ones,
    keep,
    load,
    multiply_add,
    prefetch,
    store,
    where,
)

WIDTH = 16
_AHEAD = 4  # permutations


class Strip(NamedTuple):
    """The work space for 16 columns."""

    values: Array  # samples by columns, with NaN at the gaps and in one more row
    # As bits, with a row for every 32 samples. Each block has rows of its own, one further on.
    gaps: Array
    marked_gaps: Array  # a row for each block: how many of them the true labels mark
    usual_steps: Array  # for each block: enough for most permutations; 0 if it needs no swaps


def new_strip(lineup: Lineup, dtype: Any) -> Strip:
    n, blocks = len(lineup.marked), len(lineup.marks)
    strip = Strip(
        aligned_zeros((n + 1, WIDTH), dtype),
        aligned_zeros((n // 32 + blocks, WIDTH), np.int32),
        aligned_zeros((blocks, WIDTH), np.int32),
        np.zeros(blocks, np.int64),
    )
    strip.values[n] = np.nan
    return strip


@inner
def find_gaps(strip: Strip, lineup: Lineup) -> None:
    """Fill in the strip from its values."""
    strip.gaps[:] = 0
    zero, counts = keep(load(strip.gaps, 0, WIDTH), 0), np.empty(WIDTH, np.int32)
    for block in range(len(lineup.marks)):
        start, stop = lineup.edges[block], lineup.edges[block + 1]
        marked = every = zero
        for i in range(start, stop):
            value, at = load(strip.values, i * WIDTH, WIDTH), ((i >> 5) + block) * WIDTH
            is_gap = where(value == value, zero, 1)
            store(strip.gaps, at, load(strip.gaps, at, WIDTH) + (is_gap << (i & 31)))
            marked, every = marked + is_gap * lineup.marked[i], every + is_gap
        store(strip.marked_gaps, block * WIDTH, marked)
        store(counts, 0, every)
        share, steps = lineup.marks[block] / (stop - start), 0.0
        for lane in range(WIDTH):
            typical = abs(strip.marked_gaps[block, lane] - share * counts[lane])
            steps = max(steps, typical + 2 * np.sqrt(counts[lane] * share * (1 - share)))
        strip.usual_steps[block] = min(
            np.ceil(steps), lineup.starts[block + 1] - lineup.starts[block]
        )


@inner
def add_swaps(
    strip: Strip,
    lineup: Lineup,
    first: int,
    count: int,
    scales: Array,
    out: Array,
    at: int,
    squares: bool,
) -> None:
    """Add to 16 columns of `out`, from `at`, what the swaps add to the sums of `count` permutations
    from `first`. With `squares`, the next 16 get the same for the sums of squares. Each column of
    `out` has its scale."""
    bits, lines, width = lineup.bits, lineup.lines, out.shape[1]
    values, gaps = strip.values, strip.gaps
    sums_scale, squares_scale = load(scales, at, WIDTH), load(scales, at + WIDTH * squares, WIDTH)
    for block in np.flatnonzero(strip.usual_steps):
        first_word, last_word = lineup.edges[block] >> 5, (lineup.edges[block + 1] - 1) >> 5
        marked_gaps, steps = load(strip.marked_gaps, block * WIDTH, WIDTH), strip.usual_steps[block]
        line_start = 2 * lineup.starts[block]
        for r in range(count):
            excess, row = marked_gaps, np.uint64(first + r)
            for word in range(first_word, last_word + 1):
                marked = load(gaps, (word + block) * WIDTH, WIDTH) & bits[row, np.uint64(word)]
                excess = excess - count_ones(marked)
            for ahead in range(0, 2 * steps, 16):
                prefetch(lines, (first + r + _AHEAD) * lines.shape[1] + line_start + ahead)
            to_sums, to_squares = _walk(values, lines, row, line_start, steps, excess)
            to = r * width + at
            store(out, to, multiply_add(to_sums, sums_scale, load(out, to, WIDTH)))
            if squares:
                to += WIDTH
                store(out, to, multiply_add(to_squares, squares_scale, load(out, to, WIDTH)))


@inlined
def _walk(values: Array, lines: Array, row: Any, at: int, steps: int, excess: Any) -> Any:
    """Along a line, until each column has made up for its excess of marked samples."""
    drops = excess > 0
    made_up = where(drops, -excess, excess)  # negative for as long as a column needs swaps
    sums = squares = keep(load(values, 0, WIDTH), 0)
    # The first steps are taken whether or not they are needed, since the CPU cannot guess when
    # the walk will end.
    while steps:
        for _ in range(steps):
            to_drop = load(values, lines[row, np.uint64(at)] * WIDTH, WIDTH)
            to_take = load(values, lines[row, np.uint64(at + 1)] * WIDTH, WIDTH)
            value, at = where(drops, to_drop, to_take), at + 2
            is_there = value == value
            is_swapped = is_there & (made_up < 0)
            sums = where(is_swapped, sums + value, sums)
            squares = where(is_swapped, multiply_add(value, value, squares), squares)
            made_up = where(is_there, made_up + 1, made_up)
        steps = int(any_negative(made_up, made_up))
    return where(drops, -sums, sums), where(drops, -squares, squares)


@compiled
def _swap_strip(strip: Strip, lineup: Lineup, out: Array) -> None:
    find_gaps(strip, lineup)
    add_swaps(strip, lineup, 0, len(out), np.ones(2 * WIDTH, out.dtype), out, 0, np.bool_(True))


def mend(sums: Array, squares: Array | None, z: Array, lineup: Lineup) -> None:
    """Add the swaps to the shared permutations' sums of z, and of its squares if there are any."""
    strip = new_strip(lineup, z.dtype)
    for j in range(0, z.shape[1], WIDTH):
        columns, out = slice(j, j + WIDTH), np.zeros((len(sums), 2 * WIDTH), z.dtype)
        width = z[:, columns].shape[1]
        strip.values[:-1, :width] = z[:, columns]
        _swap_strip(strip, lineup, out)
        sums[:, columns] += out[:, :width]
        if squares is not None:
            squares[:, columns] += out[:, WIDTH : WIDTH + width]
