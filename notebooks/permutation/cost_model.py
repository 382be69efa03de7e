"""The cost of one permutation test, as five terms in n samples, p features and R permutations."""

from dataclasses import astuple, dataclass, fields
from typing import Any

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Cost:
    """Seconds for one unit of each term."""

    fixed_s: float = 0
    read_s: float = 0  # n p: reading and sending X
    relabel_s: float = 0  # n R
    product_s: float = 0  # n p R: one multiply-add
    count_s: float = 0  # p R

    def seconds(self, n: Any, p: Any, resamples: Any) -> Any:
        return _units(n, p, resamples) @ np.array(astuple(self))

    def for_cells(self, cells: pd.DataFrame) -> Any:
        return self.seconds(cells.n, cells.p, cells.resamples)


TERMS = [each.name for each in fields(Cost)]


def _units(n: Any, p: Any, resamples: Any) -> Any:
    n, p, r = np.broadcast_arrays(*(np.asarray(size, float) for size in (n, p, resamples)))
    return np.stack([np.ones_like(n), n * p, n * r, n * p * r, p * r], axis=-1)
