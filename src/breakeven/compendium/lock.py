"""One build or upgrade at a time in a folder."""

from pathlib import Path

from filelock import FileLock, Timeout

from helpers.errors import InputError


def take_lock(folder: Path) -> FileLock:
    """Unlike Snakemake's own lock, this one goes when its process is killed."""
    (folder / ".snakemake").mkdir(exist_ok=True)
    lock = FileLock(folder / ".snakemake/build.lock", thread_local=False)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise InputError("Another build is running in this folder. Wait for it.") from None
    return lock
