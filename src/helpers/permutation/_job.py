"""What a backend is given, and what it gives back."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from helpers.permutation._arrays import Bits, Floats, Ints
from helpers.permutation._loops.lineup import Lineup
from helpers.permutation._samples import Samples
from helpers.permutation._stream import Stream
from helpers.permutation._survey import Columns, Score
from helpers.system.stages import Stages

# By one thread at a time. Keys are 64 times as large as bits, and should stay in the cache.
_DRAWN_BITS, _DRAWN_KEYS = 2**22, 2**17


class Tally(NamedTuple):
    reached: Ints  # for each column, the permutations that reach its threshold
    tried: Ints | int  # out of so many
    maxima: Floats  # for each permutation, the largest weighted score


class Drawn(NamedTuple):
    bits: Bits
    divisors: Floats | None  # with covariates, of each one's sums
    lineup: Lineup | None  # for two groups with gaps


def even_size(total: int, most: int) -> int:
    """The size that cuts `total` into the fewest parts of at most `most`, with least padding."""
    return -(-total // -(-total // max(most, 1)))


@dataclass(frozen=True)
class Job:
    samples: Samples
    stream: Stream
    columns: Columns
    score: Score
    batch: int | None
    threads: int
    pool: Executor
    stages: Stages
    done: Callable[[int], Any]  # told of finished columns x permutations

    def permutations(self, first: int, count: int) -> Drawn:
        return draw(self.samples, self.stream, first, count, self.score.gaps, self.pool)


def draw(
    samples: Samples, stream: Stream, first: int, count: int, gaps: int, pool: Executor
) -> Drawn:
    """`gaps` is the most that a column has."""
    adjustment, bits = samples.adjustment, np.empty((count, -(-samples.n // 64)), np.uint64)
    divisors, lineup = np.empty(count) if adjustment else None, None
    if gaps and samples.marked is not None and stream.marks is not None:
        starts, places = _places_in_line(stream.edges, stream.marks, gaps)
        lines = np.empty((count, len(places)), np.int32)
        lineup = Lineup(
            bits.view(np.uint32), lines, starts, stream.edges, stream.marks, samples.marked
        )
    step = max(
        1, (_DRAWN_KEYS if lineup or stream.log_odds is not None else _DRAWN_BITS) // samples.n
    )

    def fill(start: int) -> None:
        rows = slice(start, start + step)
        bits[rows] = stream.bits(first + start, len(bits[rows]))
        if adjustment and divisors is not None:
            projections = samples.loops.project(bits[rows], adjustment.basis)
            divisors[rows] = adjustment.divisors(projections)
        if lineup:
            lines[rows] = np.where(
                places < 0, samples.n, stream.picked(first + start, bits[rows], places)
            )

    list(pool.map(fill, range(0, count, step)))
    return Drawn(bits, divisors, lineup)


def _places_in_line(edges: Ints, marks: Ints, gaps: int) -> tuple[Ints, Ints]:
    """`Lineup.starts`; and where each of a line's samples stands in the order of picking, or -1.

    Each step either passes one of a column's gaps or makes up for one, so `gaps` steps are enough.
    """
    unmarked = np.diff(edges) - marks
    steps = np.minimum(np.maximum(marks, unmarked), gaps) * (np.minimum(marks, unmarked) > 0)
    starts, block = np.r_[0, steps.cumsum()], np.repeat(np.arange(len(steps)), steps)
    step, first_unmarked = np.arange(len(block)) - starts[block], (edges[:-1] + marks)[block]
    to_drop = np.where(step < marks[block], first_unmarked - 1 - step, -1)
    to_take = np.where(step < unmarked[block], first_unmarked + step, -1)
    return starts, np.column_stack([to_drop, to_take]).ravel()
