"""Contenders against a baseline, job by job: the gain, and whether it is enough to pay."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from breakeven.advice import prices as pricing
from breakeven.readers.timings import Job, Times, Timings
from breakeven.stats import Estimate, pays_from, t_reach, verdict
from helpers.errors import InputError, listed

ALL_CASES = Job(case="one of each")
USUAL_SPREAD = 0.1  # of repeats, as a share of their mean, where none was repeated
LEAST_GAIN = 1.05  # with no price and no gain asked for; two runs of one program can differ by less
TIE = 0.02  # a gain is level with the one that is needed, if its whole interval is so near
_MOST_REPEATS = 10_000  # that are tried one by one
_MOST_LOG_REACH = 200  # so that the ends of an absurdly wide interval do not overflow
_LIKELY = 0.84  # standard errors beyond the interval's end, to be reached four times in five


def gain_of(baseline: Times, times: Times) -> Estimate:
    """The ratio of the means, with Student's interval for its logarithm on the smaller sample."""
    gain = baseline.mean_s / times.mean_s
    if (fewest := min(baseline.repeats, times.repeats)) < 2:
        return Estimate(gain)
    errors = (x.deviation_s / x.mean_s / math.sqrt(x.repeats) for x in (baseline, times))
    reach = math.exp(min(_MOST_LOG_REACH, t_reach(fewest - 1) * math.hypot(*errors)))
    return Estimate(gain, gain / reach, gain * reach)


@dataclass(frozen=True)
class Row:
    device: str
    job: Job
    baseline: Times
    times: Times
    needed: float  # the gain above which it pays

    @cached_property
    def gain(self) -> Estimate:
        return gain_of(self.baseline, self.times)

    @property
    def verdict(self) -> str:
        if self.needed in (0, math.inf):  # one of the two is free, so no timing can change it
            return "does not pay" if self.needed else "pays"
        return verdict(self.gain, self.needed)

    @property
    def repeats(self) -> int:
        return min(self.baseline.repeats, self.times.repeats)

    @property
    def repeats_needed(self) -> int | None:
        """Of each side in all, to settle "cannot tell" or show a tie, if the gain and the spread
        stay as they are. None where it is settled already, or is a tie."""
        below, above = self.needed * (1 - TIE), self.needed * (1 + TIE)
        is_a_tie = below < self.gain.low and self.gain.high < above
        if self.verdict != "cannot tell" or is_a_tie:
            return None
        sides = self.baseline, self.times
        spreads = [x.deviation_s / x.mean_s if x.repeats > 1 else USUAL_SPREAD for x in sides]
        gap = max(abs(math.log(self.gain.value / self.needed)), TIE / 2)
        counts = max(3, self.repeats + 1) + np.arange(_MOST_REPEATS)
        least = ((t_reach(counts - 1) + _LIKELY) * math.hypot(*spreads) / gap) ** 2
        enough = counts[counts > least]
        return int(enough[0]) if len(enough) else math.ceil(least[-1])


