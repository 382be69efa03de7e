"""What a backend is given, and what it gives back."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from helpers.permutation._samples import Samples
from helpers.permutation._stream import Bits, Stream
from helpers.permutation._survey import Columns, Score
from helpers.system.stages import Stages

# By one thread at a time. Keys are 64 times as large as bits, and should stay in the cache.
_DRAWN_BITS, _DRAWN_KEYS = 2**22, 2**16


class Tally(NamedTuple):
    reached: NDArray[np.int64]  # for each column, the relabellings that reach its threshold
    tried: NDArray[np.int64] | int  # out of so many
    maxima: NDArray[np.float64]  # for each relabelling, the largest weighted score


class Lineup(NamedTuple):
    """Relabellings in the form that `swaps` needs."""

    bits: NDArray[np.uint32]
    orders: NDArray[np.int32]
    edges: NDArray[np.int64]
    marks: NDArray[np.int64]
    marked: NDArray[np.bool_]  # by the true labels


class Drawn(NamedTuple):
    bits: Bits
    divisors: NDArray[np.float64] | None  # with covariates, of each one's sums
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
    done: Callable[[int], Any]  # told of finished columns x relabellings

    def relabellings(self, first: int, count: int) -> Drawn:
        return draw(self.samples, self.stream, first, count, self.score.gaps, self.pool)


def draw(
    samples: Samples, stream: Stream, first: int, count: int, gaps: bool, pool: Executor
) -> Drawn:
    adjustment, needs_orders = samples.adjustment, gaps and samples.marked is not None
    is_keyed = needs_orders or stream.log_odds is not None
    step = max(1, (_DRAWN_KEYS if is_keyed else _DRAWN_BITS) // samples.n)
    bits = np.empty((count, -(-samples.n // 64)), np.uint64)
    divisors = np.empty(count) if adjustment else None
    orders = np.empty((count, samples.n), np.int32) if needs_orders else None

    def fill(start: int) -> None:
        rows = slice(start, start + step)
        bits[rows] = stream.bits(first + start, len(bits[rows]))
        if adjustment and divisors is not None:
            projections = samples.loops.project(bits[rows], adjustment.basis)
            divisors[rows] = adjustment.divisors(projections)
        if orders is not None:
            orders[rows] = stream.orders(first + start, bits[rows])

    list(pool.map(fill, range(0, count, step)))
    if orders is None or stream.marks is None or samples.marked is None:
        return Drawn(bits, divisors, None)
    lineup = Lineup(bits.view(np.uint32), orders, stream.edges, stream.marks, samples.marked)
    return Drawn(bits, divisors, lineup)
