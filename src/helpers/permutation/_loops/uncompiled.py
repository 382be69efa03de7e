"""The compiled loops again in plain NumPy, for a job that is over before Numba has started.

Each does what its namesake's docstring says, and gives the same bits: sums run in the same order.
Only `project` may differ in its last digits, which the tolerance for ties covers. They know
nothing of gaps, so a job with any is always compiled.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from helpers.permutation._adjustment import is_explained
from helpers.permutation._arrays import Array
from helpers.permutation._loops.bits import (
    DROPPED_BITS,
    RANDOM_BIT,
    STEP,
    U,
    binary_odds,
    mix,
    ones,
    random_odds,
    unpacked,
    within,
)
from helpers.permutation._loops.moments import SIZED_FROM_SHARE, Limits, Moments, spread, step_rows


def draw(out: Array, first: int, key: np.uint64, edges: Array, marks: Array) -> None:
    state = mix(key + _numbers(out, first) * STEP)
    for start, stop, marked in _blocks(edges, marks):
        odds, digits = binary_odds(marked, stop - start)
        surplus = np.full(len(out), -marked)
        for word in range(start // 64, (stop + 63) // 64):
            coins = np.zeros_like(state)
            for digit in range(digits):
                state += STEP
                coins = coins | mix(state) if odds >> digit & 1 else coins & mix(state)
            coins &= within(word, start, stop)
            out[:, word] |= coins
            surplus += ones(coins).astype(np.int64)
        unwanted, left, rows = surplus > 0, np.abs(surplus), np.flatnonzero(surplus)
        while len(rows):
            state[rows] += STEP
            sample = start + ((mix(state[rows]) >> U(11)) * 2.0**-53 * (stop - start)).astype(int)
            bit = U(1) << (sample & 63).astype(U)
            hit = (out[rows, sample >> 6] & bit != 0) == unwanted[rows]
            out[rows, sample >> 6] ^= bit * hit
            left[rows] -= hit
            rows = rows[left[rows] > 0]


def draw_keys(out: Array, first: int, key: np.uint64, places: Array, factors: Array) -> None:
    states = mix(key + _numbers(out, first) * STEP)[:, None]
    numbers = random_odds(mix(states + np.arange(1, len(places) + 1, dtype=U) * STEP)) * factors
    out[:] = places | numbers.view(np.uint32).astype(U) >> DROPPED_BITS << RANDOM_BIT


def flip(out: Array, first: int, key: np.uint64, edges: Array, exact: bool) -> None:
    state = mix(key + _numbers(out, first) * STEP)
    coins = np.empty((len(out), -(-(len(edges) - 1) // 64)), U)
    for word in range(coins.shape[1]):
        state += STEP
        coins[:, word] = _numbers(out, first) if exact else mix(state)
    kept = np.repeat(unpacked(coins, len(edges) - 1), np.diff(edges), axis=1)
    packed = np.packbits(kept, axis=1, bitorder="little")
    out.view(np.uint8)[:, : packed.shape[1]] = packed


def enumerate_subsets(out: Array, first: int, edges: Array, marks: Array) -> None:
    number = first + np.arange(len(out))
    for start, stop, marked in _blocks(edges, marks):
        subsets = np.full(len(out), math.comb(stop - start, marked))
        left = np.full(len(out), marked)
        number, rank = np.divmod(number, subsets)
        for sample in range(start, stop):
            with_sample = subsets * left // (stop - sample)
            taken = rank < with_sample
            out[:, sample >> 6] |= taken.astype(U) << U(sample & 63)
            subsets = np.where(taken, with_sample, subsets - with_sample)
            rank, left = np.where(taken, rank, rank - with_sample), left - taken


def copy_columns(matrix: Array, rows: Array, columns: Array, out: Array) -> None:
    out[:, : len(columns)] = matrix[np.ix_(rows, columns)]


def moments(x: Array, marked: Array, limits: Limits, found: Moments) -> None:
    with np.errstate(all="ignore"):  # such columns are reported later
        peak = _largest(x).astype(float)
        exponent = np.where((peak > 0) & (peak < np.inf), np.frexp(peak)[1] - 1, 0)
        found.unit[:] = unit = np.ldexp(1.0, -exponent.clip(-limits.exponent, limits.exponent))
        found.peak[:], found.fraction[:] = peak * unit, _largest(x - np.rint(x))
        found.pivot[:] = x[0] * unit
        found.size0[:], found.size1[:] = (~marked).sum(), marked.sum()
        _sum_group(x[~marked] * unit, found, found.mean0, found.squares0)
        _sum_group(x[marked] * unit, found, found.mean1, found.squares1)
        finest = limits.finest * spread(found, slice(None), bool(marked.all())) / unit
        _count_fine_steps(x, finest.astype(x.dtype), limits.noise, found)


def _sum_group(scaled: Array, found: Moments, mean: Array, about: Array) -> None:
    if len(scaled):
        deviations = scaled - scaled[0]
        sums, squares = _summed(deviations), _summed(deviations * deviations)
        mean[:] = (scaled[0] - found.pivot) + sums / len(scaled)
        about[:] = np.maximum(squares - sums**2 / len(scaled), 0)


def _count_fine_steps(x: Array, finest: Array, noise: Any, found: Moments) -> None:
    every, apart = step_rows(len(x))
    x, steps = x[::every], np.abs(x - np.roll(x, -apart, axis=0))[::every]
    real = steps > noise * np.abs(x)
    fine = (real & (steps < finest)).sum(axis=0)
    found.fine_share[:] = fine / np.maximum(real.sum(axis=0), 1)
    counted = (steps > 0) & (steps < finest) & (x != np.floor(x))
    counted &= found.fine_share > SIZED_FROM_SHARE
    if counted.any():
        found.fine_size[:] = _summed(np.where(counted, np.abs(x) * found.unit / fine, 0))


def residualise(x: Array, model: Array, input_eps: float, has_intercept: bool) -> Array:
    basis = model[:-1]
    with np.errstate(all="ignore"):  # such columns are reported later
        pivot = x[0].astype(float) if has_intercept else np.zeros(x.shape[1])
        rows = x - pivot
        span, fits = _largest(rows), [_summed(term[:, None] * rows) for term in basis]
        for term, fit in zip(basis, fits, strict=True):
            rows -= term[:, None] * fit
        x[:] = rows
        x[:, np.isfinite(fits[0]) & is_explained(_largest(rows), span, pivot, input_eps)] = 0
    return np.tile([[len(basis)], [1.0]], x.shape[1])


def project(bits: Array, basis: Array) -> Array:
    return unpacked(bits, basis.shape[1]) @ basis.T


def _numbers(out: Array, first: int) -> Array:
    return np.arange(first, first + len(out), dtype=U)


def _blocks(edges: Array, marks: Array) -> Iterator[tuple[int, int, int]]:
    return zip(edges[:-1].tolist(), edges[1:].tolist(), marks.tolist(), strict=True)


def _largest(x: Array) -> Array:
    return np.fmax.reduce(np.abs(x), axis=0, initial=0)


def _summed(x: Array) -> Array:
    """Row after row, which `sum` does not promise."""
    return np.cumsum(x, axis=0)[-1]
