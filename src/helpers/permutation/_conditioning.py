"""How labels are drawn given the covariates (Rosenbaum 1984; Berrett and others 2020).

Shuffling freely would treat the labels as unrelated to the covariates. The true labels would then
differ from every permutation, and outliers or a noisy batch would pass for an effect. So labels
are exchanged only within strata, which is exact for the categories that make them, and with odds
that are fitted to the other covariates.

Where those nearly tell the groups apart, such draws mostly repeat the true labels, and a real
effect cannot stand out from them. The labels' residuals are then shuffled within the strata
instead (Smith's method; Winkler and others 2014). Those are not zeros and ones, so it is slower.
"""

import numpy as np

from helpers.permutation._arrays import Flags, Floats, Ints
from helpers.permutation._covariate_values import Covariate
from helpers.permutation._stream import Stream

_FEW_VALUES = 10  # a number with no more, such as a dose or a dummy, may make strata too
_KEPT_SHARE = 0.8  # of the labels' variation that strata must leave free to move
_NO_VARIATION = 1e-6  # within strata, of a term of length 1
_STEPS, _SETTLED = 200, 1e-4
_LARGEST_LOG_ODDS = 30
# Draws lose about a tenth of the power once their mean correlation with the true labels is this
# much for each sample, and in large studies at the second figure.
_LIKENESS_PER_SAMPLE, _LIKENESS = 1 / 700, 0.15


def stratify(blocks: Ints, covariates: list[Covariate], labels: Floats) -> tuple[Ints, list[str]]:
    """Each sample's stratum, and the names of the covariates that divided the blocks.

    `labels` are residuals on the covariates. Crossing many categories would leave few samples to
    exchange, so a covariate that costs too much is left to the odds. Those with the most
    categories go first, as odds serve them worst.
    """
    coded = []
    for covariate in covariates:
        values, codes = np.unique(covariate.values, return_inverse=True)
        if covariate.categories or len(values) <= _FEW_VALUES:
            coded.append((covariate.name, len(values), codes))
    strata, names, needed = blocks, [], _KEPT_SHARE * _variation_within(blocks, labels)
    for name, levels, codes in sorted(coded, key=lambda each: -each[1]):
        crossed = np.unique(strata * levels + codes, return_inverse=True)[1]
        if levels > 1 and _variation_within(crossed, labels) >= needed:
            strata = crossed
            names.append(name)
    return strata, names


def _variation_within(strata: Ints, labels: Floats) -> float:
    means = np.bincount(strata, labels) / np.bincount(strata)
    return float(np.sum((labels - means[strata]) ** 2))


def log_odds_of_marks(marked: Flags, edges: Ints, basis: Floats) -> Floats | None:
    """Of each sample's being marked. None if no term varies where a label can move."""
    sizes = np.diff(edges)
    marks = np.add.reduceat(marked.astype(int), edges[:-1])
    is_mixed = (marks > 0) & (marks < sizes)
    movable, mixed_sizes = np.repeat(is_mixed, sizes), sizes[is_mixed]
    if not movable.any():
        return None
    centred = _centred(basis[:, movable], np.ones(movable.sum()), mixed_sizes)
    _, lengths, directions = np.linalg.svd(centred, full_matrices=False)
    terms = directions[lengths > _NO_VARIATION]
    if not len(terms):
        return None
    log_odds = np.zeros(len(marked))
    log_odds[movable] = _firth(marked[movable], terms, mixed_sizes)
    return log_odds


def log_odds_of_signs(basis: Floats) -> Floats:
    """Of each pair's keeping its sign, where the terms are differences within the pairs."""
    return _firth(np.ones(basis.shape[1], bool), basis, sizes=None)


def repeats_the_labels(stream: Stream, basis: Floats, labels: Floats) -> bool:
    """Whether its draws are too like the true labels, whose residuals are `labels`."""
    drawn = stream.rows(0, stream.length) - 0.5
    rows = np.vstack([labels, drawn - drawn @ basis.T @ basis])
    if stream.marks is not None:  # what differs between strata would stay in a shuffle too
        rows = _centred(rows, np.ones(stream.n), np.diff(stream.edges))
    rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)
    return bool(np.mean(rows[1:] @ rows[0]) > min(_LIKENESS, _LIKENESS_PER_SAMPLE * stream.n))


def _firth(outcome: Flags, terms: Floats, sizes: Ints | None) -> Floats:
    """A logistic fit with Firth's penalty, which stays finite where the terms separate the groups.

    Each run of `sizes` has an intercept. Centring within the runs takes those out of every step,
    so that thousands of them cost no more than one.
    """
    log_odds = np.zeros(len(outcome))
    for _ in range(_STEPS):
        chance = 1 / (1 + np.exp(-log_odds.clip(-_LARGEST_LOG_ODDS, _LARGEST_LOG_ODDS)))
        weight = chance * (1 - chance)
        x = terms if sizes is None else _centred(terms, weight, sizes)
        solved = np.linalg.solve((x * weight) @ x.T, x)
        leverage = weight * (solved * x).sum(axis=0)
        if sizes is not None:
            leverage += weight / _totals(weight, sizes)
        gradient = outcome - chance + leverage * (0.5 - chance)
        step = (solved @ gradient) @ x
        if sizes is not None:
            step += _totals(gradient, sizes) / _totals(weight, sizes)
        moved = np.abs(step * weight).max()
        # The penalty adds curvature that the step leaves out, so a whole step may overshoot.
        log_odds += step / (1 + leverage.max()) / max(1, moved)
        if moved < _SETTLED:
            break
    return log_odds.clip(-_LARGEST_LOG_ODDS, _LARGEST_LOG_ODDS)


def _totals(rows: Floats, sizes: Ints) -> Floats:
    """For each sample, the sum over its run."""
    return np.repeat(np.add.reduceat(rows, sizes.cumsum() - sizes, axis=-1), sizes, axis=-1)


def _centred(rows: Floats, weight: Floats, sizes: Ints) -> Floats:
    return rows - _totals(rows * weight, sizes) / _totals(weight, sizes)
