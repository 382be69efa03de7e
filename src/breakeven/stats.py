"""The one bootstrap, and the verdict that follows from an interval.

Without an `rng`, an estimator draws from a fixed seed, so the same samples always give the same
interval.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Estimate", "bootstrap", "mean", "median", "ratio", "speedup", "typical", "verdict"]

Random = np.random.Generator | None


class Estimate(NamedTuple):
    """A value and its 95% interval; the ends are NaN where there is none."""

    value: float
    low: float = np.nan
    high: float = np.nan

    def __format__(self, spec: str) -> str:
        value, low, high = (format(end, spec).replace("-", "−") for end in self)
        return value if np.isnan(self.low) else f"{value} [{low}, {high}]"

    def mapped(self, function: Callable[[float], float]) -> "Estimate":
        """The same estimate in other terms. `function` may rise or fall, but not both."""
        value, first, second = map(function, self)
        return Estimate(value, min(first, second), max(first, second))

    def within(self, least: float = -np.inf, most: float = np.inf) -> "Estimate":
        """With an interval that stops at what is possible."""
        return Estimate(self.value, max(self.low, least), min(self.high, most))


def t_reach(freedom: Any) -> Any:
    """The standard errors that a 95% interval reaches either way."""
    from scipy.special import stdtrit  # slow to import, and most commands need no interval

    return stdtrit(freedom, 0.975)


def bootstrap(
    estimator: Callable[..., Any],
    *samples: ArrayLike,
    rng: Random = None,
    paired: bool = False,
    log: bool = False,
    draws: int = 4000,
) -> Estimate:
    """`estimator(*samples)` with a 95% interval, resampling along each sample's first axis.

    Samples here hold three to ten runs, where a percentile interval is far too narrow. So each
    draw takes n - 1 units, which makes the variance of a mean unbiased, and the interval is
    Student's t on the smallest sample. For one mean that is the textbook t interval.
    `paired` draws the same units from every sample; `log` keeps a ratio's interval positive.
    """
    arrays = [np.asarray(sample, dtype=float) for sample in samples]
    value = float(estimator(*arrays))
    smallest = min(map(len, arrays))
    if smallest < 2:
        return Estimate(value)
    rng = rng or np.random.default_rng(0)
    picks = [rng.integers(len(array), size=(draws, len(array) - 1)) for array in arrays]
    if paired:
        picks = [picks[0]] * len(arrays)
    drawn = [array[pick] for array, pick in zip(arrays, picks, strict=True)]
    if estimator in (np.mean, np.median):  # they take all the draws in one call, which is quicker
        values = estimator(drawn[0].reshape(draws, -1), axis=1)
    else:
        values = np.array([estimator(*draw) for draw in zip(*drawn, strict=True)])
    reach = float(t_reach(smallest - 1) * np.std(np.log(values) if log else values))
    if log:
        return Estimate(value, value * float(np.exp(-reach)), value * float(np.exp(reach)))
    return Estimate(value, value - reach, value + reach)


def mean(values: ArrayLike, rng: Random = None) -> Estimate:
    """Of positive values. The interval stays above zero."""
    return bootstrap(np.mean, values, rng=rng, log=True, draws=1000)


def ratio(top: ArrayLike, bottom: ArrayLike, rng: Random = None) -> Estimate:
    """Of the means of two separate samples of positive values. The interval stays above zero."""
    return bootstrap(lambda a, b: a.mean() / b.mean(), top, bottom, rng=rng, log=True, draws=1000)


def typical(times: ArrayLike) -> float:
    """The geometric mean. `speedup` is the ratio of two of these, so print them beside it."""
    return float(np.exp(np.log(np.asarray(times, float)).mean()))


def median(times: ArrayLike, rng: Random = None) -> Estimate:
    """Of positive values, such as one contender's repeats."""
    return bootstrap(np.median, times, rng=rng, log=True, draws=400)


def speedup(baseline_s: ArrayLike, contender_s: ArrayLike, rng: Random = None) -> Estimate:
    """Geometric mean of baseline / contender over rounds that timed both; rounds are resampled."""
    log_ratios = np.log(np.asarray(baseline_s, float) / np.asarray(contender_s, float))
    return Estimate(*map(float, np.exp(bootstrap(np.mean, log_ratios, rng=rng, draws=1000))))


def too_noisy(rows: "pd.DataFrame", by: Sequence[str], limit: float = 0.15) -> str:
    """The evidence, if the typical cell's mean `seconds` is known no better than that."""
    logs = np.log(rows.seconds).groupby([rows[name] for name in by])
    reach = np.expm1(t_reach(logs.size() - 1) * logs.sem()).median()
    if not reach > limit:
        return ""
    return (
        f"The typical interval is ±{reach:.0%} after {logs.size().median():.0f} repeats, so close "
        "results cannot be told apart."
    )


def verdict(gain: Estimate, needed: float = 1.0) -> str:
    """Whether the whole interval lies above `needed`, below it, or neither."""
    if gain.low > needed:
        return "pays"
    return "does not pay" if gain.high < needed else "cannot tell"


def pays_from(verdicts: Sequence[tuple[float | None, str]]) -> float | None:
    """Of rising sizes, each with its verdict: the least that pays, as every larger one does."""
    least = None
    for size, outcome in reversed(verdicts):
        if outcome != "pays":
            break
        least = size
    return least
