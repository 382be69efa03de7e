"""Compiled loops for covariates. `basis` has a row for each term, and its rows are orthonormal."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from helpers.permutation._adjustment import is_explained
from helpers.permutation._compiling import compiled, inner
from helpers.permutation._simd import keep, load, total

Floats = NDArray[np.float64]

_is_explained = inner(is_explained)


@compiled
def residualise(x: NDArray[Any], basis: Floats, input_eps: float, has_intercept: bool) -> None:
    """Replace each column by its residuals.

    With an intercept, the first row is subtracted beforehand, so that no common offset can cancel.
    """
    n, width = x.shape
    pivot, row = np.zeros(width), np.empty(width)
    for j in range(width if has_intercept else 0):
        pivot[j] = x[0, j]
    fits, span, left = np.zeros((len(basis), width)), np.zeros(width), np.zeros(width)
    for i in range(n):
        for j in range(width):
            row[j] = x[i, j] - pivot[j]
            span[j] = np.fmax(span[j], abs(row[j]))
        for term in range(len(basis)):
            factor = basis[term, i]
            for j in range(width):
                fits[term, j] += factor * row[j]
    for i in range(n):
        for j in range(width):
            row[j] = x[i, j] - pivot[j]
        for term in range(len(basis)):
            factor = basis[term, i]
            for j in range(width):
                row[j] -= factor * fits[term, j]
        for j in range(width):
            x[i, j] = row[j]
            left[j] = np.fmax(left[j], abs(row[j]))
    for j in range(width):
        if np.isfinite(fits[0, j]) and _is_explained(left[j], span[j], pivot[j], input_eps):
            for i in range(n):
                x[i, j] = 0


@compiled
def project(bits: NDArray[np.uint64], basis: Floats) -> Floats:
    """For each relabelling and term, the sum of the term over the samples whose bit is set."""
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
