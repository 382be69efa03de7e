"""A process that runs a notebook's functions under limits of time, memory and cores."""

import socket
import time
from collections.abc import Callable, Mapping, Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import cloudpickle

from helpers.system import processes

_POLL_S = 0.2


class CallError(RuntimeError):
    """A call did not return. `status` is how a run folder records that."""

    def __init__(self, status: str, detail: str) -> None:
        super().__init__(detail)
        self.status = status


def status_of(error: BaseException) -> str:
    if isinstance(error, CallError):
        return error.status
    if isinstance(error, MemoryError) or "RESOURCE_EXHAUSTED" in str(error):  # JAX's wording
        return "out_of_memory"
    return "not_installed" if isinstance(error, ModuleNotFoundError) else "error"


class Child:
    """It starts on the first call and stays, so imports are paid once. A failure replaces it."""

    def __init__(
        self, cpus: Sequence[int], env: Mapping[str, str | None] = {}, folder: Path | None = None
    ) -> None:
        self._cpus, self._env, self._folder = cpus, env, folder
        self._process: Any = None
        self.also_watched: list[int] = []  # processes that work for it; each has the same limit

    def call(self, function: Callable[[], Any], limit_s: float, limit_bytes: float) -> Any:
        if self._process is None:
            self._start()
        try:
            self._channel.send_bytes(cloudpickle.dumps(function))
            self._wait(limit_s, limit_bytes)
            status, result = cloudpickle.loads(self._channel.recv_bytes())
            if status != "ok":
                raise CallError(status, result)
        except (EOFError, ConnectionError):
            code = self._process.wait()
            self.close()
            raise CallError("error", f"the process ended with status {code}") from None
        except BaseException:
            self.close()
            raise
        return result

    def close(self) -> None:
        if self._process is not None:
            processes.stop(self._process)
            self._channel.close()
            self._process = None

    def _start(self) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            end = theirs.fileno()
            self._process = processes.start(
                "breakeven.harness._child_main",
                str(end),
                cpus=self._cpus,
                env=self._env,
                pass_fds=[end],
                cwd=self._folder,
            )
        self._channel = Connection(ours.detach())
        self._channel.send(processes.import_path())  # so that it finds a study's own modules

    def _wait(self, limit_s: float, limit_bytes: float) -> None:
        # Resident memory is watched, since an address-space limit would break JAX and CUDA.
        deadline, watched = time.monotonic() + limit_s, [self._process.pid, *self.also_watched]
        while not self._channel.poll(_POLL_S):
            if time.monotonic() > deadline:
                raise CallError("timeout", f"over the limit of {limit_s:g} s")
            if any(processes.holds_more_than(pid, limit_bytes) for pid in watched):
                raise CallError("out_of_memory", f"over {limit_bytes / 2**30:.3g} GiB")
