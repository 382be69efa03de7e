"""This process's devices, as lanes that each run one tile at a time."""

import os
import sys
import threading
from contextlib import suppress
from typing import Any

from helpers.system import machine, processes
from helpers.workloads._protocol import Arrays, Workload

_COMPILED_BYTES = 2**28  # on disk; what was used longest ago gives way


class Devices:
    """Two lanes for each accelerator that JAX sees, or else one for each core.

    Make it after loading the workloads: where none of them imported JAX, JAX is left alone.
    """

    def __init__(self) -> None:
        processes.keep_freed_memory()
        self._jax = sys.modules.get("jax")
        if self._jax:
            _keep_compiled_code(self._jax)
        found = self._jax.local_devices() if self._jax else []
        self.accelerators = [each.device_kind for each in found if each.platform != "cpu"]
        self.lanes = 2 * len(found) if self.accelerators else machine.usable_cores()
        self._tiles: dict[Any, int] = dict.fromkeys(found if self.accelerators else found[:1], 0)
        self._lock = threading.Lock()

    def describe(self) -> str:
        cores = "1 core" if self.lanes == 1 else f"{self.lanes} cores"
        return " and ".join(self.accelerators) or f"{cores} of {machine.describe()['cpu']}"

    def run(self, workload: Workload, tile: Arrays) -> Arrays:
        """On the device that has the fewest tiles. The caller keeps to `lanes` at a time."""
        if self._jax is None:
            return workload.run(tile)
        with self._lock:
            device = min(self._tiles, key=self._tiles.__getitem__)
            self._tiles[device] += 1
        try:
            with self._jax.default_device(device):
                return workload.run(tile)
        finally:
            with self._lock:
                self._tiles[device] -= 1


def _keep_compiled_code(jax: Any) -> None:
    """In the user's cache, unless JAX has been given a folder already. The code is for one kind of
    CPU, and a home folder may be shared by several, so each kind has its own."""
    if jax.config.jax_compilation_cache_dir or not jax.config.jax_enable_compilation_cache:
        return
    with suppress(OSError, RuntimeError):  # every process then compiles for itself
        folder = machine.cache_folder() / "compiled" / machine.cpu_digest()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            jax.config.update("jax_compilation_cache_dir", str(folder))
            jax.config.update("jax_compilation_cache_max_size", _COMPILED_BYTES)
            jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
