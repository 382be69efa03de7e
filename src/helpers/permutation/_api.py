"""The permutation test itself: checks, the choice of backend, and p-values from counts."""

import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from statsmodels.stats.multitest import fdrcorrection
from tqdm import tqdm

from helpers.errors import InputError, suggest
from helpers.permutation._job import Job, Tally
from helpers.permutation._samples import Samples, arrange
from helpers.permutation._stream import Stream
from helpers.permutation._survey import survey
from helpers.system.machine import gpu_name, usable_cores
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
    statistic: str = "mean_diff",
    alternative: str = "two-sided",
    n_resamples: int = 9999,
    seed: int | None = 0,
    backend: str = "auto",
    *,
    blocks: Any = None,
    paired: bool = False,
    batch_size: int | None = None,
    threads: int | None = None,
    progress: bool = False,
    _stages: Stages | None = None,
) -> PermutationResult:
    """Test every column of X by relabelling its rows. docs/permutation.md has the details.

    X: samples by features; an array, a DataFrame, or the path of a .npy file to memory-map.
    groups: a label for each row, or a DataFrame column's name. The statistic is the later of the
        two labels, in sorted order, minus the earlier. None tests against zero by flipping signs.
    statistic: "mean_diff", pooled "t" or "welch". Use a t where columns differ in scale, or the
        noisiest column rules the family-wise p-values.
    alternative: "two-sided" compares absolute values; "greater" and "less" are the tails.
    n_resamples: p = (1 + count) / (n_resamples + 1), or exact if this covers every relabelling.
    seed: fixes the relabellings for every backend, batch size and thread count.
    backend: "cpu", "numpy" or "jax"; "auto" is "jax" where it has a GPU, and otherwise "cpu".
    blocks: labels are exchanged within a block only. Signs are flipped a whole block at a time.
    paired: test the differences within pairs, which `blocks` names or else row order gives.
    progress: show a bar, if stderr is a terminal.
    """
    _check_choices(statistic=statistic, alternative=alternative, backend=backend)
    n_resamples = _whole("n_resamples", n_resamples, 1, MAX_RESAMPLES)
    seed = None if seed is None else _whole("seed", seed, 0, 2**128)
    batch = None if batch_size is None else _whole("batch_size", batch_size, 1, MAX_RESAMPLES)
    threads = usable_cores() if threads is None else _whole("threads", threads, 1, 4096)
    samples, stages = arrange(X, groups, blocks, paired), _stages or Stages(recording=False)
    _check_sizes(samples, statistic)
    stream = Stream.of(samples.edges, samples.marks(), n_resamples, seed)
    if stream.exact and stream.length == 1:
        raise InputError("No block holds both groups, so no label can move. Check the blocks.")
    backend, tally = _backend(backend)

    bar = tqdm(
        total=samples.p * stream.length,
        bar_format="{l_bar}{bar}| {elapsed}<{remaining}",
        disable=None if progress else True,
        leave=False,
    )
    with bar, ThreadPoolExecutor(threads) as pool:
        with stages("survey"):
            observed, finite, columns, score = survey(samples, statistic, alternative, pool)
        job = Job(samples, stream, columns, score, batch, threads, pool, stages, bar.update)
        live = columns.weight > 0
        needed = columns.threshold[live] * columns.weight[live]
        counts = np.zeros((2, len(needed)), np.int64)
        span = min(2**20, _SPAN_BITS // samples.n)
        for first in range(0, stream.length, span):
            reached, maxima = tally(job, first, min(span, stream.length - first))
            with stages("adjust"):
                counts[0] += reached[live]
                counts[1] += len(maxima) - np.searchsorted(np.sort(maxima), needed)

    with stages("adjust"):
        observed_too = 0 if stream.exact else 1
        raw, familywise = (counts + observed_too) / (stream.length + observed_too)
        pvalues = np.tile(np.where(finite, 1.0, np.nan), (3, 1))
        pvalues[:, live] = raw, np.maximum(raw, familywise), fdrcorrection(raw)[1]
    if not finite.all():
        _warn(samples.features[~finite])
    raw, familywise, fdr = pvalues
    return PermutationResult(
        samples.features, observed, raw, familywise, fdr, stream.length, stream.exact, backend
    )


def _backend(name: str) -> tuple[str, Callable[[Job, int, int], Tally]]:
    if name == "auto":
        name = "jax" if gpu_name() else "cpu"
    if name == "jax":
        from helpers.permutation._jax import tally
    elif name == "numpy":
        from helpers.permutation._dense import tally
    else:
        from helpers.permutation._cpu import tally
    return name, tally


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


def _warn(names: pd.Index) -> None:
    listed = ", ".join(map(repr, names[:5].tolist())) + (", ..." if len(names) > 5 else "")
    warnings.warn(
        f"{len(names)} of the features hold a missing or infinite value, so their results are "
        f"NaN: {listed}. The others are unaffected.",
        RuntimeWarning,
        stacklevel=3,
    )
