"""An RK3576 board as a SimPy model. The simulator runs it in virtual time, and a node in real time.

A request waits for its connection, which carries one at a time; joins a bounded queue for eight
workers, which share a two-core NPU; and travels back. Times are in milliseconds, and lognormal.
"""

import heapq
import math
from collections import deque
from collections.abc import Generator, Hashable, Iterator
from typing import Annotated, Any

import numpy as np
import simpy
from pydantic import BaseModel, ConfigDict, Field

TOP_MHZ = 2208
_WORKERS, _NPU_CORES = 8, 2
_UNFAIR_MS = 2000
# Heat is not fitted. It is set so that a fanless board under load settles near the published
# 86.8 °C and 816 MHz.
_AMBIENT_C, _THROTTLE_C, _MHZ_PER_C, _LOWEST_MHZ = 25, 80, 205, 408
_FULL_LOAD_PER_MS, _RISE_C = 0.13, {True: 30, False: 86}  # by fan

_Positive = Annotated[float, Field(gt=0, le=1e5)]


class Timings(BaseModel):
    """The defaults were fitted by the `full` protocol of notebooks/scaleout/simulator.ipynb."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    hop_ms: _Positive = 8.05  # client to scheduler and back; only the simulator adds it
    connection_ms: _Positive = 1.95  # a message takes this on its connection,
    shared_ms: _Positive = 6.66  # and this again for each connection that is in use
    transport_sigma: _Positive = 0.295
    overtaking_sigma: _Positive = 0.225  # of the wait for a connection
    unfairness_sigma: _Positive = 0.0738  # of a connection's share of the transport
    worker_ms: _Positive = 12.7
    npu_ms: _Positive = 12.4
    worker_sigma: _Positive = 0.598
    return_ms: _Positive = 3.54
    # With the CPU s times slower, the transport takes 1 + slope (s - 1)^exponent times as long,
    # and the return s^exponent times.
    transport_slope: _Positive = 0.0337
    transport_exponent: _Positive = 1.87
    return_exponent: _Positive = 0.561


class Setup(Timings):
    cap_mhz: Annotated[float, Field(ge=100, le=TOP_MHZ)] = TOP_MHZ
    fan: bool = True
    heating: _Positive = 1  # against the hottest published board
    thermal_s: _Positive = 300  # time constant
    time_scale: _Positive = 1  # real seconds to an emulated one
    seed: Annotated[int, Field(ge=0)] = 0


def _lognormal(rng: np.random.Generator, sigma: float) -> Iterator[float]:
    """With a mean of 1."""
    while True:
        yield from np.exp(sigma * rng.standard_normal(512) - sigma**2 / 2).tolist()


class Board:
    def __init__(self, env: simpy.Environment, setup: Setup, queue: int = 32) -> None:
        self._env, self._setup, self._queue = env, setup, queue
        rngs = np.random.default_rng(setup.seed).spawn(4)
        self._transport = _lognormal(rngs[0], setup.transport_sigma)
        self._work = _lognormal(rngs[1], setup.worker_sigma)
        self._overtaking = _lognormal(rngs[2], setup.overtaking_sigma)
        self._unfairness = _lognormal(rngs[3], setup.unfairness_sigma)
        self._shares: dict[Hashable, float] = {}
        self._shared_until = 0.0
        self._waiting: dict[Hashable, list[Any]] = {}  # a heap for each connection in use
        self._workers, self._cores = [0.0] * _WORKERS, [0.0] * _NPU_CORES  # when each is free
        self._starts: deque[float] = deque()
        self._temperature_c, self._heated_at = float(_AMBIENT_C), 0.0
        self._begun = self._refused = 0
        self.npu_busy_ms = self.transport_busy_ms = 0.0

    def serve(self, connection: Hashable) -> Generator[Any, Any, tuple[float, float] | None]:
        """One request. It gives its time on a worker and in the node, or None if it is refused."""
        env, setup = self._env, self._setup
        if connection in self._waiting:
            # HTTP/2 interleaves a connection's messages, so they do not end in order.
            line, turn = self._waiting[connection], env.event()
            usual_ms = (len(line) + 1) * (
                setup.connection_ms + len(self._waiting) * setup.shared_ms
            )
            heapq.heappush(line, (env.now + usual_ms * next(self._overtaking), id(turn), turn))
            yield turn
        else:
            self._waiting[connection] = []
        slower, sharing = TOP_MHZ / self._mhz(), self._sharing(connection)
        carried_ms = (setup.connection_ms + sharing * setup.shared_ms) * next(self._transport)
        carried_ms *= 1 + setup.transport_slope * (slower - 1) ** setup.transport_exponent
        self.transport_busy_ms += carried_ms / sharing
        yield env.timeout(carried_ms)
        if self._waiting[connection]:
            heapq.heappop(self._waiting[connection])[2].succeed()
        else:
            del self._waiting[connection]
        self._begun += 1
        if self._queued() >= self._queue and self._workers[0] > env.now:
            self._refused += 1
            return None
        arrived, (started, ended) = env.now, self._book()
        yield env.timeout(ended - arrived + setup.return_ms * slower**setup.return_exponent)
        return ended - started, ended - arrived

    def report(self) -> dict[str, Any]:
        """What a heartbeat says. Requests that wait for a connection cannot be seen from here."""
        return {
            "mhz": self._mhz(),
            "temperature_c": self._temperature_c,
            "queued": self._queued(),
            "running": sum(free > self._env.now for free in self._workers),
            "failed_share": self._refused / max(1, self._begun),
        }

    def _sharing(self, connection: Hashable) -> float:
        """One over this connection's share of the transport. TCP does not share evenly, and a
        connection that falls behind stays behind for a while."""
        if self._env.now >= self._shared_until:
            self._shares, self._shared_until = {}, self._env.now + _UNFAIR_MS
        for other in self._waiting:
            if other not in self._shares:
                self._shares[other] = next(self._unfairness)
        return sum(map(self._shares.__getitem__, self._waiting)) / self._shares[connection]

    def _book(self) -> tuple[float, float]:
        """Workers and NPU serve in order of arrival, so a request's times are known at once."""
        setup, started = self._setup, max(self._env.now, self._workers[0])
        npu_ms = setup.npu_ms * next(self._work)
        ended = max(started + setup.worker_ms * next(self._work), self._cores[0]) + npu_ms
        heapq.heapreplace(self._workers, ended)
        heapq.heapreplace(self._cores, ended)
        self._starts.append(started)
        self.npu_busy_ms += npu_ms / _NPU_CORES
        power = setup.heating * (0.7 + 0.3 * self._mhz() / TOP_MHZ) / _FULL_LOAD_PER_MS
        self._temperature_c += _RISE_C[setup.fan] * power / (1000 * setup.thermal_s)
        return started, ended

    def _queued(self) -> int:
        while self._starts and self._starts[0] <= self._env.now:
            self._starts.popleft()
        return len(self._starts)

    def _mhz(self) -> float:
        cooled = math.exp((self._heated_at - self._env.now) / (1000 * self._setup.thermal_s))
        self._temperature_c = _AMBIENT_C + (self._temperature_c - _AMBIENT_C) * cooled
        self._heated_at = self._env.now
        throttled = TOP_MHZ - _MHZ_PER_C * (self._temperature_c - _THROTTLE_C)
        return min(self._setup.cap_mhz, max(throttled, _LOWEST_MHZ))
