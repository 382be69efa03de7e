"""Starting Python processes on stated cores, and making sure that they end."""

import ctypes
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "GOTO_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "NUMBA_NUM_THREADS",
)
_M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -2, -3, -8  # from malloc.h
# XLA sizes its pool from the affinity, so that is set before anything is imported.
_LAUNCH = """
import os, runpy, sys
_, cpus, module, *sys.argv[1:] = sys.argv
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, map(int, cpus.split(",")))
run = runpy.run_path if module.endswith(".py") else runpy.run_module
run(module, run_name="__main__")
"""


def start(
    module: str,
    *arguments: str,
    cpus: Sequence[int],
    env: Mapping[str, str | None] = {},
    **popen: Any,
) -> "subprocess.Popen[Any]":
    """`python -m module`, or a .py file, in a fresh interpreter with every library held to `cpus`.

    `env` adds to our own variables, and None there takes one away.
    """
    threads = dict.fromkeys(_THREAD_VARIABLES, str(len(cpus)))
    command = [sys.executable, "-P", "-c", _LAUNCH, ",".join(map(str, cpus)), module, *arguments]
    ours = {"BREAKEVEN_PARENT": str(os.getpid())}
    wanted = {**os.environ, **threads, **ours, **env}
    kept = {name: value for name, value in wanted.items() if value is not None}
    return subprocess.Popen(command, env=kept, **popen)


def import_path() -> list[str]:
    """Where this process finds modules, for a child that is sent functions which use them."""
    return [str(Path(folder).absolute()) for folder in sys.path]


def stop(process: "subprocess.Popen[Any]") -> None:
    """Kill a process that we started, with everything that it started."""
    if process.poll() is None:
        _kill_children(process.pid)
        process.kill()
    process.wait()
    for pipe in (process.stdin, process.stdout, process.stderr):
        with suppress(OSError):
            if pipe:
                pipe.close()


def holds_more_than(pid: int, limit_bytes: float) -> bool:
    """Whether a process and all that it started have more than that in memory."""

    def total(size: Callable[[psutil.Process], int]) -> int:
        held = 0
        for process in family:
            with suppress(psutil.Error):  # it has just ended
                held += size(process)
        return held

    def own_share(process: psutil.Process) -> int:
        memory = process.memory_full_info()
        return int(getattr(memory, "pss", memory.uss))

    try:
        family = [first := psutil.Process(pid), *first.children(recursive=True)]
    except psutil.NoSuchProcess:
        return False
    if total(lambda process: process.memory_info().rss) <= limit_bytes:
        return False
    # That sum counts a page once for each process that shares it. This one is exact, but slow.
    return len(family) == 1 or total(own_share) > limit_bytes


def die_with(parent: int) -> None:
    """End this process and its children once `parent` has gone, however that happens."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        _kill_children(os.getpid())
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def die_with_starter() -> None:
    """The same, for a process that `start` made. In any other it does nothing."""
    if parent := os.environ.pop("BREAKEVEN_PARENT", None):
        die_with(int(parent))


def exit_within(seconds: float) -> None:
    """End this process by then, even if one of its threads never returns."""
    timer = threading.Timer(seconds, os._exit, [0])
    timer.daemon = True
    timer.start()


def keep_freed_memory() -> None:
    """Have glibc hold on to what is freed, up to 1 GiB. By default each large array gets fresh
    pages, and faulting those in can cost several times the work that is done on them."""
    _tune_malloc({_M_TRIM_THRESHOLD: 2**30, _M_TOP_PAD: 2**26, _M_MMAP_THRESHOLD: 2**25})


def share_freed_memory() -> None:
    """Have glibc keep one heap. By default threads have their own, and each of those holds on to
    the most that it ever needed. Call it before the threads start."""
    _tune_malloc({_M_ARENA_MAX: 1})


def _tune_malloc(settings: Mapping[int, int]) -> None:
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        for setting, value in settings.items():
            mallopt(setting, value)


def _kill_children(pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        for child in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.kill()
