"""The load generator: a closed loop for capacity, and Poisson arrivals for tails."""

import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil

from helpers.cluster.slots import percentile
from helpers.errors import ChoiceError, InputError, WireError
from helpers.transport import Client, Credentials, connect
from helpers.transport.interface import Arrays
from helpers.workloads.model_inputs import Feed, Input, as_text, make_inputs

MAX_REQUESTS = 10**7  # every one is kept in memory


class Request(NamedTuple):
    planned_s: float  # from the end of the warm-up
    lag_ms: float  # from then until it was sent
    latency_ms: float  # from then until it ended, so a stalled sender hides nothing
    node: str
    error: str


def inputs_for(
    client: Client, model: str, length: int | None, seed: int, feed: Feed | None = None
) -> Arrays:
    """Arrays as the server and `feed` describe them. The first open dimension gets `length`."""
    feed = feed or Feed()
    if not (inputs := [Input(*each) for each in client.signature(model)[0]] or feed.as_inputs()):
        raise ChoiceError(
            f"{model}: the server's metadata lists no inputs, so we cannot tell what to send.",
            "Name the inputs in the server's settings for that model.",
            "--shape INPUT=1x4:float32 or --inputs FILE.npz",
        )
    batches = {each.shape[0] if each.shape else 1 for each in inputs}
    if length and all(each.first_open() is None for each in inputs) and length not in batches:
        fixed = " ".join(f"{each.name}={as_text(each.shape)}" for each in inputs)
        raise InputError(
            f"{model}: its inputs are fixed at {fixed}, so a request cannot have size {length}. "
            "Give no size, or export the model with an open batch."
        )
    return make_inputs(model, inputs, feed, length, seed).announced(model)


def generate(
    url: str,
    model: str,
    arrays: Arrays,
    seconds: float,
    *,
    clients: int,
    rate_per_s: float | None = None,
    warm_up_s: float = 1,
    timeout_s: float = 10,
    seed: int = 0,
    credentials: Credentials | None = None,
) -> tuple[dict[str, Any], list[Request]]:
    """A summary, and every request. Those of the warm-up have a negative `planned_s`.

    With a rate, `clients` is how many requests can be under way before sending falls behind.
    """
    if (rate_per_s or 0) * (seconds + warm_up_s) > MAX_REQUESTS:
        raise InputError(f"That is over {MAX_REQUESTS:,} requests. Lower the rate or the time.")
    plan, lock = arrivals(rate_per_s, -warm_up_s, seed), threading.Lock()
    requests: list[Request] = []
    stop = threading.Event()

    def send(client: Client, zero: float) -> None:
        while not stop.is_set() and len(requests) < MAX_REQUESTS:
            with lock:
                planned = next(plan) if rate_per_s else time.perf_counter() - zero
            if planned >= seconds or stop.wait(max(0, zero + planned - time.perf_counter())):
                return
            lag_s, node, error = time.perf_counter() - zero - planned, "", ""
            try:
                if lag_s > timeout_s:  # or a hung server would hold us for hours
                    raise WireError("not_sent", "")
                node = client.infer(model, arrays, timeout_s)[1].get("node", url)
            except WireError as failure:
                error = failure.code
            latency_s = time.perf_counter() - zero - planned
            requests.append(Request(planned, 1000 * lag_s, 1000 * latency_s, node, error))
            if error and not rate_per_s:
                stop.wait(0.01)  # a refused client would spin

    with ExitStack() as stack:
        opened = [stack.enter_context(closing(connect(url, credentials))) for _ in range(clients)]
        pool = stack.enter_context(ThreadPoolExecutor(clients))
        stack.callback(stop.set)
        if rate_per_s:  # senders then take turns, so some are first used long after the warm-up
            list(pool.map(greet, opened))
        zero = time.perf_counter() + warm_up_s
        senders = [pool.submit(send, client, zero) for client in opened]
        time.sleep(max(0, zero - time.perf_counter()))
        before = _host()
        time.sleep(max(0, zero + seconds - time.perf_counter()))
        used = _host() - before
        for sender in senders:
            sender.result()
    requests.sort()
    return _summary(requests, seconds, *used), requests


def greet(client: Client) -> None:
    """Make its connection now, so that no request pays for that. A fault is left for them."""
    with suppress(WireError):
        client.describe(1)


def arrivals(rate_per_s: float | None, moment: float, seed: int) -> Iterator[float]:
    """When `generate` plans to send, in seconds, from `moment` on."""
    rng = np.random.default_rng(seed)
    while rate_per_s:
        yield (moment := moment + rng.exponential(1 / rate_per_s))


def _host() -> Any:
    """Idle and total time of the CPUs that we may use, our own CPU time, and TCP's resends."""
    every, resent = psutil.cpu_times(percpu=True), np.nan
    with suppress(AttributeError, IndexError):
        every = [every[cpu] for cpu in psutil.Process().cpu_affinity()]
    with suppress(OSError, ValueError):
        lines = Path("/proc/net/snmp").read_text().splitlines()
        names, values = (line.split() for line in lines if line.startswith("Tcp:"))
        resent = float(values[names.index("RetransSegs")])
    idle, total = sum(cpu.idle for cpu in every), sum(map(sum, every))
    return np.array([idle, total, time.process_time(), resent])


def _summary(
    requests: list[Request], seconds: float, idle: float, total: float, own_s: float, resent: float
) -> dict[str, Any]:
    timed = [each for each in requests if each.planned_s >= 0]
    good = [each for each in timed if not each.error]
    ends = [each.planned_s + each.latency_ms / 1000 for each in requests if not each.error]
    latencies = [each.latency_ms for each in good]
    by_node = {
        node: [each.latency_ms for each in good if each.node == node]
        for node in sorted({each.node for each in good})
    }
    summary: dict[str, Any] = {
        "requests": len(timed),
        "errors": dict(Counter(each.error for each in timed if each.error)),
        "throughput_per_s": sum(0 <= end < seconds for end in ends) / seconds,
        **{f"p{rank}_ms": _rank(latencies, rank) for rank in (50, 95, 99)},
        "nodes": {node: {"replies": len(x), "p50_ms": _rank(x, 50)} for node, x in by_node.items()},
        "lag_p99_ms": _rank([each.lag_ms for each in timed], 99),
        "host_idle_share": idle / total if total else None,
        "generator_cores": own_s / seconds,
        "retransmitted_segments": None if np.isnan(resent) else int(resent),  # by the whole host
    }
    return summary | {"warnings": list(_warnings(summary))}


def _rank(values: list[float], percent: int) -> float | None:
    return percentile(values, percent) if values else None


def _warnings(summary: dict[str, Any]) -> Iterator[str]:
    if (idle := summary["host_idle_share"]) is not None and idle < 0.1:
        yield f"This host was {idle:.0%} idle, so it may be the limit. Load from another machine."
    if (cores := summary["generator_cores"]) > 0.85:
        yield f"The generator used {cores:.2f} cores, about all that it can. Run several."
    if (lag := summary["lag_p99_ms"] or 0) > max(5, 0.2 * (summary["p99_ms"] or 0)):
        yield f"Sending fell {lag:.0f} ms behind, which the latencies include. Use more clients."
