"""The load that a count is scored by. Its arrivals and its requests are none that `size` sent."""

from typing import Any

from breakeven.advice.size.record import Limits, Load, Step
from breakeven.advice.size.trials import LATE_SHARE
from breakeven.harness.requests import Requests, Traffic
from helpers.cluster.sender import Request, Sender, arrivals
from helpers.cluster.slots import percentile
from helpers.formats.bodies import read_bodies
from helpers.transport import Credentials

TIMEOUT_S = 30


def traffic_to(url: str, bodies: list[Any] | None, model: str | None) -> Traffic:
    return Requests(Credentials(), read_bodies(bodies) if bodies else None, model).to(url)


def run(traffic: Traffic, load: Load, limits: Limits, seconds: float, seed: Any) -> dict[str, Any]:
    """It holds if at most 1% of its requests are late or fail, and stops once 2% have."""
    late: list[Request] = []

    def is_lost(request: Request) -> bool:
        if limits.are_missed_by(request):
            late.append(request)
        return len(late) > 2 * LATE_SHARE * load.rate_per_s * seconds

    plan_s = arrivals(load.rate_per_s, 0, seed, load.every)
    with Sender(traffic.target, traffic.source, clients=512) as sender:
        step = Step.of(load, sender.planned(plan_s, seconds, TIMEOUT_S, gives_up=is_lost))
    late_share = float((step.against(limits) > 1).mean())
    return {
        "run_s": step.seconds,
        "requests": step.requests,
        "late_share": late_share,
        "held": late_share <= LATE_SHARE,
        "p99_ms": percentile(step.latency_ms, 99),
        "ttft_p99_ms": percentile(step.ttft_ms, 99) if step.ttft_ms else None,
        "host_idle_share": step.host_idle_share,
    }


def unloaded_ms(traffic: Traffic, seconds: float) -> float:
    """The mean latency, one request at a time. With the same bodies, it shows the host's drift."""
    with Sender(traffic.target, traffic.source, clients=1) as sender:
        return 1000 / Step.of(1, sender.closed(1, seconds, TIMEOUT_S)).completed_per_s
