"""What a test gives back, and what it says of the features that it treated differently."""

import html
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from helpers.errors import listed
from helpers.permutation._samples import Samples
from helpers.permutation._spreads import Spreads
from helpers.permutation._stream import Stream
from helpers.permutation._survey import LEAST_VALUES, Survey

_STRONG_SKEW = 0.8


@dataclass(frozen=True, eq=False)
class PermutationResult:
    """Each array has one value for each column of X."""

    features: pd.Index
    statistic: NDArray[np.float64]
    pvalue: NDArray[np.float64]
    pvalue_fwer: NDArray[np.float64]  # single-step max-T
    pvalue_fdr: NDArray[np.float64]  # Benjamini-Hochberg
    n_resamples: int  # permutations used
    exact: bool  # whether those were all that there are
    backend: str
    difference: NDArray[np.float64]  # of the means, adjusted for any covariates
    spreads_differ: bool  # whether the check for that ran, and found it
    notes: tuple[str, ...]  # on how the labels were drawn, and on the family of features

    def to_frame(self) -> pd.DataFrame:
        names = ("statistic", "pvalue", "pvalue_fwer", "pvalue_fdr", "difference")
        index = self.features.to_flat_index().rename("feature")
        return pd.DataFrame({name: getattr(self, name) for name in names}, index=index)

    def _repr_html_(self) -> str:
        notes = "".join(f"<p>{html.escape(note)}</p>" for note in self.notes)
        return self.to_frame().to_html(max_rows=20, show_dimensions=True) + notes


def notes_on(samples: Samples, found: Survey, tested: NDArray[np.bool_]) -> Iterator[str]:
    if adjustment := samples.adjustment:
        names = [name.removeprefix("in ") for name in adjustment.within]  # as "in column 0"
        within = f" within {listed(names)}" if names else ""
        if adjustment.shuffled:
            yield (
                f"The labels' residuals on the covariates were permuted{within}. In this study, "
                "labels drawn given the covariates would be too like the true ones."
            )
        elif adjustment.log_odds is not None:
            yield f"Labels were exchanged{within} with probabilities fitted to the covariates."
        elif within:
            yield f"Labels were exchanged{within}."
    if gappy := np.count_nonzero(found.gaps[tested]):
        yield (
            f"{gappy:,} of the features {'has' if gappy == 1 else 'have'} missing values, "
            f"{found.gaps[tested].sum():,} in all. Each is tested on the samples that have it."
        )
    if constant := np.sum(found.finite & ~found.too_few & ~tested):
        explained = " or explained by the covariates" if adjustment else ""
        yield (
            f"{constant:,} of the features {'is' if constant == 1 else 'are'} constant{explained}. "
            "Such features get p = 1, and the family for pvalue_fwer and pvalue_fdr is the other "
            f"{tested.sum():,}."
        )


def notes_on_spreads(spreads: Spreads, statistic: str, calls_lost: pd.Index) -> Iterator[str]:
    if spreads.differ:
        which = "any of the p-values" if spreads.reach_raw else "pvalue_fwer and pvalue_fdr"
        yield f"The groups differ in spread, so a second test may have raised {which}."
    if spreads.pooled and statistic == "welch":
        yield "The groups' spreads look alike, so pvalue_fwer goes by the pooled t, for its power."
    if spreads.pooled and len(calls_lost):
        which = "pvalue or pvalue_fwer" if spreads.reach_raw else "pvalue_fwer"
        noun = "feature" if len(calls_lost) == 1 else "features"
        names = listed(map(repr, calls_lost.tolist()), most=5)
        yield (
            f"Allowing for a wider spread in the smaller group raised {which} past 0.05 for "
            f"the {noun} {names}."
        )
    if spreads.skew.mean > _STRONG_SKEW:
        yield "The values are skewed, which costs power. For counts and the like, test their logs."


def note_on_a_tiny_design(stream: Stream, alternative: str) -> Iterator[str]:
    has_mirror = stream.marks is None or (2 * stream.marks == np.diff(stream.edges)).all()
    least = (2 if has_mirror and alternative == "two-sided" else 1) / stream.length
    if stream.exact and least > 0.05:
        yield f"There are only {stream.length} permutations, so no p-value is below {least:.2g}."


def warn_of_features(samples: Samples, found: Survey) -> None:
    needs = f"{LEAST_VALUES} in each group"
    if samples.marked is None:
        needs = f"{LEAST_VALUES} {'values' if samples.minus is None else 'whole pairs'}"
    if samples.adjustment:
        needs += ", and more than the model has terms"
    faults = [
        (~found.finite, "had an infinite value, so the results are NaN", ""),
        (found.too_few, "had too few values, so the results are NaN", f" A test needs {needs}."),
        (
            found.blurred,
            "had values so huge that the rest are lost in rounding, so the p-values may be high",
            " If those are codes for missing values, remove them.",
        ),
    ]
    for where, fault, advice in faults:
        if where.any():
            which = listed(map(repr, samples.features[where].tolist()), most=5)
            message = f"{where.sum():,} of the features {fault}: {which}.{advice}"
            warnings.warn(message, RuntimeWarning, stacklevel=3)
