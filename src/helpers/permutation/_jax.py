"""The `jax` backend: bits go to the device, and only counts and maxima come back.

Every product keeps the input's full precision; the default on an A100 is TF32, whose 10-bit
mantissa would split ties. See `_product`. Calls return before the device has finished, so the host
draws the next batch and copies the next tile meanwhile.
"""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import psutil

from helpers.permutation._dense import limits_of, reduced, standardised
from helpers.permutation._job import Job, Tally, even_size
from helpers.permutation._survey import Columns, Score

_HOST_BYTES = 256 * 2**20  # where the device is the CPU
_TILE_BYTES = 2**28  # a larger tile only delays the first product
_BAND_BYTES = 2**22  # at least, for each thread that uploads
_SPLIT_FROM_N = 512  # with fewer samples, writing the sums costs more than multiplying


def plan(
    n: int, p: int, count: int, itemsize: int, free: int, batch: int | None
) -> tuple[int, int]:
    """How many permutations in a batch and columns in a tile let the device keep within `free`.

    A third goes to W, a third to four tiles (two in flight, and their standardised copies), and a
    third to four blocks of sums (S, Q and temporaries).
    """
    third = free // 3 // itemsize
    batch = min(batch, count) if batch else even_size(count, min(8192, third // n))
    return batch, even_size(p, min(third // (4 * max(n, batch)), _TILE_BYTES // itemsize // n))


def _free_bytes() -> int:
    stats = jax.devices()[0].memory_stats()
    if not stats or "bytes_limit" not in stats:
        return min(_HOST_BYTES, psutil.virtual_memory().available // 2)
    # A power of two, so that small changes in free memory do not force a new compilation.
    return 2 ** int(np.log2(0.8 * (stats["bytes_limit"] - stats["bytes_in_use"])))


@jax.jit
def _standardised(bands: list[Any], columns: Columns) -> Any:
    return standardised(jnp, jnp.concatenate(bands), columns)


def _splits(n: int, dtype: np.dtype[Any]) -> bool:
    return jax.devices()[0].platform != "cpu" and dtype == np.float32 and n >= _SPLIT_FROM_N


def _product(w: Any, z: Any, split: bool) -> Any:
    """In true float32 or float64, or if `split` on tensor cores with nothing rounded away.

    W holds 0 and 1, or halves, which bfloat16 stores exactly, and a float32 is exactly the sum of
    three bfloat16. The three products are accumulated in float32.
    """
    if not split:
        return jnp.matmul(w, z, precision=jax.lax.Precision.HIGHEST)
    sums, w = [], w.astype(jnp.bfloat16)
    for _ in range(3):
        part = jax.lax.reduce_precision(z, exponent_bits=8, mantissa_bits=7)
        sums.append(jnp.matmul(w, part.astype(jnp.bfloat16), preferred_element_type=jnp.float32))
        z = z - part
    return sums[0] + (sums[1] + sums[2])


@partial(jax.jit, static_argnames=("score", "split"))
def _step(
    drawn: Any, used: Any, z: Any, limits: Any, counts: Any, maxima: Any, score: Score, split: bool
) -> tuple[Any, Any]:
    bits, divisors = drawn
    w = jnp.unpackbits(bits, axis=1, count=len(z), bitorder="little").astype(z.dtype)
    product = partial(_product, w - 0.5 if score.signs else w, split=split)
    sums = product(z) if divisors is None else product(z) / divisors[:, None]
    reached, largest = reduced(jnp, sums, score.welch and product(z * z), score, limits)
    reached &= jnp.arange(len(w))[:, None] < used
    return counts + reached.sum(axis=0, dtype=jnp.int32), jnp.maximum(maxima, largest)


def tally(job: Job, first: int, count: int) -> Tally:
    samples, dtype = job.samples, np.dtype(job.samples.dtype)
    batch, width = plan(samples.n, samples.p, count, dtype.itemsize, _free_bytes(), job.batch)
    starts, split = range(0, count, batch), _splits(samples.n, dtype)
    wait = jax.block_until_ready if job.stages.recording else lambda value: value
    drawn: list[Any] = []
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
                if i == len(drawn):
                    with job.stages("relabel"):
                        drawn.append(wait(_drawn(job, first + start, used, batch)))
                with job.stages("kernel"):
                    step = _step(drawn[i], used, z, limits, reached, maxima[i], job.score, split)
                    reached, maxima[i] = wait(step)
            counts.append(reached)
            job.done(count * (panel.stop - panel.start))
        *whole, last = jax.device_get(counts)
        return Tally(
            np.concatenate([*whole, last[-samples.p % width :]]).astype(np.int64),
            count,
            np.concatenate(jax.device_get(maxima))[:count].astype(np.float64),
        )


def _drawn(job: Job, first: int, used: int, batch: int) -> tuple[Any, Any]:
    """A batch's bits and any divisors on the device, padded so that one compilation serves all."""
    bits, divisors, _ = job.permutations(first, used)
    if divisors is not None:
        divisors = np.pad(divisors, (0, batch - used), "edge").astype(job.samples.dtype)
    return jax.device_put((np.pad(bits.view(np.uint8), ((0, batch - used), (0, 0))), divisors))


def _upload(job: Job, panel: slice, width: int) -> tuple[Any, Any]:
    """Every thread sends a band of rows, since one alone cannot keep the bus busy.

    The last tile reaches back over columns that it leaves out, so that one compilation serves all.
    """
    samples, dtype = job.samples, np.dtype(job.samples.dtype)
    padding, wide = (width - (panel.stop - panel.start), 0), slice(panel.stop - width, panel.stop)
    columns = Columns._make(np.pad(values, padding) for values in job.columns.part(panel))
    height = max(-(-samples.n // min(job.threads, 16)), _BAND_BYTES // (width * dtype.itemsize))
    residuals = _residuals(job, wide) if samples.adjustment else None

    def send(top: int) -> Any:
        rows = slice(top, top + height)
        with jax.enable_x64(dtype == np.float64):  # the setting belongs to a thread
            return jax.device_put(
                samples.band(rows, wide) if residuals is None else residuals[rows]
            )

    bands = list(job.pool.map(send, range(0, samples.n, height)))
    return _standardised(bands, columns), jax.device_put(limits_of(columns, dtype))


def _residuals(job: Job, columns: slice) -> Any:
    """A column's residuals need all of its rows, so here the threads take strips of columns."""
    samples, width = job.samples, columns.stop - columns.start
    out = np.empty((samples.n, width), samples.dtype)
    step = max(16, _BAND_BYTES // (samples.n * out.itemsize))

    def fill(left: int) -> None:
        start = columns.start + left
        out[:, left : left + step] = samples.panel(slice(start, min(start + step, columns.stop)))

    list(job.pool.map(fill, range(0, width, step)))
    return out
