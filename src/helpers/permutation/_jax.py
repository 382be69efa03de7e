"""The `jax` backend: bits go to the device, and only counts and maxima come back.

Products run in the input's precision with `Precision.HIGHEST`; the default on an A100 is TF32,
whose 10-bit mantissa would split ties. Calls return before the device has finished, so the host
draws the next batch and copies the next tile meanwhile.
"""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import psutil

from helpers.permutation._dense import limits_of, reduced, standardised
from helpers.permutation._job import Job, Tally
from helpers.permutation._survey import Columns, Score

_HOST_BYTES = 256 * 2**20  # where the device is the CPU
_TILE_BYTES = 2**30  # a larger tile only delays the first product


def plan(
    n: int, p: int, count: int, itemsize: int, free: int, batch: int | None
) -> tuple[int, int]:
    """Relabellings a batch and columns a tile, so that everything on the device fits in `free`.

    A third goes to W, a third to four tiles (two in flight, and their standardised copies), and a
    third to four blocks of sums (S, Q and temporaries).
    """
    third = free // 3 // itemsize
    batch = min(batch, count) if batch else _even(count, min(8192, third // n))
    return batch, _even(p, min(third // (4 * max(n, batch)), _TILE_BYTES // itemsize // n))


def _even(total: int, most: int) -> int:
    """The size that cuts `total` into the fewest parts of at most `most`, with least padding."""
    return -(-total // -(-total // max(most, 1)))


def _free_bytes() -> int:
    stats = jax.devices()[0].memory_stats()
    if not stats or "bytes_limit" not in stats:
        return min(_HOST_BYTES, psutil.virtual_memory().available // 2)
    # A power of two, so that small changes in free memory do not force a new compilation.
    return 2 ** int(np.log2(0.8 * (stats["bytes_limit"] - stats["bytes_in_use"])))


_standardised = jax.jit(partial(standardised, jnp))


@partial(jax.jit, static_argnames="score")
def _step(
    bits: Any, used: Any, z: Any, limits: Any, counts: Any, maxima: Any, score: Score
) -> tuple[Any, Any]:
    w = jnp.unpackbits(bits, axis=1, count=len(z), bitorder="little").astype(z.dtype)
    product = partial(jnp.matmul, w - 0.5 * score.signs, precision=jax.lax.Precision.HIGHEST)
    reached, largest = reduced(jnp, product(z), score.welch and product(z * z), score, limits)
    reached &= jnp.arange(len(w))[:, None] < used
    return counts + reached.sum(axis=0, dtype=jnp.int32), jnp.maximum(maxima, largest)


def tally(job: Job, first: int, count: int) -> Tally:
    samples, dtype = job.samples, np.dtype(job.samples.dtype)
    batch, width = plan(samples.n, samples.p, count, dtype.itemsize, _free_bytes(), job.batch)
    starts = range(0, count, batch)
    wait = jax.block_until_ready if job.stages.recording else lambda value: value
    bits: list[Any] = []
    counts: list[Any] = []
    with jax.enable_x64(dtype == np.float64):
        maxima = [jax.device_put(np.full(batch, -np.inf, dtype))] * len(starts)
        for panel in samples.panels(width):
            jax.block_until_ready(counts[-2:-1])  # at most two tiles in flight
            with job.stages("transfer"):
                z, limits = wait(_upload(job, panel, width))
            reached = jax.device_put(np.zeros(width, np.int32))
            for i, start in enumerate(starts):
                used = min(batch, count - start)
                if i == len(bits):
                    with job.stages("relabel"):
                        drawn = job.stream.bits(first + start, used).view(np.uint8)
                        padded = np.pad(drawn, ((0, batch - used), (0, 0)))
                        bits.append(wait(jax.device_put(padded)))
                with job.stages("kernel"):
                    step = _step(bits[i], used, z, limits, reached, maxima[i], job.score)
                    reached, maxima[i] = wait(step)
            counts.append(reached)
            job.done(count * (panel.stop - panel.start))
        return (
            np.concatenate(jax.device_get(counts))[: samples.p].astype(np.int64),
            np.concatenate(jax.device_get(maxima))[:count].astype(np.float64),
        )


def _upload(job: Job, panel: slice, width: int) -> tuple[Any, Any]:
    """The last tile is padded with left-out columns, so that one compilation serves all."""
    dtype, padding = job.samples.dtype, (0, width - (panel.stop - panel.start))
    columns = Columns._make(np.pad(values, padding) for values in job.columns.part(panel))
    x = job.samples.panel(panel, np.zeros((job.samples.n, width), dtype))
    return _standardised(x, columns), jax.device_put(limits_of(columns, dtype))
