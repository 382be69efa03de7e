"""What `swaps` is given. It stands apart so that importing it compiles nothing."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Lineup(NamedTuple):
    """Permutations in the form that `swaps` needs."""

    bits: NDArray[np.uint32]
    # For each step of each block: the next marked sample to drop, and the next unmarked one to
    # take. Where there is none left, it is n.
    lines: NDArray[np.int32]
    starts: NDArray[np.int64]  # each block's first step, and the end of the last one's
    edges: NDArray[np.int64]
    marks: NDArray[np.int64]
    marked: NDArray[np.bool_]  # by the true labels
