"""The machine that this process runs on, described without naming it or its user."""

import os
import platform
import subprocess
import zlib
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import psutil

from helpers.system import cgroups


def allowed_cpus() -> list[int]:
    """The CPUs that we may use, with one thread of every core ahead of any second thread."""
    if not hasattr(os, "sched_getaffinity"):
        return list(range(os.cpu_count() or 1))

    def is_second_thread(cpu: int) -> bool:
        topology = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology")
        siblings = cgroups.text_of(topology / "thread_siblings_list")
        return siblings.replace("-", ",").split(",")[0] not in ("", str(cpu))

    return sorted(sorted(os.sched_getaffinity(0)), key=is_second_thread)


def usable_cores() -> int:
    """The least of the CPU affinity and the quota of a container or a batch job."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, min([cores or 1, *cgroups.core_quotas()]))


def free_bytes() -> int:
    """The least of the free memory and the limit of a container or a batch job."""
    return min([int(psutil.virtual_memory().available), *cgroups.memory_limits()])


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "breakeven"


def cpu_digest() -> str:
    """It differs between CPUs that cannot run each other's machine code."""
    return f"{zlib.crc32(repr([describe()['cpu'], *_cpu_info()[1]]).encode()):08x}"


def describe() -> dict[str, Any]:
    cpu, flags = _cpu_info()
    levels = {"avx512f": "AVX-512", "avx2": "AVX2", "sve": "SVE", "asimd": "NEON", "sse2": "SSE2"}
    return {
        "cpu": cpu.get("model name") or _mac_cpu() or platform.machine(),
        "vectors": next((name for flag, name in levels.items() if flag in flags), "not measured"),
        "cores": usable_cores(),
        "memory_gib": round(psutil.virtual_memory().total / 2**30, 1),
        "system": f"{platform.system()} {platform.machine()}",
    }


def may_have_gpu() -> bool:
    """Whether JAX has a plugin for one. This does not import JAX."""
    return bool(metadata.entry_points(group="jax_plugins"))


@cache
def gpu_name() -> str | None:
    """The accelerator that JAX would use."""
    if not may_have_gpu():
        return None
    import jax

    device = jax.devices()[0]
    return None if device.platform == "cpu" else str(device.device_kind)


def versions(*packages: str) -> dict[str, str]:
    """Of those that are installed."""
    return {name: found.version for name in packages for found in metadata.distributions(name=name)}


def _cpu_info() -> tuple[dict[str, str], list[str]]:
    """Linux's fields, and the features among them."""
    fields = (line.partition(":") for line in cgroups.text_of(Path("/proc/cpuinfo")).splitlines())
    cpu = {key.strip(): value.strip() for key, _, value in fields}
    return cpu, cpu.get("flags", cpu.get("Features", "")).split()


def _mac_cpu() -> str:
    if platform.system() != "Darwin":
        return ""
    return subprocess.getoutput("sysctl -n machdep.cpu.brand_string")
