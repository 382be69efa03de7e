"""The sessions on one kernel-shaped link: for a pass across it, a race, or a fault."""

import threading
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from breakeven.advice.remote.job import RemoteJob
from helpers.placement import Session
from helpers.transport import connect
from helpers.transport.link_probe import Link, probe_link

from kernel_link import KernelLink
from namespaces import Namespace
from placements import race

Row = dict[str, Any]

_SILENCE_S = 1.0  # after which a session gives a worker up; a blackout lasts twice as long


class Shape(NamedTuple):
    mbit_per_s: float
    round_trip_ms: float
    loss_pct: float

    def __str__(self) -> str:
        loss = f", {self.loss_pct:g}% lost" if self.loss_pct else ""
        return f"{self.mbit_per_s:g} Mbit/s, {self.round_trip_ms:g} ms{loss}"


@contextmanager
def laid(shape: Shape, kernels: Sequence[str], cpus: Sequence[int]) -> Iterator[tuple[Any, str]]:
    """The link, and the URL of a worker on `cpus` at its far end."""
    with KernelLink(*shape) as link:
        yield link, link.far_worker(*[f"--workload={x}" for x in kernels], cpus=cpus).url


class Crossing:
    """One job, with a session at each end of the link. The far one's passes cross no link."""

    def __init__(self, stack: ExitStack, link: KernelLink, url: str, name: str, size: int) -> None:
        self._link, self._url = link, url
        opened = partial(Session, name, size, [url], credentials=link.credentials)
        with link.far.entered():
            self._inside = stack.enter_context(opened())
        with link.near.entered():
            self.across = stack.enter_context(opened())

    def weigh(self, inside: Link) -> RemoteJob:
        """By one pass at the far end, less the time that its bytes took there."""
        with self._link.far.entered():
            done = self._inside.run("remote")
        idle = RemoteJob(*self._inside.moved(), compute_s=0, tiles=done.tiles[self._url])
        return idle._replace(compute_s=max(0, done.seconds - idle.seconds(*inside)))

    def cross(self) -> float:
        with self._link.near.entered():
            return self.across.run("remote").seconds


def probed_from(end: Namespace, link: KernelLink, url: str) -> Link:
    with end.entered(), closing(connect(url, link.credentials)) as client:
        return probe_link(client)


def race_on(shape: Shape, settings: Any, cpus: Sequence[int]) -> Iterator[Row]:
    with laid(shape, list(settings.raced), cpus) as (link, url), link.near.entered():
        for kernel, size in settings.raced.items():
            for client, slowdown in {"strong": 1, "weak": settings.slowdown}.items():
                options = {"slowdown": slowdown, "credentials": link.credentials}
                for row in race(kernel, size, [url], settings.passes, settings.races, **options):
                    yield {"kernel": kernel, "client": client} | row


def suffer(
    shape: Shape, kernel: str, size: int, fault: str, mode: str, cpus: Sequence[int]
) -> list[Row]:
    """Passes before, during and after a fault. Each must give the checksum of a local pass."""
    with laid(shape, [kernel], cpus) as (link, url), link.near.entered(), ExitStack() as stack:
        stored = Path(stack.enter_context(TemporaryDirectory()), "auto.json")
        options = {"credentials": link.credentials, "silence_s": _SILENCE_S, "settings": stored}
        session = stack.enter_context(Session(kernel, size, [url], slowdown=4, **options))
        control = stack.enter_context(Session(kernel, size))
        stack.enter_context(warnings.catch_warnings(action="ignore"))  # that the worker was lost

        def one_pass(when: str) -> Row:
            done = session.run(mode)
            status = "ok" if done.checksum == control.run().checksum else "wrong_answer"
            there = done.tiles.get(url, 0)
            return {"when": when, "seconds": done.seconds, "tiles_there": there, "status": status}

        rows = [one_pass("before") for _ in range(3)]
        strike = link.cut if fault == "cut" else partial(_black_out, link)
        (striking := threading.Timer(rows[-1]["seconds"] / 4, strike)).start()
        while striking.is_alive():
            rows.append(one_pass("during"))
        until = time.monotonic() + 10 * _SILENCE_S
        while True:
            rows.append(one_pass("after"))
            if rows[-1]["tiles_there"] or time.monotonic() > until:
                return [row | {"repeat": place} for place, row in enumerate(rows, start=1)]


def _black_out(link: KernelLink) -> None:
    with link.blackout():
        time.sleep(2 * _SILENCE_S)
