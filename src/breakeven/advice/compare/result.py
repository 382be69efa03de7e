"""Which contender to choose, from what size, and what is left in doubt."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any, Literal, NamedTuple

from breakeven.advice.compare import table
from breakeven.advice.compare.comparison import ALL_CASES, Comparison, Row
from breakeven.advice.compare.means import USUAL_SPREAD
from breakeven.advice.result import Drawn, Result
from breakeven.readers.timings import Job
from breakeven.report import handout
from breakeven.report.handout import Grid

_BATCHES = {1: "a run", 1e3: "1,000 runs", 1e6: "a million runs", 1e9: "a billion runs"}
_MOST_TO_ASK = 1000  # more repeats; a gap that needs more is too small to matter
_MOST_SPELLS = 3  # that a recommendation names


class Spell(NamedTuple):
    """A stretch of sizes that has one best choice."""

    choice: str
    first: Job


@dataclass(frozen=True, repr=False)
class CompareResult(Result):
    comparison: Comparison
    currency: str = ""

    template = "compare/words.j2"
    all_cases, usual_spread = ALL_CASES, USUAL_SPREAD

    @property
    def names(self) -> list[str]:
        """Of all that were timed, as a sentence has them."""
        return list(map(self.comparison.timings.spoken, self.comparison.means))

    @property
    def last(self) -> Job:
        """The job that the choice rests on."""
        return self.comparison.jobs[-1]

    @cached_property
    def choices(self) -> dict[Job, str]:
        """The baseline stays unless a contender pays. One that was chosen at the next size up stays
        unless it is clearly beaten, so that noise does not swap two equals."""
        found, choices, above = self.comparison, {}, None
        for job in reversed(found.jobs):
            paying = [row for row in found.rows_at(job) if row.verdict == "pays"]
            kept = [x for x in paying if x.device == above and not found.is_beaten(x, paying[0])]
            choices[job] = above = next((row.device for row in kept + paying), found.baseline)
        return choices

    @property
    def best(self) -> str:
        return self.choices[self.last]

    @property
    def stays(self) -> bool:
        """Whether the baseline is the choice, and at no size another."""
        is_alone = len(self.spells) == 1 or not self.comparison.has_sizes
        return self.best == self.comparison.baseline and is_alone

    @cached_property
    def leading(self) -> Row:
        """The row that the choice rests on: the best that pays, or else that may."""
        rows = self.comparison.rows_at(self.last)
        by_verdict = (x for it in ("pays", "cannot tell") for x in rows if x.verdict == it)
        return next(by_verdict, rows[0])

    @property
    def outcome(self) -> Literal["settled", "tie", "narrow lead", "open"]:
        row = self.leading
        if row.verdict != "cannot tell":
            return "settled"
        if row.repeats == 1:
            return "narrow lead"
        return "open" if (row.repeats_needed or math.inf) - row.repeats <= _MOST_TO_ASK else "tie"

    @cached_property
    def _decided(self) -> list[Job]:
        found = self.comparison
        verdicts = {job: {row.verdict for row in found.rows_at(job)} for job in found.jobs}
        return [job for job, its in verdicts.items() if "pays" in its or "cannot tell" not in its]

    @property
    def is_open_somewhere(self) -> bool:
        return len(self._decided) < len(self.comparison.jobs)

    @cached_property
    def spells(self) -> list[Spell]:
        """A size at which we cannot tell is no win for the baseline, and so starts none."""
        by_choice = groupby(self._decided or self.comparison.jobs, self.choices.__getitem__)
        return [Spell(choice, next(jobs)) for choice, jobs in by_choice]

    @property
    def has_many_spells(self) -> bool:
        return len(self.spells) > _MOST_SPELLS

    @property
    def break_even(self) -> tuple[Job, Job] | None:
        """The sizes between which the choice changes, where it changes once."""
        if not (self.comparison.has_sizes and len(self.spells) == 2):
            return None
        first, rows = self.spells[1].first, self.comparison.rows_of(self.best)
        losing = [x.job for x in rows if x.verdict == "does not pay" and x.job < first]
        is_by_speed = self.spells[0].choice == self.comparison.baseline
        return (losing[-1], first) if losing and is_by_speed else None

    @property
    def untimed_from(self) -> Job | None:
        """The first larger size, at which others were timed and the choice was not, or failed."""
        if not self.comparison.has_sizes:
            return None
        means = self.comparison.means
        larger = {job for its in means.values() for job in its if job > self.last}
        done = {job for job, mean in means[self.best].items() if not mean.mostly_fails}
        return min(larger - done, default=None)

    @property
    def equals(self) -> list[str]:
        """Those that pay too, and that cannot be told from the choice."""
        found, best = self.comparison, self.leading
        paying = (x for x in found.rows_at(self.last) if x.verdict == "pays" and x is not best)
        return [found.timings.spoken(x.device) for x in paying if not found.is_beaten(x, by=best)]

    @property
    def runner_up(self) -> str:
        """Of the baseline and the leading contender, the one that is not favoured."""
        is_ahead = self.leading.verdict == "pays" or self.outcome == "narrow lead"
        return self.comparison.baseline if is_ahead else self.leading.device

    @property
    def lost_cases(self) -> list[Job]:
        """Those in which the one that leads on their total is clearly not the better."""
        rows = self.comparison.rows_of(self.leading.device)[:-1] if self.last == ALL_CASES else []
        if self.runner_up != self.comparison.baseline:
            return [row.job for row in rows if row.verdict == "pays"]
        winner = self.comparison.cheaper if self.comparison.prices else self.comparison.faster
        return [row.job for row in rows if winner(row) == self.comparison.baseline]

    @property
    def faster_but_dearer(self) -> Row | None:
        found = self.comparison
        faster = [row for row in found.rows_at(self.last) if found.faster(row) == row.device]
        fastest = min(faster, key=lambda row: row.times.mean_s, default=None)
        return fastest if fastest is not self.leading else None

    @property
    def unmatched(self) -> dict[str, list[Job]]:
        """For each one timed, its jobs that have nothing to be compared with."""
        compared = set(self.comparison.jobs)
        return {
            name: [job for job, mean in its.items() if job not in compared and mean.repeats]
            for name, its in self.comparison.means.items()
        }

    @property
    def passed_over(self) -> dict[str, list[Job]]:
        """Those that cannot be the choice, with the jobs that they lack."""
        found = self.comparison
        ranked = {row.device for row in found.rows_at(self.last)}
        needed = found.jobs[:-1] if self.last == ALL_CASES else [self.last]
        return {
            name: [job for job in needed if job not in found.means[name]]
            for name in found.contenders
            if name not in ranked
        }

    @cached_property
    def batch(self) -> tuple[float, str]:
        """So many runs or items that their cost is a sum which a reader can picture, in words."""
        if item := self.comparison.timings.item:
            return 1e6, f"a million {item}"
        cost = max((each for each in self.costs(self.leading) if each and each > 0), default=0)
        runs = next((runs for runs in _BATCHES if cost * runs >= 0.1), max(_BATCHES))
        return runs, _BATCHES[runs]

    def costs(self, row: Row) -> tuple[float | None, float | None]:
        """Of one run or item, on the baseline and on the contender."""
        found = self.comparison
        return found.cost(found.baseline, row.baseline), found.cost(row.device, row.times)

    def figures(self) -> dict[str, Any]:
        found = self.comparison
        return {
            "read_as": self.words.reading[0],
            "baseline": found.baseline,
            "choice": self.best if self.outcome in ("settled", "tie") else None,
            "ranking": list(found.ranking(self.last)),
            "rows": list(map(self._figures_of, found.rows)),
            "pays_from": {device: found.pays_from(device) for device in found.contenders},
        }

    def _figures_of(self, row: Row) -> dict[str, Any]:
        gain, (baseline_cost, cost) = row.gain, self.costs(row)
        return {
            "device": row.device,
            "size": row.job.size,
            "case": row.job.case or None,
            "baseline_s": row.baseline.mean_s,
            "seconds": row.times.mean_s,
            "gain": gain.value,
            "low": gain.low,
            "high": gain.high,
            "gain_needed": row.needed,
            "verdict": row.verdict,
            "repeats": row.repeats,
            "repeats_needed": row.repeats_needed,
            "failed": row.times.failed,
            "baseline_cost": baseline_cost,
            "cost": cost,
            "faster": self.comparison.faster(row),
            "cheaper": self.comparison.cheaper(row),
        }

    @property
    def shown_jobs(self) -> list[Job]:
        return table.jobs_to_show(self.comparison)

    def grids(self) -> list[Grid]:
        caption = self.said("caption")[0]
        return [table.grid(self.comparison, caption, self.batch[0], self.currency)]

    def draw(self) -> Drawn:
        from breakeven.advice.compare.figure import draw, draw_costs  # slow to import

        if self.comparison.prices and len(self.comparison.jobs) == 1:
            return draw_costs(self.comparison, self.batch, self.currency)
        return draw(self.comparison)

    def __repr__(self) -> str:
        return handout.in_brief(self.words, self.grids()[0])
