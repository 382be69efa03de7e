"""The published cluster in virtual time: our scheduler's policies in front of modelled boards."""

from collections.abc import Generator, Sequence
from typing import Any

import numpy as np
import simpy

from helpers.cluster.board import TOP_MHZ, Board, Setup, Timings
from helpers.cluster.policies import Node
from helpers.cluster.simulator import VirtualScheduler

_WARM_UP_MS = 1500


def simulate(
    timings: Timings,
    requests: int,
    *,
    nodes: int = 3,
    connections: int = 2,
    clients: int = 36,
    rate_per_s: float | None = None,
    policy: str = "round-robin",
    stale: bool = False,
    heartbeat_s: float = 2,
    cap_mhz: float = TOP_MHZ,
    seed: int = 0,
) -> dict[str, float]:
    """Throughput, latencies and use over `requests` replies, after a warm-up.

    Clients form a closed loop, unless `rate_per_s` gives Poisson arrivals. `cap_mhz` is for the
    first board. The scheduler's host and its link have no limit here.
    """
    env, rng = simpy.Environment(), np.random.default_rng(seed)
    setups = [
        Setup(**timings.model_dump(), cap_mhz=TOP_MHZ if i else cap_mhz, seed=1000 * seed + i)
        for i in range(nodes)
    ]
    boards = [Board(env, setup) for setup in setups]
    scheduler = VirtualScheduler(env, boards, policy, stale, connections)
    replies: list[tuple[float, int]] = []  # latency, and the node or -1
    enough = env.event()

    def heartbeats(node: Node) -> Generator[Any, Any, None]:
        pause_ms = 1000 * heartbeat_s * rng.random()
        while True:
            scheduler.hear(node)
            yield env.timeout(pause_ms)
            pause_ms = 1000 * heartbeat_s

    def request() -> Generator[Any, Any, None]:
        sent = env.now
        yield env.timeout(timings.hop_ms)
        answered = yield from scheduler.forward()
        if env.now > _WARM_UP_MS and not enough.triggered:
            replies.append((env.now - sent, answered))
            if len(replies) == requests:
                enough.succeed()

    def client() -> Generator[Any, Any, None]:
        while True:
            yield from request()

    def arrivals(gap_ms: float) -> Generator[Any, Any, None]:
        while True:
            yield env.timeout(rng.exponential(gap_ms))
            env.process(request())

    sources = [arrivals(1000 / rate_per_s)] if rate_per_s else [client() for _ in range(clients)]
    for process in [*map(heartbeats, scheduler.devices), *sources]:
        env.process(process)
    env.run(until=enough)
    return _summary(np.array(replies), boards, env.now)


def _summary(replies: Any, boards: Sequence[Board], now_ms: float) -> dict[str, float]:
    latency, node = replies[replies[:, 1] >= 0].T
    p50, p95, p99 = np.percentile(latency, [50, 95, 99], method="inverted_cdf")
    medians = [np.median(latency[node == each]) for each in np.unique(node)]
    return {
        "throughput_per_s": 1000 * len(latency) / (now_ms - _WARM_UP_MS),
        "p50_ms": p50,
        "p95_ms": p95,
        "p99_ms": p99,
        "spread": max(medians) / min(medians),
        "error_share": 1 - len(latency) / len(replies),
        "npu_use": sum(board.npu_busy_ms for board in boards) / len(boards) / now_ms,
        "transport_use": sum(board.transport_busy_ms for board in boards) / len(boards) / now_ms,
    }
