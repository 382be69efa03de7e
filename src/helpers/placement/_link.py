"""A short probe of the link to a worker, from which `auto` rules out modes that cannot win."""

import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from helpers.transport import Client


class Link(NamedTuple):
    round_trip_s: float = 0
    bytes_per_s: float = 0  # each way
    cpu_s_per_byte: float = 0  # that sending or receiving costs this machine


def probe_link(client: Client, timeout_s: float) -> Link:
    """Echo nothing, and then more and more, until the bytes show beside the round trip."""

    def echo(size: int) -> tuple[float, float]:
        data, began, used = np.zeros(size, np.uint8), time.perf_counter(), time.thread_time()
        client.infer("echo", {"data": data}, timeout_s)
        return time.perf_counter() - began, time.thread_time() - used

    trip_s, idle_cpu_s = min(echo(0), echo(0))
    size = 2**14
    while (once := echo(size))[0] - trip_s < max(0.002, trip_s) and size < 2**22:
        size *= 4
    took_s, cpu_s = min(once, echo(size))
    return Link(trip_s, 2 * size / max(took_s - trip_s, 1e-6), (cpu_s - idle_cpu_s) / (2 * size))


def combined(links: Sequence[Link]) -> Link:
    """The shortest round trip, and what all of them carry together."""
    trips_s, speeds, costs = zip(*links or [Link()], strict=True)
    return Link(min(trips_s), sum(speeds), max(0.0, min(costs)))
