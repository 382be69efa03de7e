"""Contenders against a baseline, job by job: the speedup, and whether it is enough to pay."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import count

from scipy.special import ndtri, stdtrit

from breakeven.advice import prices as pricing
from breakeven.advice.compare.means import Mean, means_of
from breakeven.readers.timings import Job, Timings
from breakeven.stats import Estimate, pays_from, verdict
from helpers.errors import InputError, listed

ALL_CASES = Job(case="one of each")
MARGIN = 1.05  # two benchmark runs of one program can differ by so much, however steady each is
FALSE_WINNERS = 0.05  # the chance that any interval of a table lies wholly above its true speedup
TIE = 0.02  # a speedup is level with the required one, if its whole interval is so near
_MOST_LOG_REACH = 200  # so that the ends of an absurdly wide interval do not overflow
_LIKELY = 0.84  # standard errors beyond the interval's end, to be reached four times in five

Means = Mapping[Job, Mean]


def speedup(baseline: Mean, times: Mean, tail: float) -> Estimate:
    """The ratio of the means, with Welch's interval for its logarithm, less `tail` each side."""
    gain, error = baseline.mean_s / times.mean_s, math.hypot(baseline.error, times.error)
    doubt = sum((x.error / error) ** 4 / x.freedom for x in (baseline, times)) if error else 0
    reach = -stdtrit(1 / doubt, tail) if doubt else -ndtri(tail)
    factor = math.exp(min(reach * error, _MOST_LOG_REACH))
    return Estimate(gain, gain / factor, gain * factor)


@dataclass(frozen=True)
class Row:
    device: str
    job: Job
    baseline: Mean
    times: Mean
    even: float  # the speedup at which it breaks even
    needed: float  # and above which it pays
    tail: float

    @cached_property
    def _interval(self) -> Estimate:
        return speedup(self.baseline, self.times, self.tail)

    @property
    def gain(self) -> Estimate:
        """Single figures show no interval, since theirs rests on a spread that is assumed."""
        return self._interval if self.repeats > 1 else Estimate(self._interval.value)

    @property
    def repeats(self) -> int:
        return min(self.baseline.repeats, self.times.repeats)

    @cached_property
    def verdict(self) -> str:
        if self.repeats > 1 or self.has_a_failure:
            return self.verdict_above(self.needed)
        # The spread that is assumed of single figures has the margin for drift in it.
        return self.verdict_above(self.even) if self.gain.value > self.even else "does not pay"

    @property
    def has_a_failure(self) -> bool:
        return self.times.mostly_fails or self.baseline.mostly_fails

    def verdict_above(self, needed: float) -> str:
        if self.has_a_failure:
            return "does not pay" if self.times.mostly_fails else "pays"
        if needed in (0, math.inf):  # one of the two is free, so no timing can change it
            return "does not pay" if needed else "pays"
        return verdict(self._interval, needed)

    @property
    def is_a_tie(self) -> bool:
        return self.needed * (1 - TIE) < self.gain.low and self.gain.high < self.needed * (1 + TIE)

    @property
    def repeats_needed(self) -> int | None:
        """Of each side in all, to settle "cannot tell" or show a tie, if the speedup and the spread
        stay as they are. None where it is settled or a tie, or there is no spread to go by."""
        if self.verdict != "cannot tell" or self.is_a_tie or self.repeats == 1:
            return None
        variance = sum(side.error**2 * side.repeats for side in (self.baseline, self.times))
        gap = max(abs(math.log(self.gain.value / self.needed)), TIE / 2)

        def least(reach: float) -> float:
            return variance * ((reach + _LIKELY) / gap) ** 2

        tried = count(max(self.repeats + 1, int(least(-ndtri(self.tail)))))
        return next(n for n in tried if n >= least(-stdtrit(2 * n - 2, self.tail)))


