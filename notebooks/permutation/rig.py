"""What the permutation experiments share: the data, the study's own way, and the check."""

import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from breakeven.harness.child import status_of
from breakeven.harness.timing import interleaved
from helpers.permutation import permutation_test
from helpers.permutation.permutations import permutations
from helpers.system.stages import Stages

Array = NDArray[Any]
Contender = Callable[[Stages | None], Any]  # one way to do the job

TOLERANCE = 3e-4  # of the null's standard deviation; twice what float32 ties need at n = 5,000
CHECKED_COLUMNS = 64
_BANDS = 16


class Problem(NamedTuple):
    """The study's job: standard normal float32 data, two halves, and no real difference."""

    X: Array
    groups: Array
    resamples: int
    seed: int


class Answer(NamedTuple):
    statistic: Array
    pvalue: Array


def problem(n: int, p: int, resamples: int, seed: int) -> Problem:
    """Each band of rows has its own stream, since one thread takes 30 s for the largest matrix."""
    X = np.empty((n, p), np.float32)

    def fill(rng: np.random.Generator, band: Array) -> None:
        rng.standard_normal(dtype=np.float32, out=band)

    with ThreadPoolExecutor() as pool:
        list(pool.map(fill, np.random.default_rng(seed).spawn(_BANDS), np.array_split(X, _BANDS)))
    return Problem(X, (np.arange(n) >= n // 2).astype(int), resamples, seed)


def needs_bytes(n: int, p: int, **_: Any) -> int:
    """The input, and room for the libraries and any backend's tiles."""
    return 4 * n * p + 2**29


def ours(job: Problem, backend: str, staged: bool = False, **options: Any) -> Contender:
    """With the published statistic, unless `options` names another; None is the default one."""

    def call(stages: Stages | None) -> Any:
        settings: dict[str, Any] = {
            "statistic": "mean_diff",
            "n_resamples": job.resamples,
            "seed": job.seed,
        } | options
        return permutation_test(
            job.X, job.groups, backend=backend, _stages=stages if staged else None, **settings
        )

    return call


def studys_way(
    job: Problem, device: bool, stages: Stages | None = None, batch: int = 8192
) -> Answer:
    """The published method, as a timed reference: a Python loop builds dense W on the host.

    As there, nothing overlaps and ties get no tolerance. Unlike there, the product is true
    float32 on any device, and the observed statistic is inside the clock on both.
    """
    (X, groups, resamples, _), stage = job, stages or Stages()
    later, put, count = groups == 1, np.asarray, _count
    if device:
        put, count = _on_device()
    with stage("survey"):
        observed = X[later].mean(axis=0) - X[~later].mean(axis=0)
    with stage("transfer"):
        x, bar = put(X), put(np.abs(observed))
    counts, draws = np.zeros(X.shape[1], np.int64), _shuffles(job)
    for first in range(0, resamples, batch):
        with stage("relabel"):
            w = np.full((min(batch, resamples - first), len(X)), -1 / (~later).sum(), np.float32)
            for row in w:
                row[next(draws)] = 1 / later.sum()
        with stage("transfer"):
            w = put(w)
        with stage("kernel"):
            counts += np.asarray(count(w, x, bar))
    return Answer(observed, (1 + counts) / (resamples + 1))


def _count(w: Any, x: Any, bar: Any) -> Any:
    return (abs(w @ x) >= bar).sum(axis=0)


def _on_device() -> tuple[Any, Any]:
    import jax

    def count(*arrays: Any) -> Any:
        with jax.default_matmul_precision("highest"):
            return jax.jit(_count)(*arrays)

    return lambda array: jax.device_put(array).block_until_ready(), count


def _shuffles(job: Problem) -> Iterator[Array]:
    rng, size = np.random.default_rng(job.seed), int(job.groups.sum())
    return (rng.permutation(len(job.groups))[:size] for _ in range(job.resamples))


class Oracle:
    """A float64 recount of some columns, on the very permutations that the timed call used."""

    def __init__(self, job: Problem, studys_stream: bool = False) -> None:
        n, p = job.X.shape
        self._columns = np.unique(np.linspace(0, p - 1, CHECKED_COLUMNS).astype(int))
        x, later = job.X[:, self._columns].astype(float), job.groups == 1
        self._observed = x[later].mean(axis=0) - x[~later].mean(axis=0)
        self._spread = x.std(axis=0) * np.sqrt(1 / later.sum() + 1 / (~later).sum())
        bars = np.abs(self._observed) + np.outer([1, 0, -1], TOLERANCE * self._spread)
        counts = np.zeros(bars.shape)
        for marks in _marks(job, studys_stream):
            size, sums = marks.sum(axis=1, keepdims=True), marks @ x
            null = np.abs(sums / size - (x.sum(axis=0) - sums) / (n - size))
            counts += (null >= bars[:, None]).sum(axis=1)
        self._pvalues = (1 + counts) / (job.resamples + 1)

    def check(self, result: Any) -> str:
        """pass_exact: every count agrees. pass_gpu_tolerance: only permutations within TOLERANCE
        of the observed statistic were counted otherwise. manual_check: others were. fail: a
        p-value is not one."""
        if not np.all((result.pvalue > 0) & (result.pvalue <= 1)):
            return "fail"
        least, exact, most = self._pvalues
        pvalue = result.pvalue[self._columns]
        error = np.max(np.abs(result.statistic[self._columns] - self._observed) / self._spread)
        if np.array_equal(pvalue, exact) and error <= 1e-10:
            return "pass_exact"
        close = np.all((least <= pvalue) & (pvalue <= most)) and error <= TOLERANCE
        return "pass_gpu_tolerance" if close else "manual_check"


def _marks(job: Problem, studys_stream: bool, batch: int = 256) -> Iterator[Array]:
    draws = _shuffles(job)
    for rows in permutations(job.groups, job.resamples, job.seed, batch):
        marks = rows.astype(float)
        if studys_stream:
            for row in marks:
                row[:] = 0
                row[next(draws)] = 1
        yield marks


class BareProduct:
    """One tile of the baseline's product, into memory that is ready: BLAS's own pace."""

    def __init__(self, job: Problem) -> None:
        count = min(job.resamples, 2**25 // len(job.X), 8192)
        (rows,) = permutations(job.groups, count, job.seed, count)
        self._w, self._x = rows.astype(np.float32), job.X[:, :2048].copy()
        self._sums = np.ones((count, self._x.shape[1]), np.float32)
        self.flop = 2 * self._w.size * self._x.shape[1]

    def __call__(self, _: Stages | None) -> Array:
        return np.matmul(self._w, self._x, out=self._sums)

    def check(self, sums: Array) -> str:
        last, spread = self._w[-1].astype(float) @ self._x, np.sqrt(len(self._x)) / 2
        return (
            "pass_gpu_tolerance" if np.allclose(sums[-1], last, 0, TOLERANCE * spread) else "fail"
        )


def wait_until_idle() -> None:
    """After a product, OpenBLAS's threads spin for a tenth of a second, on the cores that the next
    contender needs. So this waits until the process uses none, or for a second at most."""
    for _ in range(50):
        used_s = time.process_time()
        time.sleep(0.02)
        if time.process_time() - used_s < 0.005:
            return


def race(
    job: Problem,
    paths: Mapping[str, Contender],
    repeats: int,
    checks: Mapping[str, Callable[[Any], str]] = {},
    **options: Any,
) -> Iterator[dict[str, Any]]:
    """Time the paths in turn, and check each timed result. One path's failure spares the others.

    A path whose name starts with "study" is checked on the study's stream. One that does another
    job has its own check in `checks`.
    """
    oracle = cache(partial(Oracle, job))  # made after the first call, so that it warms nothing

    def guarded(path: Contender) -> Callable[[], Any]:
        def call() -> Any:
            stages = Stages()
            try:
                return path(stages), stages.seconds
            except Exception as error:
                return error.with_traceback(None), {}  # a traceback would pin device memory

        return call

    contenders = {name: guarded(path) for name, path in paths.items()}
    wait_until_idle()
    for name, repeat, seconds, (result, stages) in interleaved(contenders, repeats, **options):
        row = {"path": name, "repeat": repeat, "seconds": seconds}
        if isinstance(result, Exception):
            yield row | {"check": "fail", "status": status_of(result), "detail": repr(result)}
            continue
        check = (checks.get(name) or oracle(name.startswith("study")).check)(result)
        row |= {f"{stage}_s": spent for stage, spent in stages.items()}
        if not check.startswith("pass"):
            row |= {"status": "wrong_answer", "detail": f"{name}: the recount gave {check}"}
        yield {"check": check, "status": "ok"} | row
        wait_until_idle()
