"""A stopwatch for the stages of a call."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager


class Stages:
    """Adds up the time spent in `with stages("name"):` blocks.

    Code that runs asynchronously waits at the end of each stage while `recording` is set.
    """

    def __init__(self, recording: bool = True) -> None:
        self.recording = recording
        self.seconds: dict[str, float] = defaultdict(float)

    @contextmanager
    def __call__(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[name] += time.perf_counter() - start
