"""Nodes that each serve one request at a time, while requests arrive at random."""

import heapq
from typing import Any

import numpy as np

MOST_NODES = 4096


def p99_s(service_s: Any, nodes: int, rate_per_s: float) -> float:
    """A request goes to the first node that is free, and takes one of the times in `service_s`."""
    rng, count = np.random.default_rng(0), 4000 + 40 * nodes
    arrivals, services = (
        rng.exponential(1 / rate_per_s, count).cumsum(),
        rng.choice(service_s, count),
    )
    free_at, latencies = [0.0] * nodes, []
    for arrival, service in zip(arrivals, services, strict=True):
        done = max(arrival, free_at[0]) + service
        heapq.heapreplace(free_at, done)
        latencies.append(done - arrival)
    return float(np.percentile(latencies, 99))


def nodes_for(service_s: Any, rate_per_s: float, limit_s: float) -> int | None:
    """None if one request alone can pass the limit, or if over MOST_NODES are needed."""
    nodes = int(rate_per_s * np.mean(service_s) / 0.95) + 1
    if np.max(service_s) > limit_s or nodes > MOST_NODES:
        return None
    while p99_s(service_s, nodes, rate_per_s) > limit_s:
        nodes += 1 + nodes // 50
    return nodes
