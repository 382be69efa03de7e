"""The load generator: a closed loop for capacity, and planned arrivals for tails."""

import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from typing import Any, NamedTuple

import numpy as np

from helpers.cluster.traffic import Source, Target
from helpers.errors import WireError
from helpers.system import usage
from helpers.transport.tokens import Heard

MAX_REQUESTS = 10**7  # every one is kept in memory
_TICK_S = 0.01  # the longest sleep; one that overruns by as much again shows a stall of this host


class Request(NamedTuple):
    planned_s: float  # from the end of the warm-up
    lag_ms: float  # from then until it was sent
    latency_ms: float  # from then until it ended, so a stalled sender hides nothing
    node: str
    error: str
    ttft_ms: float = math.nan  # from then until the first token, if the reply was streamed
    input_tokens: int = 0  # as the server counts them
    output_tokens: int = 0
    body: int = 0
    is_repeat: bool = False
    held_ms: float = 0  # of its latency, what the generator or its host may have caused


class Run(NamedTuple):
    requests: list[Request]  # in the order of the plan
    seconds: float  # of sending, after the warm-up
    used: usage.Used  # in that time
    was_capped: bool  # whether a request had to wait for a client


def arrivals(rate_per_s: float, start_s: float, seed: Any, every: int = 1) -> Iterator[float]:
    """At that rate, as one of `every` nodes gets them when Poisson arrivals are dealt in turn."""
    rng, moment = np.random.default_rng(seed), start_s
    while True:
        yield (moment := moment + rng.gamma(every, 1 / (every * rate_per_s)))


class Sender(ExitStack):
    """Connections are made as they are needed, and kept from run to run. The last that was freed is
    used first, as in any client's pool, since some servers spend a thread on each."""

    def __init__(self, target: Target, source: Source, clients: int) -> None:
        super().__init__()
        self.source, self.clients, self.target = source, clients, target
        self.last_failure: WireError | None = None
        self._free: list[Any] = []
        self._lock = threading.Lock()
        self._threads = ThreadPoolExecutor(clients)

    def __exit__(self, *details: Any) -> Any:
        self._threads.shutdown(wait=details[0] is None, cancel_futures=True)
        return super().__exit__(*details)

    def open_all(self, greet: Callable[[Any], object]) -> None:
        """Connect now, so that no request pays for that."""
        self._free += [self._connect() for _ in range(self.clients - len(self._free))]
        list(self._threads.map(greet, self._free))

    def planned(
        self,
        plan_s: Iterable[float],
        seconds: float,
        timeout_s: float,
        warm_up_s: float = 0,
        gives_up: Callable[[Request], bool] = lambda request: False,
    ) -> Run:
        """It sends no more once `gives_up`, which is shown each request as that ends."""

        def send(planned_s: float) -> None:
            if gives_up(self._send(course, planned_s, timeout_s)):
                course.is_over = True

        was_capped = False
        with _Course(warm_up_s) as course:
            for sent, planned_s in enumerate(plan_s):
                if planned_s >= seconds or not course.wait_until(planned_s):
                    break
                was_capped |= sent - len(course.requests) >= self.clients
                course.start(self._threads, send, planned_s)
            course.wait_until(seconds)
        return course.run(was_capped)

    def closed(
        self,
        at_once: int,
        seconds: float,
        timeout_s: float,
        warm_up_s: float = 0,
        least: int = 1,
        most: int = MAX_REQUESTS,
    ) -> Run:
        """Each client sends again as soon as it has a reply, from `least` to `most` times."""

        def client() -> None:
            for sent in range(min(most, MAX_REQUESTS // at_once)):
                if course.is_over or (course.now() >= seconds and sent >= least):
                    return
                if self._send(course, course.now(), timeout_s).error:
                    time.sleep(_TICK_S)  # a refused client would spin

        with _Course(warm_up_s) as course:
            for _ in range(at_once):
                course.start(self._threads, client)
            while course.under_way and course.now() < seconds:
                course.wait_until(min(seconds, course.now() + _TICK_S))
        return course.run(was_capped=False)

    def _send(self, course: "_Course", planned_s: float, timeout_s: float) -> Request:
        with self._lock:
            drawn, connection = self.source.draw(), self._free.pop() if self._free else None
        lag_s, node, error, reply = course.now() - planned_s, "", "", Heard()
        connection = connection or self._connect()
        try:
            if lag_s > timeout_s:  # or a hung server would hold us for hours
                error = "not_sent"
            else:
                node, reply = self.target.send(connection, drawn.content, timeout_s)
        except WireError as failure:
            self.last_failure, error = failure, failure.code
        request = Request(
            planned_s,
            lag_ms=1000 * lag_s,
            latency_ms=1000 * (course.now() - planned_s),
            node=node,
            error=error,
            ttft_ms=1000 * ((reply.first_token_at or math.nan) - course.zero - planned_s),
            input_tokens=reply.input_tokens,
            output_tokens=reply.output_tokens,
            body=drawn.body,
            is_repeat=drawn.is_repeat,
        )
        self._free.append(connection)
        course.requests.append(request)
        return request

    def _connect(self) -> Any:
        return self.enter_context(closing(self.target.connect()))


class _Course:
    """One run's clock and its requests. The block ends when all that were started have ended."""

    def __init__(self, warm_up_s: float) -> None:
        self.zero = time.perf_counter() + warm_up_s
        self.requests: list[Request] = []
        self.is_over = False
        self.under_way: set[Any] = set()
        self._faults: list[BaseException] = []
        self._stalled_s = [(-warm_up_s, 0.0)]  # by each moment, in all
        self._before: usage.Reading | None = None

    def __enter__(self) -> "_Course":
        return self

    def __exit__(self, kind: Any, *_: Any) -> None:
        self._seconds = max(self.now(), 1e-6)
        self._used = usage.since(self._before or usage.reading())
        try:
            while self.under_way and not kind:
                self._sleep(_TICK_S)
        finally:
            self.is_over = True
        if self._faults and not kind:
            raise self._faults[0]

    def now(self) -> float:
        return time.perf_counter() - self.zero

    def start(self, threads: ThreadPoolExecutor, work: Callable[..., None], *given: Any) -> None:
        self.under_way.add(future := threads.submit(work, *given))
        future.add_done_callback(self._ended)

    def wait_until(self, moment_s: float) -> bool:
        """False if the run was given up before then."""
        while not self.is_over:
            if self._before is None and self.now() >= 0:
                self._before = usage.reading()
            if (left_s := moment_s - self.now()) <= 0:
                return True
            self._sleep(min(left_s, _TICK_S))
        return False

    def run(self, was_capped: bool) -> Run:
        moments_s, totals_s = np.array(self._stalled_s).T

        def with_held(each: Request) -> Request:
            ends_s = each.planned_s + np.array([each.lag_ms, each.latency_ms]) / 1000
            stalled_s = np.ptp(np.interp(ends_s, moments_s, totals_s))
            return each._replace(held_ms=each.lag_ms + 1000 * float(stalled_s))

        return Run(
            list(map(with_held, sorted(self.requests))), self._seconds, self._used, was_capped
        )

    def _sleep(self, seconds: float) -> None:
        due_s = self.now() + seconds
        time.sleep(seconds)
        if (over_s := self.now() - due_s) > _TICK_S:
            total_s = self._stalled_s[-1][1]
            self._stalled_s += [(due_s, total_s), (due_s + over_s, total_s + over_s)]

    def _ended(self, future: Any) -> None:
        if not future.cancelled() and future.exception():
            self._faults.append(future.exception())
            self.is_over = True
        self.under_way.discard(future)
