"""What a piece of work must offer, to be timed, served or split."""

import zlib
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

Arrays = dict[str, Any]  # numeric arrays by name; NumPy's, except that `run` may return JAX's


class Workload(Protocol):
    """`inputs` and `run` are required. A class need not inherit from this one."""

    size: int = 2**20  # used where none is given
    passes: int = 8

    def inputs(self, size: int) -> Arrays:
        """The same arrays for the same size. This is never timed."""

    def run(self, tile: Arrays) -> Arrays:
        """Do the work, on JAX's default device if it uses JAX.

        It may run in several threads at once, and twice for one tile, so it must not change
        `tile` or keep it.
        """

    def check(self, tile: Arrays, result: Arrays) -> bool:
        """Whether `result` is right for `tile`, found by other means than `run`."""

    def split(self, inputs: Arrays) -> list[Arrays]:
        """Tiles of about equal cost that can run in any order. Only tiles can share devices."""
        return [inputs]

    def carry(self, tile: Arrays, result: Arrays) -> Arrays:
        """The tile for the next pass."""
        return tile

    def checksum(self, results: Sequence[Arrays]) -> int:
        """One number for a pass, from its results in tile order."""
        crc = 0
        for array in (result[name] for result in results for name in sorted(result)):
            crc = zlib.crc32(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data, crc)
        return crc

    def cost(self, size: int) -> tuple[float, float]:
        """Operations, and bytes of memory traffic at the least, in one pass."""
        return np.nan, np.nan
