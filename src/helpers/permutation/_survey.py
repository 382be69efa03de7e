"""One pass over X in float64: the observed statistics, and what a relabelling has to beat.

Every backend works on the same score. With z a column centred and scaled to length 1, S is the
sum of z over the marked samples (for signs: z is not centred, and S is half the signed sum).
The mean difference is S times the column's length, and the pooled t is one rising function of S
for all columns, so both are decided by S alone. Welch's t also needs Q, the sum of z squared.
With covariates the columns are residuals, and S is divided by one number for each relabelling.
"""

from concurrent.futures import Executor
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from helpers.permutation._loops.moments import Limits, Moments
from helpers.permutation._samples import Samples

Floats = NDArray[np.float64]

_PANEL_BYTES, _PANEL_COLUMNS = 2**22, 2048  # at most
_INPUT_TOLERANCE_CAP = 5e-5  # of S, whose standard deviation is 1/2 for equal groups
_EPS_64_OVER_32 = 2.0**-29
# A step between two of a column's values is too fine for the arithmetic if ties that wide could
# move a p-value by about this much.
_HARMLESS = 0.001
# The share of such steps that makes a column blurred. That costs float32 only some time, but
# float64 a warning.
_BLURRED_SHARE = {np.float32: 0.1, np.float64: 0.5}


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
    heaviest: float  # the weight that all were divided by
    # Columns in which a few huge values leave too few digits for the rest. In float32 they are
    # left out, to be tested in float64.
    blurred: NDArray[np.bool_]
    has_outlier: NDArray[np.bool_]  # among its residuals; looked for only with covariates


def survey(samples: Samples, statistic: str, alternative: str, pool: Executor) -> Survey:
    n, signs = samples.n, samples.marked is None
    marked = np.ones(n, bool) if samples.marked is None else samples.marked
    n1 = int(marked.sum())
    n0 = n - n1
    given, residuals = _moments(samples, marked, pool)
    moments = _as_rounded_as(given, residuals) if samples.adjustment else given
    unit, peak = moments.unit, moments.peak
    finite, whole = np.isfinite(peak + moments.mean0 + moments.mean1), moments.fraction == 0
    if samples.minus is not None:
        whole &= samples.matrix.dtype.kind != "f"  # a whole difference may still be rounded

    with np.errstate(all="ignore"):
        if signs:
            difference, error, length, s, q, shift, rest = _against_zero(moments, n)
        else:
            found = _between_groups(moments, n0, n1, statistic, whole, samples.dtype)
            difference, error, length, s, q, shift, rest = found
        live = finite & (length > 0)
        blurred = live & (moments.fine_share >= _BLURRED_SHARE[samples.dtype])
        if samples.dtype == np.float32:
            live &= ~blurred
        elif samples.wide is not None:  # the rounding of the huge values splits no ties
            peak = np.minimum(peak, 4 * moments.fine_size + _EPS_64_OVER_32 * peak)
        observed = samples.sign * difference / (unit if statistic == "mean_diff" else error)
        tolerance = _tolerance(samples, n1, s, q, np.where(whole, 0, peak / length))
        has_outlier = np.zeros(samples.p, bool)
        if samples.adjustment:
            has_outlier = live & samples.adjustment.has_outlier(residuals.peak / length)
            observed = samples.sign * samples.adjustment.t(s)
            tolerance += np.abs(s) * samples.adjustment.rounding()

        welch = _welch(n0, n1) if statistic == "welch" and n0 and n0 != n1 else None
        if welch:  # with equal groups, Welch's t is the pooled t
            a, b, c = welch
            spread = a + b * q + c * s**2
            tolerance *= (1 + np.abs(s) * (b * np.sqrt(q) + np.abs(c * s)) / spread) / spread**0.5
            s = s / np.sqrt(spread)
        tail = -samples.sign if alternative == "less" else samples.sign
        threshold = (np.abs(s) if alternative == "two-sided" else tail * s) - tolerance
        weight, heaviest = np.ones(samples.p), 1.0
        if statistic == "mean_diff" and live.any():
            weight, heaviest = _weights(length / np.sqrt(n) / unit, live)

    def alive(values: Floats, otherwise: float) -> Floats:
        return np.where(live, values, otherwise)

    unit, shift, rest = (alive(tail * values, 0) for values in (unit, shift, rest))
    length, threshold, weight = alive(length, 1), alive(threshold, np.inf), alive(weight, 0)
    columns = Columns(unit, shift, rest, length, threshold, weight, whole)
    observed = np.where(finite, alive(observed, 0) + 0.0, np.nan)  # adding zero mends -0.0
    score = Score(alternative == "two-sided", signs, welch)
    return Survey(observed, finite, columns, score, heaviest, blurred, has_outlier)


class _Observed(NamedTuple):
    """Of the real labels. `length`, `shift` and `rest` are those of `Columns`."""

    difference: Floats
    error: Floats  # its standard error
    length: Floats
    s: Floats
    q: Floats
    shift: Floats
    rest: Floats


