"""The `numpy` backend, a batched matrix product, and the formulas that `jax` shares with it."""

from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from helpers.permutation._job import Job, Tally
from helpers.permutation._loops.bits import unpacked
from helpers.permutation._loops.lineup import Lineup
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
    threshold, weight, penalty, a, b, c = limits
    scores = sums = xp.abs(sums) if score.two_sided else sums
    if score.welch:
        spread = sums * sums  # in steps, so that NumPy makes few copies
        spread *= c
        spread += a
        spread += b * squares
        scores = sums / xp.sqrt(xp.maximum(spread, 1e-30))
    weighted = (sums if score.pooled_maxima else scores) * weight
    return scores >= threshold, (weighted if score.two_sided else weighted + penalty).max(axis=1)


def limits_of(columns: Columns, dtype: Any) -> Any:
    """What `reduced` needs. The penalty keeps left-out columns from being the maximum."""
    penalty = np.where(columns.weight > 0, 0, -np.inf)
    return np.array(
        [columns.threshold, columns.weight, penalty, columns.a, columns.b, columns.c], dtype
    )


def tally(job: Job, first: int, count: int, precision: Any = None) -> Tally:
    """In the samples' own precision, unless another is given."""
    samples, score, dtype = job.samples, job.score, precision or job.samples.dtype
    room = _BLOCK_BYTES // np.dtype(dtype).itemsize // (2 if score.welch else 1)
    batch = min(count, job.batch or max(1, min(8192, room // samples.n)))
    width = max(1, min(2048, room // max(samples.n, batch)))
    if samples.adjustment and score.own_divisors:  # each term is another pass over the sums
        width = max(1, min(width, 128, room // 8 // samples.adjustment.basis.size))
    (reached, tried), maxima = np.zeros((2, samples.p), np.int64), np.full(count, -np.inf)
    with threadpool_limits(job.threads, "blas"), np.errstate(invalid="ignore"):
        for start in range(0, count, batch):
            with job.stages("relabel"):
                w, lineup, divisors = _rows(job, first + start, min(batch, count - start), dtype)
            for panel in samples.panels(width):
                with job.stages("transfer"):
                    columns = job.columns.part(panel)
                    z = standardised(np, samples.panel(panel).astype(dtype, copy=False), columns)
                with job.stages("kernel"):
                    found = _tile(w, z, lineup, divisors, columns, job)
                reached[panel] += found.reached
                tried[panel] += found.tried
                so_far = maxima[start : start + batch]
                np.maximum(so_far, found.maxima, out=so_far)
                job.done(len(w) * z.shape[1])
    return Tally(reached, tried, maxima)


def _rows(job: Job, first: int, count: int, dtype: Any) -> tuple[Any, Lineup | None, Any]:
    """Of W; what any swaps need; and any divisors."""
    adjustment = job.samples.adjustment
    if adjustment and adjustment.shuffled:
        w = job.stream.shuffles(first, count, adjustment.labels)
        return w.astype(dtype), None, adjustment.divisors_of_shuffles(w)
    bits, divisors, lineup = job.permutations(first, count)
    w = unpacked(bits, job.samples.n).astype(dtype)
    if job.score.signs:
        w -= 0.5
    return w, lineup, divisors


def subset_sums(w: Any, z: Any, lineup: Lineup | None, score: Score) -> tuple[Any, Any]:
    """S; and Q, if the score needs it. Without gaps, z is overwritten."""
    filled = np.where(np.isnan(z), 0, z) if score.gaps else z
    sums = w @ filled
    squares = w @ np.square(filled, out=filled) if score.welch else None
    if lineup:
        from helpers.permutation._loops.swaps import mend

        mend(sums, squares, z, lineup)
    return sums, sums if squares is None else squares


def _needs_no_swap(w: Any, z: Any, lineup: Lineup) -> Any:
    """Among all permutations, these hold each of a column's own permutations equally often."""
    surplus, is_gap = w - lineup.marked, np.isnan(z)
    unswapped = np.ones((len(w), z.shape[1]), bool)
    for block in np.flatnonzero(np.diff(lineup.starts)):
        rows = slice(*lineup.edges[block : block + 2])
        unswapped &= surplus[:, rows] @ is_gap[rows] == 0
    return unswapped


def _own_divisors(w: Any, is_gap: Any, sums: Any, lineup: Lineup | None, job: Job) -> Any:
    """The length of each permutation's residuals on each column's samples."""
    adjustment = job.samples.adjustment
    assert adjustment
    left = w**2 @ (~is_gap).astype(w.dtype) if lineup is None else lineup.marked @ (~is_gap * 1.0)
    left = np.broadcast_to(left, sums.shape).astype(w.dtype, order="C")
    for term in adjustment.own_terms(is_gap):
        left -= subset_sums(w, term.astype(w.dtype, order="C"), lineup, job.score)[0] ** 2
    # Rounding may be all that is left of a permutation that repeats a covariate.
    np.maximum(left, 8 * np.finfo(w.dtype).eps * adjustment.squared_length, out=left)
    if (ratio := adjustment.noise_ratio) > 1:  # it scales t, so that a correlation stays below 1
        left = (left + (ratio - 1) * sums**2) / ratio
    return np.sqrt(left)


def _tile(
    w: Any, z: Any, lineup: Lineup | None, divisors: Any, columns: Columns, job: Job
) -> Tally:
    counted = _needs_no_swap(w, z, lineup) if lineup and job.stream.exact else None
    sums, squares = subset_sums(w, z, lineup, job.score)
    if job.score.own_divisors:
        sums /= _own_divisors(w, np.isnan(z), sums, lineup, job)
    elif divisors is not None:
        sums /= divisors.astype(z.dtype)[:, None]
    limits = limits_of(columns, z.dtype)
    counts, maxima = np.zeros(z.shape[1], np.int64), np.empty(len(w))
    step = max(1, min(255, _CACHED_BYTES // sums[0].nbytes))  # so that a byte holds a count
    for start in range(0, len(w), step):
        rows = slice(start, start + step)
        reached, maxima[rows] = reduced(np, sums[rows], squares[rows], job.score, limits)
        if counted is not None:
            reached &= counted[rows]
        counts += reached.view(np.uint8).sum(axis=0, dtype=np.uint8)
    return Tally(counts, len(w) if counted is None else counted.sum(axis=0), maxima)
