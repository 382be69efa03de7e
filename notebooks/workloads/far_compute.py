"""One size of a workload against a worker: timed passes, and what the link model must know."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import cache, partial
from statistics import median
from time import perf_counter
from typing import Any

from breakeven.harness.timing import interleaved
from breakeven.harness.worker_rig import checked
from helpers.placement import Session
from helpers.transport import connect
from helpers.transport.link_probe import probe_link
from helpers.workloads import Arrays, load

Row = dict[str, Any]

_TILES_A_LANE = 4
_ROUNDS = 3


@cache
def about_worker(url: str) -> Row:
    """Its hardware, and a probe of the link to it, made once in a process."""
    with closing(connect(url)) as client:
        hardware, link = client.describe().get("hardware", "a server"), probe_link(client)
    probed = {"probed_mbit_per_s": link.mbit_per_s, "probed_ms": 1000 * link.round_trip_s}
    return {"hardware": hardware} | probed


def against_worker(
    source: str, size: int, clients: Mapping[str, float], url: str, repeats: int, **sent: Any
) -> list[Row]:
    """Local passes for each client's slowdown, in turn with remote ones on the path `worker`.

    `sent` is a model's `shape` and `inputs`, as for `load`.
    """
    workload = load(source, **sent)
    with ExitStack() as stack:
        opened = partial(Session, workload, size)
        sessions = {name: stack.enter_context(opened(slowdown=x)) for name, x in clients.items()}
        calls = {path: partial(session.run, "local") for path, session in sessions.items()}
        sessions["worker"] = stack.enter_context(opened([url]))
        calls["worker"] = partial(sessions["worker"].run, "remote")
        rows = [
            {"path": path, "repeat": repeat, "seconds": seconds}
            for path, repeat, seconds, _ in interleaved(calls, repeats, settle_s=0.005)
        ]
        tiles = workload.split(workload.inputs(size))
        compute_s = median(_computing_s(url, workload.name, tiles) for _ in range(_ROUNDS))
        out, back = sessions["worker"].moved()
        job = {"sent_bytes": out, "back_bytes": back, "compute_s": compute_s, "tiles": len(tiles)}
        return checked(rows, sessions, size=size, **job)


def _computing_s(url: str, name: str, tiles: Sequence[Arrays]) -> float:
    """By the worker's own account, so the link plays no part.

    Its lanes are all kept busy, since they may slow each other. Of many tiles, the first stand for
    the rest.
    """

    def run_s(tile: Arrays) -> float:
        with closing(connect(url)) as client:
            began, (_, notes) = perf_counter(), client.infer(name, tile)
        return notes.get("run_ms", 1000 * (perf_counter() - began)) / 1000  # others do not say

    with closing(connect(url)) as client:
        lanes = min(client.describe().get("lanes", 1), len(tiles))
    with ThreadPoolExecutor(lanes) as pool:
        timed = list(pool.map(run_s, tiles[: _TILES_A_LANE * lanes]))
    return median(timed) * -(-len(tiles) // lanes)
