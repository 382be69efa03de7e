"""A session's workers: which may take part, whether they are still there, and their return."""

import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import closing, suppress
from typing import Any

from helpers.errors import as_sentence
from helpers.placement._device import SPARE_TILES, Device
from helpers.placement._dispatch import Dispatcher
from helpers.transport import Client, Credentials, WireError, connect
from helpers.transport.address import Address
from helpers.transport.interface import RELEASE
from helpers.workloads import Arrays
from helpers.workloads.loading import BUILT_IN, Loaded

_MOST_LANES = 64
_MOST_IN_WIRE = 128  # tiles beyond its lanes, on a wire where they wait unread
_MOST_IN_QUEUE = 16  # on any other they wait in the worker's queue, of which this is half
_GLANCE_S = 0.1  # for which a pass waits to hear whether a lost worker is back


class Remote:
    """One worker. `device` is a new one each time that it joins."""

    def __init__(
        self,
        url: str,
        workload: Loaded,
        dispatcher: Dispatcher,
        credentials: Credentials | None,
        silence_s: float,
        timeout_s: float,
    ) -> None:
        self._url, self._workload, self._dispatcher = url, workload, dispatcher
        self._credentials, self._silence_s, self._timeout_s = credentials, silence_s, timeout_s
        self._clients: list[Client] = []
        self._closed = threading.Event()
        self._asking: Future[dict[str, Any]] | None = None
        self.about: dict[str, Any] | None = None  # what it said of itself, if it ever joined
        try:
            self._join(self._greet())
        except WireError as error:
            warnings.warn(f"{as_sentence(error)} This worker is left out.", stacklevel=1)
            self.device = Device(url, self._runner(None, None), lost=error)

    def take_back(self, patient: bool) -> None:
        """Use a lost worker again if it answers. Unless `patient`, one that is slow to do so is
        left for a later pass."""
        if not (lost := self.device.lost):
            return
        wait_s = self._silence_s if patient else 0
        if self._asking is None or (self._asking.done() and self._asking.exception()):
            self._asking, wait_s = _in_background(self._greet), max(wait_s, _GLANCE_S)
        if not wait([self._asking], wait_s).done:
            return
        asked, self._asking = self._asking, None
        try:
            about = asked.result()
        except WireError as error:
            if error.code == "failed_precondition" and str(error) != str(lost):
                warnings.warn(f"{error} This worker is left out.", stacklevel=1)
                self.device.lost = error
            return
        restarted = about.get("instance") != (self.about or {}).get("instance")
        if getattr(lost, "code", "") == "invalid_argument" and not restarted:
            return  # it would fail on the same tiles again
        self._join(about)

    def close(self) -> None:
        self._closed.set()
        self._hang_up()

    def _hang_up(self) -> None:
        while self._clients:
            self._clients.pop().close()

    def _connect(self, at_once: int = 1) -> Client:
        self._clients.append(client := connect(self._url, self._credentials, at_once=at_once))
        return client

    def _greet(self) -> dict[str, Any]:
        """What it says of itself, and how soon. A server that is not ours says nothing, and is
        trusted."""
        with closing(connect(self._url, self._credentials)) as client:
            client.describe(self._silence_s)  # which connects
            began, name = time.perf_counter(), self._workload.name
            about = client.describe(self._silence_s)
            about["round_trip_s"] = time.perf_counter() - began
        if name not in about.get("models", [name]):
            fix = "Start the worker again, and name it with --workload."
            raise WireError("not_found", f"{self._url}: does not serve {name}. {fix}")
        if "models" in about and not _same_code(self._workload, about):
            raise self._stale()
        return about

    def _stale(self) -> WireError:
        return WireError(
            "failed_precondition",
            f"{self._url}: runs another version of {self._workload.source} than this one, so its "
            "results could differ. Restart the worker with the same code.",
        )

    def _join(self, about: dict[str, Any]) -> None:
        self._hang_up()
        lanes = min(about.get("lanes", 1), _MOST_LANES)
        shared = self._connect(lanes + SPARE_TILES) if about.get("at_once") else None
        if shared:
            with suppress(WireError):  # so that the first tile's time holds no handshake
                shared.describe(self._silence_s)
        waits_in_wire = shared and Address.parse(self._url).wire == "tcp"
        self.about = about
        self.device = Device(
            self._url,
            self._runner(about.get("models", {}).get(self._workload.name), shared),
            lanes,
            round_trip_s=about["round_trip_s"],
            most_tiles=lanes + (_MOST_IN_WIRE if waits_in_wire else _MOST_IN_QUEUE),
        )
        threading.Thread(target=self._watch, args=(self.device,), daemon=True).start()

    def _runner(
        self, digest: str | None, shared: Client | None
    ) -> Callable[[Arrays], tuple[Arrays, float]]:
        """One connection keeps the tiles in order, and its window open. A server that cannot
        share one gets a connection for each tile in flight."""
        free: list[Client] = []

        def run(tile: Arrays) -> tuple[Arrays, float]:
            try:
                client = shared or free.pop()
            except IndexError:
                client = self._connect()
            result, notes = client.infer(self._workload.name, tile, self._timeout_s)
            if not shared:
                free.append(client)
            if digest and notes.get("digest", digest) != digest:  # it has restarted meanwhile
                raise self._stale()
            return result, notes.get("run_ms", 0) / 1000

        return run

    def _watch(self, device: Device) -> None:
        """A long tile is not a hang, so ask the worker itself whether it is there."""
        with closing(connect(self._url, self._credentials)) as client:
            while not self._closed.wait(self._silence_s / 5) and not device.lost:
                try:
                    if device.held:
                        client.describe(self._silence_s)
                except WireError as error:
                    if error.code != "resource_exhausted":
                        self._dispatcher.lose(device, error)


def _same_code(workload: Loaded, about: dict[str, Any]) -> bool:
    theirs = about["models"][workload.name]
    their_object = about.get("objects", {}).get(workload.name)
    if workload.source in BUILT_IN and about.get("release") != RELEASE:
        return True  # a built-in gives the same results in every release
    if workload.file is None or theirs == their_object:  # one of the two has no file to compare
        return their_object == workload.object_digest
    return theirs == workload.digest


def _in_background(call: Callable[[], Any]) -> Future[Any]:
    """Unlike an executor's thread, this one does not hold up the end of the program."""
    future: Future[Any] = Future()

    def run() -> None:
        try:
            future.set_result(call())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
