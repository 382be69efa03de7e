"""A t test that assumes normal noise, but not equal spreads.

Given the ratio of a feature's two variances, its t follows Student's distribution exactly. Its own
estimate of that ratio is poor, so its p-value is averaged over the ratios that the whole table
makes likely (empirical Bayes). With one feature, that is nearly Behrens and Fisher's test. Where
many features agree on a ratio of 1, it is nearly the pooled t test.
"""

from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from helpers.permutation._arrays import Floats, Indexes
from helpers.permutation._fits import CELLS, Fits, Fitted, all_fits, groups, spaced
from helpers.permutation._samples import Samples
from helpers.permutation._skew import Skew, unskewed

Estimate = Callable[[Fitted], Fits]

_LOG_RATIOS, _LOG_RATIO_STEP = np.linspace(-6, 6, 49, retstep=True)  # of the variances
_MADE_UP = 1 / len(_LOG_RATIOS)  # columns at each, so that none is ruled out
_COLUMNS_FOR_PRIOR, _PRIOR_STEPS = 2000, 200
_STEPS = 49  # between the least and the most that a column's ratio may be
_LEAST_SHUFFLES, _MOST_SHUFFLES = 200, 8000  # of a column each


def by_variances(samples: Samples, skew: Skew) -> Estimate:
    return lambda fitted: _with_ratio(unskewed(samples, fitted, skew), _log_ratio(fitted.fits))


