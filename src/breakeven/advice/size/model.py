"""A rough model of a node. It gives the search its first guess, and never a confirmed count."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from breakeven.advice.size.record import Load, Question, Tried
from helpers.cluster.simulator import replay
from helpers.cluster.slots import NodeModel, percentile

_REQUESTS = 4000  # in a simulation, unless more are asked for
_MOST_NODES, _MOST_SLOTS = 32, 256  # in one; a larger cluster counts as several, and so needs more
_FULLEST, _EMPTIEST = 0.97, 0.02  # the loads that are simulated


def of_times(times_ms: Any, slots: int = 1, contention: float = 0) -> NodeModel:
    """From the times of lone requests."""
    count = min(len(times_ms), 1000)
    ranks = (np.arange(count) + 0.5) / count
    return NodeModel(tuple(np.quantile(times_ms, ranks, method="inverted_cdf")), slots, contention)


def fitted(tried: Tried) -> NodeModel:
    """With the fewest slots that give the capacity which it showed."""
    gain = max(1, tried.capacity_per_s * float(np.mean(tried.alone_ms)) / 1000)
    slots = math.ceil(gain - 0.1)
    return of_times(tried.alone_ms, slots, max(0, slots / gain - 1) / max(1, slots - 1))


@lru_cache(maxsize=256)
def p99_ms(model: NodeModel, load: Load, nodes: int = 1, requests: int = _REQUESTS) -> float:
    """Of so many nodes behind a least-queue balancer, which gets `load`. It is infinite where the
    queues would grow for ever."""
    busy = load.rate_per_s / (nodes * model.capacity_per_s)
    if busy >= 1:
        return math.inf
    nodes = min(nodes, max(2, min(_MOST_NODES, _MOST_SLOTS // model.slots)))
    rng = np.random.default_rng(0)
    # Just the model's times and just the rate, so that chance moves neither the load nor the tail.
    work_ms = rng.permutation(np.resize(rng.permutation(model.service_ms), requests))
    gaps = rng.gamma(load.every, size=requests)
    gaps_ms = 1000 * gaps / gaps.mean() / (busy * nodes * model.capacity_per_s)
    return percentile(replay(model, nodes, gaps_ms.cumsum(), work_ms), 99)


def fewest_in_turn(model: NodeModel, question: Question) -> int | None:
    """Behind the question's own balancer."""
    return _fewest(model, question, lambda nodes: p99_ms(model, question.share(nodes)))


def fewest_by_queue(model: NodeModel, question: Question, requests: int = _REQUESTS) -> int | None:
    """Behind one that sends each request to the shortest queue."""
    whole = Load(question.rate_per_s)
    return _fewest(model, question, lambda nodes: p99_ms(model, whole, nodes, requests))


def _fewest(model: NodeModel, question: Question, p99_of: Callable[[int], float]) -> int | None:
    """To 1% where that is over a hundred. None if no count will do."""
    limit_ms, busy = question.limits.p99_ms, question.rate_per_s / model.capacity_per_s
    if model.alone_ms(99) > limit_ms:
        return None
    enough = math.floor(busy / _FULLEST) + 1
    too_few, stride = enough - 1, max(1, enough // 16)
    while p99_of(enough) > limit_ms:
        if busy / enough < _EMPTIEST and enough > 4:
            return None
        too_few, enough, stride = enough, enough + stride, 2 * stride
    while enough - too_few > max(1, enough // 100):
        middle = (too_few + enough) // 2
        too_few, enough = (too_few, middle) if p99_of(middle) <= limit_ms else (middle, enough)
    return enough
