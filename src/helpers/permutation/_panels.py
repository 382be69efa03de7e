"""Compiled loops over a panel: some columns of X, as one contiguous array."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from helpers.permutation._compiling import compiled
from helpers.permutation._simd import load, prefetch, store

Array = NDArray[Any]
Floats = NDArray[np.float64]

_AHEAD = 8  # rows; they lie too far apart for the CPU to foresee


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
def extremes(x: Array) -> tuple[Array, Array]:
    """Each column's largest size, and its largest distance from a whole number. NaN is skipped."""
    peak, fraction = np.zeros(x.shape[1], x.dtype), np.zeros(x.shape[1], x.dtype)
    for i in range(len(x)):
        row = x[i]
        for j in range(len(row)):
            peak[j] = np.fmax(peak[j], abs(row[j]))
            fraction[j] = np.fmax(fraction[j], abs(row[j] - np.rint(row[j])))
    return peak, fraction


@compiled
def moments(x: Array, marked: NDArray[np.bool_], largest_exponent: int) -> Floats:
    """The rows of the survey's `_Moments`, but for the last two.

    Each group is summed about its own first value, so that no common offset can cancel.
    """
    n, width = x.shape
    out, unit = np.zeros((10, width)), np.ones(width)
    peak, fraction = extremes(x)
    for j in range(width):
        if 0 < peak[j] < np.inf:  # so that squares neither overflow nor vanish
            exponent = math.frexp(np.float64(peak[j]))[1] - 1
            unit[j] = math.ldexp(1.0, -min(max(exponent, -largest_exponent), largest_exponent))
        out[0, j], out[1, j], out[2, j] = unit[j], peak[j] * unit[j], fraction[j]
        out[3, j] = x[0, j] * unit[j]
    for group in range(2):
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
            out[4 + group, j] = (pivot[j] - out[3, j]) + sums[j] / size
            out[6 + group, j] = max(squares[j] - sums[j] ** 2 / size, 0.0)
    return out


@compiled
def fine_steps(x: Array, finest: Array, noise: Any) -> tuple[Floats, Floats]:
    """The share of each column's steps that are below `finest`, and the values' size at those.

    Each row is set against one some way off, since sorted neighbours are always close.
    """
    n, width = x.shape
    steps, fine = np.zeros(width, np.int32), np.zeros(width, np.int32)
    for i in range(n):
        row, other = x[i], x[(i + n // 7 + 1) % n]
        for j in range(width):
            step = abs(row[j] - other[j])
            real = step > noise * abs(row[j])  # not 0.1 + 0.2 against 0.3
            steps[j] += real
            fine[j] += real & (step < finest[j])
    share, size = np.zeros(width), np.zeros(width)
    for j in range(width):
        share[j] = fine[j] / max(steps[j], 1)
        if share[j] > 0.05:
            for i in range(n):
                step = abs(x[i, j] - x[(i + n // 7 + 1) % n, j])
                if 0 < step < finest[j] and x[i, j] != np.floor(x[i, j]):
                    size[j] += np.float64(abs(x[i, j])) / fine[j]
    return share, size
