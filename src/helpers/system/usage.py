"""How busy this host and this process were over some time."""

import math
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil


class Reading(NamedTuple):
    clock_s: float
    idle_s: float  # of the CPUs that we may use
    total_s: float
    own_s: float
    resent: float  # TCP segments; NaN where the system does not say


class Used(NamedTuple):
    host_idle_share: float | None
    generator_cores: float
    retransmitted_segments: int | None  # by the whole host


def reading() -> Reading:
    every, resent = psutil.cpu_times(percpu=True), math.nan
    with suppress(AttributeError, IndexError):
        every = [every[cpu] for cpu in psutil.Process().cpu_affinity()]
    with suppress(OSError, ValueError):
        lines = Path("/proc/net/snmp").read_text().splitlines()
        names, values = (line.split() for line in lines if line.startswith("Tcp:"))
        resent = float(values[names.index("RetransSegs")])
    idle_s, total_s = sum(cpu.idle for cpu in every), sum(map(sum, every))
    return Reading(time.perf_counter(), idle_s, total_s, time.process_time(), resent)


def since(before: Reading) -> Used:
    spent = Reading(*(now - then for now, then in zip(reading(), before, strict=True)))
    return Used(
        spent.idle_s / spent.total_s if spent.total_s else None,
        spent.own_s / spent.clock_s,
        None if math.isnan(spent.resent) else int(spent.resent),
    )
