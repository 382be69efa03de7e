"""A comparison in words: one recommendation, the evidence for it, and its cost."""

import math
from itertools import groupby, takewhile

from breakeven.data.timings import Job
from breakeven.decisions.answer import Answer, Grid
from breakeven.decisions.comparison import ALL_CASES, USUAL_SPREAD, Comparison, Row, gain_of
from breakeven.stats import Estimate, verdict
from breakeven.words import about, counted, money, percent, plain, short_duration
from helpers.errors import listed

_BATCHES = [(1, "a run"), (1e3, "1,000 runs"), (1e6, "a million runs"), (1e9, "a billion runs")]
_MOST_SPELLS = 3  # stretches of sizes with a choice of their own, that a recommendation names
_WIDE_GAP = 1.5  # between a gain and the one that is needed


def answer(comparison: Comparison, currency: str = "") -> Answer:
    words = _Words(comparison, currency)
    return Answer(
        words.question(),
        words.recommendation(),
        words.details(),
        words.cost(),
        [*comparison.timings.cautions, *words.cautions()],
        [words.grid()],
        words.assumed(),
        words.unchecked(),
    )


def why_unsettled(row: Row) -> str:
    """For a row whose verdict is "cannot tell": why, and what would settle it."""
    needed = row.repeats_needed
    if row.repeats < 2:
        why = "one timing has no spread to judge it by"
        remedy = f"If repeats vary by {percent(USUAL_SPREAD)}, about"
    else:
        why = f"the gain may be {_span(row.gain)}, and it pays above {_ratio(row.needed)}"
        remedy = "About"
    if needed is None:
        return f"{why}. That is too near to matter: call it a tie."
    more = counted(needed - row.repeats, "more repeat")
    return f"{why}. {remedy} {more} of each, {needed:,} in all, should settle it."


def _more_repeats(row: Row) -> str:
    if row.verdict != "cannot tell":
        return "–"
    return f"{row.repeats_needed - row.repeats:,}" if row.repeats_needed else "a tie"


def _ratio(value: float) -> str:
    return about(value, 3)


def _span(gain: Estimate) -> str:
    return f"{_ratio(gain.low)} to {_ratio(gain.high)}"


