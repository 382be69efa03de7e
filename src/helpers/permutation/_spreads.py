"""What permuting cannot allow for: groups that differ in spread.

Permuting mixes the groups, so its null is that they are alike in every way. If only their means
are, the true labels' t has longer tails than the permutations' have. This looks at the table before
anything is counted, and says what the p-values must allow for.
"""

from concurrent.futures import Executor
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from helpers.permutation._arrays import Indexes
from helpers.permutation._fits import Fitted, some_fitted
from helpers.permutation._samples import Samples
from helpers.permutation._skew import Skew, skew_of
from helpers.permutation._spread_check import SpreadCheck
from helpers.permutation._stream import Stream
from helpers.permutation._survey import Survey

_EVEN = 0.45  # a pooled t stands unequal spreads if the smaller group has this share of the values
# Without skew, Welch's raw p-values stand unequal spreads from the first size of group, and its
# family-wise ones from the second.
_FAIR_GROUP, _LARGE_GROUP = 10, 300


class Spreads(NamedTuple):
    differ: bool = False  # in the table as a whole
    pooled: bool = False  # max-T is of a pooled t, in groups so uneven that any spread sways it
    reach_raw: bool = False  # whether unequal ones make the raw p-values too small as well
    skew: Skew = Skew()
    some: Fitted | None = None  # the columns that were looked at


def examine(
    samples: Samples, found: Survey, live: Indexes, statistic: str, stream: Stream, pool: Executor
) -> Spreads:
    """Spreads matter only where the test is one of the means alone."""
    is_welch = statistic == "welch"
    is_of_means = is_welch or samples.adjustment is not None
    if not is_of_means or samples.marked is None or samples.marked.sum() < 2 or not len(live):
        return Spreads()
    some, values = some_fitted(samples, live), samples.n - found.gaps[live]
    smaller = np.minimum(found.marked[live], values - found.marked[live])
    skew = skew_of(samples, some)
    welch_suffices = is_welch and not skew.size
    if welch_suffices and np.quantile(smaller, 0.1) >= _LARGE_GROUP:
        return Spreads()
    check = SpreadCheck(samples, stream, int(found.gaps[live].max()), pool)
    # In symmetric noise, the second test copes with a few wider columns by itself.
    if check.many_differ(some) or (skew.size and check.a_few_differ(live)):
        reach_raw = not (welch_suffices and np.median(smaller) >= _FAIR_GROUP)
        return Spreads(differ=True, reach_raw=reach_raw, skew=skew)
    if np.median(smaller / values) >= _EVEN or (is_welch and len(live) == 1):
        return Spreads(skew=skew)
    return Spreads(pooled=True, reach_raw=not is_welch, skew=skew, some=some)


def allowing_for_noisy_samples(samples: Samples) -> Samples:
    """For shuffled residuals. If the samples that weigh most in the group's t are noisier in all
    columns, as the oldest may be, the shuffles' scores are scaled up to match."""
    adjustment = samples.adjustment
    if not (adjustment and adjustment.shuffled and samples.marked is not None):
        return samples
    with np.errstate(all="ignore"):  # columns that cannot be tested give NaN
        residuals = some_fitted(samples, np.arange(samples.p)).residuals
        noise = residuals**2 / np.maximum(1 - (adjustment.model**2).sum(axis=0), 0.01)[:, None]
        weights, sizes = adjustment.labels**2, np.diff(samples.edges)
        shuffled = np.repeat(np.add.reduceat(weights, samples.edges[:-1]) / sizes, sizes)
        ratios = (weights @ noise) / (shuffled @ noise)
    ratios = ratios[np.isfinite(ratios)]
    if len(ratios) < 2:
        return samples
    surely = ratios.mean() - ratios.std(ddof=1) / np.sqrt(len(ratios))
    return replace(samples, adjustment=replace(adjustment, noise_ratio=max(1, surely)))