@dataclass(frozen=True)
class Comparison:
    timings: Timings
    baseline: str
    prices: Mapping[str, float]  # for an hour, of every contender or of none
    least_gain: float | None  # that a contender must have, whatever it costs
    rows: list[Row]

    @classmethod
    def of(
        cls,
        timings: Timings,
        baseline: str | None = None,
        least_gain: float | None = None,
        prices: Iterable[tuple[str, float]] = (),
    ) -> "Comparison":
        """The baseline is the first contender, unless it is named."""
        names, place = list(timings.times), listed(timings.files, 3)
        as_spoken = {timings.spoken(name): name for name in names}  # the user may copy "2 cores"
        prices = [(as_spoken.get(name, name), price) for name, price in prices]
        first = names[0]
        if baseline is not None:
            first = pricing.named(as_spoken.get(baseline, baseline), names, place)
        priced, rows = pricing.by_name(prices, names, place), []
        least_gain = least_gain or (None if priced else LEAST_GAIN)
        others = {name: times for name, times in timings.times.items() if name != first}
        summed = _cases_to_sum(timings.times[first], others.values())
        for name, times in others.items():
            needed = _needed(priced.get(first), priced.get(name), least_gain)
            rows += _rows(name, timings.times[first], times, needed, summed)
        if not rows:
            raise InputError(
                f"{place}: nothing to compare, since no other contender was timed at a size that "
                f"{first!r} was. Name another baseline."
            )
        return cls(timings, first, priced, least_gain, rows)

    @property
    def contenders(self) -> list[str]:
        return [name for name in self.timings.times if name != self.baseline]

    @property
    def has_sizes(self) -> bool:
        return self.rows[0].job.size is not None

    @cached_property
    def jobs(self) -> list[Job]:
        """The last is the one that the recommendation rests on: the largest, or all the cases."""
        return _in_order(row.job for row in self.rows)

    def rows_of(self, device: str) -> list[Row]:
        return [row for row in self.rows if row.device == device]

    def rows_at(self, job: Job) -> list[Row]:
        """The best first: the cheapest if there are prices, and else the fastest."""
        rows = [row for row in self.rows if row.job == job]
        return sorted(rows, key=lambda row: self.prices.get(row.device, 1) / row.gain.value)

    def best_at(self, job: Job) -> str:
        """The baseline stays unless a contender clearly pays."""
        return next((x.device for x in self.rows_at(job) if x.verdict == "pays"), self.baseline)

    def pays_from(self, device: str) -> float | None:
        """The least size at which it pays, and goes on paying at every larger one timed."""
        return pays_from([(row.job.size, row.verdict) for row in self.rows_of(device)])

    def cost(self, device: str, times: Times) -> float | None:
        """Of one run, with the machine paid for only while it works."""
        return self.prices[device] * times.mean_s / 3600 if self.prices else None

    def faster(self, row: Row) -> str | None:
        """None where the interval leaves it open."""
        return self._winner(row, 1)

    def cheaper(self, row: Row) -> str | None:
        if not self.prices:
            return None
        return self._winner(row, _needed(self.prices[self.baseline], self.prices[row.device], None))

    def _winner(self, row: Row, needed: float) -> str | None:
        outcome = Row(row.device, row.job, row.baseline, row.times, needed).verdict
        return {"pays": row.device, "does not pay": self.baseline}.get(outcome)


def _needed(baseline_price: float | None, price: float | None, least_gain: float | None) -> float:
    """A run costs less once the gain is above the ratio of the prices."""
    if price is None or baseline_price is None or price == baseline_price == 0:
        return least_gain or 1
    return max(price / baseline_price if baseline_price else math.inf, least_gain or 0)


def _in_order(jobs: Iterable[Job]) -> list[Job]:
    return sorted(dict.fromkeys(jobs), key=lambda job: (job.size or 0, job == ALL_CASES))


def _cases_to_sum(
    baseline: Mapping[Job, Times], others: Iterable[Mapping[Job, Times]]
) -> list[Job]:
    """The most cases that a contender shares with the baseline. Every total is of these, or one
    that skipped the slowest case would win."""
    shared = ([job for job in baseline if job.case and job in times] for times in others)
    return max(shared, key=len, default=[]) if len(baseline) > 1 else []


def _rows(
    name: str,
    baseline: Mapping[Job, Times],
    times: Mapping[Job, Times],
    needed: float,
    summed: list[Job],
) -> list[Row]:
    shared = _in_order(job for job in baseline if job in times)
    rows = [Row(name, job, baseline[job], times[job], needed) for job in shared]
    if summed and all(job in times for job in summed):
        sums = (Times.summed([side[job] for job in summed]) for side in (baseline, times))
        rows.append(Row(name, ALL_CASES, next(sums), next(sums), needed))
    return rows
