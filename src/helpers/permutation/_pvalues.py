"""Raw, family-wise and FDR p-values from counts, raised where unequal spreads call for it."""

from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np

from helpers.permutation import _ratios
from helpers.permutation._arrays import Flags, Floats, Indexes
from helpers.permutation._counting import Counts
from helpers.permutation._fits import CELLS, all_fits
from helpers.permutation._samples import Samples
from helpers.permutation._spreads import Spreads
from helpers.permutation._survey import Survey

_OF_INTEREST = 0.1  # a higher raw p-value is spared the test for unequal spreads
_LEVEL_FOR_WIDE = 1 / 3  # of the family's level, is what its wide features may add to it


class PValues(NamedTuple):
    raw: Floats
    familywise: Floats
    fdr: Floats
    calls_lost: Indexes  # features with a p-value that unequal spreads raised past 0.05


def pvalues_of(
    counts: Counts,
    found: Survey,
    samples: Samples,
    live: Indexes,
    spreads: Spreads,
    alternative: str,
    pool: Executor,
) -> PValues:
    """A constant column gets 1, and one that could not be tested NaN."""
    raw, familywise = counts.raw(live), counts.familywise(live)
    careful, raised = raw, familywise
    if spreads.differ:
        careful, raised = _where_all_differ(samples, live, counts, spreads, alternative, pool)
    elif spreads.pooled:
        careful, raised = _where_some_may(samples, live, counts, spreads, alternative, pool)
    reported = careful if spreads.reach_raw else raw
    before = np.array([raw, np.maximum(raw, familywise)])
    after = np.array([reported, np.maximum(reported, raised)])
    every = np.tile(np.where(found.finite & ~found.too_few, 1.0, np.nan), (3, 1))
    every[:, live] = *after, _benjamini_hochberg(careful)
    lost = np.any((before <= 0.05) & (after > 0.05), axis=0)
    return PValues(every[0], every[1], every[2], live[lost])


def _where_all_differ(
    samples: Samples,
    live: Indexes,
    counts: Counts,
    spreads: Spreads,
    alternative: str,
    pool: Executor,
) -> tuple[Floats, Floats]:
    """The permutations then say little of the far tail, so a feature must pass both tests."""
    raw = counts.raw(live)
    doubted = _may_differ_in_spread(samples, live, raw <= _OF_INTEREST)
    second = np.where(raw <= _OF_INTEREST, 0, raw)
    if doubted.any():
        estimate = _ratios.by_variances(samples, spreads.skew)
        table = _ratios.of_the_table(samples, live, estimate, pool)
        fits = all_fits(samples.only(live[doubted]), estimate, pool)
        tails = _ratios.pvalues(fits, table, spreads.skew.size)
        if alternative != "two-sided":
            is_that_way = (samples.sign * fits.difference > 0) == (alternative == "greater")
            tails = np.where(is_that_way, tails / 2, 1 - tails / 2)
        second[doubted] = tails
    sidak = 1 - (1 - second) ** len(live)
    return np.maximum(raw, second), np.maximum(counts.familywise(live), sidak)


def _where_some_may(
    samples: Samples,
    live: Indexes,
    counts: Counts,
    spreads: Spreads,
    alternative: str,
    pool: Executor,
) -> tuple[Floats, Floats]:
    """Each pooled t is shrunk to the one whose p-value is the second test's, and then held against
    the permutations. So they still allow for the shape of the noise and for correlated features."""
    assert spreads.some
    raw, familywise = counts.raw(live), counts.familywise(live)
    is_near_a_call = (familywise < 1) | (spreads.reach_raw & (raw <= _OF_INTEREST))
    doubted = _may_differ_in_spread(samples, live, is_near_a_call)
    if not doubted.any():
        return raw, familywise
    estimate = _ratios.as_if_normal(samples, spreads.some)
    table = _ratios.of_the_table(samples, live, estimate, pool)
    fits = all_fits(samples.only(live[doubted]), estimate, pool)
    second, pooled = _ratios.pvalues(fits, table), _ratios.students(fits)
    # A feature may be wide because of its effect. If few of those without one are wide, they add
    # few false calls to the family, however wide this one is.
    added = np.maximum(_ratios.share_reaching(fits, table) - pooled, 0)
    in_family = np.minimum(second, pooled + added / _LEVEL_FOR_WIDE)
    shrunk, whole = (_ratios.correlations(each, fits) + 1e-30 for each in (in_family, pooled))
    lowered = counts.familywise(live[doubted], np.minimum(shrunk / whole, 1))
    familywise[doubted] = np.maximum(familywise[doubted], lowered)
    if spreads.reach_raw:
        excess = np.maximum(second - pooled, 0) / (1 if alternative == "two-sided" else 2)
        raw[doubted] = counts.raw(live[doubted], excess)
    return raw, familywise


def _may_differ_in_spread(samples: Samples, live: Indexes, among: Flags) -> Flags:
    """A feature with only two values cannot, while its means are equal."""
    if samples.adjustment:
        return among
    these, varied = samples.only(live[among]), np.zeros(among.sum(), bool)
    for columns in these.panels(max(1, CELLS // samples.n)):
        x = these.stored(columns)
        varied[columns] = np.any((x > np.nanmin(x, axis=0)) & (x < np.nanmax(x, axis=0)), axis=0)
    return np.isin(live, live[among][varied])


def _benjamini_hochberg(pvalues: Floats) -> Floats:
    """Importing SciPy's or statsmodels' takes longer than reading a table of 100 MB."""
    order = np.argsort(pvalues)[::-1]
    adjusted = np.empty(len(pvalues))
    shares = np.arange(len(pvalues), 0, -1) / max(1, len(pvalues))
    adjusted[order] = np.minimum.accumulate(pvalues[order] / shares)
    return adjusted