class _Words:
    def __init__(self, comparison: Comparison, currency: str) -> None:
        self.currency = currency
        self.found, self.spoken = comparison, comparison.timings.spoken
        self.baseline, self.last = self.spoken(comparison.baseline), comparison.jobs[-1]
        self.best = comparison.best_at(self.last)
        rows = comparison.rows_at(self.last)
        by_verdict = (x for it in ("pays", "cannot tell") for x in rows if x.verdict == it)
        self.leading = next(by_verdict, rows[0])  # the row that the recommendation rests on
        self.batch, self.batch_name = self._batch()

    def _batch(self) -> tuple[float, str]:
        """So many runs that their cost is a sum which a reader can picture."""
        cost = max(each or 0 for each in self._costs(self.leading))
        return next((batch for batch in _BATCHES if cost * batch[0] >= 0.1), _BATCHES[-1])

    def _costs(self, row: Row) -> tuple[float | None, float | None]:
        found = self.found
        return found.cost(found.baseline, row.baseline), found.cost(row.device, row.times)

    def size(self, size: float | None) -> str:
        name = self.found.timings.size_name
        return f"size {plain(size or 0)}" if name == "size" else f"{name} = {plain(size or 0)}"

    def at(self, job: Job) -> str:
        """With its leading space, or nothing where there is only one job."""
        if job.size is not None:
            return f" at {self.size(job.size)}"
        if job == ALL_CASES:
            return " for one run of each case"
        return f" for {job.case}" if job.case else ""

    def question(self) -> str:
        others = self.found.contenders
        subject = self.spoken(others[0]) if len(others) == 1 else "another contender"
        opening = "From what size does" if self.found.has_sizes else "Does"
        return f"{opening} {subject} pay, against {self.baseline}?"

    def recommendation(self) -> str:
        return f"{self._choice()}{self._but_it_failed()}."

    def _choice(self) -> str:
        found, best = self.found, self.spoken(self.best)
        if self.leading.verdict == "cannot tell":
            name, at = self.spoken(self.leading.device), self.at(self.last)
            if self.leading.repeats_needed is None:
                return f"Stay with {self.baseline}: {name} only just breaks even{at}"
            more = counted(self.leading.repeats_needed - self.leading.repeats, "more repeat")
            if likely := self._likely_by_one_timing():
                return f"{likely}, by one timing: confirm it with about {more} of each"
            return f"Cannot tell yet whether {name} pays{at}: time about {more} of each"
        verb = "Stay with" if self.best == found.baseline else "Choose"
        if not found.has_sizes:
            return f"{verb} {best}"
        spells = self._spells()
        if len(spells) == 1:
            every = f" at every size that was {'compared' if found.timings.failed else 'timed'}"
            return f"{verb} {best}{every if len(found.jobs) > 1 else self.at(self.last)}"
        start = f"{verb} {best} from {self.size(spells[-1][1][0].size)} up"
        if len(spells) > _MOST_SPELLS:
            return start
        between = [f"{self.spoken(x)} from {plain(its[0].size or 0)}" for x, its in spells[-2:0:-1]]
        return ", ".join([start, *between, f"and {self.spoken(spells[0][0])} below that"])

    def _likely_by_one_timing(self) -> str:
        """Where nothing was repeated, but the gap is far beyond the usual spread of repeats."""
        row = self.leading
        if row.repeats > 1 or 1 / _WIDE_GAP < row.gain.value / row.needed < _WIDE_GAP:
            return ""
        if row.gain.value < row.needed:
            return f"{self.baseline} looks the better choice{self.at(self.last)}"
        rows = reversed(self.found.rows_of(row.device))
        *_, least = takewhile(lambda each: each.gain.value > each.needed, rows)
        where = f" from {self.size(least.job.size)} up" if self.found.has_sizes else ""
        return f"{self.spoken(row.device)} looks the better choice{where}"

    def _but_it_failed(self) -> str:
        """A job that the choice could not do has no gain, so only this speaks of it."""
        timings, start = self.found.timings, self._spells()[-1][1][0].size or 0
        name = self.best
        if self.leading.verdict == "cannot tell" and self.leading.gain.value > self.leading.needed:
            name = self.leading.device
        jobs = sorted(job for x, job in timings.failed if x == name)
        if not (jobs := [job for job in jobs if (job.size or 0) >= start]):
            return ""
        ran = [self.spoken(x) for x, times in timings.times.items() if jobs[0] in times]
        others = f", where {listed(ran)} ran" if ran else ""
        return f"; but {self.spoken(name)} failed{self.at(jobs[0])}{others}"

    def _money(self, amount: float) -> str:
        return money(amount, self.currency)

    def _spells(self) -> list[tuple[str, list[Job]]]:
        """Each stretch of sizes that has one best choice."""
        return [(name, list(jobs)) for name, jobs in groupby(self.found.jobs, self.found.best_at)]

    def details(self) -> list[str]:
        row, found = self.leading, self.found
        gain = row.gain if row.gain.value >= 1 else row.gain.mapped(lambda value: 1 / value)
        interval = "" if math.isnan(gain.low) else f" (95% interval {_span(gain)})"
        opening = self.at(self.last).strip()
        details = [
            f"{opening[:1].upper()}{opening[1:]}{', ' if opening else ''}{self.spoken(row.device)} "
            f"takes {short_duration(row.times.mean_s)}, against "
            f"{short_duration(row.baseline.mean_s)} for {self.baseline}: "
            f"{_ratio(gain.value)} times as {'fast' if row.gain.value >= 1 else 'slow'}{interval}."
        ]
        if found.least_gain and found.least_gain != 1:
            details.append(f"To pay, it must be over {plain(found.least_gain)} times as fast.")
        if found.has_sizes and len(spells := self._spells()) == 2:
            details += self._break_even(spells[1][1][0])
        if found.has_sizes and len(spells) > _MOST_SPELLS:
            each = (f"{self.spoken(x)} from {plain(jobs[0].size or 0)}" for x, jobs in spells)
            details.append(f"The best choice by size is {listed(each)}.")
        if len(found.contenders) > 1 or (len(found.jobs) > 1 and not found.has_sizes):
            is_told = row.verdict == "cannot tell" and len(found.contenders) > 1
            details += [
                self._where_it_pays(x) for x in found.contenders if not is_told or x != row.device
            ]
        return details + self._doubts()

    def _break_even(self, first: Job) -> list[str]:
        """`first` is the least size at which the choice is the best."""
        rows = self.found.rows_of(self.best)
        if not (
            losing := [x.job.size for x in rows if x.verdict == "does not pay" and x.job < first]
        ):
            return []
        return [
            f"The break-even lies between {self.size(losing[-1])} and {plain(first.size or 0)}."
        ]

    def _where_it_pays(self, device: str) -> str:
        rows = [row for row in self.found.rows_of(device) if row.job != ALL_CASES]
        paying, name = [row for row in rows if row.verdict == "pays"], self.spoken(device)
        if not rows:
            return f"{name} was timed on nothing that {self.baseline} was."
        if (least := self.found.pays_from(device)) is not None:
            return f"Against {self.baseline}, {name} pays from {self.size(least)}."
        if not paying:
            is_open = any(row.verdict == "cannot tell" for row in rows)
            if is_open and (gain := rows[-1].gain.value) > rows[-1].needed:
                return f"{name} looks {_ratio(gain)} times as fast{self.at(rows[-1].job)}."
            return f"{name} is not shown to pay." if is_open else f"{name} does not pay."
        if len(rows) == 1:
            return f"{name} pays."
        kind = "sizes, but not the largest" if self.found.has_sizes else "cases"
        return f"{name} pays in {len(paying)} of {len(rows)} {kind}."

    def _doubts(self) -> list[str]:
        """The one that matters most is spelt out. The table has the repeats for all."""
        rows = [row for row in reversed(self.found.rows) if row.verdict == "cannot tell"]
        if not rows:
            return []
        row = self.leading if self.leading in rows else rows[0]
        return [
            f"Cannot tell for {self.spoken(row.device)}{self.at(row.job)}: {why_unsettled(row)}"
        ]

    def cost(self) -> list[str]:
        row, found = self.leading, self.found
        name, (baseline_cost, cost) = self.spoken(row.device), self._costs(row)
        if baseline_cost is None or cost is None:
            return [
                f"With no prices given, this is about speed alone. {name} is the cheaper"
                f"{self.at(self.last)} if its hour costs less than {_ratio(row.gain.value)} times "
                f"that of {self.baseline}."
            ]
        faster, cheaper = found.faster(row), found.cheaper(row)
        if faster and cheaper:
            same = f"{self.spoken(faster)} is both faster and cheaper"
            apart = f"{self.spoken(faster)} is faster, but {self.spoken(cheaper)} is cheaper"
            which = same if faster == cheaper else apart
        elif faster or cheaper:
            known, open_ = ("faster", "cheaper") if faster else ("cheaper", "faster")
            which = (
                f"{self.spoken(faster or cheaper or '')} is {known}, and neither is clearly {open_}"
            )
        else:
            which = "Neither is clearly faster or cheaper" if row.repeats > 1 else "By one timing"
        verb = "costs" if self.batch == 1 else "cost"
        sentences = [
            f"{which}{self.at(self.last)}: {self.batch_name} {verb} "
            f"{self._money(self.batch * cost)} on {name} and "
            f"{self._money(self.batch * baseline_cost)} on {self.baseline}."
        ]
        if even := found.prices[found.baseline] * row.gain.value:
            sentences.append(
                f"They would cost the same if {name} were {self._money(even)} an hour; it is "
                f"{self._money(found.prices[row.device])}."
            )
        fastest = max(found.rows_at(self.last), key=lambda each: each.gain.value)
        if fastest is not row and found.faster(fastest) == fastest.device:
            sentences.append(
                f"The fastest is {self.spoken(fastest.device)}, on which {self.batch_name} {verb} "
                f"{self._money(self.batch * (self._costs(fastest)[1] or 0))}."
            )
        return sentences

    def cautions(self) -> list[str]:
        found, cautions = self.found, []
        for row in found.rows_at(self.last):
            if row.verdict == self.leading.verdict == "pays" and row is not self.leading:
                ours, theirs = (found.prices.get(x.device, 1) for x in (self.leading, row))
                lead = gain_of(row.times, self.leading.times)
                if theirs and verdict(lead, ours / theirs) == "cannot tell":
                    best, name = self.spoken(self.best), self.spoken(row.device)
                    cautions.append(f"{name} is too near to {best} to tell the two apart.")
        compared = set(found.jobs)
        for name, times in found.timings.times.items():
            if alone := [job for job in times if job not in compared]:
                what = self._some(alone)
                other = "no other contender" if name == found.baseline else f"not {self.baseline}"
                cautions.append(
                    f"Left out: {what}, where {self.spoken(name)} was timed and {other}."
                )
            elif self.last not in times and found.has_sizes:
                cautions.append(f"{self.spoken(name)} has no time{self.at(self.last)}.")
        return cautions + self._without_a_total()

    def _without_a_total(self) -> list[str]:
        if self.last != ALL_CASES:
            return []
        found, cautions = self.found, []
        totalled = [row.device for row in found.rows_at(ALL_CASES)]
        for name in (name for name in found.contenders if name not in totalled):
            lacked = [x for x in found.jobs[:-1] if x not in found.timings.times[name]]
            cautions.append(
                f"{self.spoken(name)} has no time for {self._some(lacked)}, so it has no total and "
                "cannot be the choice."
            )
        return cautions

    def _some(self, jobs: list[Job]) -> str:
        sizes = sorted(job.size for job in jobs if job.size is not None)
        if len(sizes) > 1:
            return f"{len(sizes):,} sizes from {plain(sizes[0])} to {plain(sizes[-1])}"
        return self.size(sizes[0]) if sizes else listed((job.case for job in jobs), 4)

    def grid(self) -> Grid:
        found = self.found
        job_name = found.timings.size_name or "case"
        titles = ["contender", job_name, "baseline", "its time", "gain", "95% interval"]
        titles += ["baseline's cost", "its cost"] if found.prices else []
        is_open = any(row.verdict == "cannot tell" for row in found.rows)
        titles += ["more repeats"] if is_open else []
        rows = [
            [
                self.spoken(row.device),
                row.job.case or plain(row.job.size or 0),
                short_duration(row.baseline.mean_s),
                short_duration(row.times.mean_s),
                _ratio(row.gain.value),
                "–" if math.isnan(row.gain.low) else _span(row.gain),
                *(money(self.batch * cost) for cost in self._costs(row) if cost is not None),
                *([_more_repeats(row)] if is_open else []),
                row.verdict,
            ]
            for row in found.rows
        ]
        header = [*titles, "verdict"]
        if found.jobs == [Job()]:
            for cells in (header, *rows):
                del cells[1]
        caption = f"Mean times, measured by you. The baseline is {self.baseline}."
        caption += f" Costs are of {self.batch_name}." if found.prices else ""
        texts = (0, len(header) - 1, *([1] if found.jobs[0].case else []))
        return Grid(caption, header, rows, texts)

    def assumed(self) -> list[str]:
        found, timings = self.found, self.found.timings
        size = f", and the size is {timings.size_name!r}" if timings.size_name else ""
        named_by = "the headings" if timings.device_name == "heading" else repr(timings.device_name)
        rule = "its run costs less than" if found.prices else "it is faster than"
        assumed = [
            f"The timings are those in {listed(timings.files)}. The contenders are named by "
            f"{named_by}{size}.",
            *timings.assumed,
            f"A contender pays where, by the whole 95% interval, {rule} "
            f"{'one on ' if found.prices else ''}{self.baseline}"
            + (f", and its gain is over {plain(found.least_gain)}." if found.least_gain else "."),
            "Repeats are independent, and vary as later runs will.",
        ]
        if found.prices:
            each = (f"{plain(price)} for {self.spoken(x)}" for x, price in found.prices.items())
            assumed.append(
                f"An hour costs {listed(each, 50)}, in {self.currency or 'your currency'}. A "
                "machine is paid for only while it works, and does one run at a time."
            )
        return assumed

    def unchecked(self) -> list[str]:
        unchecked = [
            "That the contenders give the same results, and were timed alike: on idle machines, "
            "and with or without start-up and copying.",
            "The cost of idle time, of moving data and of porting the work.",
        ]
        if self.found.has_sizes:
            least, most = (plain(self.found.jobs[at].size or 0) for at in (0, -1))
            span = f"{least} to {most}" if least != most else least
            unchecked.append(
                f"Any size but those that were timed ({span}). The break-even may lie anywhere "
                "between the last size that does not pay and the first that does."
            )
        return unchecked
