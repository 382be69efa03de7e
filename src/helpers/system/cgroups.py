"""The limits of this process's control group, and of each group above it.

A container sees its own group as the root. A batch job does not, and Slurm limits the job's group
but runs the process some levels further down. `root` is for tests.
"""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath


def memory_limits(root: Path = Path("/")) -> Iterator[int]:
    for folder in _folders("memory", root):
        limit = text_of(folder / "memory.max") or text_of(folder / "memory.limit_in_bytes")
        if limit.isdigit():
            yield int(limit)


def core_quotas(root: Path = Path("/")) -> Iterator[int]:
    for folder in _folders("cpu", root):
        quota, period = text_of(folder / "cpu.max").split() or [
            text_of(folder / f"cpu.cfs_{name}_us") for name in ("quota", "period")
        ]
        if quota.isdigit():
            yield int(quota) // int(period)


def _folders(controller: str, root: Path) -> Iterator[Path]:
    """Version 2 has one tree, and its line names no controller. Version 1 has one for each."""
    mounted = root / "sys/fs/cgroup"
    for line in text_of(root / "proc/self/cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own, tree = PurePosixPath(path.lstrip("/")), controller if controllers else ""
            yield from (mounted / tree / group for group in (own, *own.parents))


def text_of(path: Path) -> str:
    """Of one of the kernel's files; empty where this system has no such file."""
    try:
        return path.read_text().strip()
    except OSError:
        return ""
