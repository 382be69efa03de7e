"""A real node under the search's loads."""

import math
import threading
import time
from collections import defaultdict
from itertools import islice
from typing import Any

import numpy as np

from breakeven.advice.size import caches
from breakeven.advice.size.record import Limits, Load, Origin, Step, Tried
from breakeven.advice.size.search import GivesUp
from helpers.cluster.sender import MAX_REQUESTS, Request, Run, Sender, arrivals
from helpers.cluster.traffic import Deck
from helpers.errors import WireError

_PAIRS = 40  # of a request and its repeat, which are compared


def plan(load: Load, seconds: float, seed: Any) -> Any:
    """When to send. It has just the load's rate, so that no trial is light by chance."""
    count = min(MAX_REQUESTS, max(1, math.ceil(load.rate_per_s * seconds)))
    moments = np.fromiter(islice(arrivals(load.rate_per_s, 0, seed, load.every), count + 1), float)
    return (moments[:-1] - moments[0]) * seconds / (moments[-1] - moments[0])


class LiveNode:
    def __init__(
        self,
        sender: Sender,
        first: Request,
        origin: Origin,
        budget_s: float,
        limits: Limits,
        seed: int,
    ) -> None:
        """`first` is the request that it has answered already."""
        self._sender, self._origin, self._budget_s, self._seed = sender, origin, budget_s, seed
        self._timeout_s = max(5, budget_s / 30, 4 * limits.p99_ms / 1000)
        self._began = time.perf_counter()
        self._steps: list[Step] = []
        self._first_ms = {first.body: first.latency_ms}  # of lone requests, by body
        self._repeat_speedup: float | None = None
        if isinstance(deck := sender.source, Deck):
            self._repeat_speedup = caches.speedup_from_before(
                sender.target, deck, budget_s / 50, self._first_ms
            )
        self._has_compared_repeats = self._was_cached_before = bool(self._repeat_speedup)

    @property
    def spent_s(self) -> float:
        return time.perf_counter() - self._began

    @property
    def tried(self) -> Tried:
        return Tried(
            origin=self._origin,
            budget_s=self._budget_s,
            spent_s=self.spent_s,
            most_at_once=self._sender.clients,
            steps=self._steps,
            repeat_speedup=self._repeat_speedup,
            was_cached_before=self._was_cached_before,
        )

    def closed(self, at_once: int, seconds: float, most: int = MAX_REQUESTS) -> Step:
        least = 1 if at_once == 1 else 3
        run = self._sender.closed(at_once, seconds, self._timeout_s, least=least, most=most)
        if at_once == 1 and not self._steps:
            fresh = [each for each in run.requests if not (each.is_repeat or each.error)]
            self._first_ms |= {each.body: each.latency_ms for each in fresh}
        return self._keep(at_once, run)

    def planned(self, load: Load, seconds: float, limits: Limits, gives_up: GivesUp) -> Step:
        plan_s, lock = plan(load, seconds, [self._seed, len(self._steps)]), threading.Lock()
        late_at: list[int] = []

        def is_enough(request: Request) -> bool:
            if not limits.are_missed_by(request):
                return False
            with lock:
                late_at.append(int(plan_s.searchsorted(request.planned_s)))
                return gives_up(late_at, max(late_at) + 1)

        run = self._sender.planned(plan_s.tolist(), seconds, self._timeout_s, gives_up=is_enough)
        return self._keep(load, run)

    def _keep(self, load: Load | int, run: Run) -> Step:
        step = Step.of(load, run)
        if step.errors:
            self._check_that_it_lives(step)
        self._steps.append(step)
        if step.repeats and not self._has_compared_repeats:
            self._compare_repeats()
        return step

    def _check_that_it_lives(self, step: Step) -> None:
        """It has had its queue to finish, so lone requests that all fail show more than load."""
        for pause_s in (0, 0.2, 0.5) if self._steps or len(step.answered_ms) else ():
            time.sleep(pause_s)
            if not self._sender.closed(1, 0, self._timeout_s).requests[0].error:
                return
        raise WireError(
            "unavailable",
            f"The node stopped answering {self.spent_s:.0f} s into its trials, so there is no "
            f"count. {self._sender.last_failure}",
        )

    def _compare_repeats(self) -> None:
        """The first lone requests again, as soon as any has had to be repeated."""
        self._has_compared_repeats = True
        if isinstance(deck := self._sender.source, Deck):
            deck.rewind()
            run = self._sender.closed(1, self._budget_s / 30, self._timeout_s, most=_PAIRS)
            again_ms = defaultdict(list)
            for each in run.requests:
                if each.body in self._first_ms and not each.error:
                    again_ms[each.body].append(each.latency_ms)
            pairs_ms = [(self._first_ms[x], float(np.median(its))) for x, its in again_ms.items()]
            self._repeat_speedup = caches.speedup(pairs_ms)
