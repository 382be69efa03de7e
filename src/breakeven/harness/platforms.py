"""One workload on several platforms in turn. Each is a process with its own cores and flags."""

import os
import resource
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from breakeven.harness._cells import Row
from breakeven.harness.child import Child
from breakeven.harness.timing import interleaved
from helpers.errors import InputError
from helpers.system import machine
from helpers.workloads.devices import Devices
from helpers.workloads.loading import Loaded, WrongResultError, load
from helpers.workloads.model_inputs import shape_texts

_EVENTS = "cycles,instructions,branches,branch-misses,cache-misses,L1-dcache-load-misses"
_SAMPLE_S = 0.015  # by default, a sample is as many passes as fill this
_QUICKEST_PASS_S = 15e-6  # bounds their count


class Platform(NamedTuple):
    cpus: tuple[int, ...]
    gpu: bool = False
    xla_flags: str = ""


class _Source(NamedTuple):
    """The arguments of `load`, such that they can be a key."""

    name: str
    shape: tuple[str, ...]
    inputs: str | None


class _Bench:
    """It lives in the platform's process. A pass starts and ends with arrays on the host."""

    def __init__(self, source: _Source, size: int, sample_s: float) -> None:
        self._workload, self._devices = _loaded(source), Devices()
        self._tiles = self._workload.split(self._workload.inputs(size))
        self._sent = {}
        if shapes := self._workload.shapes(self._tiles):
            self._sent = {
                "shapes": shapes,
                "guessed": "; ".join(self._workload.inner.guesses(size)),
            }
        if not self._workload.has_check:
            self._sent["checked"] = "no"
        self._pool, self._cost = ThreadPoolExecutor(self._devices.lanes), self._workload.cost(size)
        self._passes = 1
        for _ in range(2):  # the first compiles
            pass_s = max(self.timed()["seconds"], _QUICKEST_PASS_S)
            self._passes = max(1, round(sample_s / pass_s))

    def timed(self) -> Row:
        run = partial(self._devices.run, self._workload)
        each_of = self._pool.map if len(self._tiles) > 1 else map
        before, began = _used(), time.perf_counter()
        for _ in range(self._passes):
            self._results = list(each_of(run, self._tiles))
        spent = {"seconds": time.perf_counter() - began}
        spent |= {name: value - before[name] for name, value in _used().items()}
        declared = dict(zip(("flops", "memory_bytes"), self._cost, strict=True))
        return {name: value / self._passes for name, value in spent.items()} | declared

    def summary(self) -> Row:
        """The device, the check of the last timed result, and any hardware counts for a pass."""
        try:
            self._workload.verify(self._tiles, self._results)
        except WrongResultError as error:
            return {"status": "wrong_answer", "detail": str(error)}
        counts = counted(self.timed, _EVENTS) if _has_counters() else {}
        device = {"accelerator": " and ".join(self._devices.accelerators)}
        return device | self._sent | {name: value / self._passes for name, value in counts.items()}


def _used() -> dict[str, float]:
    usage = resource.getrusage(resource.RUSAGE_SELF)
    switches = usage.ru_nvcsw + usage.ru_nivcsw
    return {
        "cpu_s": time.process_time(),
        "page_faults": usage.ru_minflt,
        "context_switches": switches,
    }


def counted(call: Callable[[], Any], events: str) -> dict[str, float]:
    """What `perf stat` counts in this process during `call`; nothing where it cannot."""
    from helpers import counters  # only a machine that has perf depends on the readers

    with tempfile.TemporaryDirectory() as folder, suppress(OSError, InputError):
        output = Path(folder) / "counts"
        command = ["perf", "stat", "-x;", "-e", events, "-o", str(output), "-p", str(os.getpid())]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as perf:
            try:
                time.sleep(0.2)  # for it to attach; a sleeping process counts next to nothing
                call()
            finally:
                perf.send_signal(signal.SIGINT)
        return counters.read(output)[0].totals()
    return {}


@cache
def _has_counters() -> bool:
    return bool(shutil.which("perf")) and "cycles" in counted(lambda: sum(range(10**5)), "cycles")


@cache
def _loaded(source: _Source) -> Loaded:
    return load(source.name, shape=source.shape, inputs=source.inputs)


_bench = lru_cache(1)(_Bench)


def _ask(source: _Source, size: int, sample_s: float, method: str) -> Row:
    return getattr(_bench(source, size, sample_s), method)()


@cache
def _process(platform: Platform) -> Child:
    env = {"XLA_FLAGS": f"{os.environ.get('XLA_FLAGS', '')} {platform.xla_flags}".strip()}
    env["JAX_PLATFORMS"] = "" if platform.gpu else "cpu"
    return Child(platform.cpus, env)


def side_by_side(
    source: str,
    size: int,
    platforms: Mapping[str, Platform],
    repeats: int,
    shape: Mapping[str, Any] = {},
    inputs: str | None = None,
    sample_s: float = _SAMPLE_S,
) -> Iterator[Row]:
    """Warm passes, timed inside each process, which take turns. The caller sets the limits.

    A row is the mean of as many passes as fill `sample_s`.

    A model's rows also say what `shapes` it was sent, and what of that was `guessed`. Those
    of a workload with no check say "no" under `checked`.
    """
    named = _Source(source, tuple(shape_texts(shape)), inputs)

    def ask(name: str, method: str) -> Row:
        call = partial(_ask, named, size, sample_s, method)
        return _process(platforms[name]).call(call, float("inf"), machine.free_bytes())

    timed = list(interleaved({name: partial(ask, name, "timed") for name in platforms}, repeats))
    summaries = {name: ask(name, "summary") for name in platforms}
    for name, repeat, _, row in timed:
        if repeat:
            yield {"path": name, "repeat": repeat} | row | summaries[name]
