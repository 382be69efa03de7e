"""The count of nodes that a node's trials settle, for any rate and limits."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from breakeven.advice.size import trials
from breakeven.advice.size.record import Question, Tried
from breakeven.advice.size.trials import LATE_SHARE, LONG_SHARE, Trial
from helpers.cluster.slots import percentile

Status = Literal["confirmed", "modelled", "undecided", "impossible"]
Obstacle = Literal["cache", "generator", "cap", "host", "too near", "no trial", "time"]

_SLACK = 2  # a count is not advised while one that is so many times smaller may do
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Count:
    """With a `speed`, it is of nodes that do every request so many times as fast as `tried`."""

    tried: Tried
    asked: Question
    speed: float | None = None

    @property
    def question(self) -> Question:
        """As it is put to the node that was tried."""
        return self.asked.for_speed(self.speed or 1)

    @cached_property
    def trials(self) -> list[Trial]:
        return trials.trials_of(self.tried, self.question.limits)

    @cached_property
    def alone(self) -> Trial:
        return trials.alone(self.tried, self.question.limits)

    def share_of(self, trial: Trial) -> float:
        """Of how many nodes its load is the share."""
        return self.question.rate_per_s / trial.load.rate_per_s

    def at(self, nodes: int) -> Trial | None:
        """The trial of just that count."""
        return next((x for x in self.trials if x.load == self.question.share(nodes)), None)

    def enough_by(self, trial: Trial) -> float:
        """The fewest nodes whose share is no heavier than its load, and no more bursty.

        Fewer nodes in turn get burstier arrivals. A faster node's waits are shorter by as much.
        """
        nodes = math.ceil(self.share_of(trial) - _ROUNDING)
        if self.question.balancer == "random":
            return nodes if trial.load.every == 1 else math.inf
        return max(nodes, math.ceil(trial.load.every / max(1, self.speed or 1) - _ROUNDING))

    @cached_property
    def proof(self) -> Trial | None:
        """The pass that takes the fewest nodes, unless a lighter load surely missed."""
        missed = [x for x in self._too_few if x.excused.is_surely_missed]
        lightest = min((each.load.rate_per_s for each in missed), default=math.inf)
        passed = [x for x in self.trials if x.outcome == "passed" and x.load.rate_per_s < lightest]
        return min(
            (x for x in passed if self.enough_by(x) < math.inf), key=self.enough_by, default=None
        )

    @property
    def high(self) -> int | None:
        """The fewest that are known to do."""
        return int(self.enough_by(self.proof)) if self.proof else None

    @cached_property
    def miss(self) -> Trial | None:
        """The lightest load that was too much, of those that are heavier than the proof's."""
        heavier = [x for x in self._too_few if self.share_of(x) < (self.high or math.inf)]
        return max(heavier, key=self.share_of, default=None)

    @property
    def low(self) -> int:
        """The fewest that may do: fewer missed a limit, or could not keep up."""
        by_trial = math.floor(self.share_of(self.miss) + _ROUNDING) + 1 if self.miss else 1
        by_capacity = math.floor(self.question.rate_per_s / self.tried.capacity_per_s) + 1
        return int(min(max(by_trial, by_capacity), self.high or math.inf))

    @cached_property
    def status(self) -> Status:
        if self.is_impossible:
            return "impossible"
        if not self.high or self.high > _SLACK * self.low + 1:
            return "undecided"
        return "modelled" if self.speed else "confirmed"

    @property
    def nodes(self) -> int | None:
        return self.high if self.status in ("confirmed", "modelled") else None

    @property
    def is_impossible(self) -> bool:
        """Whether even lone requests surely miss. A node that waits to fill a batch may do better
        with company, so they must have missed under every other load too."""
        return self.alone.excused.is_surely_missed and not self.has_kept_up_under_load

    @property
    def has_kept_up_under_load(self) -> bool:
        limits, loaded = self.question.limits, [x for x in self.tried.steps if x.load != 1]
        chances = [
            (1 - self.alone.late_share) ** step.requests
            for step in loaded
            if (step.against(limits) > 1).mean() <= LATE_SHARE
        ]
        return self.proof is not None or min(chances, default=1) < 1e-6

    @property
    def speed_needed(self) -> float | None:
        """How many times as fast a node must be for lone requests to keep the limits."""
        needed = percentile(self.alone.shares, 99)
        return needed if self.status == "impossible" and math.isfinite(needed) else None

    @cached_property
    def hope(self) -> Trial | None:
        """The heaviest load that has not missed, but is not yet proved."""
        lighter = [
            x for x in self.trials if self.low <= self.enough_by(x) < (self.high or math.inf)
        ]
        return next((x for x in lighter if x.outcome == "too short"), None)

    @property
    def limiter(self) -> Obstacle | None:
        """What kept the node from showing more, if that was on our side."""
        held_up = [
            x for x in self.trials if x.outcome == "held up" and self.share_of(x) >= self.low - 1
        ]
        steps = [step for trial in held_up for step in trial.steps]
        if not self.miss and self.low > 1:  # the capacity alone rules out fewer
            steps.append(fullest := self.tried.fullest)
            if fullest.load == self.tried.most_at_once and not fullest.is_generator_full:
                return "cap"
        if any(step.is_generator_full for step in steps):
            return "generator"
        if any(step.was_capped for step in steps):
            return "cap"
        return "host" if held_up or self.alone.outcome == "held up" else None

    @property
    def obstacle(self) -> Obstacle:
        """Why it is undecided."""
        if self.tried.repeat_speedup:
            return "cache"
        if self.limiter and not self.hope:
            return self.limiter
        if self.alone.is_missed and not self.has_kept_up_under_load:
            return "too near"
        is_searched = self.tried.asked in (None, self.asked) and not self.speed
        return "time" if is_searched else "no trial"

    @property
    def may_be_impossible(self) -> bool:
        """Whether no trial has shown that lone requests keep the limits."""
        has_missed = self.alone.late or (self.trials and all(x.is_missed for x in self.trials))
        return bool(has_missed) and not (self.high or self.alone.is_surely_kept)

    @property
    def is_held_by_bursts(self) -> bool:
        """Whether the proof's rate would allow fewer nodes, whose arrivals would be burstier."""
        by_rate = math.ceil(self.share_of(self.proof) - _ROUNDING) if self.proof else math.inf
        return by_rate < (self.high or 0)

    @property
    def seconds_needed(self) -> float:
        """A time for the whole search that would probably settle it."""
        least_s = trials.requests_to_pass(0) / self.question.share(self.low).rate_per_s
        if self.obstacle == "too near":
            mirrored = max(0, 2 * LATE_SHARE - self.alone.late_share)
            least_s = trials.requests_to_pass(mirrored) / self.alone.load.rate_per_s
        elif self.hope and math.isfinite(self.hope.seconds_to_pass):
            least_s = self.hope.seconds_to_pass
        return max(least_s / LONG_SHARE, 2 * self.tried.budget_s)

    @cached_property
    def _too_few(self) -> list[Trial]:
        """That Poisson arrivals were too much says nothing of smoother ones."""
        is_in_turn = self.question.balancer == "round-robin"
        return [
            trial
            for trial in self.trials
            if trial.outcome in ("missed", "overloaded")
            if trial.load.every > 1 or not is_in_turn or self.share_of(trial) < 2
        ]