@dataclass(frozen=True)
class Comparison:
    timings: Timings
    means: Mapping[str, Means]
    baseline: str
    prices: Mapping[str, float]  # for an hour, of every contender that ran or of none
    rows: list[Row]

    @classmethod
    def of(
        cls,
        timings: Timings,
        baseline: str | None = None,
        least_gain: float | None = None,
        prices: Iterable[tuple[str, float]] = (),
    ) -> "Comparison":
        """The baseline is the first contender that ran, unless it is named. A contender must have
        `least_gain`, whatever it costs."""
        means, place = means_of(timings), listed(timings.files, 3)
        names = list(means)
        ran = [x for x in names if not all(its.mostly_fails for its in means[x].values())]
        if not ran:
            raise InputError(f"{place}: every contender failed most of its runs. Time them again.")
        as_spoken = {timings.spoken(name): name for name in names}  # the user may copy "2 cores"
        first = ran[0]
        if baseline is not None:
            first = pricing.named(as_spoken.get(baseline, baseline), names, place)
        given = [(as_spoken.get(name, name), price) for name, price in prices]
        given = given or [(x, pricing.price_in(text, place)) for x, text in timings.prices.items()]
        priced, pairs = pricing.by_name(given, names, place, ran), _pairs(means, first)
        if not pairs:
            raise InputError(
                f"{place}: nothing to compare, since no other contender was timed on a job that "
                f"{first!r} was. Name another baseline."
            )
        tail, rows = FALSE_WINNERS / max(len(pairs), 2), []
        for name, job, base, its in pairs:
            ratio = _price_ratio(priced, first, name)
            if not its.mostly_fails:  # each of its failures must be run again
                ratio *= max(1, base.success / its.success)
            rows.append(Row(name, job, base, its, *_thresholds(ratio, least_gain, priced), tail))
        return cls(timings, means, first, priced, rows)

    @property
    def contenders(self) -> list[str]:
        return [name for name in self.means if name != self.baseline]

    @cached_property
    def has_sizes(self) -> bool:
        """Whether the jobs are sizes alone, and so have an order."""
        return all(job.size is not None and not job.case for job in self.jobs)

    @cached_property
    def jobs(self) -> list[Job]:
        """The last is the one that the recommendation rests on: the largest, or all the cases."""
        return _in_order(row.job for row in self.rows)

    @cached_property
    def _grouped(self) -> dict[str | Job, list[Row]]:
        grouped: dict[str | Job, list[Row]] = {}
        for row in self.rows:
            grouped.setdefault(row.device, []).append(row)
            grouped.setdefault(row.job, []).append(row)
        return grouped

    def rows_of(self, device: str) -> list[Row]:
        return self._grouped.get(device, [])

    def rows_at(self, job: Job) -> list[Row]:
        """The best first."""
        return sorted(self._grouped[job], key=lambda row: self._rank(row.device, row.times))

    def ranking(self, job: Job) -> dict[str, Mean]:
        """The best first, with the baseline among them."""
        rows = self.rows_at(job)
        means = {self.baseline: rows[0].baseline} | {row.device: row.times for row in rows}
        return dict(sorted(means.items(), key=lambda each: self._rank(*each)))

    def _rank(self, device: str, times: Mean) -> tuple[float, float]:
        """By the cost of a good run if there are prices, and else by its time."""
        if times.mostly_fails:
            return math.inf, math.inf
        seconds = times.mean_s / times.success
        return self.prices.get(device, 1) * seconds, seconds

    def is_beaten(self, row: Row, by: Row) -> bool:
        """Whether one contender is clearly worse than another, by the test that makes one pay."""
        ratio = _price_ratio(self.prices, row.device, by.device)
        pair = Row(by.device, by.job, row.times, by.times, ratio, ratio * MARGIN, by.tail)
        return pair.verdict == "pays"

    def pays_from(self, device: str) -> float | None:
        """The least size at which it pays, and goes on paying at every larger one timed."""
        verdicts = [(row.job.size, row.verdict) for row in self.rows_of(device)]
        return pays_from(verdicts) if self.has_sizes else None

    def cost(self, device: str, times: Mean) -> float | None:
        """Of one run or item, with the machine paid for only while it works."""
        return self.prices.get(device, math.nan) * times.mean_s / 3600 if self.prices else None

    def faster(self, row: Row) -> str | None:
        """None where the interval leaves it open."""
        return self._winner(row, 1)

    def cheaper(self, row: Row) -> str | None:
        if not self.prices:
            return None
        return self._winner(row, _price_ratio(self.prices, self.baseline, row.device))

    def _winner(self, row: Row, needed: float) -> str | None:
        return {"pays": row.device, "does not pay": self.baseline}.get(row.verdict_above(needed))


def _price_ratio(prices: Mapping[str, float], baseline: str, device: str) -> float:
    """A run costs less once the speedup is above it."""
    base, price = prices.get(baseline), prices.get(device)
    if base is None or price is None or base == price:
        return 1
    return price / base if base else math.inf


def _thresholds(
    ratio: float, gain: float | None, prices: Mapping[str, float]
) -> tuple[float, float]:
    """The speedup that breaks even, and the one that is required."""
    if gain is None:
        return ratio, ratio * MARGIN
    if not prices:
        return ratio * gain, ratio * gain
    margin = gain if 1 <= gain < MARGIN else MARGIN  # the user may ask for less
    return max(ratio, gain), max(ratio * margin, gain)


def _in_order(jobs: Iterable[Job]) -> list[Job]:
    """Cases as they came, each by its size, and their total last."""
    every = dict.fromkeys(jobs)
    cases = {case: at for at, case in enumerate(dict.fromkeys(job.case for job in every))}
    return sorted(every, key=lambda job: (job == ALL_CASES, cases[job.case], job.size or 0))


def _pairs(means: Mapping[str, Means], baseline: str) -> list[tuple[str, Job, Mean, Mean]]:
    """Each contender's jobs that the baseline has too, but for those that nobody could do."""
    done = {job for its in means.values() for job, mean in its.items() if not mean.mostly_fails}
    base = means[baseline]
    jobs = [job for job in _in_order(base) if job in done]
    others = {name: its for name, its in means.items() if name != baseline}
    shared = {name: [job for job in jobs if job in its] for name, its in others.items()}
    # Every total is of the same cases, or one that skipped the slowest would win.
    summed = max(shared.values(), key=len, default=[])
    has_a_total = len(summed) > 1 and any(job.case for job in summed)
    pairs = []
    for name, its in others.items():
        pairs += [(name, job, base[job], its[job]) for job in shared[name]]
        if has_a_total and all(job in its for job in summed):
            totals = [Mean.summed([side[job] for job in summed]) for side in (base, its)]
            pairs.append((name, ALL_CASES, totals[0], totals[1]))
    return pairs
