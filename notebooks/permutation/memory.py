"""The memory that a call takes."""

import resource
import sys
import threading
from collections.abc import Callable
from typing import Any

import psutil


def extra_bytes(call: Callable[[], Any]) -> int:
    """How far resident memory rises during `call`.

    The kernel's high-water mark is exact, but only if the call raises it; so it is also sampled.
    """

    def high_water() -> int:
        unit = 1 if sys.platform == "darwin" else 1024
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit

    def sample() -> None:
        while not done.wait(0.005):
            seen.append(me.memory_info().rss)

    me, done, before = psutil.Process(), threading.Event(), high_water()
    seen, sampler = [me.memory_info().rss], threading.Thread(target=sample)
    sampler.start()
    try:
        call()
    finally:
        done.set()
        sampler.join()
    return int(max(*seen, high_water() if high_water() > before else 0) - seen[0])
