"""Skewed noise lengthens one tail of t, where the groups differ in spread."""

from typing import NamedTuple

import numpy as np

from helpers.permutation._arrays import Floats
from helpers.permutation._fits import Fits, Fitted, groups
from helpers.permutation._samples import Samples

_SLIGHT = 0.5  # up to this, a skew counts as none


class Skew(NamedTuple):
    """Of a table's noise. Its columns may lean either way, as proportions near 0 and near 1 do."""

    size: float = 0  # on average, in the more skewed group
    mean: float = 0  # with its sign


def skew_of(samples: Samples, some: Fitted) -> Skew:
    """Each group says which way the other's skew should point, so that chance averages out."""
    skew0, skew1, both = _by_group(samples, some)
    mean = float(both.mean())
    sizes = np.mean(np.sign(skew1 + mean) * skew0), np.mean(np.sign(skew0 + mean) * skew1)
    return Skew(float(max(sizes)), mean) if max(sizes) > _SLIGHT else Skew()


def unskewed(samples: Samples, fitted: Fitted, skew: Skew) -> Fits:
    """Hall's (1992) transformation of t, but only where it lowers t. With a long upper tail, that
    is where the wider group has the lower mean."""
    fits = fitted.fits
    if not skew.size:
        return fits
    # Values that happen to miss a long tail understate it, so the table's skew is added to theirs.
    skews = np.clip(_by_group(samples, fitted)[2] + skew.mean, -skew.size, skew.size)
    variances = fits.influence * fits.squares / fits.freedom  # of each group's mean
    third0, third1 = skews * variances**1.5 * np.sqrt(fits.influence)
    x = fits.difference * (third1 - third0) / variances.sum(axis=0) ** 2 / 3
    return fits._replace(difference=fits.difference * np.minimum(1 + x + x**2 / 3, 1))


def _by_group(samples: Samples, fitted: Fitted) -> tuple[Floats, Floats, Floats]:
    """Each column's skewness in each group, and their mean over the samples."""
    skews = [_skewness(fitted.residuals[rows]) for rows in groups(samples)]
    return skews[0], skews[1], np.average(skews, axis=0, weights=fitted.fits.freedom)


def _skewness(residuals: Floats) -> Floats:
    n = np.sum(~np.isnan(residuals), axis=0)
    residuals = np.nan_to_num(residuals - np.nanmean(residuals, axis=0))
    squares = residuals**2
    shares = (squares * residuals).sum(axis=0) / (squares.sum(axis=0) + 1e-20) ** 1.5
    return shares * n * np.sqrt(np.maximum(n - 1, 0)) / np.maximum(n - 2, 1)