def as_if_normal(samples: Samples, some: Fitted) -> Estimate:
    """Heavy tails scatter the estimates of a ratio, which would pass for spreads that differ. So
    this estimate is a robust one, which is ranked among those of shuffled columns, and replaced by
    the estimate that has that rank in normal noise."""
    from scipy.special import fdtri, ndtr

    count = min(_MOST_SHUFFLES, max(_LEAST_SHUFFLES, CELLS // samples.n))
    noise = some.noise().T.astype(np.float32)
    shuffled = np.random.default_rng(0).permuted(noise[np.arange(count) % len(noise)], axis=1)
    by_chance = _excess_spread(shuffled, samples)
    ranks = ndtr(np.linspace(-3.5, 3.5, 29))
    ranks = ranks[np.minimum(ranks, 1 - ranks) * count >= 2]
    by_chance = np.quantile(by_chance[~np.isnan(by_chance)], ranks)
    typical = np.median(some.fits.freedom, axis=1)
    if_normal = np.log(fdtri(typical[1], typical[0], ranks)) / _error(typical)

    def estimate(fitted: Fitted) -> Fits:
        fits, excess = fitted.fits, _excess_spread(fitted.residuals.T.astype(np.float32), samples)
        excess += np.interp(excess, by_chance, if_normal - by_chance)
        return _with_ratio(fits, excess * _error(fits.freedom))

    return estimate


def of_the_table(samples: Samples, live: Indexes, estimate: Estimate, pool: Executor) -> Fits:
    """Of enough columns to show which ratios are likely."""
    most = max(64, min(_COLUMNS_FOR_PRIOR, 4 * CELLS // samples.n))
    return all_fits(samples.only(spaced(live, most)), estimate, pool)


def pvalues(fits: Fits, table: Fits, skew: float = 0) -> Floats:
    """Two-sided.

    In skewed noise a low mean comes with a low variance, which lengthens t's tail further. So the
    more skew, the less a feature's own ratio counts beside the table's.
    """
    worth = 1 / (1 + 0.75 * skew**2)  # of a degree of freedom, as it is for gamma noise
    log_ratios = _possible_log_ratios(_log_ratio(fits), worth * fits.freedom)
    likelihood = _likelihood(fits, log_ratios) ** worth
    counts = np.interp(log_ratios, _LOG_RATIOS, _prior(table, worth))
    # A column must not vouch for its own estimate, so its share of the counts is taken out.
    own = likelihood * counts / np.trapezoid(likelihood * counts, log_ratios, axis=0)
    weights = likelihood * np.maximum(counts - own * _LOG_RATIO_STEP, _MADE_UP)
    return np.average(students(fits, np.exp(log_ratios)), axis=0, weights=weights)


def share_reaching(fits: Fits, table: Fits) -> Floats:
    """Of the table's columns without a clear effect, the share whose pooled t would reach each of
    these by chance, given their ratios. The degrees of freedom are Satterthwaite's."""
    prior = _prior(table.only(~table.has_clear_effect()), worth=1)
    ratios = np.exp(_LOG_RATIOS)[:, None]
    (freedom0, freedom1), (influence0, influence1) = fits.freedom, fits.influence
    true_variance = (influence0 + ratios * influence1) / (influence0 + influence1)
    pooled_variance = (freedom0 + ratios * freedom1) / (freedom0 + freedom1)
    freedom = (freedom0 + ratios * freedom1) ** 2 / (freedom0 + ratios**2 * freedom1)
    tails = _tails(fits.t() ** 2 * pooled_variance / true_variance, freedom)
    return np.average(tails, axis=0, weights=prior)


def students(fits: Fits, ratios: Any = 1) -> Floats:
    """Two-sided p-values, where the ratios are known."""
    return _tails(fits.t(ratios) ** 2, fits.freedom.sum(axis=0))


def correlations(pvalues: Floats, fits: Fits) -> Floats:
    """The t / sqrt(freedom + t^2) to which `students` gives those p-values."""
    from scipy.special import ndtri

    z = ndtri(np.maximum(pvalues, 1e-300) / 2)
    return np.sqrt(-np.expm1(-(z**2) / _wallace(fits.freedom.sum(axis=0))))


def _tails(squared_t: Floats, freedom: Floats) -> Floats:
    from scipy.special import ndtr

    return 2 * ndtr(-np.sqrt(_wallace(freedom) * np.log1p(squared_t / freedom)))


def _wallace(freedom: Floats) -> Floats:
    """His approximation of Student's distribution is ten times as quick as SciPy's exact one, and
    errs towards higher p-values: by 3% at 1e-6 with 20 degrees of freedom."""
    return freedom * ((8 * freedom + 1) / (8 * freedom + 3)) ** 2


def _possible_log_ratios(estimates: Floats, freedom: Floats) -> Floats:
    """Steps by columns. A few values may lie close together by chance, so the fewer a group has,
    the further its true variance may lie above its estimate."""
    below, above = 4 * _error(freedom) + 24 / freedom
    low = np.maximum(estimates - below, _LOG_RATIOS[0] - 1)
    return np.linspace(low, np.minimum(estimates + above, 2 * _LOG_RATIOS[-1]), _STEPS)


def _with_ratio(fits: Fits, log_ratios: Floats) -> Fits:
    """The same squares in all, shared anew between the groups."""
    shares = fits.freedom * np.exp(np.outer([0, 1], _bounded(log_ratios)))
    return fits._replace(squares=fits.squares.sum(axis=0) * shares / shares.sum(axis=0))


def _excess_spread(rows: NDArray[np.float32], samples: Samples) -> Floats:
    """For each row, the log of the groups' ratio of variances, in standard errors. It goes by the
    mean distance from each group's median, as Brown and Forsythe's test does."""
    logs, sizes, each = [], [], np.arange(len(rows))
    for group in groups(samples):
        values = np.sort(rows.compress(group, axis=1))  # the gaps come last
        size = np.sum(~np.isnan(values), axis=1)
        distance = np.nansum(np.abs(values - values[each, size // 2, None]), axis=1)
        sizes.append(np.where(size >= 2, size, np.nan))
        logs.append(2 * np.log(distance / sizes[-1] + 1e-30))
    return _bounded(logs[1] - logs[0]) / _error(np.array(sizes) - 1)


def _error(freedom: Floats) -> Floats:
    """Of the log of a ratio of variances, in normal noise."""
    return np.sqrt((2 / freedom).sum(axis=0))


def _prior(fits: Fits, worth: float) -> Floats:
    """How many of the columns have each ratio, by the EM algorithm."""
    likelihood = (_likelihood(fits, _LOG_RATIOS[:, None]) ** worth + 1e-20).astype(np.float32)
    prior = np.ones(len(_LOG_RATIOS), np.float32)
    for _ in range(_PRIOR_STEPS):
        prior = prior * (likelihood @ (1 / (prior @ likelihood))) + _MADE_UP
    return prior.astype(float)


def _likelihood(fits: Fits, log_ratios: Floats) -> Floats:
    """Ratios by columns, from Snedecor's F. Each column's largest is 1."""
    freedom0, freedom1 = fits.freedom
    log_f = _log_ratio(fits) - log_ratios
    logs = freedom1 * log_f - (freedom0 + freedom1) * np.log(freedom0 + freedom1 * np.exp(log_f))
    return np.exp((logs - logs.max(axis=0)) / 2)


def _log_ratio(fits: Fits) -> Floats:
    log0, log1 = np.log(fits.squares / fits.freedom)
    return log1 - log0


def _bounded(log_ratios: Floats) -> Floats:
    return log_ratios.clip(_LOG_RATIOS[0], _LOG_RATIOS[-1])
