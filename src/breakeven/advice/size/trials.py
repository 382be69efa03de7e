"""The test of a p99: whether the late requests were too few, or too many, to be chance."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
from scipy.stats import binom

from breakeven.advice.size.record import Limits, Load, Step, Tried
from helpers.cluster.slots import percentile

LATE_SHARE = 0.01  # that a p99 allows
# Only a run of LONG_SHARE of the search's time can pass, and each further one for the same count
# takes half as long. So a search has room for five tests, and each gets a fifth of a risk of 5%.
LONG_SHARE, RISK = 0.3, 0.01
_RISK_OF_A_MISS = 0.025
BLOCKS = 24  # of a trial, whose counts of late requests show how far those come in runs
_FEW_REPEATS = 0.05  # as a share of a trial's requests
_NEARLY_FULL = 0.9  # of the capacity

Outcome = Literal["passed", "missed", "overloaded", "held up", "cached", "too short"]


def chance_of_so_few(late: int, requests: int, bunching: float = 1) -> float:
    """If just the allowed share were late. It is a binomial test of the runs of late requests,
    whose lengths are geometric, as a queue's are. With no `bunching`, each run is one request."""
    ends_a_run, runs = 2 / (1 + bunching), np.arange(late + 1)
    fit_within = binom.sf(runs - 1, late, ends_a_run)
    return float(binom.pmf(runs, requests, LATE_SHARE * ends_a_run) @ fit_within)


def chance_of_so_many(late: int, requests: int, bunching: float) -> float:
    return 1 - chance_of_so_few(late - 1, requests, bunching)


def bunching_of(places: Any, requests: int) -> float:
    """How many times as much their count varies from block to block as it would by chance."""
    if not 0 < len(places) < requests:
        return 1
    blocks = min(BLOCKS, requests)
    counts = np.bincount(np.asarray(places) * blocks // requests, minlength=blocks)
    return max(1, float(counts.var(ddof=1) / (counts.mean() * (1 - len(places) / requests))))


def requests_to_pass(late_share: float, bunching: float = 1) -> float:
    """How many it takes at that share, to a tenth. With none late it is 459."""
    if late_share >= LATE_SHARE:
        return math.inf
    requests = math.ceil(math.log(RISK) / math.log1p(-LATE_SHARE))
    while chance_of_so_few(round(late_share * requests), requests, bunching) > RISK:
        if (requests := math.ceil(1.1 * requests)) > 1e6:
            return math.inf
    return requests


class Tally:
    """Requests against their limits, each as a share of its own."""

    def __init__(self, shares: Any) -> None:
        self.shares, self.requests = shares, len(shares)
        self._late_at = np.flatnonzero(shares > 1)
        self.late = len(self._late_at)
        self.late_share = self.late / max(1, self.requests)

    @cached_property
    def bunching(self) -> float:
        """A trial with none late cannot show how they would bunch. Its slowest 1% can, if those
        came near the limit."""
        halfway = (percentile(self.shares, 50) + 1) / 2
        close_at = np.flatnonzero(self.shares > max(percentile(self.shares, 99), halfway))
        return max(bunching_of(each, self.requests) for each in (self._late_at, close_at))

    @property
    def is_surely_kept(self) -> bool:
        return chance_of_so_few(self.late, self.requests, self.bunching) <= RISK

    @property
    def is_surely_missed(self) -> bool:
        return chance_of_so_many(self.late, self.requests, self.bunching) <= _RISK_OF_A_MISS

    @property
    def is_missed(self) -> bool:
        return self.late_share > LATE_SHARE

    @property
    def tail_share(self) -> float:
        """The late share to expect, if the slowest tenth thins out exponentially. From a short
        trial that is far steadier than the count, so it guides the search. It proves nothing."""
        start = percentile(self.shares, 90)
        excess = self.shares[self.shares > start].clip(max=1) - start
        if start >= 1 or not len(excess):
            return self.late_share
        return 0.1 * math.exp((start - 1) / excess.mean())

    @property
    def is_growing(self) -> bool:
        """Whether the times rose throughout, as when a queue grows for ever."""
        if self.requests < 40:
            return False
        medians = [np.median(part) for part in np.array_split(self.shares, 4)]
        return medians == sorted(medians) and bool(medians[-1] > 1.5 * medians[0])


class Trial(Tally):
    """All that one node did under one load. No request is set aside."""

    def __init__(self, tried: Tried, steps: Sequence[Step], limits: Limits) -> None:
        super().__init__(np.concatenate([step.against(limits) for step in steps]))
        self._tried, self._limits, self.steps = tried, limits, steps
        self._longest = max(steps, key=lambda step: step.seconds)
        self.seconds = sum(step.seconds for step in steps)
        self.is_long = self._longest.seconds >= LONG_SHARE * tried.budget_s

    @property
    def load(self) -> Load:
        """For a closed loop, the rate that it came to."""
        load = self.steps[0].load
        return load if isinstance(load, Load) else Load(self.requests / self.seconds)

    @cached_property
    def excused(self) -> Tally:
        """As it would have been if the generator and its host had delayed nothing."""
        return Tally(np.concatenate([x.against(self._limits, is_excused=True) for x in self.steps]))

    @cached_property
    def is_overloaded(self) -> bool:
        """A queue that grows can stay within a high limit for as long as a trial lasts."""
        if self.is_long and Tally(self._longest.against(self._limits)).is_growing:
            return True
        last_ms = np.array_split(self._longest.latency_ms, min(4, self._longest.requests))[-1]
        never_drained = percentile(last_ms, 10) > 2 * np.median(self._tried.alone_ms)
        return never_drained and self.load.rate_per_s > _NEARLY_FULL * self._tried.capacity_per_s

    @property
    def has_repeats(self) -> bool:
        return sum(step.repeats for step in self.steps) > _FEW_REPEATS * self.requests

    @cached_property
    def outcome(self) -> Outcome:
        if self.is_missed or self.is_overloaded:
            is_ours = any(step.is_generator_full for step in self.steps)
            if is_ours or (self.is_missed and not self.excused.is_missed):
                return "held up"
            return "missed" if self.is_missed else "overloaded"
        if self._tried.repeat_speedup and self.has_repeats:
            return "cached"
        return "passed" if self.is_long and self.is_surely_kept else "too short"

    @cached_property
    def seconds_to_pass(self) -> float:
        """In all, if it went on as it has. Infinite if it then never would."""
        return requests_to_pass(self.late_share, self.bunching) / self.load.rate_per_s

    def latency_ms(self, percent: float, of_first_token: bool = False) -> float | None:
        """Infinite if so many failed. None for a first token, if the replies were not streamed."""
        parts = []
        for step in self.steps:
            parts.append(times_ms := np.array(step.ttft_ms if of_first_token else step.latency_ms))
            if len(times_ms):
                times_ms[list(step.errors)] = math.inf
        every_ms = np.concatenate(parts)
        return percentile(every_ms, percent) if len(every_ms) else None


def trials_of(tried: Tried, limits: Limits) -> list[Trial]:
    """One for each load, the heaviest first."""
    loads = sorted({x.load for x in tried.steps if isinstance(x.load, Load)}, reverse=True)
    return [Trial(tried, [x for x in tried.steps if x.load == load], limits) for load in loads]


def alone(tried: Tried, limits: Limits) -> Trial:
    return Trial(tried, tried.alone, limits)
