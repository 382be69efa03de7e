"""What one pass over a panel finds out about each column."""

from typing import Any, NamedTuple

import numpy as np

from helpers.permutation._arrays import Floats

# Only a column with more than this share of fine steps gets a `fine_size`. That is a second pass,
# and only a blurred column, which has a far greater share, needs it.
SIZED_FROM_SHARE = 0.05


class Moments(NamedTuple):
    """For each column, in multiples of 1 / unit. Group 1 is the marked one. Gaps are left out."""

    unit: Floats  # a power of two, so that squares neither overflow nor vanish
    peak: Floats  # the largest size of a value
    fraction: Floats  # the largest distance from a whole number, not scaled
    pivot: Floats
    size0: Floats
    size1: Floats
    mean0: Floats  # less the pivot
    mean1: Floats
    squares0: Floats  # about the group's mean
    squares1: Floats
    fine_share: Floats  # of the steps between pairs of its values
    fine_size: Floats  # of the values at such steps, counting only those that were rounded


class Limits(NamedTuple):
    """Of the arithmetic."""

    exponent: int  # the largest that a unit may have
    finest: float  # a step below this share of its column's spread is a fine one
    noise: Any  # a step below this share of its value is none, as between 0.1 + 0.2 and 0.3


def spread(found: Moments, j: Any, signs: bool) -> Any:
    """The root mean square of what is summed: about the mean or, for signs, about zero."""
    n = np.maximum(found.size0[j] + found.size1[j], 1)
    if signs:
        between = (found.pivot[j] + found.mean1[j]) ** 2
    else:
        between = found.size0[j] * found.size1[j] / n**2 * (found.mean1[j] - found.mean0[j]) ** 2
    return np.sqrt((found.squares0[j] + found.squares1[j]) / n + between)


def step_rows(n: int) -> tuple[int, int]:
    """Every how many rows a step is looked at, and how far on its other end lies.

    A thousand steps are enough to judge by. The ends lie apart, since sorted neighbours are close.
    """
    return n // 1024 | 1, n // 7 + 1
