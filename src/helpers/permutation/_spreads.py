"""What relabelling cannot allow for: groups that differ in spread.

Relabelling mixes the groups, so its null is that they are alike in every way. If only their means
are, the true labels' t has longer tails than the relabellings' have. That hardly shows in Welch's
raw p-values, and rules the family-wise ones. So where the table shows that the spreads differ, a
feature must also pass a test that assumes normal noise, but not equal spreads. A pooled t has no
defence of its own, so there a feature's own values may show it too.

Given the ratio of a feature's two variances, its t follows Student's distribution exactly. Its own
estimate of that ratio is poor, so its p-value is averaged over the ratios that the whole table
makes likely (empirical Bayes). With one feature, that is nearly Behrens and Fisher's test.

In skewed noise a low mean comes with a low variance, which lengthens t's tail further. So the more
skewed the table, the less a feature's own ratio counts beside the table's.
"""

from concurrent.futures import Executor
from dataclasses import replace
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from helpers.permutation._dense import subset_sums
from helpers.permutation._job import draw
from helpers.permutation._loops.bits import unpacked
from helpers.permutation._samples import Rows, Samples
from helpers.permutation._stream import Stream
from helpers.permutation._survey import Score

Floats = NDArray[np.float64]

_CELLS, _COLUMNS = 2**18, 512  # of X, that are looked at together
# The spreads differ if none of 199 relabellings goes beyond the true labels. In a tiny
# study many tie with those, and then nothing can be shown.
_RELABELLINGS, _TIED = 199, 10
_CLEAR_T = 3
_SUSPECTED = 0.05  # of the features of a large table, where the spreads are equal
_LOG_RATIOS, _LOG_RATIO_STEP = np.linspace(-6, 6, 49, retstep=True)  # of the variances
_MADE_UP = 1 / len(_LOG_RATIOS)  # columns at each, so that none is ruled out
_COLUMNS_FOR_PRIOR, _PRIOR_STEPS = 2000, 200


class _Fits(NamedTuple):
    """For each column. The last three have a row for each group, and the marked one's is last."""

    difference: Floats
    squares: Floats  # of the residuals
    freedom: Floats
    influence: Floats  # the difference's variance is these times the groups' variances


def spreads_differ(samples: Samples, live: Rows, stream: Stream, gaps: int, pool: Executor) -> bool:
    """A permutation test of its own, on how the groups share each column's variance."""
    assert samples.marked is not None
    fits, residuals, effects = _some_fitted(samples, live)
    # Taking out an effect that is only noise would itself set the true labels apart.
    variance = fits.squares.sum(axis=0) / fits.freedom.sum(axis=0) * fits.influence.sum(axis=0)
    residuals += effects * (fits.difference**2 < _CLEAR_T**2 * variance)
    residuals = (residuals / np.sqrt(np.nansum(residuals**2, axis=0) + 1e-30)).astype(np.float32)
    present = ~np.isnan(residuals)
    n0, n1 = (present[rows].sum(axis=0, dtype=np.float32) for rows in _groups(samples))

    def shares(s: Any, q: Any) -> Any:
        """Of the marked group in the sum of the variances. Each column has a length of 1 or 0."""
        v0, v1 = (1 - q - s**2 / n0) / (n0 - 1), (q - s**2 / n1) / (n1 - 1)
        return v1 / np.maximum(v0 + v1, 1e-12)

    own = np.nan_to_num(residuals[samples.marked])
    observed = shares(own.sum(axis=0), (own**2).sum(axis=0))
    is_shuffled = bool(samples.adjustment and samples.adjustment.shuffled)
    stream = replace(stream, exact=False, log_odds=None if is_shuffled else stream.log_odds)
    drawn = draw(samples, stream, 0, _RELABELLINGS, gaps, pool)
    w = unpacked(drawn.bits, samples.n).astype(np.float32)
    score = Score(two_sided=True, signs=False, welch=True, gaps=gaps)
    every = np.vstack([observed, shares(*subset_sums(w, residuals, drawn.lineup, score))])
    every -= every.mean(axis=0)
    every /= np.sqrt((every**2).mean(axis=0) + 1e-6)
    # One group may be the more spread throughout, or each in some of the columns.
    for measure in (every.sum(axis=1), -every.sum(axis=1), (every**2).sum(axis=1)):
        ahead = (measure[1:] - measure[0]) / (measure.std() + 1e-6)
        if ahead.max() <= 1e-3 and np.sum(ahead > -1e-3) <= _TIED:
            return True
    return False


