"""A workload at one size, this machine's devices, and any number of workers."""

import threading
import time
from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from helpers.errors import InputError, as_sentence, suggest
from helpers.formats.html import as_table
from helpers.placement import _auto
from helpers.placement._device import Device
from helpers.placement._dispatch import Dispatcher
from helpers.placement._remote import Remote
from helpers.transport import Credentials, WireError
from helpers.workloads import Arrays, load
from helpers.workloads.devices import Devices

MODES = ("local", "remote", "all", "auto")
_SHOWN_PASSES = 50


class Pass(NamedTuple):
    mode: str  # for `auto`, the one that says where its tiles ran
    seconds: float
    tiles: dict[str, int]  # by device
    checksum: int

    def _repr_html_(self) -> str:
        return as_table([_row(self)])


def _row(done: Pass) -> dict[str, Any]:
    tiles = ", ".join(f"{count} on {device}" for device, count in done.tiles.items())
    return done._asdict() | {"tiles": tiles}


class Session(ExitStack):
    """Use it in a `with` block. Each call of `run` is one pass.

    `workload` is what `load` returns, or anything that it takes, such as a class or an object.
    `slowdown` makes this machine that many times slower. A worker is lost once it has been silent
    for `silence_s`, or has held a tile for `timeout_s`; a later pass takes it back if it answers.
    One that runs another version of the workload is left out. `auto` is `all` with a memory,
    which it keeps in `settings`. For an ONNX model, `shapes` says what it is sent.
    """

    def __init__(
        self,
        workload: Any,
        size: int | None = None,
        workers: Sequence[str] | str = (),
        *,
        slowdown: float = 1,
        settings: Path | str | None = None,
        credentials: Credentials | None = None,
        silence_s: float = 5,
        timeout_s: float = 120,
    ) -> None:
        super().__init__()
        self._workload = workload = load(workload)
        size = workload.size if size is None else size
        self._tiles = workload.split(workload.inputs(size))
        self.shapes = workload.shapes(self._tiles)
        self._last: tuple[list[Arrays], list[Arrays]] = [], []
        self._slowdown, self._own = slowdown, Devices()
        self._local = Device("local", self._run_here, self._own.lanes, local=True)
        self._hardware = f"{self._own.describe()} / {slowdown:g}"
        self._settings, self._key = Path(settings) if settings else None, ""
        name = f"{workload.name}+{workload.maker}" if workload.maker else workload.name
        self._label = f"{name} {workload.digest} size {size} {self.shapes}".strip()
        self._passes = 0
        self._shown: deque[dict[str, Any]] = deque(maxlen=_SHOWN_PASSES)
        self._closed = threading.Event()
        self._dispatcher = Dispatcher(workload.passes)
        self._remotes = [
            Remote(url, workload, self._dispatcher, credentials, silence_s, timeout_s)
            for url in dict.fromkeys([workers] if isinstance(workers, str) else workers)
        ]
        for remote in self._remotes:
            self.callback(remote.close)
        self.callback(self._dispatcher.close)
        self.callback(self._closed.set)
        self.callback(self._remember)

    @property
    def _workers(self) -> list[Device]:
        return [remote.device for remote in self._remotes]

    def run(self, mode: str = "local") -> Pass:
        if mode not in MODES:
            raise InputError(f"No mode {mode!r}. {suggest(mode, MODES)}")
        if mode == "remote" and not self._workers:
            raise InputError("Mode remote needs a worker. Give one's URL.")
        if self._closed.is_set():
            raise InputError("This session is closed. Call run() inside its `with` block.")
        for remote in self._remotes if mode != "local" else ():
            remote.take_back(patient=mode == "remote")
        began, tiles = time.perf_counter(), self._tiles
        if mode == "auto":
            self._recall()
        results, counts = self._pass(mode)
        seconds = time.perf_counter() - began
        self._passes += 1
        self._last, self._tiles = (tiles, results), list(map(self._workload.carry, tiles, results))
        counts = {each.name: counts.get(each.name, 0) for each in (self._local, *self._workers)}
        counts = {name: count for name, count in counts.items() if count}
        chosen = _mode_of(counts) if mode == "auto" else mode
        done = Pass(chosen, seconds, counts, self._workload.checksum(results))
        self._shown.append(
            {"pass": self._passes} | _row(done) | ({"shapes": self.shapes} if self.shapes else {})
        )
        return done

    def verify(self, every: bool = False) -> None:
        """The workload's own check of the last pass: its first and last tile, or `every`."""
        tiles, results = self._last
        self._workload.verify(tiles, results, every)

    def moved(self) -> tuple[int, int]:
        """The array bytes that the last pass would send to a worker, and get back."""
        sent, back = (sum(x.nbytes for each in side for x in each.values()) for side in self._last)
        return sent, back

    def _repr_html_(self) -> str | None:
        """In a notebook, a session shows its latest passes."""
        return as_table(self._shown) if self._shown else None

    def _devices_for(self, mode: str) -> list[Device]:
        if mode == "local":
            return [self._local]
        return list(self._workers) if mode == "remote" else [self._local, *self._workers]

    def _pass(self, mode: str) -> tuple[list[Arrays], dict[str, int]]:
        try:
            return self._dispatcher.run(self._tiles, self._devices_for(mode), mode == "remote")
        except WireError as error:
            if mode != "remote":
                raise
            fix = "Mode remote never falls back: mend the worker, or use all or auto."
            if error.code == "deadline_exceeded":
                fix += " If it is only slow, give a longer timeout."
            raise WireError(error.code, f"{as_sentence(error)} {fix}") from None

    def _run_here(self, tile: Arrays) -> tuple[Arrays, float]:
        began = time.perf_counter()
        result = self._own.run(self._workload, tile)
        if self._slowdown > 1 and self._local.warm:
            time.sleep((self._slowdown - 1) * (time.perf_counter() - began))
        return result, time.perf_counter() - began

    def _recall(self) -> None:
        """Start each device from the pace that an earlier process saw."""
        joined = [each.about for each in self._remotes if each.about is not None]
        theirs = sorted(about.get("hardware", "unknown") for about in joined)
        key = f"{self._label} on {self._hardware} with {theirs}"
        if key != self._key:
            paces = _auto.recall(self._settings_path(), key, len(self._tiles), self._local.lanes)
            self._key = key
            for name, device in self._by_stored_name().items():
                if name in paces:
                    device.assume(paces[name])

    def _remember(self) -> None:
        paces = {name: x.pace for name, x in self._by_stored_name().items() if x.pace}
        if self._key and paces:
            _auto.remember(self._settings_path(), self._key, paces)

    def _by_stored_name(self) -> dict[str, Device]:
        """A worker's port changes when it restarts, so it goes by its place and its hardware."""
        return {"local": self._local} | {
            f"worker {place}, {each.about.get('hardware', 'unknown')}": each.device
            for place, each in enumerate(self._remotes, start=1)
            if each.about is not None
        }

    def _settings_path(self) -> Path:
        return self._settings or _auto.default_path()


def _mode_of(counts: dict[str, int]) -> str:
    if "local" not in counts:
        return "remote"
    return "local" if len(counts) == 1 else "all"
