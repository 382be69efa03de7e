"""Clusters of one kind of node under Poisson arrivals: their p99, and the fewest that will do."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.stats import binom

from breakeven.advice.size.fit import Fit
from helpers.cluster.simulator import replay
from helpers.cluster.slots import NodeModel, percentile

SCHEDULER_MS = 1.5  # allowed for the hop through a scheduler, which a single node does without
LEAST_MARGIN = 0.05  # a plan is for nodes that are at least this much slower than the one measured
_FULLEST, _EMPTIEST = 0.98, 0.02  # the loads that are tried
_MOST_NODES, _MOST_SLOTS = 32, 256  # in a simulation
ROUGH, FINE = 8_000, 60_000  # requests in one
_CLOSE = 1.5  # a rough p99 within this factor of the limit is worked out finely


class Count(NamedTuple):
    """Each is None where no count will do."""

    nodes: int | None  # with the margin
    low: int | None
    high: int | None


def simulated_nodes(model: NodeModel) -> int:
    """A larger cluster is taken as several of this size. That errs towards more nodes, since the
    more there are to choose from, the less a request waits."""
    return max(2, min(_MOST_NODES, _MOST_SLOTS // model.slots))


def p99_ms(model: NodeModel, nodes: int, rate_per_s: float, requests: int = FINE) -> float:
    """In the long run. It is infinite where the queues would grow for ever."""
    load = rate_per_s / (nodes * model.capacity_per_s)
    if load >= 1:
        return math.inf
    hop_ms = SCHEDULER_MS if nodes > 1 else 0
    return hop_ms + _simulated_p99_ms(model, min(nodes, simulated_nodes(model)), load, requests)


@lru_cache(maxsize=256)
def _simulated_p99_ms(model: NodeModel, nodes: int, load: float, requests: int) -> float:
    """The counted requests have just the model's times and just the rate, in a random order, so
    that chance moves neither the load nor the tail."""
    rng = np.random.default_rng(0)
    requests = int(requests / max(1, nodes / 8) ** 0.5)  # large clusters are slow, and steady
    warm_up, times_ms = requests // 10, np.array(model.service_ms)
    ranks = ((np.arange(requests) + 0.5) / requests * len(times_ms)).astype(int)
    work_ms = np.concatenate([rng.choice(times_ms, warm_up), rng.permutation(times_ms[ranks])])
    span_ms = 1000 * len(work_ms) / (load * nodes * model.capacity_per_s)
    arrivals_ms = np.sort(rng.uniform(0, span_ms, len(work_ms)))
    return percentile(replay(model, nodes, arrivals_ms, work_ms)[warm_up:], 99)


def _holds(model: NodeModel, nodes: int, rate_per_s: float, limit_ms: float) -> bool:
    found_ms, alone_ms = p99_ms(model, nodes, rate_per_s, ROUGH), model.alone_ms(99)
    # Only the wait is subject to chance.
    if (limit_ms - alone_ms) / _CLOSE < found_ms - alone_ms < (limit_ms - alone_ms) * _CLOSE:
        found_ms = p99_ms(model, nodes, rate_per_s)
    return found_ms <= limit_ms


def fewest(model: NodeModel, rate_per_s: float, limit_ms: float) -> int | None:
    """The least count that keeps p99 within the limit; to 1% where that is over a hundred."""
    if model.alone_ms(99) > limit_ms:
        return None
    busy = rate_per_s / model.capacity_per_s
    enough = math.floor(busy / _FULLEST) + 1
    too_few, stride = enough - 1, max(1, enough // 16)
    while not _holds(model, enough, rate_per_s, limit_ms):
        if busy / enough < _EMPTIEST and enough > 4:
            return None
        too_few, enough, stride = enough, enough + stride, 2 * stride
    while enough - too_few > max(1, enough // 100):
        middle = (too_few + enough) // 2
        if _holds(model, middle, rate_per_s, limit_ms):
            enough = middle
        else:
            too_few = middle
    return enough


def highest_rate(model: NodeModel, limit_ms: float) -> float:
    """What one node sustains within the limit, to 1% of its capacity."""
    low, high = 0.0, model.capacity_per_s
    for _ in range(7):
        middle = (low + high) / 2
        low, high = (middle, high) if _holds(model, 1, middle, limit_ms) else (low, middle)
    return low


def margin(fit: Fit, slowdown: float = 1) -> float:
    """`slowdown` is what a check showed of the node."""
    return max(LEAST_MARGIN, fit.doubt, slowdown - 1)


def planned(fit: Fit, rate_per_s: float, limit_ms: float, slowdown: float = 1) -> int | None:
    """For nodes that are slower by the margin. Where the limit leaves no room for that on an idle
    node, the margin goes on the rate instead."""
    slower = 1 + margin(fit, slowdown)
    with_room = fewest(fit.model.sped_up(1 / slower), rate_per_s, limit_ms)
    return with_room or fewest(fit.model, slower * rate_per_s, limit_ms)


def with_range(
    fit: Fit, rate_per_s: float, limit_ms: float, slowdown: float = 1, tail_slowdown: float = 1
) -> Count:
    """`low` is for a node at the fast end of its interval. `high` is for one that is slower than
    the margin, or as slow as a check's p99 suggests, and whose tail is as long as it may be."""
    nodes = planned(fit, rate_per_s, limit_ms, slowdown)
    low = fewest(fit.model.sped_up(1 + fit.doubt), rate_per_s, limit_ms)
    if nodes is None:
        return Count(None, low, None)
    slowest = fit.model.sped_up(1 / max(1 + margin(fit, slowdown) + LEAST_MARGIN, tail_slowdown))
    high = fewest(slowest, rate_per_s, limit_ms / _tail_doubt(fit))
    return Count(nodes, min(low or nodes, nodes), high and max(high, nodes))


def _tail_doubt(fit: Fit) -> float:
    """The top of the 95% interval of the idle p99, over that p99."""
    top_rank = binom.ppf(0.975, fit.samples, 0.99) + 1
    return fit.model.alone_ms(min(100, 100 * top_rank / fit.samples)) / fit.model.alone_ms(99)


def is_surely_too_slow(fit: Fit, limit_ms: float) -> bool:
    """Whether so many lone requests were over the limit that chance cannot explain it."""
    over = np.mean(fit.model.transit_ms + np.array(fit.model.service_ms) > limit_ms)
    count = round(over * fit.samples)
    return count > 1 and binom.sf(count - 1, fit.samples, 0.01) < 0.025
