"""Slow and plain references: rational enumeration, and float64 on the library's own stream."""

from fractions import Fraction
from itertools import combinations, product

import numpy as np
from scipy import stats

from helpers.permutation._samples import arrange
from helpers.permutation._stream import Stream


def _mean(values):
    return sum(values) / len(values)


def _squares(values):
    return sum((value - _mean(values)) ** 2 for value in values)


def _ranked(difference, variance):
    """A rational that rises with difference / sqrt(variance)."""
    if variance == 0:
        return np.sign(float(difference)) * np.inf if difference else 0
    return difference * abs(difference) / variance


def _two_sample(a, b, statistic):
    difference = _mean(b) - _mean(a)
    if statistic == "mean_diff":
        return difference
    if statistic == "t":
        return _ranked(difference, _squares(a) + _squares(b))
    return _ranked(difference, sum(_squares(x) / (len(x) - 1) / len(x) for x in (a, b)))


def _tail(values, alternative):
    turn = {"two-sided": abs, "greater": lambda v: v, "less": lambda v: -v}[alternative]
    return [turn(value) for value in values]


def enumerated(column, later, statistic="mean_diff", alternative="two-sided", blocks=None):
    """The exact p-value, with each number read as the decimal that it prints as."""
    x, n = [Fraction(str(value)) for value in column], len(column)
    if later is None:

        def score(signs):
            y = [sign * value for sign, value in zip(signs, x, strict=True)]
            return _mean(y) if statistic == "mean_diff" else _ranked(_mean(y), _squares(y))

        labellings = [[1] * n, *product([1, -1], repeat=n)]
    else:

        def score(chosen):
            rest = [x[i] for i in range(n) if i not in chosen]
            return _two_sample(rest, [x[i] for i in chosen], statistic)

        blocks = np.zeros(n) if blocks is None else np.asarray(blocks)
        members = [np.flatnonzero(blocks == block) for block in np.unique(blocks)]
        within = [combinations(rows, int(np.asarray(later)[rows].sum())) for rows in members]
        labellings = [list(np.flatnonzero(later)), *(sum(parts, ()) for parts in product(*within))]
    observed, *null = _tail(map(score, labellings), alternative)
    return sum(value >= observed for value in null) / len(null)


def in_float64(X, groups, statistic, alternative, resamples, seed, blocks=None):
    """Statistics, raw p and family-wise p, through SciPy's t-tests."""
    samples = arrange(X, groups, blocks, False)
    x = np.asarray(X, float)[slice(None) if samples.order is None else samples.order]
    rows = Stream.of(samples.edges, samples.marks(), resamples, seed).rows(0, resamples) == 1

    def score(marked):
        if groups is None:
            y = np.where(marked[:, None], x, -x)
            return y.mean(0) if statistic == "mean_diff" else stats.ttest_1samp(y, 0).statistic
        a, b = x[~marked], x[marked]
        if statistic == "mean_diff":
            return samples.sign * (b.mean(0) - a.mean(0))
        return samples.sign * stats.ttest_ind(b, a, equal_var=statistic == "t").statistic

    observed = score(np.ones(len(x), bool) if groups is None else samples.marked)
    bar, *null = np.array(_tail([observed, *map(score, rows)], alternative))
    bar = bar - 1e-10 * np.std(null, axis=0)
    raw, largest = (np.array(null) >= bar).sum(0), (np.max(null, 1)[:, None] >= bar).sum(0)
    return observed, (1 + raw) / (1 + resamples), (1 + largest) / (1 + resamples)
