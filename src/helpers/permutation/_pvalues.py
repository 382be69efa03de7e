"""Raw, family-wise and FDR p-values from counts."""

from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from helpers.permutation import _spreads
from helpers.permutation._counting import Counts
from helpers.permutation._samples import Samples
from helpers.permutation._stream import Stream
from helpers.permutation._survey import Survey

Floats = NDArray[np.float64]

_OF_INTEREST = 0.2  # a feature with a higher raw p-value is spared the test for unequal spreads
_NEAR_A_CALL = 0.1  # with a higher one, its own spreads are not looked at
_EVEN = 0.45  # a pooled t stands unequal spreads if the smaller group has this share of the values
# Up to this skewness, Welch's raw p-values stand unequal spreads; and so do its family-wise ones,
# from this size of group.
_SLIGHT_SKEW, _LARGE_GROUP = 0.4, 100


class Spreads(NamedTuple):
    """What unequal spreads do to the live features."""

    doubted: NDArray[np.bool_]  # those that must pass the second test
    differ: bool = False  # in the table as a whole
    reach_raw: bool = False  # whether the raw p-values are too small as well
    skew: float = 0


class PValues(NamedTuple):
    raw: Floats
    familywise: Floats
    fdr: Floats
    spreads: Spreads


def pvalues_of(
    counts: Counts,
    found: Survey,
    samples: Samples,
    stream: Stream,
    statistic: str,
    alternative: str,
    pool: Executor,
) -> PValues:
    """A constant column gets 1, and one that could not be tested NaN."""
    live, observed_too = np.flatnonzero(counts.tried), 0 if stream.exact else 1
    raw = (counts.reached[live] + observed_too) / (counts.tried[live] + observed_too)
    familywise = (counts.reached_by_any[live] + observed_too) / (stream.length + observed_too)
    spreads, careful = _spreads_of(samples, found, live, raw, statistic, stream, pool), raw.copy()
    if (doubted := spreads.doubted).any():
        second = _spreads.pvalues(samples, live, live[doubted], spreads.skew, alternative, pool)
        careful[doubted] = np.maximum(raw[doubted], second)
        familywise[doubted] = np.maximum(familywise[doubted], _sidak(second, len(live)))
    if spreads.differ:
        familywise[~doubted] = np.maximum(familywise[~doubted], _sidak(raw[~doubted], len(live)))
    if spreads.reach_raw:
        raw = careful
    every = np.tile(np.where(found.finite & ~found.too_few, 1.0, np.nan), (3, 1))
    every[:, live] = raw, np.maximum(raw, familywise), _benjamini_hochberg(careful)
    return PValues(every[0], every[1], every[2], spreads)


def _spreads_of(
    samples: Samples,
    found: Survey,
    live: NDArray[np.intp],
    raw: Floats,
    statistic: str,
    stream: Stream,
    pool: Executor,
) -> Spreads:
    """They matter only where the test is one of the means alone."""
    is_pooled, nothing = samples.adjustment is not None, Spreads(np.zeros(len(live), bool))
    is_of_means = is_pooled or statistic == "welch"
    if not is_of_means or samples.marked is None or samples.marked.sum() < 2 or not len(live):
        return nothing
    skew, marked = _spreads.skewness(samples, live), found.columns.marked[live]
    reach_raw = is_pooled or abs(skew) > _SLIGHT_SKEW
    if not reach_raw and np.quantile(marked, 0.1) >= _LARGE_GROUP:
        return nothing
    if _spreads.spreads_differ(samples, live, stream, int(found.gaps[live].max()), pool):
        return Spreads(raw <= _OF_INTEREST, True, reach_raw, skew)
    if not is_pooled:
        return nothing
    values = samples.n - found.gaps[live]
    smaller = np.minimum(marked, values - marked)
    doubted = (raw <= _NEAR_A_CALL) & (smaller >= 2) & (smaller < _EVEN * values)
    if doubted.any():
        suspects = samples.only(live[doubted])
        doubted[doubted] = _spreads.smaller_group_is_wider(suspects, len(live), pool)
    return Spreads(doubted, reach_raw=True)  # no skew: it would cost power in a sound table


def _sidak(pvalues: Floats, family: int) -> Floats:
    return 1 - (1 - pvalues) ** family


def _benjamini_hochberg(pvalues: Floats) -> Floats:
    """Importing SciPy's or statsmodels' takes longer than reading a table of 100 MB."""
    order = np.argsort(pvalues)[::-1]
    adjusted = np.empty(len(pvalues))
    shares = np.arange(len(pvalues), 0, -1) / max(1, len(pvalues))
    adjusted[order] = np.minimum.accumulate(pvalues[order] / shares)
    return adjusted
