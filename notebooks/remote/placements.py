"""The race between the three fixed placements and `auto`."""

import gc
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from breakeven.harness import interleaved
from breakeven.harness.worker_rig import checked
from helpers.placement import Pass, Session
from helpers.system.processes import share_freed_memory

FIXED = ["local", "remote", "all"]
# `auto` starts from empty settings, and `learned` is `auto` again, from those of an earlier run.
MODES = {mode: mode for mode in FIXED} | {"auto": "auto", "learned": "auto"}
_WARM_UP_PASSES = 3
_BLOCK_BYTES = 2**20


def row(path: str, repeat: int, seconds: float, done: Pass) -> dict[str, Any]:
    """`remote` counts only if no tile ran here."""
    here = done.tiles.get("local", 0)
    timed = {"path": path, "repeat": repeat, "seconds": seconds, "chose": done.mode}
    tiles = {"tiles_here": here, "tiles_there": sum(done.tiles.values()) - here}
    status = "error" if path == "remote" and here else "ok"
    return timed | tiles | {"checksum": done.checksum, "status": status}


def race(
    kernel: str, size: int, urls: Sequence[str], passes: int, races: int, **options: Any
) -> list[dict[str, Any]]:
    """In each race every path opens a new session, and they take turns from their first pass on.

    A short race comes first, and is not kept. It compiles, touches the memory that the sessions
    will use, and leaves the settings for the first `learned`. `options` are those of `Session`.
    """
    share_freed_memory()  # or it is chance which session's threads get memory that is still cold
    opened, rows = partial(Session, kernel, size, urls, **options), []
    with tempfile.TemporaryDirectory() as folder:
        stored = {path: Path(folder, f"{path}.json") for path in MODES}
        for number, length in enumerate([_WARM_UP_PASSES] + [passes] * races):
            found = _one_race(opened, stored, length)
            rows += [each | {"size": size, "race": number} for each in found if number]
            shutil.move(stored["auto"], stored["learned"])
            gc.collect()  # or its sessions keep their arrays, and the next ones get cold pages
    return rows


def _one_race(
    opened: Callable[..., Session], stored: Mapping[str, Path], passes: int
) -> list[dict[str, Any]]:
    with ExitStack() as stack:
        sessions = {x: stack.enter_context(opened(settings=stored[x])) for x in MODES}
        calls = {path: partial(sessions[path].run, mode) for path, mode in MODES.items()}
        timed = [row(*x) for x in interleaved(calls, passes, warm_up=False, settle_s=0.005)]
        _touch(2 * sum(session.moved()[1] for session in sessions.values()))
        return checked(timed, sessions)


def _touch(spare_bytes: int) -> None:
    """The next race may need a little more memory than this one did. On a virtual machine, a pass
    that is the first to use it can take ten times as long, whichever placement it belongs to."""
    blocks = [b"x" * _BLOCK_BYTES for _ in range(spare_bytes // _BLOCK_BYTES)]
    blocks.clear()
