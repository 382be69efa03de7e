"""Any node as a SimPy model: a few slots that work at once, and a queue in front of them."""

import heapq
from collections import deque
from collections.abc import Generator, Hashable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
import simpy


@dataclass(frozen=True)
class NodeModel:
    """Requests wait, in order of arrival, for one of `slots`.

    With `contention` 0 a request takes as long beside others as it does alone. With 1, two take
    twice as long, as when they share one core.
    """

    service_ms: tuple[float, ...]  # of requests that had the node to themselves, rising
    slots: int = 1
    contention: float = 0

    def stretch(self, running: int) -> float:
        """How many times as long a request takes while so many run."""
        return 1 + self.contention * (running - 1)

    @property
    def mean_ms(self) -> float:
        return float(np.mean(self.service_ms))

    @property
    def capacity_per_s(self) -> float:
        return 1000 * self.slots / (self.mean_ms * self.stretch(self.slots))

    def alone_ms(self, percent: float) -> float:
        """A percentile of the latency on an idle node."""
        return percentile(self.service_ms, percent)


def percentile(values: Any, percent: float) -> float:
    """The least value that at least `percent` of them do not exceed."""
    return float(np.percentile(values, percent, method="inverted_cdf"))


class SlottedNode:
    """Each request takes the next of `work_ms`: the time that it would need alone."""

    def __init__(self, env: simpy.Environment, model: NodeModel, work_ms: Iterator[float]) -> None:
        self._env, self._model, self._work_ms = env, model, work_ms
        # All that run advance alike, so one odometer of work done serves for them all.
        self._done_ms = self._read_at = 0.0
        self._running: list[tuple[float, int, simpy.Event]] = []  # by the reading at which it ends
        self._waiting: deque[tuple[float, simpy.Event]] = deque()
        self._order, self._alarm = count(), env.event()

    def serve(self, connection: Hashable) -> Generator[Any, Any, tuple[float, float]]:
        """One request. It gives its time at work, and in the node."""
        arrived, work_ms, ended = self._env.now, next(self._work_ms), self._env.event()
        self._waiting.append((work_ms, ended))
        if len(self._running) < self._model.slots:
            self._advance()
            self._start_the_next()
        yield ended
        return work_ms, self._env.now - arrived

    def report(self) -> dict[str, Any]:
        """Nothing, like any server that is not ours."""
        return {}

    def _advance(self) -> None:
        if self._running:
            passed_ms = self._env.now - self._read_at
            self._done_ms += passed_ms / self._model.stretch(len(self._running))
        self._read_at = self._env.now

    def _start_the_next(self) -> None:
        """If one waits. Then set the alarm for whichever ends first."""
        if self._waiting:
            work_ms, ended = self._waiting.popleft()
            heapq.heappush(self._running, (self._done_ms + work_ms, next(self._order), ended))
        if self._running:
            left_ms = max(0, self._running[0][0] - self._done_ms)
            self._alarm = self._env.timeout(left_ms * self._model.stretch(len(self._running)))
            self._alarm.callbacks.append(self._finish)

    def _finish(self, alarm: simpy.Event) -> None:
        if alarm is self._alarm:  # or else an arrival has changed the pace since it was set
            self._advance()
            heapq.heappop(self._running)[2].succeed()
            self._start_the_next()
