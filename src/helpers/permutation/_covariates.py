"""Covariates as the terms of a linear model, and what can be wrong with that model."""

import warnings
from dataclasses import replace

import numpy as np

from helpers.errors import InputError, listed
from helpers.permutation._adjustment import Adjustment
from helpers.permutation._arrays import Floats
from helpers.permutation._conditioning import (
    log_odds_of_marks,
    log_odds_of_signs,
    repeats_the_labels,
    stratify,
)
from helpers.permutation._covariate_values import Covariate
from helpers.permutation._samples import Samples
from helpers.permutation._stream import Stream

MAX_TERMS = 500
_MAX_CELLS = 2**27  # samples by terms: 1 GiB
_TRIAL_DRAWS, _TRIAL_CELLS = 256, 2**16
_REDUNDANT = 1e-9  # what is left of a term of length 1, once the earlier ones are taken out
# Shares of the groups' variation that the covariates leave unexplained.
_DETERMINED, _NEARLY_DETERMINED = 1e-9, 0.1


def adjusted(samples: Samples, covariates: list[Covariate]) -> Samples:
    """`samples`, seen as residuals on the covariates, with labels that are drawn given them."""
    if samples.marked is None and samples.minus is None:
        raise InputError(
            "Covariates need groups: a test against zero has no group to adjust. Give the groups, "
            "or leave out the covariates."
        )
    _check_terms(covariates, samples.n)

    # For pairs, the model is one of differences, in which the intercept is the group's effect.
    n, paired = samples.n, samples.marked is None
    basis = np.empty((0, n)) if paired else np.full((1, n), n**-0.5)
    labels = np.full(n, 0.5) if samples.marked is None else samples.marked.astype(float)
    variation = np.sum(_residuals(labels, basis) ** 2)
    used, redundant = list[str](), list[str]()
    for covariate in covariates:
        terms = _in_order(covariate.by_term(), samples)
        new = _new_directions(terms, basis)
        (used if len(new) else redundant).append(covariate.name)
        basis = np.vstack([basis, new])
        _check_freedom(covariate, basis)
        if np.sum(_residuals(labels, basis) ** 2) < _DETERMINED * variation:
            raise _determined(covariate, used, terms, labels, paired)

    left = _residuals(labels, basis)
    _warn(redundant, 1 - np.sum(left**2) / variation, paired)
    if not used:
        return samples
    if paired:
        model = Adjustment(basis, left, 0, log_odds_of_signs(basis))
    else:
        samples, model = _in_strata(samples, covariates, basis, left)
    if model.log_odds is not None:
        count = max(4, min(_TRIAL_DRAWS, _TRIAL_CELLS // n))
        trial = Stream.of(samples.edges, samples.marks(), count, 0, model.log_odds)
        trial = replace(trial, compiled=False)  # the job may yet prove a small one
        model = replace(model, shuffled=repeats_the_labels(trial, model.basis, model.labels))
    return replace(samples, adjustment=model)


def _in_strata(
    samples: Samples, covariates: list[Covariate], basis: Floats, labels: Floats
) -> tuple[Samples, Adjustment]:
    """With the strata as its blocks. Those of one shape lie together, to be drawn together."""
    assert samples.marked is not None
    rows = np.arange(samples.n) if samples.order is None else samples.order
    blocks = np.repeat(np.arange(len(samples.edges) - 1), np.diff(samples.edges))
    in_order = [each._replace(values=each.values[rows]) for each in covariates]
    strata, within = stratify(blocks, in_order, labels)
    sizes, marks = np.bincount(strata), np.bincount(strata, samples.marked)
    order = np.lexsort((strata, marks[strata], sizes[strata]))
    edges = np.r_[0, np.sort(sizes).cumsum()]
    marked, basis = samples.marked[order], np.ascontiguousarray(basis[:, order])
    log_odds = log_odds_of_marks(marked, edges, basis)
    adjustment = Adjustment(basis, labels[order], int(marked.sum()), log_odds, tuple(within))
    return replace(samples, order=rows[order], edges=edges, marked=marked), adjustment


def _check_terms(covariates: list[Covariate], n: int) -> None:
    terms, limit = sum(each.terms for each in covariates), min(MAX_TERMS, _MAX_CELLS // n)
    if terms > limit:
        most = max(covariates, key=lambda each: each.terms)
        fix = f"Merge categories of the covariate {most.name}" if most.terms > 1 else "Give fewer"
        raise InputError(
            f"The covariates make {terms:,} terms, over the limit of {limit}: one for each that "
            f"is a number, and one for each category after the first. {fix}."
        )


def _in_order(terms: Floats, samples: Samples) -> Floats:
    """As the kernels see the samples, and about zero."""
    if samples.minus is not None:
        return terms[:, samples.order] - terms[:, samples.minus]
    return (terms if samples.order is None else terms[:, samples.order]) - terms[:, :1]


def _residuals(rows: Floats, basis: Floats) -> Floats:
    """Twice, since the first time leaves rounding that is not orthogonal to the basis."""
    for _ in range(2):
        rows = rows - rows @ basis.T @ basis
    return rows


def _new_directions(terms: Floats, basis: Floats) -> Floats:
    """Orthonormal rows for what `terms` adds to the basis."""
    lengths = np.linalg.norm(terms, axis=1, keepdims=True)
    left = _residuals(terms / np.where(lengths > 0, lengths, 1), basis)
    _, sizes, directions = np.linalg.svd(left, full_matrices=False)
    return directions[sizes > _REDUNDANT]


def _check_freedom(covariate: Covariate, basis: Floats) -> None:
    terms, n = basis.shape
    if n - terms - 1 >= 1:
        return
    fault = f"The covariate {covariate.name} leaves the model as many terms as it has samples."
    if covariate.categories > 2:
        raise InputError(
            f"{fault} It has {covariate.categories} categories. Merge some, give it as numbers if "
            "it is a measurement, or leave it out."
        )
    raise InputError(f"{fault} Give fewer covariates.")


def _determined(
    last: Covariate, used: list[str], terms: Floats, labels: Floats, paired: bool
) -> InputError:
    intercept = np.full((0 if paired else 1, len(labels)), len(labels) ** -0.5)
    left = _residuals(labels, np.vstack([intercept, _new_directions(terms, intercept)]))
    is_alone = np.sum(left**2) < _DETERMINED * np.sum(labels**2)
    together = "" if is_alone else f", together with {listed(used[:-1])},"
    return InputError(
        f"The covariate {last.name}{together} determines the group, so their effects cannot be "
        "told apart. Leave it out, and read any difference as that of the group and the covariate "
        "together; or add samples that separate the two."
    )


def _warn(redundant: list[str], explained: float, paired: bool) -> None:
    if redundant:
        same = "the same within every pair" if paired else "constant"
        warnings.warn(
            f"These covariates change nothing, since they are {same} or follow from the others: "
            f"{listed(redundant)}.",
            stacklevel=4,
        )
    if explained > 1 - _NEARLY_DETERMINED:
        warnings.warn(
            f"The covariates explain {explained:.1%} of which group a sample is in. Little is "
            "left to test, so a real difference may well be missed.",
            stacklevel=4,
        )
