"""What an engineer would work out without a simulator, from the same survey of a node."""

import math

from scipy.optimize import brentq

from helpers.cluster.slots import NodeModel


def nodes_by_capacity(model: NodeModel, rate_per_s: float, limit_ms: float) -> int | None:
    """The rate over the capacity, rounded up. It expects the p99 of an idle node."""
    return math.ceil(rate_per_s / model.capacity_per_s) if model.alone_ms(99) <= limit_ms else None


def mmc_p99_ms(model: NodeModel, nodes: int, rate_per_s: float) -> float:
    """Erlang's M/M/c: one queue for all slots, and service times that are exponential."""
    servers, service_ms = nodes * model.slots, 1000 * model.slots / model.capacity_per_s
    busy = rate_per_s * service_ms / 1000
    if busy >= servers:
        return math.inf
    blocked = 1.0
    for count in range(1, servers + 1):
        blocked = busy * blocked / (count + busy * blocked)
    waits = blocked / (1 - busy / servers * (1 - blocked))
    spare = servers - busy  # a wait is exponential too, and ends this many times as fast

    def share_over(time: float) -> float:
        """Of the latencies; `time` is in mean service times."""
        if math.isclose(spare, 1):
            after_a_wait = (1 + time) * math.exp(-time)
        else:
            after_a_wait = (spare * math.exp(-time) - math.exp(-spare * time)) / (spare - 1)
        return (1 - waits) * math.exp(-time) + waits * after_a_wait

    time = brentq(lambda time: share_over(time) - 0.01, 0, 20 + 20 / spare)
    return service_ms * time


def nodes_by_mmc(model: NodeModel, rate_per_s: float, limit_ms: float) -> int | None:
    if mmc_p99_ms(model, 1, 0) >= limit_ms:
        return None
    nodes = math.floor(rate_per_s / model.capacity_per_s) + 1
    while mmc_p99_ms(model, nodes, rate_per_s) > limit_ms:
        nodes += 1
    return nodes
