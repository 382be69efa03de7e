"""Runtime on a target machine from the source's counters alone.

The model is linear in up to two features for log(target time / source time), and its coefficients
may drift with the number of cores. Features and the reach of that drift are chosen by leaving out
each training application in turn, and the errors of that choice give the range.
"""

from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from breakeven.decisions.profiled_runs import held

COVERAGE = 0.9
_REACHES = (np.inf, 0.5, 0.2)  # in log cores
_MOST_FEATURES, _WORTH_ADDING, _RIDGE = 2, 0.95, 0.02


class Terms(NamedTuple):
    names: tuple[str, ...]  # none is the constant
    reach: float


def _design(features: pd.DataFrame, training: pd.DataFrame, names: list[str]) -> dict[str, Any]:
    """Each feature and its logarithm, standardised, and held within the training range."""
    columns = {}
    for name in names:
        seen = training[name].dropna().to_numpy()
        values = features[name].fillna(np.median(seen)).clip(seen.min(), seen.max()).to_numpy()
        scales: dict[str, Any] = {name: np.asarray, f"log {name}": np.log}
        for label, scale in scales.items():
            if np.ptp(seen) > 0 and (label == name or seen.min() > 0):
                columns[label] = (scale(values) - scale(seen).mean()) / scale(seen).std()
    return columns


def _matrix(columns: dict[str, Any], terms: Terms, cores: pd.Series) -> Any:
    """The logarithm of the cores, a one, and then the terms."""
    logs = np.log(cores.to_numpy(float))
    return np.column_stack([logs, np.ones(len(logs)), *(columns[name] for name in terms.names)])


def _predict(seen: Any, y: Any, asked: Any, reach: float) -> Any:
    if seen.shape[1] == 2 and np.isinf(reach):
        return np.full(len(asked), np.median(y))
    centres, place = np.unique(asked[:, 0], return_inverse=True)
    apart = ((centres[:, None] - seen[:, 0]) / reach) ** 2
    weights, x = np.exp((apart.min(axis=1, keepdims=True) - apart) / 2), seen[:, 1:]
    weights, width = weights / weights.sum(axis=1, keepdims=True), x.shape[1]
    gram = (weights @ (x[:, :, None] * x[:, None]).reshape(len(x), -1)).reshape(-1, width, width)
    gram += np.diag([0, *[_RIDGE] * (width - 1)])
    coefficients = np.linalg.solve(gram, (weights @ (x * y[:, None]))[..., None])[..., 0]
    return (coefficients[place] * asked[:, 1:]).sum(axis=1)


class Forecaster:
    def __init__(self, features: pd.DataFrame, log_ratio: Any, applications: Any) -> None:
        self._training, self._y = features, np.asarray(log_ratio)
        self._names = [name for name in held(features) if name != "cores"]
        self._columns = _design(features, features, self._names)
        folds = [np.asarray(applications) == name for name in pd.unique(applications)]

        def errors(terms: Terms) -> Any:
            x = _matrix(self._columns, terms, features.cores)
            misses = [
                _predict(x[~out], self._y[~out], x[out], terms.reach) - self._y[out]
                for out in folds
            ]
            return np.abs(np.concatenate(misses))

        self.terms = Terms((), np.inf)
        least = errors(self.terms).mean()
        for _ in range(_MOST_FEATURES):
            more = [self.terms.names, *((*self.terms.names, name) for name in self._columns)]
            scores = {
                terms: errors(terms).mean() for terms in map(Terms._make, product(more, _REACHES))
            }
            if scores[best := min(scores, key=lambda terms: scores[terms])] < _WORTH_ADDING * least:
                self.terms, least = best, scores[best]
        # What is new each time is a whole application, so the rank allows for one more of them.
        # With nine or fewer, the range is the worst error seen.
        level = min(1, COVERAGE * (1 + 1 / len(folds)))
        self.range_factor = float(np.exp(np.quantile(errors(self.terms), level)))

    def ratio(self, features: pd.DataFrame) -> Any:
        """Target time over source time."""
        seen = _matrix(self._columns, self.terms, self._training.cores)
        asked = _matrix(_design(features, self._training, self._names), self.terms, features.cores)
        return np.exp(_predict(seen, self._y, asked, self.terms.reach))

    def outside(self, features: pd.Series) -> dict[str, tuple[float, float]]:
        """The features of one run that lie beyond the training range, with that range."""
        spans = {
            x: (self._training[x].min(), self._training[x].max()) for x in ["cores", *self._names]
        }
        return {
            x: (low, high) for x, (low, high) in spans.items() if not low <= features[x] <= high
        }


def error_factor(predicted: Any, actual: Any) -> Any:
    return np.maximum(predicted / actual, actual / predicted)


def leave_each_out(
    features: pd.DataFrame, ratio: pd.Series, applications: pd.Series
) -> pd.DataFrame:
    """For each run, what a model that never saw its application says, and what a constant says."""
    parts = []
    for name in applications.unique():
        out = applications == name
        model = Forecaster(features[~out], np.log(ratio[~out]), applications[~out])
        said = {"forecast": model.ratio(features[out]), "constant": ratio[~out].median()}
        chosen = {
            "range_factor": model.range_factor,
            "terms": " + ".join(model.terms.names) or "none",
        }
        parts.append(pd.DataFrame({"application": name, "ratio": ratio[out], **said, **chosen}))
    return pd.concat(parts).sort_index()
