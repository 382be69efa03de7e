"""From surveyed columns to counts: which are tested together, and over how many relabellings."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from helpers.permutation._job import Job, Tally
from helpers.permutation._samples import Samples
from helpers.permutation._survey import Columns, Score, Survey, survey

# Relabellings are held 32 MiB at a time; with gaps, their lines take up to 256 MiB.
_SPAN_BITS, _SPAN_STEPS = 2**28, 2**25


class Part(NamedTuple):
    """Columns that one kernel can take: they share a precision and a kind of score."""

    positions: NDArray[np.intp]  # in X
    samples: Samples
    columns: Columns
    score: Score
    heaviest: float  # the weight that theirs were divided by


class Counts(NamedTuple):
    """For each column of X."""

    reached: NDArray[np.int64]  # relabellings in which it reaches its observed score
    tried: NDArray[np.int64]  # out of so many; 0 for one that is not tested
    reached_by_any: NDArray[np.int64]  # those, out of all, in which any column does


def surveyed(
    samples: Samples, statistic: str, alternative: str, pool: Executor
) -> tuple[Survey, list[Part]]:
    """All of X; and then, in float64, any columns for which float32 is too coarse."""
    found = survey(samples, statistic, alternative, pool)
    parts = _parts(np.arange(samples.p), samples, found, alternative)
    if samples.dtype == np.float32 and len(blurred := np.flatnonzero(found.blurred)):
        wide = replace(samples.only(blurred), widened=True)
        again = survey(wide, statistic, alternative, pool)
        parts += _parts(blurred, wide, again, alternative)
        found.statistic[blurred], found.difference[blurred] = again.statistic, again.difference
        found.blurred[blurred] = again.blurred
    return found, parts


def _parts(
    positions: NDArray[np.intp], samples: Samples, found: Survey, alternative: str
) -> list[Part]:
    """Columns with gaps go apart, so that they do not slow the others."""
    parts, is_live = [], found.columns.weight > 0
    gaps = found.gaps * is_live
    for is_of_kind in (gaps == 0, (gaps > 0) & ~found.own_divisors, found.own_divisors):
        these = np.flatnonzero(is_of_kind)
        if is_live[these].any():
            columns = found.columns.part(these)
            score = Score(
                two_sided=alternative == "two-sided",
                signs=samples.marked is None,
                welch=bool(columns.b.any()),
                gaps=int(gaps[these].max()),
                own_divisors=bool(found.own_divisors[these].any()),
            )
            parts.append(
                Part(positions[these], samples.only(these), columns, score, found.heaviest)
            )
    return parts


def count(
    p: int,
    parts: list[Part],
    job_of: Callable[[Samples, Columns, Score], Job],
    tally: Callable[[Job, int, int], Tally],
) -> Counts:
    counts, needed = Counts(*np.zeros((3, p), np.int64)), np.full(p, np.inf)
    if not parts:
        return counts
    jobs = [job_of(part.samples, part.columns, part.score) for part in parts]
    stream, stages = jobs[0].stream, jobs[0].stages
    heaviest = max(part.heaviest for part in parts)
    steps = min(stream.n, len(stream.edges) * max(part.score.gaps for part in parts))
    span = min(2**20, _SPAN_BITS // stream.n, _SPAN_STEPS // max(steps, 1))
    for first in range(0, stream.length, span):
        maxima = np.full(min(span, stream.length - first), -np.inf)
        for part, job in zip(parts, jobs, strict=True):
            found = tally(job, first, len(maxima))
            live, scale = part.columns.weight > 0, part.heaviest / heaviest
            positions = part.positions[live]
            counts.reached[positions] += found.reached[live]
            counts.tried[positions] += np.broadcast_to(found.tried, live.shape)[live]
            needed[positions] = part.columns.threshold[live] * part.columns.weight[live] * scale
            maxima = np.maximum(maxima, found.maxima * scale)
        with stages("adjust"):
            counts.reached_by_any[:] += len(maxima) - np.searchsorted(np.sort(maxima), needed)
    return counts
