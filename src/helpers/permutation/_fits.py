"""The model with the group, any covariates and the blocks, and what it leaves in each group."""

from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any, NamedTuple

import numpy as np

from helpers.permutation._arrays import Flags, Floats, Indexes
from helpers.permutation._samples import Samples

CELLS = 2**18  # of X, that are looked at together
_SOME_COLUMNS = 512
_CLEAR_T = 3


class Fits(NamedTuple):
    """For each column. The last three have a row for each group, and the marked one's is last."""

    difference: Floats
    squares: Floats  # of the residuals
    freedom: Floats
    influence: Floats  # the difference's variance is these times the groups' variances

    def t(self, ratio: Any = 1) -> Floats:
        """Where the marked group's variance is known to be so many times the other's."""
        variance0 = (self.squares[0] + self.squares[1] / ratio) / self.freedom.sum(axis=0)
        return self.difference / np.sqrt(
            variance0 * (self.influence[0] + ratio * self.influence[1])
        )

    def has_clear_effect(self) -> Flags:
        return np.abs(self.t()) >= _CLEAR_T

    def only(self, columns: Flags) -> "Fits":
        return Fits._make(each[..., columns] for each in self)


class Fitted(NamedTuple):
    fits: Fits
    residuals: Floats  # NaN at the gaps
    effects: Floats  # what the group explains

    def noise(self) -> Floats:
        """To be permuted. Taking out an effect that is only noise would set the true labels
        apart, so only the clear ones are taken out."""
        return self.residuals + self.effects * ~self.fits.has_clear_effect()


def all_fits(samples: Samples, finish: Callable[[Fitted], Fits], pool: Executor) -> Fits:
    """`finish` sees each panel's residuals, which are not kept."""
    panels = samples.panels(max(1, CELLS // 4 // samples.n))
    parts = pool.map(lambda columns: finish(fitted(samples, columns)), panels)
    return Fits._make(np.concatenate(each, axis=-1) for each in zip(*parts, strict=True))


def some_fitted(samples: Samples, columns: Indexes) -> Fitted:
    some = samples.only(spaced(columns, max(16, min(_SOME_COLUMNS, CELLS // samples.n))))
    return fitted(some, slice(0, some.p))


def adjusted(samples: Samples, columns: slice) -> tuple[Floats, Flags]:
    """What any covariates and the blocks leave, with zero at the gaps; and where there are values,
    in one column for all if none is missing."""
    x = samples.panel(columns).astype(float)
    is_gap = np.isnan(x)
    present = ~is_gap if is_gap.any() else np.ones((samples.n, 1), bool)
    x /= np.fmax.reduce(np.abs(x), axis=0)  # so that squares neither overflow nor vanish
    x[is_gap] = 0
    return _centred(x, present, samples), present


def fitted(samples: Samples, columns: slice) -> Fitted:
    (x, present), adjustment = adjusted(samples, columns), samples.adjustment
    labels = np.c_[adjustment.labels if adjustment else samples.marked] * 1.0
    labels = _centred(labels * present, present, samples)
    variation = np.maximum((labels**2).sum(axis=0), 1e-12)
    difference = (labels * x).sum(axis=0) / variation
    effects = labels * difference
    x -= effects

    def by_group(values: Any) -> Floats:
        totals = [values[rows].sum(axis=0) for rows in groups(samples)]
        return np.broadcast_to(totals, (2, x.shape[1]))

    # The blocks and the covariates take their degrees of freedom from both groups alike.
    sizes, squares = by_group(present), by_group(x**2) + 1e-30
    others = max(len(samples.edges) - 1, len(adjustment.basis) if adjustment else 1) - 1
    freedom = np.maximum(sizes - 1 - others * sizes / samples.n, 0.5)
    # They also mix each group's noise into the other's residuals, which the influences undo.
    mixed = np.minimum(others / freedom.sum(axis=0), 0.9)
    shares, even = by_group(labels**2) / variation, sizes / sizes.sum(axis=0)
    shares = ((shares - mixed * even) / (1 - mixed)).clip(0, 1)
    fits = Fits(difference, squares, freedom, shares / variation + 1e-30)
    np.copyto(x, np.nan, where=~present)
    return Fitted(fits, x, effects)


def _centred(values: Floats, present: Flags, samples: Samples) -> Floats:
    """Within each block, and in place. Gaps hold zero, and keep it."""
    starts, sizes = samples.edges[:-1], np.diff(samples.edges)
    counts = np.add.reduceat(present, starts, dtype=float)
    means = np.add.reduceat(values, starts) / np.maximum(counts, 1)
    values -= np.repeat(means, sizes, axis=0)
    values *= present
    return values


def groups(samples: Samples) -> tuple[Flags, Flags]:
    assert samples.marked is not None
    return ~samples.marked, samples.marked


def spaced(columns: Indexes, most: int) -> Indexes:
    """Scattered, since the columns of a table may repeat in a pattern."""
    if len(columns) <= most:
        return columns
    return np.sort(np.random.default_rng(0).choice(columns, most, replace=False))
