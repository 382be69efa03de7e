"""One pass over X in float64: the observed statistics, and what a permutation has to beat.

Every backend works on the same score. With z a column centred and scaled to length 1, S is the
sum of z over the marked samples (for signs: z is not centred, and S is half the signed sum).
The mean difference is S times the column's length, and the pooled t is one rising function of S
for all columns, so both are decided by S alone. Welch's t also needs Q, the sum of z squared.
With covariates the columns are residuals, and S is divided by one number for each permutation.
A column with gaps has group sizes of its own, and z is zero at its gaps.
"""

from concurrent.futures import Executor
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from helpers.permutation._adjustment import NOTHING_LEFT
from helpers.permutation._arrays import Flags, Floats, Indexes
from helpers.permutation._loops.moments import Limits, Moments
from helpers.permutation._samples import Samples

LEAST_VALUES = 2  # in each group, for a column with gaps to be tested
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
    whole: Flags
    marked: Floats  # how many of its samples are; 0 for signs
    a: Floats  # Welch's score is S / sqrt(a + b Q + c S^2)
    b: Floats
    c: Floats

    def part(self, columns: slice | Indexes) -> "Columns":
        return Columns._make(values[columns] for values in self)


class Score(NamedTuple):
    """How sums become a score."""

    two_sided: bool
    signs: bool
    welch: bool  # with equal groups Welch's t is the pooled t, so this is then False
    gaps: int  # the most that a column has
    own_divisors: bool = False  # each column has them, and its score is its correlation
    pooled_maxima: bool = False  # the maxima are of S, though Welch's score is what is counted


class Pooled(NamedTuple):
    """What `Columns` would hold, were Welch's t the pooled one."""

    threshold: Floats
    weight: Floats


class Survey(NamedTuple):
    statistic: Floats
    difference: Floats
    finite: Flags
    gaps: Indexes
    marked: Floats  # how many of the marked samples have a value
    too_few: Flags  # values are left to test
    own_divisors: Flags
    columns: Columns
    pooled: Pooled
    heaviest: float  # the weight that all were divided by
    # Columns in which a few huge values leave too few digits for the rest. In float32 they are
    # left out, to be tested in float64.
    blurred: Flags


def survey(samples: Samples, statistic: str, alternative: str, pool: Executor) -> Survey:
    signs, adjustment, family = samples.marked is None, samples.adjustment, samples.matrix.shape[1]
    marked = np.ones(samples.n, bool) if samples.marked is None else samples.marked
    given, residuals, (terms, label_share) = _moments(samples, marked, pool)
    moments = _as_rounded_as(given, residuals) if adjustment else given
    unit, peak, n0, n1 = moments.unit, moments.peak, given.size0, given.size1
    finite, whole = np.isfinite(peak + moments.mean0 + moments.mean1), moments.fraction == 0
    if samples.minus is not None:
        whole &= samples.matrix.dtype.kind != "f"  # a whole difference may still be rounded
    freedom, gaps = n0 + n1 - terms - 1, (samples.n - n0 - n1).astype(np.intp)
    enough = (n1 if signs else np.minimum(n0, n1)) >= LEAST_VALUES
    too_few = (gaps > 0) & ~(enough & (freedom >= 1) & (label_share > NOTHING_LEFT))

    with np.errstate(all="ignore"):
        if signs:
            found = _against_zero(moments)
        else:
            found = _between_groups(moments, statistic, whole, samples.dtype)
        difference, error, length, label_length, s, q, shift, rest = found
        live = finite & ~too_few & (length > 0)
        blurred = live & (moments.fine_share >= _BLURRED_SHARE[samples.dtype])
        if samples.dtype == np.float32:
            live &= ~blurred
        elif samples.widened:  # the rounding of the huge values splits no ties
            peak = np.minimum(peak, 4 * moments.fine_size + _EPS_64_OVER_32 * peak)
        tolerance = _tolerance(samples, int(marked.sum()), s, q, np.where(whole, 0, peak / length))
        own_divisors = np.zeros(samples.p, bool)
        if adjustment:
            label_length = adjustment.observed * np.sqrt(label_share)
            label_step = 0.5 if signs else 1  # a pair's label is a half
            difference = label_step * s * length / label_length**2
            unexplained = np.maximum(1 - (s / label_length) ** 2, 0)
            error = label_step * length / label_length * np.sqrt(unexplained / freedom)
            tolerance += np.abs(s) * adjustment.rounding()
            own_divisors = live & adjustment.needs_own_divisors(gaps, freedom)
            if adjustment.shuffled and not signs:
                # A shuffle's S varies alike with gaps and without, and the true labels' does not.
                dimensions = samples.n - len(adjustment.basis)
                length /= np.where(own_divisors, 1, label_share * dimensions / (freedom + 1)) ** 0.5
            cancellation = own_divisors * adjustment.squared_length / label_length**2
            tolerance += np.abs(s) * cancellation * sum(_rounding(samples, int(marked.sum())))
            divisor = np.where(own_divisors, label_length, 1)
            s, tolerance, label_length = s / divisor, tolerance / divisor, label_length / divisor

        a, b, c = np.ones(samples.p), np.zeros(samples.p), np.zeros(samples.p)
        tail = -samples.sign if alternative == "less" else samples.sign
        directed = np.abs(s) if alternative == "two-sided" else tail * s
        threshold = pooled_threshold = directed - tolerance
        if statistic == "mean_diff":
            weight = pooled_weight = length / np.sqrt(samples.n) / label_length / unit
        else:
            weight = pooled_weight = 1 / label_length / _critical(freedom, freedom, family)
        if statistic == "welch" and not signs:
            a, b, c = _welch(n0, n1)
            spread = a + b * q + c * s**2
            growth = np.abs(s) * (np.abs(b) * np.sqrt(q) + np.abs(c * s)) / spread
            threshold = (directed - tolerance * (1 + growth)) / np.sqrt(spread)
            tail_freedom = (n0 + n1) ** 2 / (n0**2 / (n1 - 1) + n1**2 / (n0 - 1))
            weight = 1 / label_length / _critical(freedom, tail_freedom, family)
        heaviest = float(weight[live].max()) if live.any() else 1.0
        weight, pooled_weight = np.maximum(
            np.divide([weight, pooled_weight], heaviest), np.finfo(float).tiny
        )
        observed = difference / (unit if statistic == "mean_diff" else error)
        difference = difference / unit

    def alive(values: Floats, otherwise: float) -> Floats:
        return np.where(live, values, otherwise)

    def reported(values: Floats) -> Floats:  # adding zero mends -0.0
        return np.where(finite & ~too_few, alive(samples.sign * values, 0) + 0.0, np.nan)

    columns = Columns(
        unit=alive(tail * unit, 0),
        shift=alive(tail * shift, 0),
        rest=alive(tail * rest, 0),
        length=alive(length, 1),
        threshold=alive(threshold, np.inf),
        weight=alive(weight, 0),
        whole=whole,
        marked=alive(0 * n1 if signs else n1, 0),
        a=alive(a, 1),
        b=alive(b, 0),
        c=alive(c, 0),
    )
    return Survey(
        statistic=reported(observed),
        difference=reported(difference),
        finite=finite,
        gaps=gaps,
        marked=n1,
        too_few=finite & too_few,
        own_divisors=own_divisors,
        columns=columns,
        pooled=Pooled(alive(pooled_threshold, np.inf), alive(pooled_weight, 0)),
        heaviest=heaviest,
        blurred=blurred,
    )


