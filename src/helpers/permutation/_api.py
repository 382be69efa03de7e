"""The permutation test itself: its options, their checks, and the order of the steps."""

import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from numbers import Integral
from typing import Any

from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from helpers.errors import InputError, suggest
from helpers.permutation._backends import choose
from helpers.permutation._counting import count, live_columns, surveyed
from helpers.permutation._covariate_values import column_names, read
from helpers.permutation._covariates import adjusted
from helpers.permutation._job import Job
from helpers.permutation._pvalues import pvalues_of
from helpers.permutation._result import (
    PermutationResult,
    note_on_a_tiny_design,
    notes_on,
    notes_on_spreads,
    warn_of_features,
)
from helpers.permutation._samples import Samples, arrange
from helpers.permutation._spreads import allowing_for_noisy_samples, examine
from helpers.permutation._survey import Columns, Score
from helpers.system.machine import usable_cores
from helpers.system.stages import Stages

MAX_RESAMPLES = 10**9
_SETTING_BLAS = threading.RLock()  # its threads are one setting for the whole process
_CHOICES = {
    "statistic": ("mean_diff", "t", "welch"),
    "alternative": ("two-sided", "greater", "less"),
    "backend": ("auto", "cpu", "numpy", "jax"),
}


def default_statistic(has_groups: bool, paired: bool, has_covariates: bool) -> str:
    """Against zero it is the mean, since t makes far more false calls there on skewed data."""
    if paired or has_covariates:
        return "t"
    return "welch" if has_groups else "mean_diff"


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
    """Test every column of X by permuting its rows. docs/permutation.md has the details.

    X: samples by features; an array, a DataFrame, or the path of a .npy file to memory-map.
        NaN is a missing value: a column is tested on the samples that have it.
    groups: a label for each row, or a DataFrame column's name. The statistic is the later of the
        two labels minus the earlier: in an ordered Categorical's order, or else in sorted order.
        None tests against zero by flipping signs.
    statistic: "welch", pooled "t" or "mean_diff". The default is "welch" for two groups, "t" for
        pairs, and "mean_diff" against zero. With covariates, "t" is the only one.
    alternative: "two-sided" compares absolute values; "greater" and "less" are the tails.
    n_resamples: p = (1 + count) / (n_resamples + 1), or exact if this covers every permutation.
    seed: fixes the permutations for every backend, batch size and thread count.
    backend: "cpu", "numpy" or "jax"; "auto" is "jax" for a large job where it has a GPU, and
        otherwise "cpu", for which it compiles nothing if the job is small.
    blocks: labels are exchanged within a block only. Signs are flipped a whole block at a time.
    paired: test the differences within pairs, which `blocks` names or else row order gives.
    covariates: samples by covariates, or the names of a DataFrame's columns. Numbers enter the
        model as they are; text, booleans and Categoricals as categories. The statistic is then the
        group's t in that linear model, and labels are drawn given the covariates.
    progress: show a bar, if stderr is a terminal.
    """
    if statistic is None:
        statistic = default_statistic(groups is not None, paired, covariates is not None)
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
        with _one_blas_thread():
            samples = adjusted(samples, read(covariates, X, groups, len(samples.matrix)))
    _check_sizes(samples, statistic)
    stream = samples.stream(n_resamples, seed)
    if stream.exact and stream.length == 1:
        raise InputError("No block holds both groups, so no label can move. Check the blocks.")
    chosen = choose(backend, samples, stream, statistic)
    samples = replace(samples, compiled=chosen.compiled)
    stream = replace(stream, compiled=chosen.compiled)

    bar = tqdm(
        total=samples.p * stream.length,
        bar_format="{l_bar}{bar}| {elapsed}<{remaining}",
        disable=None if progress else True,
        leave=False,
    )
    with bar, _threads(threads) as pool:

        def job_of(part: Samples, columns: Columns, score: Score) -> Job:
            return Job(part, stream, columns, score, batch, threads, pool, stages, bar.update)

        with stages("survey"):
            samples = allowing_for_noisy_samples(samples)
            found, parts = surveyed(samples, statistic, alternative, pool)
        with stages("adjust"), _one_blas_thread():
            live = live_columns(parts)
            spreads = examine(samples, found, live, statistic, stream, pool)
        if spreads.pooled:
            parts = [part.with_pooled_maxima() for part in parts]
        counts = count(samples.p, parts, stream, job_of, chosen.tally)
        with stages("adjust"), _one_blas_thread():
            pvalues = pvalues_of(counts, found, samples, live, spreads, alternative, pool)

    warn_of_features(samples, found)
    return PermutationResult(
        features=samples.features,
        statistic=found.statistic,
        pvalue=pvalues.raw,
        pvalue_fwer=pvalues.familywise,
        pvalue_fdr=pvalues.fdr,
        n_resamples=stream.length,
        exact=stream.exact,
        backend=chosen.name,
        difference=found.difference,
        spreads_differ=spreads.differ,
        notes=(
            *notes_on(samples, found, counts.tried > 0),
            *notes_on_spreads(spreads, statistic, samples.features[pvalues.calls_lost]),
            *note_on_a_tiny_design(stream, alternative),
        ),
    )


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """For small products. After one, BLAS's threads would spin on the cores that ours need."""
    with _SETTING_BLAS, _blas().limit(limits=1):
        yield


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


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
        other = "t" if statistic == "welch" and samples.n >= 3 else "mean_diff"
        raise InputError(f"The statistic {statistic!r} needs at least {needs}. Use {other!r}.")
