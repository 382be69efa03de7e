"""Float32 workloads with different bottlenecks, for the cross-platform study.

For each, work grows in step with the size.
"""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from helpers.workloads._protocol import Arrays, Workload


def _normal(*shape: int) -> Any:
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


class _Formula(Workload):
    """`formula` runs under XLA, and is checked by running it in NumPy in float64."""

    def __init__(self) -> None:
        self._compiled = jax.jit(lambda tile: self.formula(jnp, **tile))

    def formula(self, *arrays: Any, **named: Any) -> Any:
        raise NotImplementedError

    def run(self, tile: Arrays) -> Arrays:
        with jax.default_matmul_precision("highest"):
            return {"y": self._compiled(tile)}

    def check(self, tile: Arrays, result: Arrays) -> bool:
        wide = {key: x.astype(float) if x.dtype.kind == "f" else x for key, x in tile.items()}
        expected = self.formula(np, **wide)
        return bool(np.abs(result["y"] - expected).max() <= 1e-3 * np.abs(expected).max())


class Dense(_Formula):
    size = 2**27  # multiply-adds

    def inputs(self, size: int) -> Arrays:
        return {"a": _normal(*[math.ceil(size ** (1 / 3) - 1e-9)] * 2)}

    def formula(self, xp: Any, a: Any) -> Any:
        return a @ a

    def cost(self, size: int) -> tuple[float, float]:
        return 2.0 * size, 8 * size ** (2 / 3)


class Stencil(_Formula):
    size = 2**20  # points

    def inputs(self, size: int) -> Arrays:
        return {"u": _normal(*[math.isqrt(size) + 2] * 2)}

    def formula(self, xp: Any, u: Any) -> Any:
        return 0.2 * (u[1:-1, 1:-1] + u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2])

    def cost(self, size: int) -> tuple[float, float]:
        return 5.0 * size, 8.0 * size


class Sparse(_Formula):
    size = 2**16  # rows, each of 16 entries in random columns

    def inputs(self, size: int) -> Arrays:
        columns = np.random.default_rng(size).integers(size, size=(size, 16), dtype=np.int32)
        return {"values": _normal(size, 16), "columns": columns, "x": _normal(size)}

    def formula(self, xp: Any, values: Any, columns: Any, x: Any) -> Any:
        return (values * x[columns]).sum(axis=1)

    def cost(self, size: int) -> tuple[float, float]:
        return 32.0 * size, 136.0 * size


class Fft(_Formula):
    size = 2**19  # points, in rows of 1,024

    def inputs(self, size: int) -> Arrays:
        return {"x": _normal(max(1, size // 1024), 1024)}

    def formula(self, xp: Any, x: Any) -> Any:
        return xp.abs(xp.fft.rfft(x))

    def cost(self, size: int) -> tuple[float, float]:
        return 25.0 * size, 6.0 * size


class Sort(_Formula):
    size = 2**14  # keys, in rows of 1,024

    inputs = Fft.inputs

    def formula(self, xp: Any, x: Any) -> Any:
        return xp.sort(x)

    def cost(self, size: int) -> tuple[float, float]:
        return 10.0 * size, 8.0 * size


class Nbody(_Formula):
    size = 2**20  # pairs of bodies

    def inputs(self, size: int) -> Arrays:
        return {"position": _normal(3, math.isqrt(size) + 1)}

    def formula(self, xp: Any, position: Any) -> Any:
        apart = [axis[None, :] - axis[:, None] for axis in position]
        pull = 1 / xp.sqrt(sum(each * each for each in apart) + 0.1) ** 3
        return xp.stack([(each * pull).sum(axis=1) for each in apart])

    def cost(self, size: int) -> tuple[float, float]:
        return 19.0 * size, 24 * size**0.5


class Polynomial(_Formula):
    size = 2**19  # points, each to degree 64

    def inputs(self, size: int) -> Arrays:
        return {"x": np.tanh(_normal(size))}

    def formula(self, xp: Any, x: Any) -> Any:
        y = xp.ones_like(x)
        for degree in range(64):
            y = y * x + 1 / (degree + 2)
        return y

    def cost(self, size: int) -> tuple[float, float]:
        return 128.0 * size, 8.0 * size


WORKLOADS = {kind.__name__.lower(): kind() for kind in _Formula.__subclasses__()}
