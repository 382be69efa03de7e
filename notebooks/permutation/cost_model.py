"""The cost of one permutation test, as five terms in n samples, p features and R relabellings."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, fields
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import nnls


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


def fit(cells: pd.DataFrame, seconds: Any, terms: Sequence[str] = TERMS, known_s: Any = 0) -> Cost:
    """Least squares in relative error, with no negative term. `known_s` is explained already."""
    if cells.n.nunique() == 1 and "product_s" in terms:
        # At one n, nothing tells the cost of counting from that of the product.
        terms = [term for term in terms if term != "count_s"]
    seconds, places = np.asarray(seconds), [TERMS.index(term) for term in terms]
    design = _units(cells.n, cells.p, cells.resamples)[:, places] / seconds[:, None]
    scale = design.max(axis=0)
    found = nnls(design / scale, 1 - known_s / seconds)[0] / scale
    return Cost(**dict(zip(terms, found.tolist(), strict=True)))


def break_even(device: Cost, rival: Cost, n: int, resamples: int, gain: float = 1) -> float:
    """The count of features from which `device` stays `gain` times as fast as `rival`.

    It is 0 if the device is that fast at every count, and infinite if it ends up short of it.
    Both costs are straight lines in p, so this is where they cross.
    """
    at_none, at_one = (
        rival.seconds(n, p, resamples) - gain * device.seconds(n, p, resamples) for p in (0, 1)
    )
    saved_s_per_feature = at_one - at_none
    return max(0.0, float(-at_none / saved_s_per_feature)) if saved_s_per_feature > 0 else np.inf


def _units(n: Any, p: Any, resamples: Any) -> Any:
    n, p, r = np.broadcast_arrays(*(np.asarray(size, float) for size in (n, p, resamples)))
    return np.stack([np.ones_like(n), n * p, n * r, n * p * r, p * r], axis=-1)
