"""One pass over X in float64: the observed statistics, and what a relabelling has to beat.

Every backend works on the same score. With z a column centred and scaled to length 1, S is the
sum of z over the marked samples (for signs: z is not centred, and S is half the signed sum).
The mean difference is S times the column's length, and the pooled t is one rising function of S
for all columns, so both are decided by S alone. Welch's t also needs Q, the sum of z squared.
"""

from concurrent.futures import Executor
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from helpers.permutation._samples import Samples

Floats = NDArray[np.float64]

_PANEL_BYTES = 2**22
_INPUT_TOLERANCE_CAP = 5e-5  # of S, whose standard deviation is 1/2 for equal groups


class Columns(NamedTuple):
    """For each column: y = x * unit - shift, and z = (y - rest) / length."""

    unit: Floats  # a power of two, negative where the lower tail is wanted
    shift: Floats  # zero, or near the mean; whole numbers stay whole
    rest: Floats
    length: Floats
    threshold: Floats  # the observed score less the tolerance for ties
    weight: Floats  # score * weight is comparable between columns; 0 for one that is left out
    whole: NDArray[np.bool_]

    def part(self, columns: slice) -> "Columns":
        return Columns._make(values[columns] for values in self)


class Score(NamedTuple):
    """How sums become a score: S, or S / sqrt(a + b Q + c S^2) with `welch` = (a, b, c)."""

    two_sided: bool
    signs: bool
    welch: tuple[float, float, float] | None


class Survey(NamedTuple):
    statistic: Floats
    finite: NDArray[np.bool_]
    columns: Columns
    score: Score


def survey(samples: Samples, statistic: str, alternative: str, pool: Executor) -> Survey:
    n, signs = samples.n, samples.marked is None
    marked = np.ones(n, bool) if samples.marked is None else samples.marked
    n1 = int(marked.sum())
    n0 = n - n1
    unit, peak, fraction, pivot, mean0, mean1, squares0, squares1 = _moments(samples, marked, pool)
    finite, whole = np.isfinite(peak + mean0 + mean1), fraction == 0
    if samples.minus is not None:
        whole &= samples.matrix.dtype.kind != "f"  # a whole difference may still be rounded

    with np.errstate(all="ignore"):
        if signs:
            difference, offset = pivot + mean1, np.zeros(samples.p)
            length = np.sqrt(squares1 + n * difference**2)
            error = np.sqrt(squares1 / (n - 1) / n)
            s, q = n * difference / 2 / length, np.ones(samples.p)
            shift = rest = offset
        else:
            difference, offset = mean1 - mean0, (n0 * mean0 + n1 * mean1) / n
            length = np.sqrt(squares0 + squares1 + n0 * n1 / n * difference**2)
            error = np.sqrt((squares0 + squares1) / (n - 2) * n / (n0 * n1))
            if statistic == "welch":
                error = np.sqrt(squares0 / (n0 - 1) / n0 + squares1 / (n1 - 1) / n1)
            s = n0 * n1 / n * difference / length
            q = squares1 / length**2 + s**2 / n1
            mean = pivot + offset
            shift = np.where(whole, np.rint(mean / unit) * unit, mean).astype(samples.dtype)
            shift = np.where(np.abs(mean) * np.sqrt(n) <= length, 0.0, shift.astype(float))
            rest = (pivot - shift) + offset
        live = finite & (length > 0)
        observed = samples.sign * difference / (unit if statistic == "mean_diff" else error)
        tolerance = _tolerance(samples, n1, s, q, np.where(whole, 0, peak / length))

        welch = _welch(n0, n1) if statistic == "welch" and n0 and n0 != n1 else None
        if welch:  # with equal groups, Welch's t is the pooled t
            a, b, c = welch
            spread = a + b * q + c * s**2
            tolerance *= (1 + np.abs(s) * (b * np.sqrt(q) + np.abs(c * s)) / spread) / spread**0.5
            s = s / np.sqrt(spread)
        tail = -samples.sign if alternative == "less" else samples.sign
        threshold = (np.abs(s) if alternative == "two-sided" else tail * s) - tolerance
        weight = np.ones(samples.p)
        if statistic == "mean_diff" and live.any():
            weight = length / np.sqrt(n) / unit
            weight = np.maximum(weight / weight[live].max(), np.finfo(float).tiny)

    def alive(values: Floats, otherwise: float) -> Floats:
        return np.where(live, values, otherwise)

    unit, shift, rest = (alive(tail * values, 0) for values in (unit, shift, rest))
    length, threshold, weight = alive(length, 1), alive(threshold, np.inf), alive(weight, 0)
    columns = Columns(unit, shift, rest, length, threshold, weight, whole)
    observed = np.where(finite, alive(observed, 0) + 0.0, np.nan)  # adding zero mends -0.0
    return Survey(observed, finite, columns, Score(alternative == "two-sided", signs, welch))


