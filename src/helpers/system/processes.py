"""Starting Python processes on stated cores, and making sure that they end."""

import ctypes
import os
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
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
# XLA sizes its pool from the affinity, so that is set before anything is imported.
_LAUNCH = """
import os, runpy, sys
_, cpus, module, *sys.argv[1:] = sys.argv
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, map(int, cpus.split(",")))
runpy.run_module(module, run_name="__main__")
"""


def start(
    module: str, *arguments: str, cpus: Sequence[int], env: Mapping[str, str] = {}, **popen: Any
) -> "subprocess.Popen[Any]":
    """`python -m module` in a fresh interpreter, with every library held to `cpus`."""
    threads = dict.fromkeys(_THREAD_VARIABLES, str(len(cpus)))
    command = [sys.executable, "-P", "-c", _LAUNCH, ",".join(map(str, cpus)), module, *arguments]
    ours = {"BREAKEVEN_PARENT": str(os.getpid())}
    return subprocess.Popen(command, env={**os.environ, **threads, **ours, **env}, **popen)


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


def keep_freed_memory() -> None:
    """Have glibc hold on to what is freed, up to 1 GiB. By default each large array gets fresh
    pages, and faulting those in can cost several times the work that is done on them."""
    # M_TRIM_THRESHOLD, M_TOP_PAD and M_MMAP_THRESHOLD, from malloc.h.
    settings = {-1: 2**30, -2: 2**26, -3: 2**25}
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        for setting, value in settings.items():
            mallopt(setting, value)


def _kill_children(pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        for child in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.kill()
