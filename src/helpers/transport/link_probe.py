"""A short probe of the link to a worker: its round trip, and the array bytes that it carries."""

import time
from statistics import median
from typing import NamedTuple

import numpy as np

from helpers.transport.interface import Client
from helpers.transport.serving import ECHO

_SHORTEST_ECHO_S = 0.1  # below this, a shaper's burst makes a link look faster than it is
_ROUND_TRIPS = 4  # that the bytes of the last echo must outlast
_LARGEST_BYTES = 2**25
_REPEATS = 3


class Link(NamedTuple):
    round_trip_s: float  # with the software at both ends
    mbit_per_s: float  # of arrays, each way; headers and TLS have had their share


def probe_link(client: Client) -> Link:
    """Echo nothing, and then twice as much each time, which also lets TCP open its window."""

    def echo(size: int) -> float:
        data, began = np.zeros(size, np.uint8), time.perf_counter()
        client.infer(ECHO, {"data": data}, timeout_s=60)
        return time.perf_counter() - began

    echo(0)  # which connects
    trip_s, size = median(echo(0) for _ in range(_REPEATS)), 2**14
    long_enough_s = max(_SHORTEST_ECHO_S, _ROUND_TRIPS * trip_s)
    while echo(size) - trip_s < long_enough_s and size < _LARGEST_BYTES:
        size *= 2
    moving_s = min(echo(size) for _ in range(_REPEATS)) - trip_s
    return Link(trip_s, 2 * size / 125_000 / max(moving_s, 1e-6))
