"""The `cpu` backend: threads take panels of columns and run the table kernel on them."""

from queue import Empty, SimpleQueue
from threading import Event
from typing import Any

import numpy as np
from numpy.typing import NDArray

from helpers.permutation._compiling import compiled
from helpers.permutation._job import Job, Tally
from helpers.permutation._quantise import quantise
from helpers.permutation._screen import Test, screen
from helpers.permutation._screen_welch import screen_welch
from helpers.permutation._survey import Columns
from helpers.permutation._tables import (
    HALF,
    LANES,
    Tile,
    aligned_zeros,
    by_sweep,
    new_tile,
    sum_subsets,
)

_BATCH = 5120  # relabellings that share each set of tables; their sums take 640 KiB
_PANEL_BYTES = 2**21
_PANEL_WORK = 2**34  # multiply-adds that one panel stands for; Ctrl-C is seen between panels

Array = NDArray[Any]


def tally(job: Job, first: int, count: int) -> Tally:
    samples, n = job.samples, job.samples.n
    with job.stages("relabel"):
        test = _test(job, first, count)
    tiles = -(-samples.p // LANES)
    fitting = _PANEL_BYTES // (n * LANES * np.dtype(samples.dtype).itemsize)
    brief = _PANEL_WORK // (n * LANES * count)
    width = LANES * max(1, min(fitting, brief, tiles // (16 * job.threads), 16))
    batch = min(count, job.batch or -(-count // -(-count // _BATCH)))
    columns = Columns._make(np.pad(values, (0, -samples.p % LANES)) for values in job.columns)
    columns.length[samples.p :], columns.threshold[samples.p :] = 1, np.inf
    counts, stop = np.zeros(tiles * LANES, np.int64), Event()
    waiting: SimpleQueue[slice] = SimpleQueue()
    for start in range(0, samples.p, width):
        waiting.put(slice(start, start + width))

    def work() -> NDArray[np.float64]:
        tile, maxima = new_tile(n, batch, samples.dtype), np.full(count, -np.inf)
        x = aligned_zeros((n, width), samples.dtype)
        while not stop.is_set():
            try:
                panel = waiting.get_nowait()
            except Empty:
                break
            samples.panel(panel, x)
            _tally_panel(x, columns.part(panel), test, job.score.welch, tile, counts[panel], maxima)
            job.done(count * (min(panel.stop, samples.p) - panel.start))
        return maxima

    with job.stages("kernel"):
        workers = [job.pool.submit(work) for _ in range(min(job.threads, waiting.qsize()))]
        try:
            return counts[: samples.p], np.max([worker.result() for worker in workers], axis=0)
        finally:
            stop.set()  # so that Ctrl-C does not wait for the remaining panels


def _test(job: Job, first: int, count: int) -> Test:
    stream = job.stream
    bits, divisors = job.relabellings(first, count)
    chances = stream.chances()
    padded = np.empty(0) if chances is None else np.pad(chances, (0, LANES))
    return Test(
        bits,
        job.pool.submit(by_sweep, bits).result(),
        divisors=np.ones(count) if divisors is None else divisors,
        chances=padded.astype(job.samples.dtype),
        marked=0 if stream.marks is None else int(stream.marks.sum()),
        two_sided=job.score.two_sided,
        adjusted=divisors is not None,
    )


@compiled
def _tally_panel(
    x: Array, columns: Columns, test: Test, welch: Any, tile: Tile, counts: Array, maxima: Array
) -> None:
    """Add to `counts` and raise `maxima`, for columns of x that are padded to whole tiles.

    `welch` is three coefficients or None. As an argument of its own, it lets Numba compile only
    the screen that is used.
    """
    squares: Any = np.bool_(welch is not None)
    for j in range(0, len(counts), HALF if squares else LANES):
        quantise(x, columns, j, squares, test.chances, tile)
        for first in range(0, len(maxima), len(tile.sums)):
            count = min(len(tile.sums), len(maxima) - first)
            sum_subsets(test.words, first, count, tile)
            if welch is None:
                screen(tile, columns, j, test, first, count, counts, maxima)
            else:
                screen_welch(tile, columns, j, test, welch, first, count, counts, maxima)
