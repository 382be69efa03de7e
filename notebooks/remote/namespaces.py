"""Network namespaces that have no name, and so cannot be left behind.

The kernel removes such a namespace, with its devices and rules, once its last process has gone.
Every process that is started in one ends with this one, even if this one is killed.
"""

import ctypes
import os
import shlex
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from helpers.system import processes

_CLONE_NEWNET = 0x40000000  # from sched.h
_OWN = Path("/proc/thread-self/ns/net")
_ENDS_WITH_US = ["setpriv", "--pdeathsig", "KILL"]


class Namespace(ExitStack):
    """A network of its own, with only loopback at first. Making one needs root."""

    def __init__(self) -> None:
        super().__init__()
        with _returning():
            _call("unshare", _CLONE_NEWNET)
            self._handle = os.open(_OWN, os.O_RDONLY)
        self.callback(os.close, self._handle)
        self.path = f"/proc/{os.getpid()}/fd/{self._handle}"  # by which `ip` can name it
        self.run("ip link set lo up")

    @contextmanager
    def entered(self) -> Iterator[None]:
        """This thread's new sockets, threads and processes are then in the namespace, and stay."""
        with _returning():
            _call("setns", self._handle, _CLONE_NEWNET)
            yield

    def run(self, *commands: str) -> str:
        """Run each in turn, with no shell. Return what the last one printed."""
        for command in commands:
            with self.entered():
                done = subprocess.run(
                    [*_ENDS_WITH_US, *shlex.split(command)],
                    capture_output=True,
                    text=True,
                    timeout=60,
                )
            if done.returncode:
                raise RuntimeError(f"`{command}` failed: {(done.stderr or done.stdout).strip()}")
        return done.stdout

    def start(self, *words: Any) -> "subprocess.Popen[bytes]":
        """A program that stays until the namespace is closed."""
        with self.entered():
            process = subprocess.Popen(
                [*_ENDS_WITH_US, *map(str, words)],
                stdin=subprocess.PIPE,  # vde's programs end when their input does
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
        self.callback(processes.stop, process)
        return process


@contextmanager
def _returning() -> Iterator[None]:
    """Bring this thread back to the namespace that it is in now."""
    home = os.open(_OWN, os.O_RDONLY)
    try:
        yield
    finally:
        if os.fstat(home).st_ino != _OWN.stat().st_ino:
            _call("setns", home, _CLONE_NEWNET)
        os.close(home)


def _call(name: str, *arguments: int) -> None:
    """Python has these only from 3.12."""
    if getattr(ctypes.CDLL(None, use_errno=True), name)(*arguments):
        code = ctypes.get_errno()
        raise OSError(code, f"{name}: {os.strerror(code)}")
