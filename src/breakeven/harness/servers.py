"""Our own servers as child processes, started as their commands would be."""

from collections.abc import Sequence
from typing import Any

from helpers.transport import launch


class Servers(launch.Servers):
    def worker(self, *options: Any, cpus: Sequence[int] = ()) -> launch.Server:
        """`breakeven worker OPTIONS`. With both wires, its URLs are the grpc one, then tcp."""
        return self.module("breakeven.commands.worker", *options, cpus=cpus)

    def scheduler(self, *options: Any, cpus: Sequence[int] = ()) -> launch.Server:
        """`breakeven scheduler OPTIONS`."""
        return self.module("breakeven.commands.scheduler", *options, cpus=cpus)