def _tolerance(samples: Samples, summed: int, s: Floats, q: Floats, peak: Floats) -> Floats:
    """How far apart two values of S may be and still tie. It scales with the data, never with S.

    Three roundings can split a tie: of the inputs (0.1 + 0.2 against 0.3), of the backend's sum,
    and of the survey's own.
    """
    n, stored = samples.n, samples.matrix.dtype
    input_eps = float(np.finfo(stored if stored.kind == "f" else float).eps)
    inputs = np.minimum(input_eps * np.sqrt(n) * peak, _INPUT_TOLERANCE_CAP)
    sums = float(np.finfo(samples.dtype).eps) * (4 + min(summed / 4, 6 * np.sqrt(summed)))
    share = np.minimum(1, 2 * np.sqrt(np.maximum(q, summed / n)))  # a small group sums less
    return share * (inputs + sums * np.maximum(1, np.abs(s))) + 2.0**-52 * (2**12 + n**1.5)


def _welch(n0: int, n1: int) -> tuple[float, float, float]:
    """Coefficients that make the score a multiple of t / sqrt(n - 2 + t^2), which is bounded."""
    k, freedom = 1 / n0 + 1 / n1, n0 + n1 - 2
    a0, a1 = freedom / (k * n0 * (n0 - 1)), freedom / (k * n1 * (n1 - 1))
    return a0, a1 - a0, k - a0 / n0 - a1 / n1


def _moments(samples: Samples, marked: NDArray[np.bool_], pool: Executor) -> Floats:
    largest_exponent = np.finfo(samples.dtype).maxexp - 8

    def of_panel(columns: slice) -> Floats:
        out = _panel_moments(samples.panel(columns), marked, largest_exponent)
        if samples.minus is not None:  # differences carry the rounding of what was subtracted
            out[1] += out[0] * np.abs(samples.matrix[:, columns].astype(float)).max(axis=0)
        return out

    width = max(16, _PANEL_BYTES // (samples.n * np.dtype(samples.dtype).itemsize))
    return np.hstack(list(pool.map(of_panel, samples.panels(width))))


@njit(cache=True, nogil=True)
def _panel_moments(x: NDArray[Any], marked: NDArray[np.bool_], largest_exponent: int) -> Floats:
    """Each group is summed about its own first value, so that no common offset can cancel."""
    n, width = x.shape
    out = np.zeros((8, width))
    peak, fraction = np.zeros(width, x.dtype), np.zeros(width, x.dtype)
    for i in range(n):
        for j in range(width):
            peak[j] = max(peak[j], abs(x[i, j]))
            fraction[j] = max(fraction[j], abs(x[i, j] - np.floor(x[i, j])))
    unit = np.ones(width)
    for j in range(width):
        if 0 < peak[j] < np.inf:  # so that squares neither overflow nor vanish
            exponent = min(max(np.floor(np.log2(peak[j])), -largest_exponent), largest_exponent)
            unit[j] = 2.0 ** -float(exponent)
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
