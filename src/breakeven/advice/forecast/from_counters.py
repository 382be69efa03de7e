"""Runtime on a target machine from the source's counters alone.

The model is linear in up to two features for log(target time / source time), and its coefficients
may drift with the number of cores. Features and the reach of that drift are chosen by leaving out
each training application in turn, and the errors of that choice give the range. Unless those
errors show a gain, the forecast is the constant: the median ratio of the training runs.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from breakeven.advice.forecast.fallback import shows_gain
from breakeven.advice.forecast.run_features import held

COVERAGE = 0.9
_REACHES = (np.inf, 0.5, 0.2)  # in log cores
_MOST_FEATURES, _WORTH_ADDING, _RIDGE = 2, 0.95, 0.02
# Some feature fits a few programs by chance. So with n of them, the median error must fall by this
# over n: by half with five programs, and by a twentieth with fifty.
_LUCKY_PROGRAMS = 2.5
_PROGRAMS_A_FEATURE = 4  # at least
_OUTLIER_DEVIATIONS = 3
_MAD_TO_DEVIATION = 1.4826  # for a normal distribution


class Terms(NamedTuple):
    names: tuple[str, ...]  # none is the constant
    reach: float


_CONSTANT = Terms((), np.inf)


def _design(features: pd.DataFrame, training: pd.DataFrame, names: list[str]) -> dict[str, Any]:
    """Each feature and its logarithm, standardised, and held within the training range."""
    columns = {}
    for name in names:
        seen, values = training[name].to_numpy(float), features[name].to_numpy(float)
        seen = seen[~np.isnan(seen)]
        values = np.nan_to_num(values, nan=np.median(seen)).clip(seen.min(), seen.max())
        scales: dict[str, Any] = {name: np.asarray, f"log {name}": np.log}
        for label, scale in scales.items():
            if np.ptp(seen) > 0 and (label == name or seen.min() > 0):
                columns[label] = (scale(values) - scale(seen).mean()) / scale(seen).std()
    return columns


def _matrix(columns: dict[str, Any], names: Sequence[str], count: int) -> Any:
    """A one, and then the named columns."""
    return np.column_stack([np.ones(count), *(columns[name] for name in names)])


def _nearness(asked_cores: Any, seen_cores: Any, reach: float, barred: Any = False) -> Any:
    """For each count of cores asked about, the weight of each run seen. They add up to one."""
    apart = (np.log(asked_cores[:, None] / seen_cores) / reach) ** 2
    apart = np.where(barred, np.inf, apart)
    weights = np.exp((apart.min(axis=1, keepdims=True) - apart) / 2)
    return weights / weights.sum(axis=1, keepdims=True)


def _coefficients(x: Any, y: Any, weights: Any) -> Any:
    """Ridge regressions, for each row of `weights` and each candidate.

    `x` is runs by candidates by columns. The first column is the intercept, which is not shrunk.
    """
    gram = np.tensordot(weights, x[..., :, None] * x[..., None, :], 1)
    gram += np.diag([0, *[_RIDGE] * (x.shape[-1] - 1)])
    moments = np.tensordot(weights, x * y[:, None, None], 1)
    return np.linalg.solve(gram, moments[..., None])[..., 0]


def _tamed(log_ratio: Any) -> Any:
    """With outliers drawn in, so that one odd program cannot tilt the line."""
    centre = np.median(log_ratio)
    deviation = _MAD_TO_DEVIATION * np.median(np.abs(log_ratio - centre))
    reach = _OUTLIER_DEVIATIONS * deviation or np.inf
    return np.clip(log_ratio, centre - reach, centre + reach)


class Forecaster:
    def __init__(self, features: pd.DataFrame, log_ratio: Any, applications: Any) -> None:
        self._training, self._y = features, np.asarray(log_ratio)
        self._tamed, self._cores = _tamed(self._y), features.cores.to_numpy(float)
        self._programs = pd.factorize(np.asarray(applications))[0]
        self._names = [name for name in held(features) if name != "cores"]
        self._columns = _design(features, features, self._names)
        self.terms, errors = self._chosen()
        # What is new each time is a whole application, so the rank allows for one more of them.
        # With nine or fewer, the range is the worst error seen.
        level = min(1, COVERAGE * (1 + 1 / (self._programs.max() + 1)))
        self.range_factor = float(np.exp(np.quantile(errors, level)))

    def _chosen(self) -> tuple[Terms, Any]:
        """The terms, added one at a time, with their error on each left-out run."""
        medians = [np.median(self._y[self._programs != x]) for x in np.unique(self._programs)]
        constant = np.abs(np.array(medians)[self._programs] - self._y)
        terms, errors, if_chosen_blind = _CONSTANT, constant, constant
        for _ in range(min(_MOST_FEATURES, len(medians) // _PROGRAMS_A_FEATURE)):
            if not (tried := self._one_step_from(terms)):
                break
            best = min(tried, key=lambda each: tried[each].mean())
            if tried[best].mean() >= _WORTH_ADDING * errors.mean():
                break
            terms, errors = best, tried[best]
            if_chosen_blind = self._errors_of_choosing(np.array(list(tried.values())))
        is_luck = if_chosen_blind.mean() >= constant.mean()
        margin = _LUCKY_PROGRAMS / len(medians)
        if is_luck or not shows_gain(constant, errors, self._programs, margin):
            return _CONSTANT, constant
        return terms, errors

    def _one_step_from(self, terms: Terms) -> dict[Terms, Any]:
        """The left-out errors with one more column, another reach, or both."""
        longer = [(*terms.names, name) for name in self._columns if name not in terms.names]
        tried: dict[Terms, Any] = {}
        for reach in _REACHES if np.ptp(self._cores) else _REACHES[:1]:
            for candidates in ([terms.names], longer):
                its = [Terms(names, reach) for names in candidates]
                if its and its != [_CONSTANT]:
                    tried |= dict(zip(its, self._left_out(candidates, reach), strict=True))
        return tried

    def _left_out(self, candidates: Sequence[Sequence[str]], reach: float) -> Any:
        """Candidates by runs: the error of a fit to the other applications."""
        x = np.stack([_matrix(self._columns, names, len(self._y)) for names in candidates], axis=1)
        centres = self._cores if np.isfinite(reach) else np.ones(len(x))
        fits, fit_of_run = np.unique(np.c_[self._programs, centres], axis=0, return_inverse=True)
        weights = _nearness(fits[:, 1], self._cores, reach, barred=fits[:, :1] == self._programs)
        said = (_coefficients(x, self._tamed, weights)[fit_of_run] * x).sum(axis=-1)
        return np.abs(said.T - self._y)

    def _errors_of_choosing(self, errors: Any) -> Any:
        """The best of many candidates looks good by luck alone. So each application is scored
        with the candidate that did best on the others."""
        by_program = np.array([np.bincount(self._programs, each) for each in errors])
        choices = (by_program.sum(axis=1, keepdims=True) - by_program).argmin(axis=0)
        return errors[choices[self._programs], np.arange(errors.shape[1])]

    @property
    def is_constant(self) -> bool:
        return self.terms == _CONSTANT

    def ratio(self, features: pd.DataFrame) -> Any:
        """Target time over source time."""
        if self.is_constant:
            return np.full(len(features), np.exp(np.median(self._y)))
        columns = _design(features, self._training, self._names)
        asked = _matrix(columns, self.terms.names, len(features))
        seen = _matrix(self._columns, self.terms.names, len(self._y))
        weights = _nearness(features.cores.to_numpy(float), self._cores, self.terms.reach)
        coefficients = _coefficients(seen[:, None], self._tamed, weights)[:, 0]
        return np.exp((coefficients * asked).sum(axis=1))

    def outside(self, features: pd.Series) -> dict[str, tuple[float, float]]:
        """The features of one run that lie beyond the training range, with that range."""
        spans = {
            x: (self._training[x].min(), self._training[x].max()) for x in ["cores", *self._names]
        }
        return {
            x: span
            for x, span in spans.items()
            if not np.isclose(np.clip(features[x], *span), features[x], rtol=1e-6, atol=0)
        }


def error_factor(predicted: Any, actual: Any) -> Any:
    return np.maximum(predicted / actual, actual / predicted)


def leave_each_out(
    features: pd.DataFrame, ratio: pd.Series, applications: pd.Series
) -> pd.DataFrame:
    """For each run, what a model that never saw its application says, and what a constant says."""
    parts, logs = [], np.log(ratio)
    for name in applications.unique():
        out = applications == name
        model = Forecaster(features[~out], logs[~out], applications[~out])
        said = {"forecast": model.ratio(features[out]), "constant": np.exp(logs[~out].median())}
        chosen = {
            "range_factor": model.range_factor,
            "terms": " + ".join(model.terms.names) or "none",
        }
        parts.append(pd.DataFrame({"application": name, "ratio": ratio[out], **said, **chosen}))
    return pd.concat(parts).sort_index()
