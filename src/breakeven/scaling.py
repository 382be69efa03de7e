"""Strong scaling: a job's time on counts of nodes that were not timed, and which count to ask for.

The forecast is Amdahl's law through two timed counts. Its range is learnt from how far that missed
on known curves. docs/scale.md gives the method, and the strong-scaling report scores it.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

__all__ = [
    "BETWEEN",
    "BEYOND_BELIEF",
    "EFFICIENCY",
    "FARTHEST",
    "STEP",
    "Count",
    "Curve",
    "Doubt",
    "amdahl",
    "cheapest",
    "learn",
    "most_nodes",
]

EFFICIENCY = 0.7  # that a job should keep, unless its user says otherwise
COVERAGE = 0.9  # of the known misses, that a range holds
CAUTION = 0.8  # of the known times, that were no longer than the cautious forecast
FARTHEST = 8  # times the largest count timed; no forecast goes further
STEP = 1.75  # the least ratio between neighbouring counts of a known curve
LEAST_SPAN = 1.5  # counts that lie closer than this show more noise than trend
BEST_DOUBLING = 2.2  # the speedup from twice the nodes, at the fast end of any range
BEYOND_BELIEF = 10  # the efficiency of one step; the published curves reach 1.9
WORTH_IT = 1.05  # the least speedup for which to ask for more nodes
MANY = 4  # curves timed on this many counts or more share one range
FAR_ALONG = 8  # nodes; a curve that goes past them gets that range, however few its counts
BETWEEN = 0  # stands for a number of counts, where the forecast lies between two of them
_ROUNDING = 1 + 1e-9

Times = Mapping[int, float]  # seconds, by nodes


class Count(NamedTuple):
    """A job's time on so many nodes, with a range that aims to hold nine runs in ten."""

    nodes: int
    seconds: float
    low_s: float
    high_s: float
    cautious_s: float  # what advice goes by: the time itself if it is measured, and else longer
    is_timed: bool

    @classmethod
    def timed(cls, nodes: int, *repeats_s: float) -> "Count":
        low, median, high = np.quantile(repeats_s, [(1 - COVERAGE) / 2, 0.5, (1 + COVERAGE) / 2])
        return cls(nodes, float(median), float(low), float(high), float(median), is_timed=True)

    @property
    def node_hours(self) -> float:
        return self.nodes * self.seconds / 3600

    def exactly(self, seconds: float) -> "Count":
        """As if this forecast had been timed so. A count that was timed stays as it is."""
        return self if self.is_timed else Count.timed(self.nodes, seconds)

    def efficiency(self, base: "Count") -> float:
        return base.node_hours / self.node_hours


class Doubt(NamedTuple):
    """Factors on a forecast, for each doubling between it and the nearest count timed."""

    reach: float  # of the range, either way
    lean: float  # of the cautious time


def amdahl(times: Times, nodes: int) -> float:
    """The seconds on `nodes`, by Amdahl's law through two of the timed counts.

    Between timed counts those are its neighbours. Beyond them they are the last two that are a
    `STEP` apart, and the time may neither rise nor fall faster than ideal scaling.
    """
    counts = sorted(times)
    if nodes <= counts[-1]:  # under that law, node-seconds are a straight line in the nodes
        return float(np.interp(nodes, counts, [each * times[each] for each in counts])) / nodes
    last, share = counts[-1], _serial_share(times)
    return times[last] * (share + (1 - share) * last / nodes)


def _serial_share(times: Times) -> float:
    """The share of the time on the largest count that more nodes would not shorten."""
    last, before = [*_spaced(times), min(times)][:2]
    more_nodes, speedup = last / before, times[before] / times[last]
    return min(1, max(0, (more_nodes - speedup) / (more_nodes - 1)))


def _spaced(counts: Iterable[int]) -> list[int]:
    """From the largest down, those that are a `STEP` apart."""
    kept: list[int] = []
    for count in sorted(counts, reverse=True):
        if not kept or count * STEP <= kept[-1]:
            kept.append(count)
    return kept


def learn(curves: pd.DataFrame) -> dict[int, Doubt]:
    """How far `amdahl` missed on these curves: by the number of counts timed, and `BETWEEN` two.

    The columns are code, case, machine, build, nodes and seconds. Each case on each machine weighs
    alike, however many builds and counts it has.
    """
    misses = pd.DataFrame(_misses(curves), columns=["timed", "case", "per_doubling"])
    doubts = {}
    for timed, its in misses.groupby("timed"):
        weights = 1 / its.groupby("case").case.transform("size")
        reach, lean = (
            np.quantile(errors, level, weights=weights, method="inverted_cdf")
            for errors, level in ((its.per_doubling.abs(), COVERAGE), (its.per_doubling, CAUTION))
        )
        doubts[timed] = Doubt(math.exp(reach), math.exp(max(0, lean)))
    return doubts


