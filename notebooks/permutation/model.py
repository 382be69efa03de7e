"""The cost of one permutation test, as five terms in n samples, p features and R relabellings."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, fields
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import nnls

from breakeven.stats import Estimate

_FEATURES = np.geomspace(10, 1e7, 1201)  # where a break-even is looked for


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
    seconds, places = np.asarray(seconds), [TERMS.index(term) for term in terms]
    design = _units(cells.n, cells.p, cells.resamples)[:, places] / seconds[:, None]
    scale = design.max(axis=0)
    found = nnls(design / scale, 1 - known_s / seconds)[0] / scale
    return Cost(**dict(zip(terms, found, strict=True)))


def gain(device: Cost, rival: Cost, n: int, p: float, resamples: int, doubt: float) -> Estimate:
    """How many times as fast `device` is. The range moves that by the factor `doubt`."""
    ratio = float(rival.seconds(n, p, resamples) / device.seconds(n, p, resamples))
    return Estimate(ratio, ratio / doubt, ratio * doubt)


def break_even(device: Cost, rival: Cost, n: int, resamples: int, doubt: float) -> Estimate:
    """The p from which `device` stays the faster; infinite if it is not, at the largest."""
    gains = rival.seconds(n, _FEATURES, resamples) / device.seconds(n, _FEATURES, resamples)

    def first_p(bar: float) -> float:
        if gains[-1] <= bar:
            return np.inf
        losing = np.flatnonzero(gains <= bar)
        first = losing[-1] + 1 if len(losing) else 0
        return float(f"{_FEATURES[first]:.2g}")

    return Estimate(first_p(1), first_p(1 / doubt), first_p(doubt))


def _units(n: Any, p: Any, resamples: Any) -> Any:
    n, p, r = np.broadcast_arrays(*(np.asarray(size, float) for size in (n, p, resamples)))
    return np.stack([np.ones_like(n), n * p, n * r, n * p * r, p * r], axis=-1)
