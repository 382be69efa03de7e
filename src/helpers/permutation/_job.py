"""What a backend is given, and what it gives back."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from helpers.permutation._samples import Samples
from helpers.permutation._stream import Bits, Stream
from helpers.permutation._survey import Columns, Score
from helpers.system.stages import Stages

# For each column, the relabellings that reach its threshold; for each relabelling, the largest
# weighted score.
Tally = tuple[NDArray[np.int64], NDArray[np.float64]]

_DRAWN_BITS = 2**22  # by one thread at a time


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

    def relabellings(self, first: int, count: int) -> tuple[Bits, NDArray[np.float64] | None]:
        """Their bits; and with covariates, what each one's sums are divided by."""
        adjustment, step = self.samples.adjustment, max(1, _DRAWN_BITS // self.samples.n)

        def some(start: int) -> tuple[Bits, Any]:
            bits = self.stream.bits(first + start, min(step, count - start))
            if adjustment is None:
                return bits, None
            return bits, adjustment.divisors(self.samples.loops.project(bits, adjustment.basis))

        bits, divisors = zip(*self.pool.map(some, range(0, count, step)), strict=True)
        return np.concatenate(bits), np.concatenate(divisors) if adjustment else None