def _misses(curves: pd.DataFrame) -> Iterator[tuple[int, str, float]]:
    """From the first two counts of each curve, then its first three, and so on; and of each count
    from any two on either side."""
    by_curve: dict[tuple[str, str], dict[int, float]] = {}
    for row in curves.sort_values("nodes").itertuples():
        case = f"{row.code}, {row.case}, {row.machine}"
        by_curve.setdefault((case, row.build), {})[row.nodes] = row.seconds
    for (case, _), times in by_curve.items():
        counts = list(times)
        for timed in range(2, len(counts)):
            seen, last = {each: times[each] for each in counts[:timed]}, counts[timed - 1]
            for nodes in (each for each in counts[timed:] if each <= FARTHEST * last):
                miss = math.log(times[nodes] / amdahl(seen, nodes))
                yield min(timed, MANY), case, miss / math.log2(nodes / last)
        for below, nodes, above in combinations(counts, 3):
            miss = math.log(times[nodes] / amdahl({x: times[x] for x in (below, above)}, nodes))
            yield BETWEEN, case, miss / math.log2(min(nodes / below, above / nodes))


class Curve:
    """A job that was timed on two counts of nodes or more. `doubts` are what `learn` gives."""

    def __init__(self, timed: Iterable[Count], doubts: Mapping[int, Doubt]) -> None:
        self.timed = sorted(timed)
        self.times = {count.nodes: count.seconds for count in self.timed}
        # Most known curves start on a node or two, so their first counts say little of a large job.
        counts = MANY if max(self.times) > FAR_ALONG else len(_spaced(self.times))
        self._beyond = doubts[min(max(2, counts), MANY)]
        self._between = doubts[BETWEEN]

    @property
    def farthest(self) -> int:
        """The largest count that has a time."""
        first, last = self.timed[0].nodes, self.timed[-1].nodes
        return FARTHEST * last if last >= LEAST_SPAN * first else last

    def doublings(self) -> list[int]:
        """Of the largest count timed, and of any other that has a wide gap after it."""
        counts = list(self.times)
        ends = [*(each / LEAST_SPAN for each in counts[1:]), self.farthest]
        return [
            count * 2**power
            for count, end in zip(counts, ends, strict=True)
            for power in range(1, int(math.log2(end / count)) + 1)
        ]

    def at(self, counts: Iterable[int]) -> list[Count]:
        """The timed counts, and those of `counts` that can be forecast, from the smallest."""
        within = (each for each in counts if self.timed[0].nodes <= each <= self.farthest)
        return sorted([*self.timed, *map(self._forecast, set(within) - set(self.times))])

    def _forecast(self, nodes: int) -> Count:
        seconds = amdahl(self.times, nodes)
        near = min(self.timed, key=lambda count: abs(math.log2(nodes / count.nodes)))
        doublings = abs(math.log2(nodes / near.nodes))
        is_beyond = nodes > self.timed[-1].nodes
        reach, lean = (each**doublings for each in (self._beyond if is_beyond else self._between))
        low = max(seconds / reach, near.seconds / BEST_DOUBLING**doublings if is_beyond else 0)
        # A forecast is no surer than the repeats that it starts from.
        fast, slow = near.low_s / near.seconds, near.high_s / near.seconds
        return Count(
            nodes,
            seconds,
            low_s=min(low, seconds * fast),
            high_s=seconds * max(reach, slow),
            cautious_s=seconds * max(lean, slow),
            is_timed=False,
        )


def most_nodes(counts: Sequence[Count], efficiency: float = EFFICIENCY) -> Count:
    """The most that keep `efficiency` against the first count, and are faster than fewer."""
    base = chosen = counts[0]
    for count in counts[1:]:
        if keeps(count, base, efficiency) and is_worth_it(count, chosen):
            chosen = count
    return chosen


def keeps(count: Count, base: Count, efficiency: float) -> bool:
    return count.nodes * count.cautious_s * efficiency <= base.nodes * base.seconds * _ROUNDING


def is_worth_it(count: Count, fewer: Count) -> bool:
    """After a superlinear step, a count can keep its efficiency and yet save no time."""
    return fewer.seconds / count.cautious_s >= min(WORTH_IT, math.sqrt(count.nodes / fewer.nodes))


def cheapest(counts: Sequence[Count], deadline_s: float) -> Count | None:
    """The fewest node-hours, among counts whose whole range meets the deadline."""
    meeting = [count for count in counts if count.high_s <= deadline_s * _ROUNDING]
    return min(meeting, key=lambda count: count.nodes * count.cautious_s, default=None)
