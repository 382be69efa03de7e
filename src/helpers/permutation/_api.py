"""The permutation test itself: checks, the choice of backend, and p-values from counts."""

import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from tqdm import tqdm

from helpers.errors import InputError, listed, suggest
from helpers.permutation._backends import choose
from helpers.permutation._covariate_values import column_names, read
from helpers.permutation._covariates import adjusted
from helpers.permutation._job import Job, Tally
from helpers.permutation._samples import Samples, arrange
from helpers.permutation._stream import Stream
from helpers.permutation._survey import Survey, survey
from helpers.system.machine import usable_cores
from helpers.system.stages import Stages

MAX_RESAMPLES = 10**9
_SPAN_BITS = 2**28  # relabellings are held 32 MiB at a time
_CHOICES = {
    "statistic": ("mean_diff", "t", "welch"),
    "alternative": ("two-sided", "greater", "less"),
    "backend": ("auto", "cpu", "numpy", "jax"),
}


@dataclass(frozen=True, eq=False)
class PermutationResult:
    """One value for each column of X in the first five fields."""

    features: pd.Index
    statistic: NDArray[np.float64]
    pvalue: NDArray[np.float64]
    pvalue_fwer: NDArray[np.float64]  # single-step max-T
    pvalue_fdr: NDArray[np.float64]  # Benjamini-Hochberg
    n_resamples: int  # relabellings used
    exact: bool  # whether those were all that there are
    backend: str

    def to_frame(self) -> pd.DataFrame:
        names = ("statistic", "pvalue", "pvalue_fwer", "pvalue_fdr")
        index = self.features.to_flat_index().rename("feature")
        return pd.DataFrame({name: getattr(self, name) for name in names}, index=index)

    def _repr_html_(self) -> str:
        return self.to_frame().to_html(max_rows=20, show_dimensions=True)


def permutation_test(
    X: Any,
    groups: Any = None,
    statistic: str | None = None,
    alternative: str = "two-sided",
    n_resamples: int = 9999,
    seed: int | None = 0,
    backend: str = "auto",
    *,
    blocks: Any = None,
    paired: bool = False,
    covariates: Any = None,
    batch_size: int | None = None,
    threads: int | None = None,
    progress: bool = False,
    _stages: Stages | None = None,
) -> PermutationResult:
    """Test every column of X by relabelling its rows. docs/permutation.md has the details.

    X: samples by features; an array, a DataFrame, or the path of a .npy file to memory-map.
    groups: a label for each row, or a DataFrame column's name. The statistic is the later of the
        two labels minus the earlier: in an ordered Categorical's order, or else in sorted order.
        None tests against zero by flipping signs.
    statistic: "mean_diff", pooled "t" or "welch". Use a t where columns differ in scale, or the
        noisiest column rules the family-wise p-values. The default is "mean_diff", and with
        covariates "t", which is then the only one.
    alternative: "two-sided" compares absolute values; "greater" and "less" are the tails.
    n_resamples: p = (1 + count) / (n_resamples + 1), or exact if this covers every relabelling.
    seed: fixes the relabellings for every backend, batch size and thread count.
    backend: "cpu", "numpy" or "jax"; "auto" is "jax" for a large job where it has a GPU, and
        otherwise "cpu", for which it compiles nothing if the job is small.
    blocks: labels are exchanged within a block only. Signs are flipped a whole block at a time.
    paired: test the differences within pairs, which `blocks` names or else row order gives.
    covariates: samples by covariates, or the names of a DataFrame's columns. Numbers enter the
        model as they are; text, booleans and Categoricals as categories. The statistic is then the
        group's t in that linear model, and the p-values are approximate.
    progress: show a bar, if stderr is a terminal.
    """
    if statistic is None:
        statistic = "mean_diff" if covariates is None else "t"
    _check_choices(statistic=statistic, alternative=alternative, backend=backend)
    if covariates is not None and statistic != "t":
        raise InputError(
            f"The statistic {statistic!r} cannot be adjusted for covariates. Use 't', which is "
            "the group's t in the linear model."
        )
    n_resamples = _whole("n_resamples", n_resamples, 1, MAX_RESAMPLES)
    seed = None if seed is None else _whole("seed", seed, 0, 2**128)
    batch = None if batch_size is None else _whole("batch_size", batch_size, 1, MAX_RESAMPLES)
    threads = usable_cores() if threads is None else _whole("threads", threads, 1, 4096)
    stages = _stages or Stages(recording=False)
    samples = arrange(X, groups, blocks, paired, no_features=column_names(covariates, X))
    if covariates is not None:
        samples = adjusted(samples, read(covariates, X, groups, len(samples.matrix)))
    _check_sizes(samples, statistic)
    stream = Stream.of(samples.edges, samples.marks(), n_resamples, seed)
    if stream.exact and stream.length == 1:
        raise InputError("No block holds both groups, so no label can move. Check the blocks.")
    backend, tally, compiled = choose(backend, samples, stream, statistic)
    samples, stream = replace(samples, compiled=compiled), replace(stream, compiled=compiled)

    bar = tqdm(
        total=samples.p * stream.length,
        bar_format="{l_bar}{bar}| {elapsed}<{remaining}",
        disable=None if progress else True,
        leave=False,
    )
    with bar, _threads(threads) as pool:
        with stages("survey"):
            parts = _surveyed(samples, statistic, alternative, pool)
        jobs = [
            Job(its, stream, found.columns, found.score, batch, threads, pool, stages, bar.update)
            for _, its, found in parts
        ]
        counts = _counts(parts, jobs, tally)

    with stages("adjust"):
        observed = np.empty(samples.p)
        for columns, _, found in parts:
            observed[columns] = found.statistic
        raw, familywise, fdr = _pvalues(parts, counts, stream)
    _warn_of_features(samples, parts)
    return PermutationResult(
        samples.features, observed, raw, familywise, fdr, stream.length, stream.exact, backend
    )


