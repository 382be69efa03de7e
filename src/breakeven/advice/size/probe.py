"""Measuring one node within a stated time: its service times, its slots, and a check of both."""

import math
import time
from collections.abc import Callable
from itertools import cycle, takewhile
from typing import Any

import numpy as np

from breakeven.advice.size import checks, fit
from breakeven.advice.size.checks import Check, Probed
from breakeven.advice.size.closed_loop import ClosedLoop
from breakeven.advice.size.fit import CLEAR_GAIN, Fit, Step
from breakeven.words import about, duration
from helpers.cluster import load
from helpers.errors import InputError, WireError
from helpers.transport import Credentials
from helpers.transport.interface import Arrays

CHECKED_LOADS = (0.5, 0.8)  # as shares of the capacity that was found
_FIT_SHARE, _CHECK_SHARE, _STEP_SHARE = 0.6, 0.16, 0.025  # of the time; the rest is for sums
_FEWEST_REQUESTS = 30  # that the time must have room for
_MOST_IN_A_CHECK = 3000
_ENOUGH_SHARERS = 8  # a node that shares its time among so many is like one that does among all
_SHARING = 0.8  # the contention from which a node counts as sharing its time
_TURNED_AWAY = ("resource_exhausted", "unavailable")


def probe(
    url: str,
    model: str,
    arrays: Arrays,
    seconds: float,
    *,
    most_at_once: int = 64,
    credentials: Credentials | None = None,
    seed: int = 0,
    progress: Callable[[str], None] = lambda text: None,
) -> Probed:
    """The time starts after one request, which may have to load the model."""
    with ClosedLoop(url, model, arrays, max(60, seconds), credentials) as loop:
        loop.step(1, 0)
    with ClosedLoop(url, model, arrays, max(5, seconds / 2), credentials) as loop:
        ramp = _Ramp(loop, url, seconds, most_at_once, progress)
        found = ramp.fitted()

    def check(share: float) -> Check:
        rate_per_s = share * found.model.capacity_per_s
        length_s = min(_CHECK_SHARE * seconds, _MOST_IN_A_CHECK / rate_per_s)
        plan: dict[str, Any] = {"rate_per_s": rate_per_s, "warm_up_s": 0.1 * length_s, "seed": seed}
        plan["seed"] += round(100 * share)
        planned_s = schedule(0.9 * length_s, **plan)
        draws = int(np.clip(500 * seconds / len(planned_s), 10, 40))
        prediction = checks.predicted(found, [planned_s], draws)
        ramp.say(
            f"checking at {about(rate_per_s)} requests a second, where the model predicts a p99 "
            f"of {about(prediction.p99_ms.value)} ms"
        )
        _, requests = load.generate(
            url,
            model,
            arrays,
            max(0.9 * length_s, planned_s[-1] + 1e-6),
            clients=ramp.most_at_once,
            timeout_s=max(1, 0.05 * seconds, 3 * prediction.p99_ms.high / 1000),
            credentials=credentials,
            **plan,
        )
        return checks.checked(found, share, prediction, requests)

    return Probed(
        fit=found,
        checks=list(map(check, CHECKED_LOADS)),
        refused_at_once=ramp.refused_at_once,
        generator_cores=ramp.generator_cores,
    )


def schedule(seconds: float, rate_per_s: float, warm_up_s: float, seed: int) -> Any:
    """When the load generator will send, given the same. At least one is after the warm-up."""
    planned_s = list(
        takewhile(lambda at: at < seconds, load.arrivals(rate_per_s, -warm_up_s, seed))
    )
    if not planned_s or planned_s[-1] < 0:
        planned_s.append(next(at for at in load.arrivals(rate_per_s, -warm_up_s, seed) if at >= 0))
    return np.array(planned_s)


