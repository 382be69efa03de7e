"""The board model as a service, with its clock tied to the real one."""

import threading
import time
from typing import Any

import simpy
from pydantic import ValidationError

from helpers.cluster.board import Board, Setup
from helpers.errors import InputError, WireError, suggest
from helpers.transport.interface import Arrays, Notes
from helpers.transport.serving import BYTES_IN_AND_OUT, cpu_seconds, served

MODEL = "board"


def _setup(settings: str) -> Setup:
    pairs = [pair.partition("=") for pair in settings.split(",") if pair.strip()]
    try:
        return Setup.model_validate({key.strip(): value.strip() for key, _, value in pairs})
    except ValidationError as failure:
        first = failure.errors()[0]
        key = str(first["loc"][0])
        fix = first["msg"] + "." if key in Setup.model_fields else suggest(key, Setup.model_fields)
        raise InputError(f"--board, key {key!r}: {fix}") from None


class EmulatedBoard:
    """It returns its input, as late as a board would have answered."""

    def __init__(self, settings: str, queue: int) -> None:
        setup, self._env = _setup(settings), simpy.Environment()
        self._board, self._scale = Board(self._env, setup, queue), setup.time_scale
        self._began, self._changed = time.perf_counter(), threading.Condition()
        self._peers: set[str] = set()
        threading.Thread(target=self._keep_time, daemon=True).start()

    def describe(self) -> dict[str, Any]:
        with self._changed:
            self._catch_up()
            about = {
                "models": {MODEL: ""},
                "hardware": "an emulated RK3576",
                "is_emulated": True,
                "accelerators": [],
            }
            return about | {"peers": len(self._peers)} | self._board.report() | cpu_seconds()

    def signature(self, model: str) -> list[list[tuple[str, str, list[int]]]]:
        served(model, [MODEL])
        return BYTES_IN_AND_OUT

    def infer(
        self, model: str, arrays: Arrays, peer: str, timeout_s: float | None = None
    ) -> tuple[Arrays, Notes]:
        served(model, [MODEL])
        done = threading.Event()
        with self._changed:
            if len(self._peers) < 4096:
                self._peers.add(peer)
            self._catch_up()
            request = self._env.process(self._board.serve(peer))
            request.callbacks.append(lambda _: done.set())
            self._changed.notify()
        done.wait()
        times_ms: Any = request.value
        if times_ms is None:
            raise WireError("resource_exhausted", "Overloaded: the queue is full.")
        return arrays, {"run_ms": times_ms[0] * self._scale, "total_ms": times_ms[1] * self._scale}

    def _catch_up(self) -> None:
        """Events keep their planned times, so a late wake-up delays nothing that follows."""
        now_ms = 1000 * (time.perf_counter() - self._began) / self._scale
        present = self._env.timeout(max(0, now_ms - self._env.now))
        while not present.processed:
            self._env.step()

    def _keep_time(self) -> None:
        with self._changed:
            while True:
                self._catch_up()
                self._changed.wait(min(60, (self._env.peek() - self._env.now) * self._scale / 1000))
