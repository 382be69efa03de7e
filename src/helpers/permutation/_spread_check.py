"""Do the groups differ in spread? A permutation test of the table as a whole."""

from concurrent.futures import Executor
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from helpers.permutation._arrays import Flags, Indexes
from helpers.permutation._dense import subset_sums
from helpers.permutation._fits import CELLS, Fitted, adjusted, groups, spaced
from helpers.permutation._job import draw
from helpers.permutation._loops.bits import unpacked
from helpers.permutation._samples import Samples
from helpers.permutation._stream import Stream
from helpers.permutation._survey import Score

Floats = NDArray[np.floating]

# The spreads differ if none of 199 permutations goes beyond the true labels. In a tiny study many
# tie with those, and then nothing can be shown.
_PERMUTATIONS, _TIED = 199, 10
_RANKED_COLUMNS = 8192
_SHIFTED = 1.5  # standard errors between the groups' mean ranks


class _Moments(NamedTuple):
    """Labellings by columns, with the true labels first."""

    variance0: Floats
    variance1: Floats  # of the marked group
    shift: Floats  # of its mean, in standard errors


class SpreadCheck:
    def __init__(self, samples: Samples, stream: Stream, gaps: int, pool: Executor) -> None:
        is_shuffled = bool(samples.adjustment and samples.adjustment.shuffled)
        stream = replace(stream, exact=False, log_odds=None if is_shuffled else stream.log_odds)
        self._drawn = draw(samples, stream, 0, _PERMUTATIONS, gaps, pool)
        self._score = Score(two_sided=True, signs=False, welch=True, gaps=gaps)
        self._samples = samples

    def many_differ(self, some: Fitted) -> bool:
        """One group may be the more spread throughout, or each in some of the columns.

        A real effect often changes the spread too, which harms no test. So columns with a clear
        effect count only where there are no others.
        """
        v0, v1, _ = self._moments(some.noise())
        shares = _standardised(v1 / np.maximum(v0 + v1, 1e-12))
        weights = np.where(some.fits.has_clear_effect(), 1e-3, 1)
        return any(_stands_out(each @ weights) for each in (shares, -shares, shares**2))

    def a_few_differ(self, live: Indexes) -> bool:
        """In skewed noise, variances are too erratic to show a few wider columns, but the variances
        of the ranks do. Those columns then form a tail on one side of all the others.

        A shift alone changes the ranks' variances too, so each labelling leaves out the columns
        that it shifts.
        """
        most = max(16, min(_RANKED_COLUMNS, 4 * CELLS // self._samples.n))
        many = self._samples.only(spaced(live, most))
        values, present = adjusted(many, slice(0, many.p))
        v0, v1, shift = self._moments(_normal_scores(np.where(present, values, np.nan)))
        excess = _standardised(v1 - v0)
        return _stands_out(np.abs(_skewness_of_rows(excess, np.abs(shift) < _SHIFTED)))

    def _moments(self, values: Floats) -> _Moments:
        samples, present = self._samples, ~np.isnan(values)
        n0, n1 = (present[rows].sum(axis=0, dtype=np.float32) for rows in groups(samples))
        n, z = n0 + n1, values - np.nanmean(values, axis=0)
        z = (z / np.sqrt(np.nanmean(z**2, axis=0) + 1e-30)).astype(np.float32, order="C")
        own = np.nan_to_num(z[samples.marked])
        w = unpacked(self._drawn.bits, samples.n).astype(np.float32)
        s, q = subset_sums(w, z, self._drawn.lineup, self._score)
        s, q = np.vstack([own.sum(axis=0), s]), np.vstack([(own**2).sum(axis=0), q])
        return _Moments(
            (n - q - s**2 / n0) / (n0 - 1), (q - s**2 / n1) / (n1 - 1), s / np.sqrt(n0 * n1 / n)
        )


def _stands_out(measure: Floats) -> bool:
    ahead = (measure[1:] - measure[0]) / (measure.std() + 1e-6)
    return bool(ahead.max() <= 1e-3 and np.sum(ahead > -1e-3) <= _TIED)


def _standardised(values: Floats) -> Floats:
    values = values - values.mean(axis=0)
    return values / np.sqrt((values**2).mean(axis=0) + 1e-6)


def _normal_scores(values: Floats) -> Floats:
    from scipy.special import ndtri

    ranks = pd.DataFrame(values).rank()
    return ndtri((ranks / (ranks.count() + 1)).to_numpy())


def _skewness_of_rows(values: Floats, counted: Flags) -> Floats:
    def mean(each: Floats) -> Floats:
        return (each * counted).sum(axis=1) / np.maximum(counted.sum(axis=1, dtype=each.dtype), 1)

    values = values - mean(values)[:, None]
    squares = values**2
    return mean(squares * values) / (mean(squares) + 1e-6) ** 1.5
