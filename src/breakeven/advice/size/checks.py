"""The model against a load that it was not fitted on: first predicted, and then measured."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from pydantic import BaseModel

from breakeven.advice.size.fit import Fit
from breakeven.stats import Estimate
from helpers.cluster.load import Request
from helpers.cluster.simulator import replay
from helpers.cluster.slots import percentile

_SLACK, _SLACK_MS = 1.1, 2  # what a measured p99 may lie outside its predicted range
_CLOSE = 0.1  # replies are together if no further apart than this share of a usual service time
_MORE_TOGETHER = 0.15  # than predicted, as a share of the replies
_MOST_SLOWDOWN = 3  # that a check is ever explained by


@dataclass(frozen=True)
class Prediction:
    """The range is over draws of the service times. The arrivals are known beforehand."""

    p99_ms: Estimate
    together_share: float


@dataclass(frozen=True)
class Check:
    load: float  # as a share of the capacity
    rate_per_s: float
    predicted: Prediction
    requests: int
    failed: int
    p99_ms: float | None  # of those that did not fail
    together_share: float
    is_sent_late: bool
    # If it was slower: how many times slower a node must be, to give its median and its p99.
    slowdown: float = 1
    tail_slowdown: float = 1

    @property
    def allowed_ms(self) -> tuple[float, float]:
        """A p99 between these is as predicted."""
        _, low, high = self.predicted.p99_ms
        return max(0, low / _SLACK - _SLACK_MS), _SLACK * high + _SLACK_MS

    @property
    def outcome(self) -> str:
        low, high = self.allowed_ms
        if self.p99_ms is None or self.failed > 0.01 * self.requests:
            return "failed"
        if self.p99_ms > high:
            return "slower"
        return "faster" if self.p99_ms < low else "as predicted"

    @property
    def is_bunched(self) -> bool:
        """Whether far more replies came together than the model gives, as a batch's do."""
        by_chance = 2 / np.sqrt(max(1, self.requests))
        return self.together_share - self.predicted.together_share > max(_MORE_TOGETHER, by_chance)


class Probed(BaseModel):
    """All that is known of one node. A run folder keeps it as JSON."""

    fit: Fit
    checks: list[Check] = []
    refused_at_once: int | None = None  # it turned requests away when sent so many
    generator_cores: float = 0  # the most that the sending process used

    @property
    def slowdown(self) -> float:
        """What the checks showed of most requests. One stall hardly moves it."""
        return max((each.slowdown for each in self.checks), default=1)

    @property
    def tail_slowdown(self) -> float:
        return max((each.tail_slowdown for each in self.checks), default=1)


def predicted(fit: Fit, schedules_s: Sequence[Any], draws: int, nodes: int = 1) -> Prediction:
    """For requests that are planned at these times; those before 0 only warm up.

    Each schedule goes to a cluster of its own, and their latencies are pooled.
    """
    rng, p99s_ms, shares = np.random.default_rng(0), [], []
    for speed in np.exp(fit.doubt / 2 * rng.standard_normal(draws)):
        pooled = []
        for planned_s in schedules_s:
            work_ms = rng.choice(fit.model.service_ms, len(planned_s)) / speed
            latencies_ms = replay(fit.model, nodes, 1000 * planned_s, work_ms)
            pooled.append(latencies_ms[planned_s >= 0])
            shares.append(_together_share(fit, 1000 * planned_s + latencies_ms))
        p99s_ms.append(percentile(np.concatenate(pooled), 99))
    p99_ms = Estimate(float(np.median(p99s_ms)), min(p99s_ms), max(p99s_ms))
    return Prediction(p99_ms, float(np.mean(shares)))


def checked(fit: Fit, load: float, prediction: Prediction, requests: Sequence[Request]) -> Check:
    timed = [each for each in requests if each.planned_s >= 0]
    good = [each for each in timed if not each.error]
    latencies_ms = [each.latency_ms for each in good]
    usual_lag_ms = np.median([each.lag_ms for each in timed])
    check = Check(
        load,
        load * fit.model.capacity_per_s,
        prediction,
        requests=len(timed),
        failed=len(timed) - len(good),
        p99_ms=percentile(latencies_ms, 99) if good else None,
        together_share=_together_share(fit, [1000 * x.planned_s + x.latency_ms for x in good]),
        is_sent_late=bool(usual_lag_ms > max(2, 0.1 * fit.model.alone_ms(50))),
    )
    if check.outcome != "slower":
        return check
    planned_s = np.array([each.planned_s for each in requests])
    return replace(
        check,
        slowdown=_slowdown(fit, planned_s, 50, percentile(latencies_ms, 50)),
        tail_slowdown=_slowdown(fit, planned_s, 99, percentile(latencies_ms, 99)),
    )


def _slowdown(fit: Fit, planned_s: Any, rank: int, measured_ms: float) -> float:
    """The least by which the model must be slowed to give that percentile for these arrivals."""
    work_ms = np.random.default_rng(0).choice(fit.model.service_ms, len(planned_s))
    low, high = 1.0, float(_MOST_SLOWDOWN)
    for _ in range(8):
        middle = (low + high) / 2
        latencies_ms = replay(fit.model, 1, 1000 * planned_s, middle * work_ms)[planned_s >= 0]
        is_too_fast = percentile(latencies_ms, rank) < measured_ms
        low, high = (middle, high) if is_too_fast else (low, middle)
    return low


def _together_share(fit: Fit, ends_ms: Any) -> float:
    """The share of replies that came right after another."""
    gaps_ms = np.diff(np.sort(ends_ms))
    close_ms = _CLOSE * fit.model.service_ms[len(fit.model.service_ms) // 2]
    return float(np.mean(gaps_ms < close_ms)) if len(gaps_ms) else 0
