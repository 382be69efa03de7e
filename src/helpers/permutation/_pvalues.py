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
_UNEVEN = (
    0.45  # a pooled t stands unequal spreads if the smaller group has this share of the values
)


class PValues(NamedTuple):
    raw: Floats
    familywise: Floats
    fdr: Floats
    spreads_differ: bool  # in the table as a whole
    rechecked: int  # features that had to pass the test for unequal spreads


def _must_allow_for_spreads(
    samples: Samples,
    found: Survey,
    live: NDArray[np.intp],
    statistic: str,
    stream: Stream,
    pool: Executor,
) -> bool:
    """Whether the test is one of the means alone, and relabelling cannot vouch for that."""
    if samples.marked is None or not len(live) or samples.marked.sum() < 2:
        return False
    is_large = np.quantile(found.columns.marked[live], 0.1) >= _spreads.LARGE_GROUP
    if not samples.adjustment and (statistic != "welch" or is_large):
        return False
    gaps = int(found.gaps[live].max())
    return _spreads.spreads_differ(samples, live, stream, gaps, pool)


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
    careful = raw.copy()
    spreads_differ = _must_allow_for_spreads(samples, found, live, statistic, stream, pool)
    low = raw <= _OF_INTEREST if spreads_differ else _suspects(samples, found, live, raw, pool)
    if low.any():
        second = _spreads.pvalues(samples, live, live[low], alternative, pool)
        careful[low] = np.maximum(raw[low], second)
        familywise[low] = np.maximum(familywise[low], 1 - (1 - second) ** len(live))  # Šidák
    if spreads_differ:
        familywise[~low] = np.maximum(familywise[~low], 1 - (1 - raw[~low]) ** len(live))
    if samples.adjustment:  # its t is pooled, so even the raw p-values need the second test
        raw = careful
    every = np.tile(np.where(found.finite & ~found.too_few, 1.0, np.nan), (3, 1))
    every[:, live] = raw, np.maximum(raw, familywise), _benjamini_hochberg(careful)
    return PValues(every[0], every[1], every[2], spreads_differ, int(low.sum()))


def _suspects(
    samples: Samples, found: Survey, live: NDArray[np.intp], raw: Floats, pool: Executor
) -> NDArray[np.bool_]:
    """Of the live features, those whose call may be due to a spread of their own."""
    if not samples.adjustment or samples.marked is None:
        return np.zeros(len(live), bool)
    marked, values = found.columns.marked[live], samples.n - found.gaps[live]
    smaller = np.minimum(marked, values - marked)
    suspect = (raw <= _NEAR_A_CALL) & (smaller >= 2) & (smaller < _UNEVEN * values)
    if suspect.any():
        suspect[suspect] = _spreads.smaller_group_is_wider(
            samples.only(live[suspect]), len(live), pool
        )
    return suspect


def _benjamini_hochberg(pvalues: Floats) -> Floats:
    """Importing SciPy's or statsmodels' takes longer than reading a table of 100 MB."""
    order = np.argsort(pvalues)[::-1]
    adjusted = np.empty(len(pvalues))
    shares = np.arange(len(pvalues), 0, -1) / max(1, len(pvalues))
    adjusted[order] = np.minimum.accumulate(pvalues[order] / shares)
    return adjusted
