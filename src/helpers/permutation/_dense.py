"""The `numpy` backend, a batched matrix product, and the formulas that `jax` shares with it."""

from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from helpers.permutation._job import Job, Tally
from helpers.permutation._loops.bits import unpacked
from helpers.permutation._survey import Columns, Score

_BLOCK_BYTES = 100 * 2**20  # each of W, a tile of X, and their product
_CACHED_BYTES = 2**18


def standardised(xp: Any, x: Any, columns: Columns) -> Any:
    """z for a tile of X, in the tile's precision. Columns that are left out become zero."""
    terms = columns.unit, columns.shift, columns.rest, columns.length
    unit, shift, rest, length = (values.astype(x.dtype) for values in terms)
    x *= unit
    x -= shift
    x -= rest
    x /= length
    return x if xp is np and unit.all() else xp.where(unit != 0, x, 0)


def reduced(xp: Any, sums: Any, squares: Any, score: Score, limits: Any) -> tuple[Any, Any]:
    """Which scores reach their column's threshold, and each row's largest weighted score."""
    threshold, weight, penalty = limits
    if score.welch:
        a, b, c = score.welch
        sums = sums / xp.sqrt(xp.maximum(a + b * squares + c * sums**2, 1e-30))
    if score.two_sided:
        sums = xp.abs(sums)
        return sums >= threshold, (sums * weight).max(axis=1)
    return sums >= threshold, (sums * weight + penalty).max(axis=1)


def limits_of(columns: Columns, dtype: Any) -> Any:
    """Thresholds, weights, and a penalty that keeps left-out columns from being the maximum."""
    penalty = np.where(columns.weight > 0, 0, -np.inf)
    return np.array([columns.threshold, columns.weight, penalty], dtype)


def tally(job: Job, first: int, count: int, precision: Any = None) -> Tally:
    """In the samples' own precision, unless another is given."""
    samples, score, dtype = job.samples, job.score, precision or job.samples.dtype
    room = _BLOCK_BYTES // np.dtype(dtype).itemsize // (2 if score.welch else 1)
    batch = min(count, job.batch or max(1, min(8192, room // samples.n)))
    width = max(1, min(2048, room // max(samples.n, batch)))
    counts, maxima = np.zeros(samples.p, np.int64), np.full(count, -np.inf)
    with threadpool_limits(job.threads, "blas"), np.errstate(invalid="ignore"):
        for start in range(0, count, batch):
            with job.stages("relabel"):
                bits, divisors = job.relabellings(first + start, min(batch, count - start))
                w = unpacked(bits, samples.n).astype(dtype)
                if score.signs:
                    w -= 0.5
                if divisors is not None:
                    w /= divisors.astype(dtype)[:, None]
            for panel in samples.panels(width):
                with job.stages("transfer"):
                    columns = job.columns.part(panel)
                    z = standardised(np, samples.panel(panel).astype(dtype, copy=False), columns)
                with job.stages("kernel"):
                    reached, largest = _tile(w, z, columns, score)
                counts[panel] += reached
                so_far = maxima[start : start + batch]
                np.maximum(so_far, largest, out=so_far)
                job.done(len(w) * z.shape[1])
    return counts, maxima


def _tile(w: Any, z: Any, columns: Columns, score: Score) -> Tally:
    sums = w @ z
    squares = w @ np.square(z, out=z) if score.welch else sums
    limits = limits_of(columns, z.dtype)
    counts, maxima = np.zeros(z.shape[1], np.int64), np.empty(len(w))
    step = max(1, min(255, _CACHED_BYTES // sums[0].nbytes))  # so that a byte holds a count
    for start in range(0, len(w), step):
        rows = slice(start, start + step)
        reached, maxima[rows] = reduced(np, sums[rows], squares[rows], score, limits)
        counts += reached.view(np.uint8).sum(axis=0, dtype=np.uint8)
    return counts, maxima