@contextmanager
def _threads(count: int) -> Iterator[Executor]:
    """All compiled code runs in these, so the caller's thread is free to see Ctrl-C. It does not
    then wait for them, since one may be in the middle of compiling."""
    pool = ThreadPoolExecutor(count)
    try:
        yield pool
    except BaseException:
        pool.shutdown(wait=False, cancel_futures=True)
        raise
    pool.shutdown()


class _Part(NamedTuple):
    """Columns that are tested in one precision."""

    columns: NDArray[np.intp]
    samples: Samples
    found: Survey


def _surveyed(samples: Samples, statistic: str, alternative: str, pool: Executor) -> list[_Part]:
    """All of X; and then, in float64, any columns for which float32 is too coarse."""
    parts = [_Part(np.arange(samples.p), samples, survey(samples, statistic, alternative, pool))]
    if samples.dtype == np.float32 and len(blurred := np.flatnonzero(parts[0].found.blurred)):
        wide = samples.in_float64(blurred)
        parts.append(_Part(blurred, wide, survey(wide, statistic, alternative, pool)))
    return parts


def _counts(
    parts: list[_Part], jobs: list[Job], tally: Callable[[Job, int, int], Tally]
) -> NDArray[np.int64]:
    """For each column, the relabellings in which it reaches its observed score, and those in which
    any column does."""
    samples, stream, stages = jobs[0].samples, jobs[0].stream, jobs[0].stages
    counts, needed = np.zeros((2, samples.p), np.int64), np.full(samples.p, np.inf)
    tested = [
        (part, job) for part, job in zip(parts, jobs, strict=True) if job.columns.weight.any()
    ]
    heaviest = max((part.found.heaviest for part, _ in tested), default=1)
    span = min(2**20, _SPAN_BITS // samples.n)
    for first in range(0, stream.length, span):
        maxima = np.full(min(span, stream.length - first), -np.inf)
        for part, job in tested:
            reached, its_maxima = tally(job, first, len(maxima))
            live, scale = job.columns.weight > 0, part.found.heaviest / heaviest
            columns = part.columns[live]
            counts[0, columns] += reached[live]
            needed[columns] = job.columns.threshold[live] * job.columns.weight[live] * scale
            maxima = np.maximum(maxima, its_maxima * scale)
        with stages("adjust"):
            counts[1] += len(maxima) - np.searchsorted(np.sort(maxima), needed)
    return counts


def _benjamini_hochberg(pvalues: NDArray[np.float64]) -> NDArray[np.float64]:
    """Importing SciPy's or statsmodels' takes longer than reading a table of 100 MB."""
    order = np.argsort(pvalues)[::-1]
    adjusted = np.empty(len(pvalues))
    shares = np.arange(len(pvalues), 0, -1) / max(1, len(pvalues))
    adjusted[order] = np.minimum.accumulate(pvalues[order] / shares)
    return adjusted


def _check_choices(**chosen: str) -> None:
    for name, value in chosen.items():
        if value not in _CHOICES[name]:
            raise InputError(f"{name} is {value!r}. {suggest(str(value), _CHOICES[name])}")


def _whole(name: str, value: Any, least: int, most: int) -> int:
    whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if isinstance(value, bool) or not whole or not least <= value <= most:
        raise InputError(f"{name} is {value!r}. Give a whole number from {least} to {most:.3g}.")
    return int(value)


def _check_sizes(samples: Samples, statistic: str) -> None:
    if statistic == "mean_diff":
        return
    if samples.marked is None:
        enough, needs = samples.n >= 2, "two samples"
    elif statistic == "welch":
        enough, needs = bool(samples.marked.sum() >= 2), "two samples in each group"
    else:
        enough, needs = samples.n >= 3, "three samples"
    if not enough:
        raise InputError(f"The statistic {statistic!r} needs at least {needs}. Use 'mean_diff'.")


def _pvalues(parts: list[_Part], counts: NDArray[Any], stream: Stream) -> NDArray[np.float64]:
    """Raw, family-wise and FDR. A constant column gets 1, and one that is not finite NaN."""
    finite = parts[0].found.finite
    live = np.zeros(len(finite), bool)
    for columns, _, found in parts:
        live[columns] = found.columns.weight > 0
    observed_too = 0 if stream.exact else 1
    raw, familywise = (counts[:, live] + observed_too) / (stream.length + observed_too)
    pvalues = np.tile(np.where(finite, 1.0, np.nan), (3, 1))
    pvalues[:, live] = raw, np.maximum(raw, familywise), _benjamini_hochberg(raw)
    return pvalues


def _warn_of_features(samples: Samples, parts: list[_Part]) -> None:
    every, widest = parts[0], parts[-1]  # all columns, and those in the most precise arithmetic
    _warn(
        samples.features[~every.found.finite],
        "hold a missing or infinite value, so their results are NaN",
        "The others are unaffected.",
    )
    _warn(
        widest.samples.features[widest.found.blurred],
        "hold values so huge that the rest are lost in rounding, and their p-values may be high",
        "If those are codes for missing values, remove them.",
    )
    outlying = every.found.has_outlier
    if samples.adjustment and samples.adjustment.is_too_liberal(outlying):
        _warn(
            samples.features[outlying],
            "have outliers",
            f"With covariates that explain {samples.adjustment.explained:.0%} of which group a "
            "sample is in, large outliers make p-values too small, the family-wise ones most. Raw "
            "counts need logs. Give a batch as `blocks` too, or to the command as --block; or "
            "check the calls by Freedman and Lane's method, as in nilearn's permuted_ols.",
        )


def _warn(names: pd.Index, fault: str, advice: str) -> None:
    if len(names):
        which = listed(map(repr, names.tolist()), most=5)
        warnings.warn(
            f"{len(names)} of the features {fault}: {which}. {advice}", RuntimeWarning, stacklevel=4
        )
