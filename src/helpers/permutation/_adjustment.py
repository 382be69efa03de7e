"""The group's t in a linear model, as a subset sum (Draper and Stoneman's permutation).

Let z be a column's residuals on the covariates, scaled to length 1, and w a relabelling. The
partial correlation of the two is r = (w . z) / |w's residuals|, and t = r sqrt(freedom / (1 - r^2))
rises with r alike for every column. So a relabelling's score is the kernels' usual sum S = w . z,
divided by one number that all columns share.
"""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_NOTHING_LEFT = 1e-10  # of a relabelling's squared length
_CONFOUNDED = 0.15  # as by one covariate whose correlation with the group is 0.4


@dataclass(frozen=True)
class Adjustment:
    basis: Floats  # an orthonormal row for each term of the model, but for the group
    marked: int  # how many ones a relabelling has; 0 for pairs, where it is made of halves, + or -
    observed: float  # the length of the true labels' residuals
    explained: float  # by the covariates, of the labels' variation within any blocks

    def t(self, s: Floats) -> Floats:
        """From the true labels' sums."""
        terms, n = self.basis.shape
        r = s / self.observed
        return r * np.sqrt((n - terms - 1) / np.maximum(1 - r**2, 0))

    def divisors(self, projections: Floats) -> Floats:
        """For relabellings with those sums of each term. The true labels' divisor is 1."""
        if not self.marked:
            projections = projections - self.basis.sum(axis=1) / 2
        left = self._squared_length - (projections**2).sum(axis=1)
        # A relabelling may repeat a covariate by chance. It then adds nothing, and scores zero.
        left[left < _NOTHING_LEFT * self._squared_length] = 1e40
        return np.sqrt(left) / self.observed

    def rounding(self) -> float:
        """The relative error of a divisor near 1, which grows as the covariates near the groups."""
        return 2.0**-49 * self.basis.size**0.5 * self._squared_length / self.observed**2

    def has_outlier(self, largest_z: Floats) -> NDArray[np.bool_]:
        """Whether a column's largest residual is one that under 1% of normal columns would have."""
        terms, n = self.basis.shape
        deviate_squared = -(n - terms) * np.log1p(-np.minimum(largest_z**2, 1))
        return deviate_squared > NormalDist().inv_cdf(0.005 / n) ** 2

    def is_too_liberal(self, has_outlier: NDArray[np.bool_]) -> bool:
        """The true labels' residuals then have long tails that no relabelling's have, and an
        outlier which meets one of those scores higher than the relabellings foresee."""
        return self.explained > _CONFOUNDED and has_outlier.sum() > 1 + 0.03 * len(has_outlier)

    @property
    def _squared_length(self) -> float:
        return self.marked or self.basis.shape[1] / 4


def is_explained(left: Any, span: Any, pivot: Any, input_eps: float) -> Any:
    """Whether a column's largest residual is only rounding, which must not be tested as data.

    Its values lay within `span` of `pivot`.
    """
    return left <= input_eps * (span + np.abs(pivot)) + 2.0**-40 * span
