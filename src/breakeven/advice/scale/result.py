"""Which count of nodes to ask for, and which to time next."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal

from breakeven import scaling
from breakeven.advice.result import Drawn, Result
from breakeven.advice.scale import table
from breakeven.advice.scale.job import Job
from breakeven.readers.profiled_runs import REPEATS_AGREE
from breakeven.readers.timings.counts import MOST_NODES
from breakeven.report import handout
from breakeven.report.handout import Grid
from breakeven.scaling import Count, Curve

_SUPERLINEAR = 1.1  # an efficiency that noise seldom gives
_RISING = 1.25


@dataclass(frozen=True, repr=False)
class ScaleResult(Result):
    job: Job
    curve: Curve
    asked: list[int]  # further counts
    efficiency: float
    deadline_s: float | None  # with one, the efficiency plays no part
    scales: table.Scales

    template = "scale/words.j2"

    @property
    def base(self) -> Count:
        return self.curve.timed[0]

    @cached_property
    def rows(self) -> list[Count]:
        return self._at([*self.curve.doublings(), *self.asked])

    @property
    def unanswered(self) -> list[int]:
        """Those that were asked for, and have no time."""
        return [nodes for nodes in self.asked if nodes not in (row.nodes for row in self.rows)]

    @cached_property
    def choice(self) -> Count | None:
        return self._chosen(self.rows)

    @cached_property
    def likely(self) -> Count | None:
        """The choice, if every forecast were exact."""
        found = self._chosen([row.exactly(row.seconds) for row in self.rows])
        return next((row for row in self.rows if found and row.nodes == found.nodes), None)

    @cached_property
    def time_next(self) -> int | None:
        """The count that the forecast favours, or else one that its range leaves a chance."""
        if not self.has_trend:
            return min(2 * self.curve.timed[-1].nodes, self.first_failure or MOST_NODES)
        for row in (self.likely, self.choice):
            if row and not row.is_timed:
                return row.nodes
        if self.may_need_fewer:
            return self.base.nodes // 2
        midpoints = [(a.nodes + b.nodes) // 2 for a, b in pairwise(self.curve.timed)]
        # Once a deadline is met, it is fewer nodes that may cost less.
        limit = self.choice.nodes if self.choice and self.deadline_s else math.inf
        for row in (x for x in (*self.rows, *self._at(midpoints)) if x.nodes < limit):
            at_best = row.exactly(row.low_s)
            if not row.is_timed and self._chosen(sorted([*self.curve.timed, at_best])) == at_best:
                return row.nodes
        wants_more = self.choice is None if self.deadline_s else self.choice == self.rows[-1]
        return self.first_failure if wants_more else None

    @property
    def first_failure(self) -> int | None:
        """Above every count that ran."""
        return min((x for x in self.job.failed if x > self.curve.timed[-1].nodes), default=None)

    @property
    def has_trend(self) -> bool:
        return self.curve.farthest > self.curve.timed[-1].nodes

    @property
    def may_need_fewer(self) -> bool:
        """The smallest count counts as efficient only because nothing smaller was timed."""
        if self.choice != self.base or self.base.nodes == 1:
            return False
        if any(nodes < self.base.nodes for nodes in self.job.failed):
            return False
        return self.deadline_s is None or self.base.seconds < self.deadline_s

    @property
    def above(self) -> Count | None:
        """The larger count that the forecast favours, or else the one after the choice."""
        chosen = self.choice.nodes if self.choice else math.inf
        return next((x for x in (self.likely, *self.rows) if x and x.nodes > chosen), None)

    @property
    def why_no_more(self) -> Literal["no faster", "inefficient", "unsure"]:
        """Than the choice, where that goes by efficiency."""
        larger = [x for x in self.rows if self.choice and x.nodes > self.choice.nodes]
        if not (larger and self.choice and self.likely == self.choice):
            return "unsure"
        return "inefficient" if any(map(self.is_faster, larger)) else "no faster"

    def is_faster(self, row: Count) -> bool:
        """Than the choice, by enough to matter."""
        return bool(self.choice and scaling.is_worth_it(row.exactly(row.seconds), self.choice))

    @property
    def fastest(self) -> Count:
        return min(self.curve.timed, key=lambda count: count.seconds)

    @property
    def turns_slower(self) -> bool:
        """Whether the largest count timed is clearly slower than a smaller one."""
        return self.curve.timed[-1].seconds > scaling.WORTH_IT * self.fastest.seconds

    @property
    def may_be_rates(self) -> bool:
        """Bare numbers that rise at every step, as rates do and times seldom."""
        steps = pairwise(count.seconds for count in self.curve.timed)
        is_bare = not (self.job.timings or self.job.rate_unit)
        return is_bare and all(after > _RISING * before for before, after in steps)

    @property
    def superlinear(self) -> Count | None:
        """The timed count that costs the least, if that is clearly not the smallest."""
        best = max(self.curve.timed, key=lambda count: count.efficiency(self.base))
        return best if best.efficiency(self.base) > _SUPERLINEAR else None

    @property
    def scattered(self) -> list[Count]:
        return [x for x in self.curve.timed if x.high_s > REPEATS_AGREE * x.low_s]

    def _at(self, counts: Sequence[int]) -> list[Count]:
        """No forecast for a count that failed, nor past one that is above all that ran."""
        limit = self.first_failure or math.inf
        able = (x for x in counts if x < limit and x not in self.job.failed)
        return self.curve.at(able)

    def _chosen(self, counts: Sequence[Count]) -> Count | None:
        if self.deadline_s is None:
            return scaling.most_nodes(counts, self.efficiency)
        return scaling.cheapest(counts, self.deadline_s)

    def figures(self) -> dict[str, Any]:
        rows = list(map(self._figures_of, self.rows))
        blank = dict.fromkeys(rows[0])
        rows += [blank | {"nodes": nodes, "evidence": "not modelled"} for nodes in self.unanswered]
        return {
            "read_as": next(iter(self.words.reading), None),
            "nodes": self.choice and self.choice.nodes,
            "time_next": self.time_next,
            "rows": sorted(rows, key=lambda row: row["nodes"]),
        }

    def _figures_of(self, row: Count) -> dict[str, Any]:
        return {
            "nodes": row.nodes,
            "seconds": row.seconds,
            "low_s": row.low_s,
            "high_s": row.high_s,
            "speedup": self.base.seconds / row.seconds,
            "efficiency": row.efficiency(self.base),
            "node_hours": row.node_hours,
            "cost": self.scales.cost(row),
            "evidence": "measured" if row.is_timed else "modelled",
        }

    def grids(self) -> list[Grid]:
        return [table.grid(self.rows, self.choice, self.scales, self.said("caption")[0])]

    def draw(self) -> Drawn:
        from breakeven.advice.scale.figure import draw  # slow to import

        return draw(self.rows, self.choice, self.scales, self.efficiency, self.deadline_s)

    def __repr__(self) -> str:
        return handout.in_brief(self.words, self.grids()[0])
