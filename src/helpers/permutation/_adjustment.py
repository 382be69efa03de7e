"""The group's t in a linear model, as a subset sum.

Let z be a column's residuals on the covariates, scaled to length 1, and w a permutation. The
partial correlation of the two is r = (w . z) / |w's residuals|, and t = r sqrt(freedom / (1 - r^2))
rises with r alike for every column. So a permutation's score is the kernels' usual sum S = w . z,
divided by one number that all columns share.

A column with gaps is fitted on its own samples, so it has divisors of its own. Those cost a product
for each term. Where they hardly differ from the shared ones, the shared ones serve: the score is
then a slightly different statistic from the t that is reported, and no less valid.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from helpers.permutation._arrays import Flags, Floats

NOTHING_LEFT = 1e-10  # of a squared length
_SHARED_WITHIN = 0.05  # how far a column's own divisors may stray from the shared ones


@dataclass(frozen=True)
class Adjustment:
    basis: Floats  # an orthonormal row for each term of the model, but for the group
    labels: Floats  # the true labels' residuals
    marked: int  # how many ones a permutation has; 0 for pairs, where it is made of halves, + or -
    log_odds: Floats | None  # of each sample's bit; None where the covariates only make strata
    within: tuple[str, ...] = ()  # the covariates that make strata
    shuffled: bool = False  # whether the permutations are shuffles of `labels`, and not bits
    noise_ratio: float = 1  # the true labels' variance over such a shuffle's, if that is above 1

    @cached_property
    def observed(self) -> float:
        return float(np.linalg.norm(self.labels))

    @cached_property
    def model(self) -> Floats:
        """The basis, and a last row for the group."""
        return np.vstack([self.basis, self.labels / self.observed])

    def divisors(self, projections: Floats) -> Floats:
        """For permutations with those sums of each term. The true labels' divisor is 1."""
        if not self.marked:
            projections = projections - self.basis.sum(axis=1) / 2
        return self._divisors(self.squared_length, projections)

    def divisors_of_shuffles(self, shuffles: Floats) -> Floats:
        return self._divisors(self.observed**2, shuffles @ self.basis.T) / self.noise_ratio**0.5

    def _divisors(self, squared_length: float, projections: Floats) -> Floats:
        left = squared_length - (projections**2).sum(axis=1)
        # A permutation may repeat a covariate by chance. It then adds nothing, and scores zero.
        left[left < NOTHING_LEFT * squared_length] = 1e40
        return np.sqrt(left) / self.observed

    def needs_own_divisors(self, gaps: Any, freedom: Floats) -> Any:
        """With shared ones, a column of few values would reach a correlation above 1, and so rule
        the maximum. Strata alone keep every divisor at 1."""
        straying = np.sqrt(gaps / self.basis.shape[1] / freedom)
        return (straying > _SHARED_WITHIN) & (self.log_odds is not None)

    def own_terms(self, is_gap: Flags) -> Floats:
        """Terms by samples by columns: a basis on each column's samples, with NaN at its gaps.
        A term that the gaps make redundant is zero."""
        terms, lengths, _ = np.linalg.svd(~is_gap.T[:, :, None] * self.basis.T, full_matrices=False)
        terms *= lengths[:, None, :] ** 2 > NOTHING_LEFT
        return np.where(is_gap, np.nan, terms.T)

    def rounding(self) -> float:
        """The relative error of a divisor near 1, which grows as the covariates near the groups."""
        return 2.0**-49 * self.basis.size**0.5 * self.squared_length / self.observed**2

    @property
    def squared_length(self) -> float:
        """Of a permutation."""
        return self.marked or self.basis.shape[1] / 4


def is_explained(left: Any, span: Any, pivot: Any, input_eps: float) -> Any:
    """Whether a column's largest residual is only rounding, which must not be tested as data.

    Its values lay within `span` of `pivot`.
    """
    return left <= input_eps * (span + np.abs(pivot)) + 2.0**-40 * span
