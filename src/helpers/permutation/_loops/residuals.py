"""Compiled loops for covariates. `basis` has a row for each term, and its rows are orthonormal."""

import numpy as np

from helpers.permutation._adjustment import NOTHING_LEFT, is_explained
from helpers.permutation._arrays import Array, Bits, Floats
from helpers.permutation._compiling import compiled, inner
from helpers.permutation._loops.panels import first_value
from helpers.permutation._simd import absolute, cast, keep, larger, load, store, total, where

_LANES = 16  # x has a multiple of so many columns

_is_explained = inner(is_explained)


@compiled
def residualise(x: Array, model: Floats, input_eps: float, has_intercept: bool) -> Floats:
    """Replace each column by its residuals on the terms of `model` but the last, the group.

    Give two rows: how many of those terms each column's samples can tell apart, and the share of
    the group's term that is then left. With an intercept, a column's first value is subtracted
    beforehand, so that no common offset can cancel.
    """
    (n, width), terms = x.shape, len(model) - 1
    pivot, span, left, gaps = np.zeros(width), np.zeros(width), np.zeros(width), np.zeros(width)
    for j in range(width if has_intercept else 0):
        pivot[j] = first_value(x, j)
    fits = np.zeros((terms, width))
    for i in range(n):
        for j in range(0, width, _LANES):
            row = cast(load(x, i * width + j, _LANES), np.float64) - load(pivot, j, _LANES)
            so_far = load(gaps, j, _LANES)
            store(gaps, j, where(row == row, so_far, 1))
            row = where(row == row, row, 0)
            store(span, j, larger(absolute(row), load(span, j, _LANES)))
            for term in range(terms):
                at = term * width + j
                store(fits, at, load(fits, at, _LANES) + row * model[np.uint64(term), np.uint64(i)])
    kept, products = np.ones((2, width)), np.empty((terms + 1, terms + 1))
    for j in range(width):
        kept[0, j] = terms
        if gaps[j]:
            _multiply_terms(x, j, model, products)
            kept[0, j], kept[1, j] = _solve(products, fits, j), products[terms, terms]
    for i in range(n):
        for j in range(0, width, _LANES):
            row = cast(load(x, i * width + j, _LANES), np.float64) - load(pivot, j, _LANES)
            for term in range(terms):
                row = (
                    row
                    - load(fits, term * width + j, _LANES) * model[np.uint64(term), np.uint64(i)]
                )
            store(x, i * width + j, cast(row, x.dtype))
            store(left, j, larger(absolute(row), load(left, j, _LANES)))
    for j in range(width):
        if np.isfinite(fits[0, j]) and _is_explained(left[j], span[j], pivot[j], input_eps):
            for i in range(n):
                x[i, j] *= 0  # a gap stays one
    return kept


@inner
def _multiply_terms(x: Array, j: int, model: Floats, products: Floats) -> None:
    """Over the samples that have column j. Over all of them, that would be the identity."""
    for a in range(len(model)):
        for b in range(len(model)):
            products[a, b] = a == b
    for i in range(len(x)):
        if np.isnan(x[i, j]):
            for a in range(len(model)):
                for b in range(a, len(model)):
                    products[a, b] -= model[a, i] * model[b, i]


@inner
def _solve(products: Floats, fits: Floats, j: int) -> int:
    """The normal equations of column j, by elimination in the upper triangle; and their rank.

    A term that the gaps make redundant, such as a batch with no value, gets no coefficient.
    """
    terms, rank = len(fits), 0
    for a in range(terms):
        if products[a, a] > NOTHING_LEFT:
            rank += 1
            for b in range(a + 1, terms + 1):
                factor = products[a, b] / products[a, a]
                for c in range(b, terms + 1):
                    products[b, c] -= factor * products[a, c]
                if b < terms:
                    fits[b, j] -= factor * fits[a, j]
    for a in range(terms - 1, -1, -1):
        for b in range(a + 1, terms):
            fits[a, j] -= products[a, b] * fits[b, j]
        fits[a, j] = fits[a, j] / products[a, a] if products[a, a] > NOTHING_LEFT else 0.0
    return rank


@compiled
def project(bits: Bits, basis: Floats) -> Floats:
    """For each permutation and term, the sum of the term over the samples whose bit is set."""
    sums, n = np.zeros((len(bits), len(basis))), basis.shape[1]
    in_vectors = n - n % 16
    for r in range(len(bits)):
        for term in range(len(basis)):
            if in_vectors:
                running = keep(load(basis, 0, 16), 0)
                for i in range(0, in_vectors, 16):
                    chosen = np.int64(bits[r, i >> 6]) >> (i & 63)
                    running = running + keep(load(basis, term * n + i, 16), chosen)
                sums[r, term] = total(running)
            for i in range(in_vectors, n):
                sums[r, term] += basis[term, i] * (np.int64(bits[r, i >> 6]) >> (i & 63) & 1)
    return sums
