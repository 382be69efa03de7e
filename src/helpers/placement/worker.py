"""The worker: named workloads on this machine's devices, behind a bounded queue."""

import secrets
import time
from collections.abc import Sequence
from typing import Any

from helpers.errors import InputError, WireError
from helpers.placement._lanes import Lanes
from helpers.transport.interface import RELEASE, Arrays, Notes
from helpers.transport.serving import BYTES_IN_AND_OUT, ECHO, cpu_seconds, served
from helpers.workloads.devices import Devices
from helpers.workloads.loading import Loaded


class Worker:
    """A request waits behind at most `queue` others, and for at most a minute."""

    def __init__(self, workloads: Sequence[Loaded], queue: int = 32) -> None:
        self._workloads = {each.name: each for each in workloads}
        if len({ECHO, *self._workloads}) <= len(workloads):
            raise InputError(f"Two workloads have one name, or one is named {ECHO}. Rename it.")
        self._devices = Devices()
        self._hardware = self._devices.describe()
        self._lanes = Lanes(self._devices.lanes, queue, wait_s=60)
        self._instance = secrets.token_hex(8)  # by which a client knows that it has restarted
        self._signatures: dict[str, Any] = {ECHO: BYTES_IN_AND_OUT}

    def describe(self) -> dict[str, Any]:
        return {
            "models": {ECHO: "", **{name: each.digest for name, each in self._workloads.items()}},
            "objects": {name: each.object_digest for name, each in self._workloads.items()},
            "release": RELEASE,
            "instance": self._instance,
            "hardware": self._hardware,
            "accelerators": self._devices.accelerators,
            "lanes": self._devices.lanes,
            "at_once": True,  # one connection may carry several tiles
            **self._lanes.load(),
            **cpu_seconds(),
        }

    def signature(self, model: str) -> list[list[tuple[str, str, list[int]]]]:
        """A model's own, or else that of its first tile at its default size."""
        if model not in self._signatures:
            workload = self._find(model)
            if hasattr(workload.inner, "signature"):
                return workload.inner.signature()
            try:
                tile = workload.split(workload.inputs(workload.size))[0]
            except InputError as error:
                raise WireError("internal", str(error)) from None
            self._signatures[model] = [
                [(name, array.dtype.name, list(array.shape)) for name, array in side.items()]
                for side in (tile, self.infer(model, tile, "")[0])
            ]
        return self._signatures[model]

    def infer(
        self, model: str, arrays: Arrays, peer: str, timeout_s: float | None = None
    ) -> tuple[Arrays, Notes]:
        if model == ECHO:
            return arrays, {}
        workload, arrived = self._find(model), time.perf_counter()
        try:
            with self._lanes.held(model, timeout_s):
                began = time.perf_counter()
                result, ended = self._devices.run(workload, arrays), time.perf_counter()
        except InputError as error:  # the tile is the likely cause, so another node would not help
            raise WireError("invalid_argument", str(error)) from None
        except MemoryError:
            raise WireError("resource_exhausted", "Out of memory. Send smaller tiles.") from None
        times = {"run_ms": 1000 * (ended - began), "total_ms": 1000 * (ended - arrived)}
        return result, times | {"digest": workload.digest}

    def _find(self, model: str) -> Loaded:
        """Callers answer for `echo` themselves. It is listed so that an error can suggest it."""
        return self._workloads[served(model, [*self._workloads, ECHO])]
