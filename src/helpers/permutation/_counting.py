"""From surveyed columns to counts: which are tested together, and over how many permutations."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from helpers.permutation._arrays import Floats, Indexes, Ints
from helpers.permutation._job import Job, Tally
from helpers.permutation._samples import Samples
from helpers.permutation._stream import Stream
from helpers.permutation._survey import Columns, Pooled, Score, Survey, survey

# Permutations are held 32 MiB at a time; with gaps, their lines take up to 256 MiB.
_SPAN_BITS, _SPAN_STEPS = 2**28, 2**25
_KEPT_MAXIMA = 2**20


class Part(NamedTuple):
    """Columns that one kernel can take: they share a precision and a kind of score."""

    positions: Indexes  # in X
    samples: Samples
    columns: Columns
    score: Score
    heaviest: float  # the weight that theirs were divided by
    pooled: Pooled

    @property
    def observed(self) -> Floats:
        """The scores that the maxima are held against."""
        return (self.pooled if self.score.pooled_maxima else self.columns).threshold

    def with_pooled_maxima(self) -> "Part":
        return self._replace(
            columns=self.columns._replace(weight=self.pooled.weight),
            score=self.score._replace(pooled_maxima=True),
        )


class Counts(NamedTuple):
    """The first four have a value for each column of X."""

    reached: Ints  # permutations in which it reaches its observed score
    tried: Ints  # out of so many; 0 for one that is not tested
    reached_by_any: Ints  # those, out of all, in which any column does
    needed: Floats  # the weighted score with which one does
    maxima: Floats  # of the first permutations, in rising order
    stream: Stream

    def raw(self, columns: Indexes, excess: Floats | float = 0) -> Floats:
        """With `excess`, as if that share more of the permutations had reached the score."""
        reached, tried = self.reached[columns], self.tried[columns]
        return self._pvalue(np.minimum(reached + np.rint(excess * tried), tried), tried)

    def familywise(self, columns: Indexes, share: Floats | None = None) -> Floats:
        """With `share`, as if the observed scores were only so much of what they are."""
        if share is None:
            return self._pvalue(self.reached_by_any[columns], self.stream.length)
        below = np.searchsorted(self.maxima, share * self.needed[columns])
        return self._pvalue(len(self.maxima) - below, len(self.maxima))

    def _pvalue(self, reached: Any, tried: Any) -> Floats:
        observed_too = 0 if self.stream.exact else 1
        return (reached + observed_too) / (tried + observed_too)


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


def live_columns(parts: list[Part]) -> Indexes:
    """Those of X that are tested."""
    each = [part.positions[part.columns.weight > 0] for part in parts]
    return np.sort(np.concatenate([np.empty(0, np.intp), *each]))


def _parts(positions: Indexes, samples: Samples, found: Survey, alternative: str) -> list[Part]:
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
            pooled = Pooled._make(values[these] for values in found.pooled)
            parts.append(
                Part(positions[these], samples.only(these), columns, score, found.heaviest, pooled)
            )
    return parts


def count(
    p: int,
    parts: list[Part],
    stream: Stream,
    job_of: Callable[[Samples, Columns, Score], Job],
    tally: Callable[[Job, int, int], Tally],
) -> Counts:
    (reached, tried, by_any), needed = np.zeros((3, p), np.int64), np.full(p, np.inf)
    counts = Counts(reached, tried, by_any, needed, np.empty(0), stream)
    if not parts:
        return counts
    jobs = [job_of(part.samples, part.columns, part.score) for part in parts]
    kept: list[Floats] = []
    heaviest = max(part.heaviest for part in parts)
    steps = min(stream.n, len(stream.edges) * max(part.score.gaps for part in parts))
    span = min(2**20, _SPAN_BITS // stream.n, _SPAN_STEPS // max(steps, 1))
    for first in range(0, stream.length, span):
        maxima = np.full(min(span, stream.length - first), -np.inf)
        for part, job in zip(parts, jobs, strict=True):
            found = tally(job, first, len(maxima))
            live, scale = part.columns.weight > 0, part.heaviest / heaviest
            positions = part.positions[live]
            reached[positions] += found.reached[live]
            tried[positions] += np.broadcast_to(found.tried, live.shape)[live]
            needed[positions] = part.observed[live] * part.columns.weight[live] * scale
            maxima = np.maximum(maxima, found.maxima * scale)
        with jobs[0].stages("adjust"):
            by_any += len(maxima) - np.searchsorted(np.sort(maxima), needed)
        if first < _KEPT_MAXIMA:
            kept.append(maxima)
    return counts._replace(maxima=np.sort(np.concatenate(kept)))