def smaller_group_is_wider(samples: Samples, family: int, pool: Executor) -> NDArray[np.bool_]:
    """For each column, by Brown and Forsythe's test. A pooled t is then too large.

    A family of few features shows little as a table, so less is asked of each.
    """
    needed = NormalDist().inv_cdf(1 - max(_SUSPECTED, 0.5 / family))

    def of_panel(columns: slice) -> NDArray[np.bool_]:
        residuals = _fitted(samples, columns)[1]
        groups = [residuals[rows] for rows in _groups(samples)]
        strays = [np.abs(each - np.nanmedian(each, axis=0)) for each in groups]
        n0, n1 = (np.sum(~np.isnan(each), axis=0) for each in groups)
        excess = (np.nanmean(strays[1], axis=0) - np.nanmean(strays[0], axis=0)) * np.sign(n0 - n1)
        return excess > needed * np.nanstd(np.vstack(strays), axis=0) * np.sqrt(1 / n0 + 1 / n1)

    return np.concatenate(list(pool.map(of_panel, samples.panels(max(1, _CELLS // samples.n)))))


def allowing_for_noisy_samples(samples: Samples) -> Samples:
    """For shuffled residuals. If the samples that weigh most in the group's t are noisier in all
    columns, as the oldest may be, the shuffles' scores are scaled up to match."""
    adjustment = samples.adjustment
    if not (adjustment and adjustment.shuffled and samples.marked is not None):
        return samples
    with np.errstate(all="ignore"):  # columns that cannot be tested give NaN
        _, residuals, _ = _some_fitted(samples, np.arange(samples.p))
        noise = residuals**2 / np.maximum(1 - (adjustment.model**2).sum(axis=0), 0.01)[:, None]
        weights, sizes = adjustment.labels**2, np.diff(samples.edges)
        shuffled = np.repeat(np.add.reduceat(weights, samples.edges[:-1]) / sizes, sizes)
        ratios = (weights @ noise) / (shuffled @ noise)
    ratios = ratios[np.isfinite(ratios)]
    if len(ratios) < 2:
        return samples
    surely = ratios.mean() - ratios.std(ddof=1) / np.sqrt(len(ratios))
    return replace(samples, adjustment=replace(adjustment, noise_ratio=max(1, surely)))


def skewness(samples: Samples, live: Rows) -> float:
    """Of the larger group's residuals, on average over the columns."""
    residuals = _some_fitted(samples, live)[1][_groups(samples)[0]]
    n, residuals = np.sum(~np.isnan(residuals), axis=0), np.nan_to_num(residuals)
    squares = residuals**2
    shares = (squares * residuals).sum(axis=0) / (squares.sum(axis=0) + 1e-20) ** 1.5
    return float(np.mean(shares * n * np.sqrt(np.maximum(n - 1, 0)) / np.maximum(n - 2, 1)))


def pvalues(
    samples: Samples, live: Rows, wanted: Rows, skew: float, alternative: str, pool: Executor
) -> Floats:
    """Of the columns in `wanted`. The `live` ones show which ratios are likely."""
    from scipy.special import stdtr

    most = max(64, min(_COLUMNS_FOR_PRIOR, 4 * _CELLS // samples.n))
    worth = 1 / (1 + 0.75 * skew**2)  # of a degree of freedom, as it is for gamma noise
    prior = _prior(_all_fits(samples.only(_spaced(live, most)), pool), worth)
    fits = _all_fits(samples.only(wanted), pool)
    # Each column's ratios lie about its own estimate, in steps that are fine for its sizes.
    error = np.sqrt((2 / worth / fits.freedom).sum(axis=0))
    log_ratios = _log_ratio(fits) + error * np.linspace(-5, 5, 31)[:, None]
    likelihood = _likelihood(fits, log_ratios) ** worth
    counts = np.interp(log_ratios, _LOG_RATIOS, prior)
    # A column must not vouch for its own estimate, so its share of the counts is taken out.
    own = likelihood * counts / np.trapezoid(likelihood * counts, log_ratios, axis=0)
    weights = likelihood * np.maximum(counts - own * _LOG_RATIO_STEP, _MADE_UP)

    ratios, freedom = np.exp(log_ratios), fits.freedom.sum(axis=0)
    variance0 = (fits.squares[0] + fits.squares[1] / ratios) / freedom
    t = fits.difference / np.sqrt(variance0 * (fits.influence[0] + ratios * fits.influence[1]))
    if alternative == "two-sided":
        tails = 2 * stdtr(freedom, -np.abs(t))
    else:
        tails = stdtr(freedom, samples.sign * (t if alternative == "less" else -t))
    return np.average(tails, axis=0, weights=weights)


def _prior(fits: _Fits, worth: float) -> Floats:
    """How many of the columns have each ratio, by the EM algorithm."""
    likelihood = _likelihood(fits, _LOG_RATIOS[:, None]) ** worth
    prior = np.ones(len(_LOG_RATIOS))
    for _ in range(_PRIOR_STEPS):
        prior = prior * (likelihood @ (1 / (prior @ likelihood))) + _MADE_UP
    return prior


def _likelihood(fits: _Fits, log_ratios: Floats) -> Floats:
    """Ratios by columns, from Snedecor's F. Each column's largest is 1."""
    freedom0, freedom1 = fits.freedom
    log_f = _log_ratio(fits) - log_ratios
    logs = freedom1 * log_f - (freedom0 + freedom1) * np.log(freedom0 + freedom1 * np.exp(log_f))
    return np.exp((logs - logs.max(axis=0)) / 2)


def _log_ratio(fits: _Fits) -> Floats:
    log0, log1 = np.log(fits.squares / fits.freedom)
    return (log1 - log0).clip(_LOG_RATIOS[0], _LOG_RATIOS[-1])


def _all_fits(samples: Samples, pool: Executor) -> _Fits:
    panels = samples.panels(max(1, _CELLS // samples.n))
    parts = pool.map(lambda columns: _fitted(samples, columns)[0], panels)
    return _Fits._make(np.concatenate(each, axis=-1) for each in zip(*parts, strict=True))


def _some_fitted(samples: Samples, columns: Rows) -> tuple[_Fits, Floats, Floats]:
    some = samples.only(_spaced(columns, max(16, min(_COLUMNS, _CELLS // samples.n))))
    return _fitted(some, slice(0, some.p))


def _fitted(samples: Samples, columns: slice) -> tuple[_Fits, Floats, Floats]:
    """The model with the group, any covariates and the blocks; its residuals, with NaN at the
    gaps; and what the group explains."""
    x, adjustment = samples.panel(columns).astype(float), samples.adjustment
    is_gap = np.isnan(x)
    present = ~is_gap if is_gap.any() else np.ones((samples.n, 1), bool)
    x /= np.fmax.reduce(np.abs(x), axis=0)  # so that squares neither overflow nor vanish
    x[is_gap] = 0
    x = _centred(x, present, samples)
    labels = np.c_[adjustment.labels if adjustment else samples.marked] * 1.0
    labels = _centred(labels * present, present, samples)
    variation = np.maximum((labels**2).sum(axis=0), 1e-12)
    difference = (labels * x).sum(axis=0) / variation
    effects = labels * difference
    x -= effects

    def by_group(values: Any) -> Floats:
        totals = [values[rows].sum(axis=0) for rows in _groups(samples)]
        return np.broadcast_to(totals, (2, x.shape[1]))

    # The blocks and the covariates take their degrees of freedom from both groups alike.
    sizes, squares = by_group(present), by_group(x**2) + 1e-30
    others = max(len(samples.edges) - 1, len(adjustment.basis) if adjustment else 1) - 1
    freedom = np.maximum(sizes - 1 - others * sizes / samples.n, 0.5)
    fits = _Fits(difference, squares, freedom, by_group(labels**2) / variation**2 + 1e-30)
    x[is_gap] = np.nan
    return fits, x, effects


def _centred(values: Floats, present: NDArray[np.bool_], samples: Samples) -> Floats:
    """Within each block, and in place. Gaps hold zero, and keep it."""
    starts, sizes = samples.edges[:-1], np.diff(samples.edges)
    counts = np.add.reduceat(present, starts, dtype=float)
    means = np.add.reduceat(values, starts) / np.maximum(counts, 1)
    values -= np.repeat(means, sizes, axis=0)
    values *= present
    return values


def _groups(samples: Samples) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    assert samples.marked is not None
    return ~samples.marked, samples.marked


def _spaced(columns: Rows, most: int) -> Rows:
    """Scattered, since the columns of a table may repeat in a pattern."""
    if len(columns) <= most:
        return columns
    return np.sort(np.random.default_rng(0).choice(columns, most, replace=False))
