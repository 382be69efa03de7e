"""How well each mean time is known, allowing for repeats that drift together."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from breakeven.readers.timings import Job, Repeats, Timings

USUAL_SPREAD = 0.1  # of runs, as a share of their mean, where none was repeated
_CORRELATIONS = np.linspace(0, 0.95, 20)  # between one repeat and the next
# Gains in log likelihood: for the table to drift at all, and for one series to drift more than it.
_SHARED_EVIDENCE, _OWN_EVIDENCE = 0.8, 3.5
_FEWEST_TO_SHARE = 5  # contenders, for their spreads to say something of each other's

Numbers = NDArray[np.float64]


class Mean(NamedTuple):
    """`error` is its standard error as a share of it, known with `freedom` degrees of freedom."""

    mean_s: float
    error: float
    freedom: float
    repeats: int
    failed: int = 0

    @property
    def success(self) -> float:
        return self.repeats / (self.repeats + self.failed)

    @property
    def mostly_fails(self) -> bool:
        return self.failed > self.repeats

    @classmethod
    def summed(cls, steps: Sequence["Mean"]) -> "Mean":
        """One step after another. Errors add, as they would if all steps slowed together."""
        if len(steps) == 1:
            return steps[0]
        mean_s = sum(step.mean_s for step in steps)
        weakest = min(steps, key=lambda step: (step.success, step.repeats))
        error = sum(step.mean_s * step.error for step in steps) / mean_s
        freedom = min(step.freedom for step in steps)
        return cls(mean_s, error, freedom, weakest.repeats, weakest.failed)


def means_of(timings: Timings) -> dict[str, dict[Job, Mean]]:
    cells = [(job, steps) for its in timings.steps.values() for job, steps in its.items()]
    every = [step for _, steps in cells for step in steps]
    counts = np.array([step.good for step in every], float)
    variances, freedom = _with_drift(every)
    # A sum's steps are not one another's peers.
    peers = [job if len(steps) == 1 else None for job, steps in cells for _ in steps]
    variances, freedom = _moderated(variances, freedom, pd.factorize(pd.Series(peers))[0])
    errors = np.where(counts > 1, np.sqrt(variances / np.maximum(counts, 1)), USUAL_SPREAD)
    freedom = np.where(counts > 1, freedom, math.inf)
    found = (
        Mean(step.mean_s, error, its_freedom, step.good, step.failed)
        for step, error, its_freedom in zip(every, errors.tolist(), freedom.tolist(), strict=True)
    )
    return {
        name: {job: Mean.summed([next(found) for _ in steps]) for job, steps in its.items()}
        for name, its in timings.steps.items()
    }


def _with_drift(every: Sequence[Repeats]) -> tuple[Numbers, Numbers]:
    """The variance that independent repeats would need to leave each mean as unsure as it is, as a
    share of that mean squared, and its degrees of freedom.

    Repeats whose order is known are taken for a first-order autoregression. One short series says
    little of its correlation, so all share one, unless a series clearly shows more.
    """
    variances = np.array([(x.deviation_s / x.mean_s) ** 2 if x.good else 0 for x in every], float)
    freedom = np.array([step.good - 1 for step in every], float)
    series = {
        at: step.in_order / step.mean_s - 1
        for at, step in enumerate(every)
        if step.in_order is not None and step.good > 2 and variances[at] > 1e-20
    }
    if not series:
        return variances, freedom
    n = np.array([len(its) for its in series.values()])
    likelihoods, squares = _fits(list(series.values()), n)
    total = likelihoods.sum(axis=0)
    shared = total.argmax() if total.max() - total[0] > _SHARED_EVIDENCE else 0
    own = likelihoods.argmax(axis=1)
    is_apart = (own > shared) & (likelihoods.max(axis=1) - likelihoods[:, shared] > _OWN_EVIDENCE)
    chosen = np.where(is_apart, own, shared)
    r = _CORRELATIONS[chosen]
    of_one_repeat = squares[np.arange(len(n)), chosen] / (n - 1) / (1 - r**2)
    variances[list(series)] = of_one_repeat * (
        (1 + r) / (1 - r) - 2 * r * (1 - r**n) / n / (1 - r) ** 2
    )
    # The variance of the variance's logarithm gains a term for the correlation being an estimate.
    for_correlation = np.where(r > 0, 4 * (1 + r) / (1 - r) / np.where(is_apart, n, n.sum()), 0)
    freedom[list(series)] = np.maximum(2 / (2 / (n - 1) + for_correlation), 1)
    return variances, freedom


def _fits(series: list[Numbers], counts: NDArray[np.intp]) -> tuple[Numbers, Numbers]:
    """By series and correlation: the restricted log likelihood, and the innovations' squares."""
    values, starts = np.concatenate(series), np.cumsum(counts) - counts
    firsts, lasts = values[starts, None], values[starts + counts - 1, None]
    products = values * np.roll(values, 1)
    products[starts] = 0
    total, lagged = (np.add.reduceat(x, starts)[:, None] for x in (values**2, products))
    r, n = _CORRELATIONS, counts[:, None]
    weight_of_mean = (1 - r) * (n * (1 - r) + 2 * r)
    squares = total - 2 * r * lagged + r**2 * (total - firsts**2 - lasts**2)
    squares -= ((1 - r) * r * (firsts + lasts)) ** 2 / weight_of_mean
    return (np.log((1 - r**2) / weight_of_mean) - (n - 1) * np.log(squares)) / 2, squares


def _moderated(
    variances: Numbers, freedom: Numbers, peers: NDArray[np.intp]
) -> tuple[Numbers, ...]:
    """Among many contenders, one has a small spread by chance. So each variance is drawn towards
    the others' of its job, as far as they are alike (Smyth's empirical Bayes, 2004)."""
    from scipy.special import digamma, polygamma  # slow to import

    def log_bias(degrees: Numbers) -> Numbers:
        return digamma(degrees / 2) - np.log(degrees / 2)

    known = np.flatnonzero((variances > 1e-20) & (freedom > 0) & (peers >= 0))
    known = known[np.bincount(peers[known])[peers[known]] >= _FEWEST_TO_SHARE]
    if not len(known):
        return variances, freedom
    own, degrees = variances[known], freedom[known]
    by_job = pd.DataFrame(
        {"log": np.log(own) - log_bias(degrees), "noise": polygamma(1, degrees / 2), "n": degrees}
    ).groupby(peers[known])
    unlike = (by_job["log"].transform("var") - by_job["noise"].transform("mean")).to_numpy()
    prior = np.minimum(2 / np.maximum(unlike, 1e-9), by_job["n"].transform("sum").to_numpy() / 4)
    typical = np.exp(by_job["log"].transform("mean").to_numpy() + log_bias(prior))
    variances, freedom = variances.copy(), freedom.copy()
    variances[known] = (prior * typical + degrees * own) / (prior + degrees)
    freedom[known] += prior
    return variances, freedom