def _against_zero(moments: Moments, n: int) -> _Observed:
    difference = moments.pivot + moments.mean1
    length = np.sqrt(moments.squares1 + n * difference**2)
    error = np.sqrt(moments.squares1 / (n - 1) / n)
    s, zeros = n * difference / 2 / length, np.zeros(len(length))
    return _Observed(difference, error, length, s, q=zeros + 1, shift=zeros, rest=zeros)


def _between_groups(
    moments: Moments, n0: int, n1: int, statistic: str, whole: NDArray[np.bool_], dtype: Any
) -> _Observed:
    n, squares0, squares1 = n0 + n1, moments.squares0, moments.squares1
    difference = moments.mean1 - moments.mean0
    length = np.sqrt(squares0 + squares1 + n0 * n1 / n * difference**2)
    if statistic == "welch":
        error = np.sqrt(squares0 / (n0 - 1) / n0 + squares1 / (n1 - 1) / n1)
    else:
        error = np.sqrt((squares0 + squares1) / (n - 2) * n / (n0 * n1))
    s = n0 * n1 / n * difference / length
    q = squares1 / length**2 + s**2 / n1

    # The mean is taken off in two steps: first as much as `dtype` holds exactly, then the rest.
    offset = (n0 * moments.mean0 + n1 * moments.mean1) / n
    mean = moments.pivot + offset
    shift = np.where(whole, np.rint(mean / moments.unit) * moments.unit, mean).astype(dtype)
    shift = np.where(np.abs(mean) * np.sqrt(n) <= length, 0.0, shift.astype(float))
    return _Observed(difference, error, length, s, q, shift, (moments.pivot - shift) + offset)


def _weights(spread: Floats, live: NDArray[np.bool_]) -> tuple[Floats, float]:
    """Each column's spread as a share of the largest, and that largest. None is quite zero."""
    heaviest = float(spread[live].max())
    return np.maximum(spread / heaviest, np.finfo(float).tiny), heaviest


def _tolerance(samples: Samples, summed: int, s: Floats, q: Floats, peak: Floats) -> Floats:
    """How far apart two values of S may be and still tie. It scales with the data, never with S.

    Three roundings can split a tie: of the inputs (0.1 + 0.2 against 0.3), of the backend's sum,
    and of the survey's own.
    """
    n = samples.n
    inputs = np.minimum(samples.input_eps * np.sqrt(n) * peak, _INPUT_TOLERANCE_CAP)
    sums, own = _rounding(samples, summed)
    share = np.minimum(1, 2 * np.sqrt(np.maximum(q, summed / n)))  # a small group sums less
    return share * (inputs + sums * np.maximum(1, np.abs(s))) + own


def _rounding(samples: Samples, summed: int) -> tuple[float, float]:
    """Of a backend's sum, and of the survey's.

    A short sum's error may grow with its length, and a long one's grows with the root of that. The
    factors are allowances, not proofs: the tests of ties and of precision hold them.
    """
    sums = float(np.finfo(samples.dtype).eps) * (4 + min(summed / 4, 6 * np.sqrt(summed)))
    return sums, 2.0**-52 * (2**12 + samples.n**1.5)


def _welch(n0: int, n1: int) -> tuple[float, float, float]:
    """Coefficients that make the score a multiple of t / sqrt(n - 2 + t^2), which is bounded."""
    k, freedom = 1 / n0 + 1 / n1, n0 + n1 - 2
    a0, a1 = freedom / (k * n0 * (n0 - 1)), freedom / (k * n1 * (n1 - 1))
    return a0, a1 - a0, k - a0 / n0 - a1 / n1


def _moments(
    samples: Samples, marked: NDArray[np.bool_], pool: Executor
) -> tuple[Moments, Moments]:
    """Of the values as given; and of their residuals, which are zeros without covariates."""
    kind = np.finfo(samples.dtype)
    finest = min(1 / 8, sum(_rounding(samples, int(marked.sum()))) / _HARMLESS)
    limits = Limits(kind.maxexp - 8, float(finest), 4 * kind.eps)
    given, adjusted = np.zeros((2, len(Moments._fields), samples.p))

    def of_panel(columns: slice) -> None:
        x, found = samples.unadjusted(columns), Moments(*given[:, columns])
        samples.loops.moments(x, marked, limits, found)
        if samples.minus is not None:  # differences carry the rounding of what was subtracted
            found.peak[:] += found.unit * np.abs(samples.stored(columns).astype(float)).max(axis=0)
        if samples.adjustment:
            samples.loops.moments(samples.adjust(x), marked, limits, Moments(*adjusted[:, columns]))

    fitting = _PANEL_BYTES // (samples.n * np.dtype(samples.dtype).itemsize)
    list(pool.map(of_panel, samples.panels(16 * max(1, min(fitting, _PANEL_COLUMNS) // 16))))
    return Moments(*given), Moments(*adjusted)


def _as_rounded_as(given: Moments, residuals: Moments) -> Moments:
    """Residuals carry the rounding of the values that they came from, and add their own."""
    with np.errstate(all="ignore"):
        rescaled = residuals.unit / given.unit
        return residuals._replace(
            peak=residuals.peak + given.peak * rescaled,
            fraction=np.ones(len(rescaled)),
            fine_share=given.fine_share,
            fine_size=given.fine_size * rescaled,
        )
