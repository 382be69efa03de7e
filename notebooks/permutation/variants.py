"""The rig's problem as users have it: with unequal groups, covariates or gaps. Each is checked."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from helpers.permutation.permutations import permutations

Array = NDArray[Any]

MISSING_SHARE = 0.05
_CHECKED_COLUMNS, _CHECKED_WITH_GAPS = 16, 2
_NEAR_TIE = 3e-4  # in t
# With covariates, a p-value may be raised for unequal spreads if it is this low, or max-T's is
# under 1. That needs a permutation whose every |t| is lower, as is usual among few features.
_RAISED_UP_TO = 0.1


def one_to_four(job: Any) -> Any:
    """With equal groups, Welch's t is the pooled t, and needs half the work."""
    return job._replace(groups=(np.arange(len(job.X)) % 5 == 0).astype(int))


def with_gaps(job: Any) -> Any:
    rng, X = np.random.default_rng([job.seed, 2]), job.X.copy()
    for row in X:
        row[rng.random(len(row)) < MISSING_SHARE] = np.nan
    return job._replace(X=X)


def two_covariates(job: Any) -> Array:
    """An age, which is a standard deviation higher in one group, and a sex."""
    rng = np.random.default_rng([job.seed, 1])
    return np.column_stack([rng.normal(job.groups), rng.integers(2, size=len(job.groups))])


class Recount:
    """Some columns' t, in float64 and on the same permutations. It allows for near ties.

    The t is Welch's, or with covariates the linear model's.
    """

    def __init__(self, job: Any, covariates: Array | None = None) -> None:
        self._job, self._covariates = job, covariates

    def check(self, result: Any) -> str:
        columns, (observed, least, most, lowest_peak) = self._expected
        pvalue, error = result.pvalue[columns], np.abs(result.statistic[columns] - observed).max()
        spreads_matter = result.spreads_differ or self._job.groups.mean() != 0.5
        near_a_call = (least <= _RAISED_UP_TO) | (lowest_peak < np.abs(observed) + _NEAR_TIE)
        may_be_raised = (self._covariates is not None and spreads_matter) & near_a_call
        close = np.all((least <= pvalue) & (may_be_raised | (pvalue <= most)))
        return "pass_gpu_tolerance" if close and error <= _NEAR_TIE else "manual_check"

    @cached_property
    def _expected(self) -> tuple[Array, Array]:
        X = self._job.X
        columns = np.linspace(0, X.shape[1] - 1, _CHECKED_COLUMNS).astype(int)
        if not np.isnan(X[:, columns]).any():
            return columns, self._counted(X[:, columns], None)
        columns = columns[:_CHECKED_WITH_GAPS]  # each has permutations of its own
        each = [self._counted(X[:, [j]], ~np.isnan(X[:, j])) for j in columns]
        return columns, np.concatenate(each, axis=1)

    def _counted(self, x: Array, present: Array | None) -> Array:
        """Rows of: t, the least and the most p-value, and the lowest max |t| of a permutation."""
        _, groups, resamples, seed = self._job
        kept = slice(None) if present is None else present
        x = x[kept].astype(float)
        (observed,) = self._t(groups[None, kept], x)
        bars, counts = np.abs(observed) + np.array([[_NEAR_TIE], [-_NEAR_TIE]]), np.zeros((2, 1))
        options = {"covariates": self._covariates, "present": present}
        lowest_peak = np.inf
        for rows in permutations(groups, resamples, seed, 256, **options):
            sizes = np.abs(self._t(rows[:, kept], x))
            counts = counts + (sizes >= bars[:, None]).sum(axis=1)
            lowest_peak = min(lowest_peak, sizes.max(axis=1).min())
        least, most = (1 + counts) / (resamples + 1)
        return np.stack([observed, least, most, np.full_like(observed, lowest_peak)])

    def _t(self, labels: Array, x: Array) -> Array:
        labels = labels.astype(float)
        return (
            _welch(labels, x) if self._covariates is None else _linear(labels, x, self._covariates)
        )


def _welch(labels: Array, x: Array) -> Array:
    """For each row of labels and each feature."""
    difference, variance = np.zeros((2, len(labels), x.shape[1]))
    for sign, members in ((1, labels), (-1, 1 - labels)):
        size = members.sum(axis=1, keepdims=True)
        mean = members @ x / size
        difference += sign * mean
        variance += (members @ x**2 / size - mean**2) / (size - 1)
    return difference / np.sqrt(variance)


def _linear(labels: Array, x: Array, covariates: Array) -> Array:
    model = np.linalg.qr(np.column_stack([np.ones(len(x)), covariates]))[0]
    tested, features = (each - model @ (model.T @ each) for each in (labels.T, x))
    r = (tested / np.linalg.norm(tested, axis=0)).T @ (features / np.linalg.norm(features, axis=0))
    return r * np.sqrt((len(x) - model.shape[1] - 1) / (1 - r**2))
