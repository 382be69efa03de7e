"""The `cpu` backend: threads take panels of columns and run the table kernel on them."""

from queue import Empty, SimpleQueue
from threading import Event

import numpy as np
from numpy.typing import NDArray

from helpers.permutation._job import Job, Tally
from helpers.permutation._screen import Test, tally_panel
from helpers.permutation._survey import Columns
from helpers.permutation._tables import LANES, by_sweep, new_tile

_BATCH = 2048  # relabellings whose sums, 256 KiB, stay in the L2 cache between sweeps
_PANEL_BYTES = 2**21


def tally(job: Job, first: int, count: int) -> Tally:
    samples, n = job.samples, job.samples.n
    with job.stages("relabel"):
        test = _test(job, first, count)
    tiles = -(-samples.p // LANES)
    fitting = _PANEL_BYTES // (n * LANES * np.dtype(samples.dtype).itemsize)
    width = LANES * max(1, min(fitting, tiles // (16 * job.threads), 16))
    batch = min(count, job.batch or -(-count // -(-count // _BATCH)))
    columns = Columns._make(np.pad(values, (0, -samples.p % LANES)) for values in job.columns)
    columns.length[samples.p :], columns.threshold[samples.p :] = 1, np.inf
    counts, stop = np.zeros(tiles * LANES, np.int64), Event()
    waiting: SimpleQueue[slice] = SimpleQueue()
    for start in range(0, samples.p, width):
        waiting.put(slice(start, start + width))

    def work() -> NDArray[np.float64]:
        tile, maxima = new_tile(n, batch, samples.dtype), np.full(count, -np.inf)
        x = np.zeros((n, width), samples.dtype)
        while not stop.is_set():
            try:
                panel = waiting.get_nowait()
            except Empty:
                break
            samples.panel(panel, x)
            tally_panel(x, columns.part(panel), test, job.score.welch, tile, counts[panel], maxima)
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
    bits = stream.bits(first, count)
    chances = stream.chances()
    padded = np.empty(0) if chances is None else np.pad(chances, (0, LANES))
    return Test(
        bits,
        by_sweep(bits),
        chances=padded.astype(job.samples.dtype),
        marked=0 if stream.marks is None else int(stream.marks.sum()),
        two_sided=job.score.two_sided,
    )
