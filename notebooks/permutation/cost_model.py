"""The cost of one permutation test, as five terms in n samples, p features and R permutations."""

import math
from dataclasses import astuple, dataclass, fields
from typing import Any, NamedTuple

import numpy as np
import pandas as pd


class Line(NamedTuple):
    """A time or a bill against the number of features."""

    start: float
    each: float

    def break_even(self, rival: "Line") -> float:
        """The features from which it stays below `rival`; infinite if it ends up above."""
        if self.each >= rival.each:
            return math.inf
        return max(0.0, (self.start - rival.start) / (rival.each - self.each))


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

    def line(self, n: float, resamples: float) -> Line:
        start_s = float(self.seconds(n, 0, resamples))
        return Line(start_s, self.read_s * n + (self.product_s * n + self.count_s) * resamples)

    def for_cells(self, cells: pd.DataFrame) -> Any:
        return self.seconds(cells.n, cells.p, cells.resamples)


TERMS = [each.name for each in fields(Cost)]


def _units(n: Any, p: Any, resamples: Any) -> Any:
    n, p, r = np.broadcast_arrays(*(np.asarray(size, float) for size in (n, p, resamples)))
    return np.stack([np.ones_like(n), n * p, n * r, n * p * r, p * r], axis=-1)
