"""The remote study's four kernels in JAX. Integers are uint32 and wrap; floats are float32."""

import hashlib
import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from helpers.errors import InputError
from helpers.workloads._protocol import Arrays, Workload

_TILES = 31  # prime, so that a fractal's tile takes blocks from all over the picture
_TILE_ITEMS = 2**20  # at most; it bounds what one request can make a worker do
_BLOCK = 16


def _total(results: Sequence[Arrays]) -> int:
    return sum(int(result["sum"][0]) for result in results) % 2**32


def _span(tile: Arrays, length: int) -> list[int]:
    span = tile.get("span", np.zeros(0))
    if span.shape != (length,) or span.dtype.kind not in "iu" or span.min() < 0:
        raise InputError(f"Send 'span' as {length} whole numbers; see docs/workloads.md.")
    return span.tolist()


def _within(items: int, most: int) -> None:
    if not 0 < items <= most:
        raise InputError(f"{items:,} items is out of range. Ask for 1 to {most:,}.")


class Fractal(Workload):
    """Escape counts on a square. A tile is every `stride`-th block of 16 x 16 from `first`."""

    def __init__(self, width: int, cap: int, corner: complex, side: float, stored: bool) -> None:
        self.size, self._cap, self._stored = width**2, cap, stored
        self._corner, self._side = corner, side

    def inputs(self, size: int) -> Arrays:
        _within(size, 2**28)
        width = max(1, math.isqrt(size) // _BLOCK) * _BLOCK
        return {"span": np.array([0, 1, width], np.uint32)}

    def split(self, inputs: Arrays) -> list[Arrays]:
        width = int(inputs["span"][2])
        # A huge picture needs more tiles. A few spare ones keep each under the limit.
        stride = min(max(_TILES, width**2 // _TILE_ITEMS + 7), (width // _BLOCK) ** 2)
        return [{"span": np.array([first, stride, width], np.uint32)} for first in range(stride)]

    def run(self, tile: Arrays) -> Arrays:
        first, stride, width = _span(tile, 3)
        _within(width, 2**14)
        blocks = -(-((width // _BLOCK) ** 2) // max(stride, 1))
        _within(blocks * _BLOCK**2, _TILE_ITEMS)
        return self._counts(np.array([first, stride, width], np.int32), blocks)

    def _points(self, xp: Any, block: Any, width: Any) -> tuple[Any, Any]:
        within, across = xp.arange(_BLOCK**2, dtype=np.int32), width // _BLOCK
        column = (block % across * _BLOCK + within % _BLOCK).astype(np.float32)
        row = (block // across * _BLOCK + within // _BLOCK).astype(np.float32)
        step = np.float32(self._side) / xp.float32(width)
        return step * column + self._corner.real, step * row + self._corner.imag

    @partial(jax.jit, static_argnums=(0, 2))
    def _counts(self, span: Any, blocks: int) -> Arrays:
        first, stride, width = span

        def escape(block: Any, unrolled: int, leave_early: bool) -> Any:
            cx, cy = self._points(jnp, block, width)

            def steps(state: tuple[Any, ...]) -> tuple[Any, ...]:
                done, x, y, count = state
                for _ in range(unrolled):  # a point that has left never returns, so needs no mask
                    count += (x * x + y * y < 4).astype(np.uint32)
                    x, y = x * x - y * y + cx, 2 * x * y + cy
                return done + unrolled, x, y, count

            def alive(state: tuple[Any, ...]) -> Any:
                return (state[0] < self._cap) & (state[3].max() == state[0])

            zero = jnp.zeros_like(cx)
            state = (np.uint32(0), zero, zero, zero.astype(np.uint32))
            if leave_early:
                state = lax.while_loop(alive, steps, state)
            else:
                state = lax.fori_loop(0, self._cap // unrolled, lambda _, s: steps(s), state)
            return jnp.where(block < (width // _BLOCK) ** 2, state[3], 0)

        # A CPU gains by leaving a block once it has escaped. A GPU would wait on the host for that.
        counts = lax.platform_dependent(
            first + stride * jnp.arange(blocks),
            cpu=lambda ids: lax.map(lambda block: escape(block, 4, True), ids),
            default=lambda ids: escape(ids[:, None], 16, False),
        )
        return {"sum": counts.sum().reshape(1), **({"counts": counts} if self._stored else {})}

    def check(self, tile: Arrays, result: Arrays) -> bool:
        """Fused multiply-add moves the counts of points on the set's edge and real axis."""
        first, stride, width = _span(tile, 3)
        blocks = np.arange(first, (width // _BLOCK) ** 2, stride, dtype=np.int32)
        some = np.arange(0, len(blocks), len(blocks) // 32 + 1 if self._stored else 1)
        cx, cy = (axis.ravel() for axis in self._points(np, blocks[some, None], width))
        z, c, counts = np.zeros(len(cx), np.complex64), cx + 1j * cy, np.zeros(len(cx), int)
        inside = np.arange(len(cx))
        for _ in range(self._cap):
            counts[inside] += 1
            z = z * z + c
            stays = z.real**2 + z.imag**2 < 4
            z, c, inside = z[stays], c[stays], inside[stays]
        if not self._stored:
            return math.isclose(
                counts.sum(), result["sum"][0], rel_tol=0.01, abs_tol=16 * self._cap
            )
        agree = np.mean(result["counts"][some].ravel() == counts)
        return bool(agree > 0.95 and result["counts"].sum(dtype=np.uint32) == result["sum"][0])

    def checksum(self, results: Sequence[Arrays]) -> int:
        return (_total(results) + 500_000) // 1_000_000


def _md5_words(index: Any) -> list[Any]:
    """The digest of each index's four bytes followed by "hack", after RFC 1321."""
    message = {0: index, 1: int.from_bytes(b"hack", "little"), 2: 0x80, 14: 64}
    start = [np.uint32(word) for word in (0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476)]
    a, b, c, d = (jnp.full_like(index, word) for word in start)
    for i in range(64):
        if i < 16:
            mixed, word, shifts = d ^ (b & (c ^ d)), i, (7, 12, 17, 22)
        elif i < 32:
            mixed, word, shifts = c ^ (d & (b ^ c)), 5 * i + 1, (5, 9, 14, 20)
        elif i < 48:
            mixed, word, shifts = b ^ c ^ d, 3 * i + 5, (4, 11, 16, 23)
        else:
            mixed, word, shifts = c ^ (b | ~d), 7 * i, (6, 10, 15, 21)
        sine, shift = np.uint32(int(abs(math.sin(i + 1)) * 2**32)), shifts[i % 4]
        total = a + mixed + sine + jnp.uint32(message.get(word % 16, 0))
        a, d, c, b = d, c, b, b + ((total << shift) | (total >> (32 - shift)))
    return [word + first for word, first in zip((a, b, c, d), start, strict=True)]


@partial(jax.jit, static_argnums=1)
def _md5_sum(span: Any, batches: int) -> Any:
    def in_turns(turns: int, batch: int) -> Any:
        def add(turn: Any, sums: Any) -> Any:
            offset = jnp.uint32(turn) * batch + jnp.arange(batch, dtype=np.uint32)
            return sums + jnp.where(offset < span[1], sum(_md5_words(span[0] + offset)), 0)

        return lax.fori_loop(0, turns, add, jnp.zeros(batch, np.uint32)).sum().reshape(1)

    # A CPU wants a batch that stays in its cache, and a GPU all of the tile at once.
    return lax.platform_dependent(
        cpu=lambda: in_turns(batches, 8192), default=lambda: in_turns(1, 8192 * batches)
    )


class Md5(Workload):
    """The sum of every word of the digests of `count` candidates from `first`."""

    size = 2**26

    def inputs(self, size: int) -> Arrays:
        _within(size, 2**32 - 1)
        return {"span": np.array([0, size], np.uint32)}

    def split(self, inputs: Arrays) -> list[Arrays]:
        size = int(inputs["span"][1])
        step = min(_TILE_ITEMS, max(8192, -(-size // 32)))
        starts = range(0, size, step)
        return [{"span": np.array([at, min(step, size - at)], np.uint32)} for at in starts]

    def run(self, tile: Arrays) -> Arrays:
        first, count = _span(tile, 2)
        _within(count, _TILE_ITEMS)
        return {"sum": _md5_sum(np.array([first, count], np.uint32), -(-count // 8192))}

    def check(self, tile: Arrays, result: Arrays) -> bool:
        first, count = _span(tile, 2)
        texts = (i.to_bytes(4, "little") + b"hack" for i in range(first, first + count))
        digests = b"".join(hashlib.md5(text, usedforsecurity=False).digest() for text in texts)
        return bool(np.frombuffer(digests, "<u4").sum(dtype=np.uint32) == result["sum"][0])

    def checksum(self, results: Sequence[Arrays]) -> int:
        return _total(results)

    def cost(self, size: int) -> tuple[float, float]:
        return 64 * 9.0 * size, 8.0 * size


@jax.jit
def _saxpy(x: Any, y: Any) -> Arrays:
    y = 3 * x + y
    return {"y": y, "sum": y.sum().reshape(1)}


class Saxpy(Workload):
    """y <- 3x + y. Each pass starts from the last one's y."""

    size = 2**24

    def inputs(self, size: int) -> Arrays:
        _within(size, 2**29)
        y = np.arange(size, dtype=np.uint32)
        return {"x": y * np.uint32(2654435761), "y": y}

    def split(self, inputs: Arrays) -> list[Arrays]:
        size = len(inputs["x"])
        step = min(_TILE_ITEMS, max(8192, -(-size // 16)))
        starts = range(0, size, step)
        return [{name: inputs[name][at : at + step] for name in "xy"} for at in starts]

    def run(self, tile: Arrays) -> Arrays:
        x, y = (tile.get(name, np.zeros(0)) for name in "xy")
        if x.shape != y.shape or not x.dtype == y.dtype == np.uint32:
            raise InputError("Send 'x' and 'y' as uint32 arrays of one shape.")
        return _saxpy(x, y)

    def check(self, tile: Arrays, result: Arrays) -> bool:
        y = 3 * tile["x"] + tile["y"]
        return np.array_equal(y, result["y"]) and bool(y.sum(dtype=np.uint32) == result["sum"][0])

    def carry(self, tile: Arrays, result: Arrays) -> Arrays:
        return {"x": tile["x"], "y": result["y"]}

    def checksum(self, results: Sequence[Arrays]) -> int:
        return _total(results)

    def cost(self, size: int) -> tuple[float, float]:
        return 3.0 * size, 12.0 * size


WORKLOADS = {
    "mandelbrot": Fractal(2048, 256, -2 - 1.5j, 3, stored=False),
    "mandel_deep": Fractal(4096, 4096, -1.5 - 0.75j, 1.5, stored=True),
    "md5": Md5(),
    "saxpy": Saxpy(),
}
