"""Which contender to choose, from what size, and what is left in doubt."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, takewhile
from typing import Any, Literal, NamedTuple

import pandas as pd

from breakeven.advice.compare.comparison import ALL_CASES, USUAL_SPREAD, Comparison, Row, gain_of
from breakeven.advice.result import Drawn, Result
from breakeven.readers.timings import Job
from breakeven.report.handout import Grid
from breakeven.stats import verdict
from breakeven.words import about, money, plain, short_duration

_BATCHES = {1: "a run", 1e3: "1,000 runs", 1e6: "a million runs", 1e9: "a billion runs"}
_MOST_SPELLS = 3  # that a recommendation names
_WIDE_GAP = 1.5  # between a gain and the one that is needed, for one timing to be a guide


class Spell(NamedTuple):
    """A stretch of sizes that has one best choice."""

    choice: str
    first: Job


class Failure(NamedTuple):
    contender: str
    job: Job
    others: list[str]  # that could do it


class Standing(NamedTuple):
    """How one contender did against the baseline, over all of its jobs."""

    contender: str
    kind: Literal["untimed", "pays from", "looks good", "open", "loses", "pays", "pays in part"]
    rows: list[Row]
    paying: int


@dataclass(frozen=True, repr=False)
class CompareResult(Result):
    comparison: Comparison
    currency: str = ""

    template = "compare/words.j2"
    all_cases, usual_spread = ALL_CASES, USUAL_SPREAD

    @property
    def last(self) -> Job:
        """The job that the choice rests on."""
        return self.comparison.jobs[-1]

    @cached_property
    def best(self) -> str:
        return self.comparison.best_at(self.last)

    @cached_property
    def leading(self) -> Row:
        """The row that the choice rests on: the best that pays, or else that may."""
        rows = self.comparison.rows_at(self.last)
        by_verdict = (x for it in ("pays", "cannot tell") for x in rows if x.verdict == it)
        return next(by_verdict, rows[0])

    @property
    def outcome(self) -> Literal["settled", "tie", "looks worse", "looks better", "open"]:
        """It only looks so where nothing was repeated, but the gap is far beyond usual spreads."""
        row = self.leading
        if row.verdict != "cannot tell":
            return "settled"
        if row.repeats_needed is None:
            return "tie"
        if row.repeats > 1 or 1 / _WIDE_GAP < row.gain.value / row.needed < _WIDE_GAP:
            return "open"
        return "looks worse" if row.gain.value < row.needed else "looks better"

    @property
    def looks_better_from(self) -> Job:
        rows = reversed(self.comparison.rows_of(self.leading.device))
        *_, least = takewhile(lambda row: row.gain.value > row.needed, rows)
        return least.job

    @cached_property
    def spells(self) -> list[Spell]:
        by_choice = groupby(self.comparison.jobs, self.comparison.best_at)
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
        losing = [row.job for row in rows if row.verdict == "does not pay" and row.job < first]
        return (losing[-1], first) if losing else None

    @property
    def failure(self) -> Failure | None:
        """The first job that the choice is advised for, and could not do. No gain shows that."""
        timings, start, row = self.comparison.timings, self.spells[-1].first.size or 0, self.leading
        is_likely = row.verdict == "cannot tell" and row.gain.value > row.needed
        name = row.device if is_likely else self.best
        jobs = sorted(job for x, job in timings.failed if x == name and (job.size or 0) >= start)
        if not jobs:
            return None
        return Failure(name, jobs[0], [x for x, its in timings.times.items() if jobs[0] in its])

    @property
    def untimed_from(self) -> Job | None:
        """The first larger size, at which others were timed and the choice was not."""
        times = self.comparison.timings.times
        larger = {job for its in times.values() for job in its if job.size and job > self.last}
        return min(larger - set(times[self.best]), default=None)

    @property
    def standings(self) -> list[Standing]:
        """Of those that the choice does not speak for already."""
        found, names = self.comparison, self.comparison.contenders
        if len(names) == 1 and (found.has_sizes or len(found.jobs) == 1):
            return []
        is_told = self.outcome != "settled" and len(names) > 1
        return [_standing(found, x) for x in names if not (is_told and x == self.leading.device)]

    @property
    def unsettled(self) -> Row | None:
        """Of the rows where we cannot tell, the one that matters most."""
        rows = [self.leading, *reversed(self.comparison.rows)]
        return next((row for row in rows if row.verdict == "cannot tell"), None)

    @property
    def too_near(self) -> list[str]:
        """Those that pay too, and that cannot be told from the choice."""
        found, best, names = self.comparison, self.leading, []
        for row in found.rows_at(self.last):
            ours, theirs = (found.prices.get(x.device, 1) for x in (best, row))
            is_rival = row.verdict == best.verdict == "pays" and row is not best and theirs
            if is_rival and verdict(gain_of(row.times, best.times), ours / theirs) == "cannot tell":
                names.append(row.device)
        return names

    @property
    def faster_but_dearer(self) -> Row | None:
        fastest = max(self.comparison.rows_at(self.last), key=lambda row: row.gain.value)
        is_clear = self.comparison.faster(fastest) == fastest.device
        return fastest if is_clear and fastest is not self.leading else None

    @property
    def unmatched(self) -> dict[str, list[Job]]:
        """For each one timed, its jobs that have nothing to be compared with."""
        compared, times = set(self.comparison.jobs), self.comparison.timings.times
        return {name: [job for job in its if job not in compared] for name, its in times.items()}

    @property
    def without_a_total(self) -> dict[str, list[Job]]:
        """Those that cannot be the choice, with the cases that they lack."""
        if self.last != ALL_CASES:
            return {}
        found = self.comparison
        totalled = [row.device for row in found.rows_at(ALL_CASES)]
        return {
            name: [job for job in found.jobs[:-1] if job not in found.timings.times[name]]
            for name in found.contenders
            if name not in totalled
        }

    @cached_property
    def batch(self) -> tuple[float, str]:
        """So many runs that their cost is a sum which a reader can picture, and their name."""
        cost = max(each or 0 for each in self.costs(self.leading))
        runs = next((runs for runs in _BATCHES if cost * runs >= 0.1), max(_BATCHES))
        return runs, _BATCHES[runs]

    def costs(self, row: Row) -> tuple[float | None, float | None]:
        """Of one run, on the baseline and on the contender."""
        found = self.comparison
        return found.cost(found.baseline, row.baseline), found.cost(row.device, row.times)

    def figures(self) -> dict[str, Any]:
        found = self.comparison
        rows = [
            {
                "device": row.device,
                "size": row.job.size,
                "case": row.job.case or None,
                "baseline_s": row.baseline.mean_s,
                "seconds": row.times.mean_s,
                "gain": row.gain.value,
                "low": row.gain.low,
                "high": row.gain.high,
                "gain_needed": row.needed,
                "verdict": row.verdict,
                "repeats": row.repeats,
                "repeats_needed": row.repeats_needed,
                "baseline_cost": found.cost(found.baseline, row.baseline),
                "cost": found.cost(row.device, row.times),
                "faster": found.faster(row),
                "cheaper": found.cheaper(row),
            }
            for row in found.rows
        ]
        pays_from = {device: found.pays_from(device) for device in found.contenders}
        return {"baseline": found.baseline, "rows": rows, "pays_from": pays_from}

    def grids(self) -> list[Grid]:
        found = self.comparison
        cells = pd.DataFrame(map(self._cells, found.rows))
        figures = list(cells.columns.drop(["contender", "verdict"]))
        if found.jobs != [Job()]:
            title = found.timings.size_name or "case"
            jobs = [row.job.case or plain(row.job.size or 0) for row in found.rows]
            cells.insert(1, title, jobs, allow_duplicates=True)
            figures += [] if found.jobs[0].case else [title]
        if not self.unsettled:
            cells = cells.drop(columns="more repeats")
        return [Grid(self.said("caption")[0], cells, figures)]

    def _cells(self, row: Row) -> dict[str, str]:
        gain, (baseline_cost, cost) = row.gain, self.costs(row)
        cells = {
            "contender": self.comparison.timings.spoken(row.device),
            "baseline": short_duration(row.baseline.mean_s),
            "its time": short_duration(row.times.mean_s),
            "gain": about(gain.value, 3),
            "95% interval": "–",
        }
        if not math.isnan(gain.low):
            cells["95% interval"] = f"{about(gain.low, 3)} to {about(gain.high, 3)}"
        if baseline_cost is not None and cost is not None:
            cells["baseline's cost"] = money(self.batch[0] * baseline_cost)
            cells["its cost"] = money(self.batch[0] * cost)
        more = f"{row.repeats_needed - row.repeats:,}" if row.repeats_needed else "a tie"
        more = more if row.verdict == "cannot tell" else "–"
        return cells | {"more repeats": more, "verdict": row.verdict}

    def draw(self) -> Drawn:
        from breakeven.advice.compare.figure import draw  # slow to import

        return draw(self.comparison)


def _standing(found: Comparison, name: str) -> Standing:
    rows = [row for row in found.rows_of(name) if row.job != ALL_CASES]
    paying = sum(row.verdict == "pays" for row in rows)
    if not rows:
        return Standing(name, "untimed", rows, paying)
    if found.pays_from(name) is not None:
        return Standing(name, "pays from", rows, paying)
    if paying:
        return Standing(name, "pays" if len(rows) == 1 else "pays in part", rows, paying)
    if all(row.verdict != "cannot tell" for row in rows):
        return Standing(name, "loses", rows, paying)
    looks_good = rows[-1].gain.value > rows[-1].needed
    return Standing(name, "looks good" if looks_good else "open", rows, paying)
