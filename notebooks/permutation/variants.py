"""The rig's problem as users have it: with unequal groups, covariates or gaps. Each is checked."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from helpers.permutation.relabellings import relabellings

Array = NDArray[Any]

MISSING_SHARE = 0.05
_CHECKED_COLUMNS, _CHECKED_WITH_GAPS = 16, 2
_NEAR_TIE = 3e-4  # in t
_RAISED_UP_TO = 0.1  # with covariates, such p-values may allow for unequal spreads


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
    """Some columns' t, in float64 and on the same relabellings. It allows for near ties.

    The t is Welch's, or with covariates the linear model's.
    """

    def __init__(self, job: Any, covariates: Array | None = None) -> None:
        self._job, self._covariates = job, covariates

    def check(self, result: Any) -> str:
        columns, observed, least, most = self._expected
        pvalue, error = result.pvalue[columns], np.abs(result.statistic[columns] - observed).max()
        spreads_matter = result.spreads_differ or self._job.groups.mean() != 0.5
        may_be_raised = (self._covariates is not None and spreads_matter) & (least <= _RAISED_UP_TO)
        close = np.all((least <= pvalue) & (may_be_raised | (pvalue <= most)))
        return "pass_gpu_tolerance" if close and error <= _NEAR_TIE else "manual_check"

    @cached_property
    def _expected(self) -> tuple[Array, Array, Array, Array]:
        X = self._job.X
        columns = np.linspace(0, X.shape[1] - 1, _CHECKED_COLUMNS).astype(int)
        if not np.isnan(X[:, columns]).any():
            return columns, *self._counted(X[:, columns], None)
        columns = columns[:_CHECKED_WITH_GAPS]  # each has relabellings of its own
        each = [self._counted(X[:, [j]], ~np.isnan(X[:, j])) for j in columns]
        observed, least, most = np.concatenate(each, axis=1)
        return columns, observed, least, most

    def _counted(self, x: Array, present: Array | None) -> tuple[Array, Array, Array]:
        _, groups, resamples, seed = self._job
        kept = slice(None) if present is None else present
        x = x[kept].astype(float)
        (observed,) = self._t(groups[None, kept], x)
        bars, counts = np.abs(observed) + np.array([[_NEAR_TIE], [-_NEAR_TIE]]), np.zeros((2, 1))
        options = {"covariates": self._covariates, "present": present}
        for rows in relabellings(groups, resamples, seed, 256, **options):
            counts = counts + (np.abs(self._t(rows[:, kept], x)) >= bars[:, None]).sum(axis=1)
        least, most = (1 + counts) / (resamples + 1)
        return observed, least, most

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
