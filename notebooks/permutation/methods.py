"""The methods that ours is set beside. Each gives raw and family-wise p-values."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special, stats

from designs import Study

Array = NDArray[Any]


def freedman_lane(study: Study, resamples: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """From fitting the whole model to shuffled residuals. The method knows no gaps, so each gets
    a residual of zero.

    Shuffling the model's rows instead gives the same t, and lets one product serve all features.
    """
    n, model = len(study.X), np.linalg.qr(np.c_[study.terms(), study.groups])[0]
    residuals = _residuals(study.X, model[:, :-1]).astype(np.float32)
    orders = np.vstack([np.arange(n), rng.permuted(np.tile(np.arange(n), (resamples, 1)), axis=1)])
    left = np.tile((residuals**2).sum(axis=0), (len(orders), 1))
    for term in model.T.astype(np.float32):
        explained = np.square(term[orders] @ residuals)
        left -= explained
    sizes = explained / np.maximum(left, 1e-30)  # t squared, times a constant; row 0 is observed
    return (sizes >= sizes[0]).mean(axis=0), (sizes.max(axis=1)[:, None] >= sizes[0]).mean(axis=0)


def t_table(study: Study) -> tuple[Array, Array]:
    """The simple rule: Student's distribution with Bonferroni's correction. The t is the linear
    model's where there are covariates, and otherwise Welch's."""
    difference, error, freedom = _welch(study) if study.covariates is None else _linear(study)
    raw = 2 * special.stdtr(freedom, -np.abs(difference / error))
    return raw, np.minimum(1, raw * len(raw))


def with_fdr(raw: Array, familywise: Array) -> tuple[Array, Array, Array]:
    return raw, familywise, stats.false_discovery_control(np.nan_to_num(raw, nan=1))


def standard_error(study: Study) -> float:
    """Of the difference between the groups, typically. Effects are planted in multiples of it."""
    return float(np.nanmedian((_welch if study.covariates is None else _linear)(study)[1]))


def nilearns(study: Study, resamples: int, seed: int) -> pd.DataFrame:
    """nilearn's results, under the names of ours."""
    from nilearn.mass_univariate import permuted_ols

    def tested(X: Array) -> tuple[Array, Array]:
        options = {"n_perm": resamples, "random_state": seed, "output_type": "dict", "verbose": 0}
        found = permuted_ols(study.groups[:, None], X, study.terms()[:, 1:], **options)
        return found["t"][0], 10.0 ** -found["logp_max_t"][0]

    t, familywise = tested(study.X)
    raw = [tested(column[:, None])[1].item() for column in study.X.T]
    return pd.DataFrame({"statistic": t, "pvalue": raw, "pvalue_fwer": familywise})


def _welch(study: Study) -> tuple[Array, Array, Array]:
    groups = [study.X[study.groups == label] for label in (0, 1)]
    sizes = np.array([np.sum(~np.isnan(each), axis=0) for each in groups])
    with warnings.catch_warnings(action="ignore"):  # a feature with too few values gives NaN
        variances = np.array([np.nanvar(each, axis=0, ddof=1) for each in groups]) / sizes
        total = variances.sum(axis=0)
        freedom = total**2 / (variances**2 / (sizes - 1)).sum(axis=0)
        return (
            np.nanmean(groups[1], axis=0) - np.nanmean(groups[0], axis=0),
            np.sqrt(total),
            freedom,
        )


def _linear(study: Study) -> tuple[Array, Array, Array]:
    terms, is_gap = study.terms(), np.isnan(study.X)
    x = _residuals(study.X, terms)
    labels = _residuals(np.where(is_gap, np.nan, study.groups[:, None]), terms)
    variation, freedom = (labels**2).sum(axis=0), (~is_gap).sum(axis=0) - terms.shape[1] - 1
    difference = (labels * x).sum(axis=0) / variation
    error = np.sqrt(((x - labels * difference) ** 2).sum(axis=0) / freedom / variation)
    return difference, error, freedom


def _residuals(X: Array, terms: Array) -> Array:
    """Of least squares, for each column on the samples that have it. They are zero at its gaps."""
    present, x = ~np.isnan(X), np.nan_to_num(X)
    if present.all():
        fits = np.linalg.pinv(terms) @ x
    else:
        products = np.tensordot(present.T, terms[:, :, None] * terms[:, None, :], 1)
        products += 1e-9 * np.eye(terms.shape[1])  # a batch may have no value at all
        fits = np.linalg.solve(products, (x.T @ terms)[:, :, None])[:, :, 0].T
    return (x - terms @ fits) * present
