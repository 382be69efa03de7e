"""One run of the load generator, and its summary."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

from helpers.cluster.sender import MAX_REQUESTS, Run, Sender, arrivals
from helpers.cluster.slots import percentile
from helpers.errors import InputError

BUSY_CORES = 0.85  # one Python process cannot use much more than one
SATURATED = 0.1  # a host is, with less than this share of its time idle


def run(
    sender: Sender,
    seconds: float,
    rate_per_s: float | None = None,
    warm_up_s: float = 1,
    timeout_s: float = 10,
    seed: int = 0,
) -> Run:
    """Poisson arrivals, or with no rate a closed loop. The warm-up's `planned_s` are negative."""
    if not rate_per_s:
        found = sender.closed(sender.clients, seconds, timeout_s, warm_up_s, least=0)
    elif rate_per_s * (seconds + warm_up_s) > MAX_REQUESTS:
        raise InputError(f"That is over {MAX_REQUESTS:,} requests. Lower the rate or the time.")
    else:
        found = sender.planned(
            arrivals(rate_per_s, -warm_up_s, seed), seconds, timeout_s, warm_up_s
        )
    return found._replace(seconds=seconds)


def summary(found: Run) -> dict[str, Any]:
    timed = [each for each in found.requests if each.planned_s >= 0]
    good = [each for each in timed if not each.error]
    ends_s = [x.planned_s + x.latency_ms / 1000 for x in found.requests if not x.error]
    latencies = [each.latency_ms for each in good]
    by_node = {
        node: [each.latency_ms for each in good if each.node == node]
        for node in sorted({each.node for each in good})
    }
    figures: dict[str, Any] = {
        "requests": len(timed),
        "errors": dict(Counter(each.error for each in timed if each.error)),
        "throughput_per_s": sum(0 <= end < found.seconds for end in ends_s) / found.seconds,
        **{f"p{rank}_ms": _rank(latencies, rank) for rank in (50, 95, 99)},
        "nodes": {node: {"replies": len(x), "p50_ms": _rank(x, 50)} for node, x in by_node.items()},
        "lag_p99_ms": _rank([each.lag_ms for each in timed], 99),
        **found.used._asdict(),
    }
    if firsts_ms := [each.ttft_ms for each in good if not math.isnan(each.ttft_ms)]:
        figures |= {f"ttft_p{rank}_ms": _rank(firsts_ms, rank) for rank in (50, 95, 99)}
    if tokens := sum(each.output_tokens for each in good):
        figures["output_tokens_per_s"] = figures["throughput_per_s"] * tokens / len(good)
    return figures | {"warnings": list(_warnings(figures, found.was_capped))}


def _rank(values: list[float], percent: int) -> float | None:
    return percentile(values, percent) if values else None


def _warnings(figures: dict[str, Any], was_capped: bool) -> Iterator[str]:
    if (idle := figures["host_idle_share"]) is not None and idle < SATURATED:
        yield f"This host was {idle:.0%} idle, so it may be the limit. Load from another machine."
    if (cores := figures["generator_cores"]) > BUSY_CORES:
        yield f"The generator used {cores:.2f} cores, about all that it can. Run several."
    if (lag := figures["lag_p99_ms"] or 0) > max(5, 0.2 * (figures["p99_ms"] or 0)):
        fix = "Use more clients" if was_capped else "Load from an idle machine"
        yield f"Sending fell {lag:.0f} ms behind, which the latencies include. {fix}."
