"""Compiled loops over a panel: some columns of X, as one contiguous array."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from helpers.permutation._compiling import compiled, inlined, inner
from helpers.permutation._loops.moments import SIZED_FROM_SHARE, Limits, Moments, spread, step_rows
from helpers.permutation._simd import load, prefetch, store

Array = NDArray[Any]
Floats = NDArray[np.float64]

_AHEAD = 8  # rows; they lie too far apart for the CPU to foresee

_spread, _step_rows = inlined(spread), inlined(step_rows)


@compiled
def copy_columns(matrix: Array, rows: NDArray[np.intp], start: int, width: int, out: Array) -> None:
    """`out[:, :width] = matrix[rows, start : start + width]`, for contiguous arrays of one type."""
    p, in_vectors = matrix.shape[1], width - width % 16
    for i in range(len(rows)):
        at, later = rows[i] * p + start, rows[min(i + _AHEAD, len(rows) - 1)] * p + start
        for j in range(0, in_vectors, 16):
            prefetch(matrix, later + j)
            store(out, i * out.shape[1] + j, load(matrix, at + j, 16))
        for j in range(in_vectors, width):
            out[i, j] = matrix[rows[i], start + j]


@compiled
def moments(x: Array, marked: NDArray[np.bool_], limits: Limits, found: Moments) -> None:
    """Fill `found`, which holds zeros."""
    _scale(x, limits.exponent, found)
    _sum_group(x, marked, np.bool_(False), found, found.mean0, found.squares0)
    _sum_group(x, marked, np.bool_(True), found, found.mean1, found.squares1)
    finest, count = np.empty(x.shape[1], x.dtype), marked.sum()
    for j in range(len(finest)):
        finest[j] = limits.finest * _spread(found, j, len(x), count) / found.unit[j]
    _count_fine_steps(x, finest, limits.noise, found)


@inner
def _scale(x: Array, largest_exponent: int, found: Moments) -> None:
    n, width = x.shape
    peak, fraction = np.zeros(width, x.dtype), np.zeros(width, x.dtype)
    for i in range(n):
        for j in range(width):
            peak[j] = np.fmax(peak[j], abs(x[i, j]))
            fraction[j] = np.fmax(fraction[j], abs(x[i, j] - np.rint(x[i, j])))
    for j in range(width):
        exponent = math.frexp(np.float64(peak[j]))[1] - 1 if 0 < peak[j] < np.inf else 0
        unit = math.ldexp(1.0, -min(max(exponent, -largest_exponent), largest_exponent))
        found.unit[j], found.peak[j], found.fraction[j] = unit, peak[j] * unit, fraction[j]
        found.pivot[j] = x[0, j] * unit


@inner
def _sum_group(
    x: Array, marked: NDArray[np.bool_], group: Any, found: Moments, mean: Floats, about: Floats
) -> None:
    """A group is summed about its own first value, so that no common offset can cancel."""
    (n, width), unit = x.shape, found.unit
    pivot, sums, squares, size = np.zeros(width), np.zeros(width), np.zeros(width), 0
    for i in range(n):
        if marked[i] != group:
            continue
        if size == 0:
            for j in range(width):
                pivot[j] = x[i, j] * unit[j]
        size += 1
        for j in range(width):
            deviation = x[i, j] * unit[j] - pivot[j]
            sums[j] += deviation
            squares[j] += deviation * deviation
    for j in range(width if size else 0):
        mean[j] = (pivot[j] - found.pivot[j]) + sums[j] / size
        about[j] = max(squares[j] - sums[j] ** 2 / size, 0.0)


@inner
def _count_fine_steps(x: Array, finest: Array, noise: Any, found: Moments) -> None:
    n, width = x.shape
    every, apart = _step_rows(n)
    steps, fine = np.zeros(width, np.int32), np.zeros(width, np.int32)
    for i in range(0, n, every):
        row, other = x[i], x[(i + apart) % n]
        for j in range(width):
            step = abs(row[j] - other[j])
            real = step > noise * abs(row[j])
            steps[j] += real
            fine[j] += real & (step < finest[j])
    for j in range(width):
        found.fine_share[j] = fine[j] / max(steps[j], 1)
        if found.fine_share[j] > SIZED_FROM_SHARE:
            for i in range(0, n, every):
                step = abs(x[i, j] - x[(i + apart) % n, j])
                if 0 < step < finest[j] and x[i, j] != np.floor(x[i, j]):
                    found.fine_size[j] += abs(x[i, j]) * found.unit[j] / fine[j]
