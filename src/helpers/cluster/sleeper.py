"""A node that sleeps for its service time, so that a small host has room for many.

python -m helpers.cluster.sleeper MEAN_MS SIGMA SLOTS SEED
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np

from helpers.system.processes import die_with_starter
from helpers.transport.credentials import Credentials
from helpers.transport.interface import Arrays, Limits, Notes
from helpers.transport.serving import BYTES_IN_AND_OUT, serve, served, server

MODEL = "sleeper"


class Sleeper:
    """It returns its input. Its times are lognormal, and it says nothing of them in a reply."""

    def __init__(self, mean_ms: float, sigma: float, slots: int, seed: int) -> None:
        self._draw_s = partial(
            np.random.default_rng(seed).lognormal, np.log(mean_ms / 1000) - sigma**2 / 2, sigma
        )
        self._slots = ThreadPoolExecutor(slots)

    def describe(self) -> dict[str, Any]:
        return {"models": {MODEL: ""}, "hardware": "a node that sleeps", "is_emulated": True}

    def signature(self, model: str) -> list[list[tuple[str, str, list[int]]]]:
        served(model, [MODEL])
        return BYTES_IN_AND_OUT

    def infer(
        self, model: str, arrays: Arrays, peer: str, timeout_s: float | None = None
    ) -> tuple[Arrays, Notes]:
        served(model, [MODEL])
        self._slots.submit(time.sleep, self._draw_s()).result()
        return arrays, {}


def main(mean_ms: str, sigma: str, slots: str, seed: str) -> None:
    die_with_starter()
    node, credentials = Sleeper(float(mean_ms), float(sigma), int(slots), int(seed)), Credentials()
    start = partial(server, node, credentials=credentials, limits=Limits())
    serve(start, [credentials.listening("grpc", "127.0.0.1:0")], for_s=None)


if __name__ == "__main__":
    main(*sys.argv[1:])
