"""Tests with covariates: simulated studies, other methods, and a check of a timed result."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from helpers.permutation.relabellings import relabellings

Array = NDArray[Any]
Random = np.random.Generator

NOISES: dict[str, Callable[[Random, tuple[int, int]], Array]] = {
    "normal": lambda rng, shape: rng.standard_normal(shape),
    "heavy-tailed": lambda rng, shape: rng.standard_t(3, shape),
    "skewed": lambda rng, shape: rng.lognormal(size=shape),
}
_CHECKED_COLUMNS = 16
_NEAR_TIE = 3e-4  # in t


class Study(NamedTuple):
    X: Array
    groups: Array
    covariates: Array


def confounded(
    n: int, p: int, noise: str, rng: Random, correlation: float = 0.7, largest_t: float = 0
) -> Study:
    """Two halves, of which one is older, so that age and group have that correlation.

    Every feature depends on age and sex. The group's own effect rises from feature to feature, up
    to one whose t is about `largest_t`.
    """
    groups, left = np.arange(n) % 2, np.sqrt(1 - correlation**2)
    older_by = 2 * correlation / left  # standard deviations
    age, sex = rng.normal(older_by * groups), rng.permutation(np.arange(n) // 2 % 2)
    effects = np.linspace(0, largest_t, p) * 2 / np.sqrt(n) / left
    X = NOISES[noise](rng, (n, p)) + (age + sex / 2)[:, None] + np.outer(groups, effects)
    return Study(X, groups, np.column_stack([age, sex]))


def in_batches(n: int, p: int, noise: str, rng: Random) -> tuple[Study, Array]:
    """A study whose one covariate is its batch, and each sample's batch.

    There are two batches, and four fifths of each is of one group. For the noise "unequal", there
    are three: one for each group alone, and a fifth of the samples in a mixed one, where the normal
    noise is 1.3 times as large.
    """
    groups, is_among_last = np.arange(n) % 2, np.arange(n) >= 0.8 * n
    if noise == "unequal":
        batch = np.where(is_among_last, 2, groups)
        X = rng.standard_normal((n, p)) * np.where(is_among_last, 1.3, 1)[:, None]
    else:
        batch, X = groups ^ is_among_last, NOISES[noise](rng, (n, p))
    return Study(X + batch[:, None], groups, np.eye(batch.max() + 1)[batch, 1:]), batch


def freedman_lane(study: Study, resamples: int, rng: Random) -> tuple[Array, Array]:
    """Raw and family-wise p-values, from fitting the whole model to shuffled residuals.

    Shuffling the model's rows instead gives the same t, and lets one product serve all features.
    """
    n, model = len(study.X), _orthonormal(study.covariates, study.groups)
    residuals = _residuals(study.X, model[:, :-1])
    orders = np.vstack([np.arange(n), rng.permuted(np.tile(np.arange(n), (resamples, 1)), axis=1)])
    fits = (model.T[:, orders].reshape(-1, n) @ residuals).reshape(model.shape[1], len(orders), -1)
    left = (residuals**2).sum(axis=0) - (fits**2).sum(axis=0)
    sizes = np.abs(fits[-1]) / np.sqrt(left)  # a multiple of t; the first row is the observed one
    return (sizes >= sizes[0]).mean(axis=0), (sizes.max(axis=1)[:, None] >= sizes[0]).mean(axis=0)


def t_table(study: Study) -> tuple[Array, Array]:
    """Raw and Bonferroni's p-values, from Student's distribution."""
    (t,), freedom = _t(study.groups[None, :], study.X, study.covariates)
    raw = 2 * special.stdtr(freedom, -np.abs(t))
    return raw, np.minimum(1, raw * len(raw))


def nilearns(study: Study, resamples: int, seed: int) -> pd.DataFrame:
    """nilearn's results, under the names of ours."""
    from nilearn.mass_univariate import permuted_ols

    def tested(X: Array) -> tuple[Array, Array]:
        options = {"n_perm": resamples, "random_state": seed, "output_type": "dict", "verbose": 0}
        found = permuted_ols(study.groups[:, None], X, study.covariates, **options)
        return found["t"][0], 10.0 ** -found["logp_max_t"][0]

    t, familywise = tested(study.X)
    raw = [tested(column[:, None])[1].item() for column in study.X.T]
    return pd.DataFrame({"statistic": t, "pvalue": raw, "pvalue_fwer": familywise})


def two_covariates(job: Any) -> Array:
    """An age and a sex for the samples of one of the rig's problems."""
    rng = np.random.default_rng([job.seed, 1])
    return np.column_stack([rng.normal(job.groups), rng.integers(2, size=len(job.groups))])


def check(job: Any, result: Any) -> str:
    """A float64 recount of some columns' t on the same relabellings. It allows for near ties."""
    columns = np.linspace(0, job.X.shape[1] - 1, _CHECKED_COLUMNS).astype(int)
    x, covariates = job.X[:, columns].astype(float), two_covariates(job)
    (observed,), _ = _t(job.groups[None, :], x, covariates)
    bars, counts = np.abs(observed) + np.array([[_NEAR_TIE], [-_NEAR_TIE]]), 0
    for rows in relabellings(job.groups, job.resamples, job.seed, 256):
        counts += (np.abs(_t(rows, x, covariates)[0]) >= bars[:, None]).sum(axis=1)
    least, most = (1 + np.asarray(counts)) / (job.resamples + 1)
    pvalue, error = result.pvalue[columns], np.abs(result.statistic[columns] - observed).max()
    close = np.all((least <= pvalue) & (pvalue <= most)) and error <= _NEAR_TIE
    return "pass_gpu_tolerance" if close else "manual_check"


def _t(labels: Array, X: Array, covariates: Array) -> tuple[Array, int]:
    """The group's t for each row of labels and each feature, and its degrees of freedom."""
    model = _orthonormal(covariates)
    tested, features = (_residuals(each.astype(float), model) for each in (labels.T, X))
    r = (tested / np.linalg.norm(tested, axis=0)).T @ (features / np.linalg.norm(features, axis=0))
    freedom = len(X) - model.shape[1] - 1
    return r * np.sqrt(freedom / (1 - r**2)), freedom


def _orthonormal(*columns: Array) -> Array:
    """An intercept and those columns, each less the ones before it."""
    return np.linalg.qr(np.column_stack([np.ones(len(columns[0])), *columns]))[0]


def _residuals(values: Array, model: Array) -> Array:
    return values - model @ (model.T @ values)
