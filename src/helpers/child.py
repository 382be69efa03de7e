"""A process that runs a notebook's functions under limits of time, memory and cores."""

import socket
import sys
import time
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import cloudpickle
import psutil

from helpers import processes
from helpers.errors import InputError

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

    def __init__(self, cpus: Sequence[int], env: Mapping[str, str] = {}) -> None:
        self._cpus, self._env = cpus, env
        self._process: Any = None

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
                "helpers.child", str(end), cpus=self._cpus, env=self._env, pass_fds=[end]
            )
        self._channel = Connection(ours.detach())

    def _wait(self, limit_s: float, limit_bytes: float) -> None:
        # Resident memory is watched, since an address-space limit would break JAX and CUDA.
        deadline, watched = time.monotonic() + limit_s, psutil.Process(self._process.pid)
        while not self._channel.poll(_POLL_S):
            if time.monotonic() > deadline:
                raise CallError("timeout", f"over the limit of {limit_s:g} s")
            with suppress(psutil.NoSuchProcess):
                if watched.memory_info().rss > limit_bytes:
                    raise CallError("out_of_memory", f"over {limit_bytes / 2**30:.3g} GiB")


def _serve(channel: Connection) -> None:
    processes.die_with_starter()
    with suppress(EOFError, KeyboardInterrupt):
        while request := channel.recv_bytes():
            try:
                reply = cloudpickle.dumps(("ok", cloudpickle.loads(request)()))
            except Exception as error:
                traceback.print_exc()
                plain = isinstance(error, InputError | CallError)
                detail = str(error) if plain else f"{type(error).__name__}: {error}"
                reply = cloudpickle.dumps((status_of(error), detail))
            channel.send_bytes(reply)


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])))
