"""Servers as child processes on stated cores. They end with the block, or with this process."""

import select
import subprocess
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from helpers.system import machine, processes

_START_S = 120


class Server:
    def __init__(self, process: "subprocess.Popen[bytes]", what: str) -> None:
        self.process, self._what = process, what
        self._urls: list[str] = []

    @property
    def urls(self) -> list[str]:
        """Waits until it is ready, so start several before asking any."""
        if not self._urls:
            pipe: Any = self.process.stdout
            if select.select([pipe], [], [], _START_S)[0]:
                self._urls = pipe.read1().decode().split()
        if not self._urls:
            raise RuntimeError(
                f"{self._what} did not start. Its own message went to stderr: see the build's "
                "log, or the terminal that runs Jupyter."
            )
        return self._urls

    @property
    def url(self) -> str:
        return self.urls[0]


class Servers(ExitStack):
    """`folder` is where they run, which matters to a relative path among their options."""

    def __init__(self, folder: Path | None = None) -> None:
        super().__init__()
        self._folder = folder

    def link(
        self, url: str, mbit_per_s: float, round_trip_ms: float, cpus: Sequence[int] = ()
    ) -> Server:
        """The server at `url`, through a shaped link."""
        return self.module("helpers.transport._shaper", url, mbit_per_s, round_trip_ms, cpus=cpus)

    def module(self, module: str, *words: Any, cpus: Sequence[int] = ()) -> Server:
        """`python -m MODULE WORDS`, or a .py file in its place, for one that prints its URLs."""
        arguments, cpus = list(map(str, words)), cpus or machine.allowed_cpus()
        process = processes.start(
            module, *arguments, cpus=cpus, stdout=subprocess.PIPE, cwd=self._folder
        )
        self.callback(processes.stop, process)
        return Server(process, " ".join([module, *arguments]))
