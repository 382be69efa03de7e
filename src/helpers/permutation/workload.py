"""The permutation test as the built-in workload `permutation`. Its size counts columns."""

from typing import Any

import numpy as np

from helpers.errors import InputError
from helpers.permutation._api import permutation_test
from helpers.permutation.permutations import permutations
from helpers.system.machine import gpu_name

Arrays = dict[str, Any]

_ROWS, _RESAMPLES, _SEED = 200, 9999, 0
_GROUPS = np.arange(_ROWS) % 2
_MOST_COLUMNS = 2**20
_TILE_COLUMNS = 1024, 2**15  # the least, since each tile draws the permutations again, and the most
_CHECKED_COLUMNS = 64


class Permutation:
    """Two groups of 100 rows, and for each column the permutations that reach its difference.

    Every tile draws the same permutations. The values are small whole numbers, so that their sums
    are exact, and a GPU counts just what a CPU does.
    """

    size = 20_000

    def __init__(self) -> None:
        self._backend = "jax" if gpu_name() else "cpu"

    def inputs(self, size: int) -> Arrays:
        if not 0 < size <= _MOST_COLUMNS:
            raise InputError(f"{size:,} columns is out of range. Ask for 1 to {_MOST_COLUMNS:,}.")
        values = np.random.default_rng(_SEED).integers(64, size=(_ROWS, size), dtype=np.uint8)
        return {"X": values.astype(np.float32)}

    def split(self, inputs: Arrays) -> list[Arrays]:
        count = -(-inputs["X"].shape[1] // _TILE_COLUMNS[1])
        count = max(count, min(16, inputs["X"].shape[1] // _TILE_COLUMNS[0]))
        return [{"X": part.copy()} for part in np.array_split(inputs["X"], count, axis=1)]

    def run(self, tile: Arrays) -> Arrays:
        X = tile.get("X", np.zeros(0))
        if X.ndim != 2 or len(X) != _ROWS or not 0 < X.shape[1] <= _TILE_COLUMNS[1]:
            raise InputError(f"Send 'X' as {_ROWS} rows of up to {_TILE_COLUMNS[1]:,} columns.")
        found = permutation_test(
            X,
            _GROUPS,
            "mean_diff",
            n_resamples=_RESAMPLES,
            seed=_SEED,
            backend=self._backend,
            threads=1,
        )
        return {"reached": np.rint(found.pvalue * (_RESAMPLES + 1) - 1).astype(np.int32)}

    def check(self, tile: Arrays, result: Arrays) -> bool:
        """Some columns, by a plain product in float64."""
        some = slice(None, None, -(-tile["X"].shape[1] // _CHECKED_COLUMNS))
        X = tile["X"][:, some].astype(float)
        (labels,) = permutations(_GROUPS, _RESAMPLES, _SEED, batch=_RESAMPLES)
        observed, shuffled = (np.abs((2.0 * each - 1) @ X) for each in (_GROUPS, labels))
        return np.array_equal((shuffled >= observed).sum(axis=0), result["reached"][some])

    def checksum(self, results: list[Arrays]) -> int:
        return sum(int(result["reached"].sum()) for result in results)


WORKLOADS = {"permutation": Permutation()}
