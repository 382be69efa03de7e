"""Compiled loops over a panel: some columns of X, as one contiguous array."""

import math
from typing import Any

import numpy as np

from helpers.permutation._arrays import Array, Flags, Floats, Indexes
from helpers.permutation._compiling import compiled, inlined, inner
from helpers.permutation._loops.moments import SIZED_FROM_SHARE, Limits, Moments, spread, step_rows
from helpers.permutation._simd import load, prefetch, store

_AHEAD = 8  # rows; they lie too far apart for the CPU to foresee

_spread, _step_rows = inlined(spread), inlined(step_rows)


@compiled
def copy_columns(matrix: Array, rows: Indexes, columns: Indexes, out: Array) -> None:
    """Those rows of those rising columns, to the left of `out`. Both arrays are contiguous."""
    p, width = matrix.shape[1], len(columns)
    for i in range(len(rows)):
        at, later = rows[i] * p, rows[min(i + _AHEAD, len(rows) - 1)] * p
        for j in range(0, width, 16):
            prefetch(matrix, later + columns[j])
            if j + 16 <= width and columns[j + 15] == columns[j] + 15:
                store(out, i * out.shape[1] + j, load(matrix, at + columns[j], 16))
            else:
                for k in range(j, min(j + 16, width)):
                    out[i, k] = matrix[rows[i], columns[k]]


@compiled
def moments(x: Array, marked: Flags, limits: Limits, found: Moments) -> None:
    """Fill `found`, which holds zeros."""
    _scale(x, limits.exponent, found)
    _sum_group(x, marked, np.bool_(False), found, found.size0, found.mean0, found.squares0)
    _sum_group(x, marked, np.bool_(True), found, found.size1, found.mean1, found.squares1)
    finest, signs = np.empty(x.shape[1], x.dtype), marked.all()
    for j in range(len(finest)):
        finest[j] = limits.finest * _spread(found, j, signs) / found.unit[j]
    _count_fine_steps(x, finest, limits.noise, found)


@inner
def first_value(x: Array, j: int) -> float:
    """Of column j, past any gaps."""
    for i in range(len(x)):
        if not np.isnan(x[i, j]):
            return x[i, j]
    return 0.0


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
        found.pivot[j] = first_value(x, j) * unit


@inner
def _sum_group(
    x: Array,
    marked: Flags,
    group: Any,
    found: Moments,
    size: Floats,
    mean: Floats,
    about: Floats,
) -> None:
    """A group is summed about its own first value, so that no common offset can cancel."""
    width, unit = x.shape[1], found.unit
    pivot, sums, squares = np.zeros(width), np.zeros(width), np.zeros(width)
    rows = np.flatnonzero(marked == group)
    for j in range(width):
        for i in rows:
            if not np.isnan(x[i, j]):
                pivot[j] = x[i, j] * unit[j]
                break
    for i in rows:
        for j in range(width):
            is_gap = np.isnan(x[i, j])
            deviation = 0.0 if is_gap else x[i, j] * unit[j] - pivot[j]
            size[j] += 0.0 if is_gap else 1.0
            sums[j] += deviation
            squares[j] += deviation * deviation
    for j in range(width):
        if size[j]:
            mean[j] = (pivot[j] - found.pivot[j]) + sums[j] / size[j]
            about[j] = max(squares[j] - sums[j] ** 2 / size[j], 0.0)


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
