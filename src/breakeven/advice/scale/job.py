"""A job's times by count of nodes, from what its user typed or from their files."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import NormalDist
from typing import Any

import pandas as pd

from breakeven.readers.timings import Repeats, Timings, cells, headings
from breakeven.readers.timings.counts import whole_count
from breakeven.readers.timings.gathering import MAX_CONTENDERS
from breakeven.scaling import BEYOND_BELIEF, COVERAGE, Count
from breakeven.words import about, counted
from helpers.errors import InputError, listed, option
from helpers.formats.durations import UNITS_S, typed_seconds
from helpers.formats.text import number_in

_DEVIATIONS = NormalDist().inv_cdf((1 + COVERAGE) / 2)


@dataclass(frozen=True)
class Job:
    timed: list[Count]
    rate_unit: str = ""  # such as ns/day, if rates were given; the times are then of one item
    failed: Sequence[int] = ()  # the counts on which every run did
    timings: Timings | None = field(default=None, repr=False)  # if it was read from a table

    def __post_init__(self) -> None:
        """A run that died early, or a time in another unit, would pass for splendid scaling."""
        for fewer, more in pairwise(sorted(self.timed)):
            if more.efficiency(fewer) > BEYOND_BELIEF:
                raise InputError(
                    f"The job is {about(fewer.seconds / more.seconds)} times as fast on "
                    f"{counted(more.nodes, self.noun)} as on {fewer.nodes:,}, which scaling cannot "
                    "explain. Leave out any run that ended early or ran out of memory, and check "
                    "the units."
                )

    @classmethod
    def typed(cls, pairs: Sequence[tuple[str, Any]]) -> "Job":
        """A count that is named again gets another repeat."""
        repeats: dict[int, list[float]] = {}
        units = []
        for name, given in pairs:
            nodes = whole_count(name, option("timed"))
            for repeat in given if pd.api.types.is_list_like(given) else [given]:
                seconds, unit = time_or_rate(repeat, f"The time on {nodes:,}")
                repeats.setdefault(nodes, []).append(seconds)
                units.append(unit)
        if len(set(map(headings.item_of, units))) > 1:
            kinds = listed(dict.fromkeys(unit or "seconds" for unit in units))
            raise InputError(f"The values are in {kinds}. Give only times, or one kind of rate.")
        if not 2 <= len(repeats) <= MAX_CONTENDERS:
            raise InputError(
                f"Give the same job's time on 2 to {MAX_CONTENDERS} counts of nodes, such as one "
                f"count and twice it. This has {len(repeats):,}."
            )
        return cls([Count.timed(nodes, *its) for nodes, its in repeats.items()], units[0])

    @classmethod
    def read(cls, timings: Timings) -> "Job":
        where = listed(timings.files, 3)
        by_count = {
            whole_count(name, where): steps  # which refuses a total that is not the last row
            for name, jobs in timings.steps.items()
            for steps in jobs.values()
        }
        failed = [n for n, steps in by_count.items() if not all(x.good for x in steps)]
        timed = [_of_steps(n, steps) for n, steps in by_count.items() if n not in failed]
        if len(timed) < 2:
            raise InputError(
                f"{where}: every run failed on {listed(sorted(failed))}, which "
                "leaves under two counts. Time the job on another."
            )
        return cls(timed, timings.units[0] if timings.item else "", sorted(failed), timings)

    @property
    def noun(self) -> str:
        """What is counted, in the singular."""
        return (self.timings and headings.resource_in(self.timings.device_name)) or "node"


def time_or_rate(given: Any, place: str) -> tuple[float, str]:
    """The seconds, of one item if it is a rate such as `12 ns/day`; and that rate's unit."""
    cell = cells.parsed(str(given))
    if not headings.item_of(cell.unit):
        return typed_seconds(given, place), ""
    if not 1e-9 < (rate := number_in(cell.number, ".") or 0) < 1e30:
        raise InputError(f"{place}: {given!r:.60} is no rate above zero. Write it as 12.5ns/day")
    return UNITS_S[cell.unit.rpartition("/")[2]] / rate, cell.unit


def _of_steps(nodes: int, steps: Sequence[Repeats]) -> Count:
    """One step after another."""
    seconds, low_s, high_s = map(sum, zip(*map(_span, steps), strict=True))
    return Count(nodes, seconds, low_s, high_s, cautious_s=seconds, is_timed=True)


def _span(step: Repeats) -> tuple[float, float, float]:
    """A tool that kept no runs gives their mean and deviation, which are taken as lognormal."""
    if step.in_order is not None:
        count = Count.timed(1, *step.in_order)
        return count.seconds, count.low_s, count.high_s
    factor = math.exp(_DEVIATIONS * math.sqrt(math.log1p((step.deviation_s / step.mean_s) ** 2)))
    return step.mean_s, step.mean_s / factor, step.mean_s * factor