class _Observed(NamedTuple):
    """Of the real labels. `length`, `shift` and `rest` are those of `Columns`."""

    difference: Floats
    error: Floats  # its standard error
    length: Floats
    label_length: Floats  # S over this is a correlation
    s: Floats
    q: Floats
    shift: Floats
    rest: Floats


def _against_zero(moments: Moments) -> _Observed:
    n, difference = moments.size1, moments.pivot + moments.mean1
    length = np.sqrt(moments.squares1 + n * difference**2)
    error = np.sqrt(moments.squares1 / (n - 1) / n)
    s, zeros = n * difference / 2 / length, np.zeros(len(length))
    return _Observed(
        difference, error, length, np.sqrt(n) / 2, s, q=zeros + 1, shift=zeros, rest=zeros
    )


def _between_groups(moments: Moments, statistic: str, whole: Flags, dtype: Any) -> _Observed:
    n0, n1 = moments.size0, moments.size1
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
    rest = (moments.pivot - shift) + offset
    return _Observed(difference, error, length, np.sqrt(n0 * n1 / n), s, q, shift, rest)


def _critical(freedom: Floats, tail_freedom: Floats, columns: int) -> Floats:
    """The t / sqrt(freedom + t^2) that is typical of the largest of so many, in normal data.

    Columns are compared as multiples of it. Otherwise those with the most gaps, whose t has the
    longest tails, would rule the maximum. Any weights that the values do not sway are valid, so
    Wallace's approximation of Student's distribution is close enough.
    """
    z = NormalDist().inv_cdf(0.25 / columns) * (8 * tail_freedom + 3) / (8 * tail_freedom + 1)
    t_squared = tail_freedom * np.expm1(z**2 / tail_freedom)
    return np.sqrt(t_squared / (freedom + t_squared))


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


def _welch(n0: Floats, n1: Floats) -> tuple[Floats, Floats, Floats]:
    """Coefficients that make the score a multiple of t / sqrt(n - 2 + t^2), which is bounded."""
    k, freedom = 1 / n0 + 1 / n1, n0 + n1 - 2
    a0, a1 = freedom / (k * n0 * (n0 - 1)), freedom / (k * n1 * (n1 - 1))
    equal = n0 == n1
    return np.where(equal, 1, a0), a1 - a0, np.where(equal, 0, k - a0 / n0 - a1 / n1)


def _moments(samples: Samples, marked: Flags, pool: Executor) -> tuple[Moments, Moments, Floats]:
    """Of the values as given; and of their residuals, which are zeros without covariates. Then
    what `Samples.adjust` says of each column's model."""
    kind = np.finfo(samples.dtype)
    finest = min(1 / 8, sum(_rounding(samples, int(marked.sum()))) / _HARMLESS)
    limits = Limits(kind.maxexp - 8, float(finest), 4 * kind.eps)
    given, adjusted = np.zeros((2, len(Moments._fields), samples.p))
    model = np.ones((2, samples.p))
    model[0] = samples.marked is not None  # an intercept

    def of_panel(columns: slice) -> None:
        x, found = samples.unadjusted(columns), Moments(*given[:, columns])
        samples.loops.moments(x, marked, limits, found)
        if samples.minus is not None:  # differences carry the rounding of what was subtracted
            sizes = np.abs(samples.stored(columns).astype(float))
            found.peak[:] += found.unit * np.fmax.reduce(sizes, axis=0, initial=0)
        if samples.adjustment:
            model[:, columns] = samples.adjust(x)
            samples.loops.moments(x, marked, limits, Moments(*adjusted[:, columns]))

    fitting = _PANEL_BYTES // (samples.n * np.dtype(samples.dtype).itemsize)
    list(pool.map(of_panel, samples.panels(16 * max(1, min(fitting, _PANEL_COLUMNS) // 16))))
    return Moments(*given), Moments(*adjusted), model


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
