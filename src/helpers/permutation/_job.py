"""What a backend is given, and what it gives back."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from helpers.permutation._samples import Samples
from helpers.permutation._stream import Stream
from helpers.permutation._survey import Columns, Score
from helpers.system.stages import Stages

# For each column, the relabellings that reach its threshold; for each relabelling, the largest
# weighted score.
Tally = tuple[NDArray[np.int64], NDArray[np.float64]]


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