class _Ramp:
    """Twice as many requests at once, for as long as the node then completes more. The rest of the
    time goes in turn to one at once, to as many as it has slots, and to twice that."""

    def __init__(
        self,
        loop: ClosedLoop,
        url: str,
        seconds: float,
        most_at_once: int,
        progress: Callable[[str], None],
    ) -> None:
        self._loop, self._url, self._seconds, self._progress = loop, url, seconds, progress
        self._began = time.perf_counter()
        self._steps: list[Step] = []
        self.most_at_once, self.generator_cores = most_at_once, 0.0
        self.refused_at_once: int | None = None

    def say(self, text: str) -> None:
        self._progress(f"{time.perf_counter() - self._began:3.0f} of {self._seconds:g} s: {text}")

    def fitted(self) -> Fit:
        empty_ms = self._loop.empty_call_ms()
        self._warm_up()
        self._scout()
        found = fit.of_steps(self._steps, empty_ms)
        for stage in cycle(("alone", "full", "overfull")):
            at_once = min(_at_once(stage, found), self.most_at_once)
            if not self._has_room_for(1):
                break
            self._take(at_once if self._has_room_for(at_once) else 1)
            if stage == "overfull":
                found = fit.of_steps(self._steps, empty_ms)
                timed = sum(len(step.latencies_ms) for step in self._steps)
                capacity = about(found.model.capacity_per_s)
                self.say(f"{timed:,} requests timed; it completes up to {capacity} a second")
        return fit.of_steps(self._steps, empty_ms)

    def _warm_up(self) -> None:
        usual_s = min(self._loop.step(1, self._seconds / 100).latencies_ms) / 1000
        if usual_s * _FEWEST_REQUESTS > self._seconds:
            usual_s = min(usual_s, self._loop.step(1, 0).latencies_ms[0] / 1000)  # or was a stall
        if usual_s * _FEWEST_REQUESTS > self._seconds:
            raise InputError(
                f"{self._url}: one request takes {duration(usual_s)}, so {self._seconds:g} s are "
                f"too few to size it. Give it {math.ceil(usual_s * _FEWEST_REQUESTS * 1.2):,} s at "
                f"the least, and {math.ceil(usual_s * 600):,} s for a good view of its slow ones."
            )

    def _scout(self) -> None:
        at_once, best_per_s = 1, 0.0
        while step := self._take(at_once):
            mean_ms = float(np.mean(step.latencies_ms))
            per_s = 1000 * at_once / mean_ms
            self.say(f"{at_once} at once: {about(per_s)} a second, {about(mean_ms)} ms each")
            more = min(2 * at_once, self.most_at_once)
            if per_s < CLEAR_GAIN * best_per_s or more == at_once or not self._has_room_for(more):
                return
            at_once, best_per_s = more, max(per_s, best_per_s)

    def _has_room_for(self, at_once: int) -> bool:
        """A step with several clients lasts for at least three of its latencies."""
        nearest = [step for step in self._steps if step.at_once <= at_once]
        like = max(reversed(nearest), key=lambda step: step.at_once)
        latency_s = float(np.median(like.latencies_ms)) / 1000 * at_once / like.at_once
        needed_s = max(_STEP_SHARE * self._seconds / 2, latency_s * (3 if at_once > 1 else 1))
        return time.perf_counter() + needed_s < self._began + _FIT_SHARE * self._seconds

    def _take(self, at_once: int) -> Step | None:
        """None if the node turned requests away. It is then never sent so many again."""
        began, used_s = time.perf_counter(), time.process_time()
        try:
            step = self._loop.step(at_once, _STEP_SHARE * self._seconds)
        except WireError as error:
            if at_once == 1 or error.code not in _TURNED_AWAY:
                raise
            self.refused_at_once = at_once
            self.most_at_once = max(x.at_once for x in self._steps if x.at_once < at_once)
            self.say(f"{at_once} at once: it turned some away")
            return None
        cores = (time.process_time() - used_s) / (time.perf_counter() - began)
        self.generator_cores = max(self.generator_cores, cores)
        self._steps.append(step)
        return step


def _at_once(stage: str, found: Fit) -> int:
    """One request, one for each slot, or twice that, to see whether there are more slots."""
    slots = found.model.slots
    if stage == "alone":
        return 1
    is_settled = found.is_full and slots >= _ENOUGH_SHARERS and found.model.contention > _SHARING
    return slots if stage == "full" or is_settled else 2 * slots
