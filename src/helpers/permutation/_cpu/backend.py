"""The `cpu` backend: threads take panels of columns and run the table kernel on them."""

from collections import deque
from functools import partial
from itertools import pairwise
from threading import Event
from typing import Any

import numpy as np

from helpers.permutation._arrays import Array, Floats
from helpers.permutation._compiling import compiled
from helpers.permutation._cpu.gaps import find_tiles_gaps, new_gaps, swap_tile
from helpers.permutation._cpu.quantise import quantise
from helpers.permutation._cpu.screen import Test, screen
from helpers.permutation._cpu.screen_welch import screen_welch
from helpers.permutation._cpu.tables import (
    HALF,
    LANES,
    Tile,
    by_sweep,
    new_tile,
    sum_subsets,
)
from helpers.permutation._job import Drawn, Job, Tally, even_size
from helpers.permutation._simd import aligned_zeros
from helpers.permutation._survey import Columns
from helpers.system.stages import Stages

_BATCH = 5120  # permutations that share each set of tables; their sums take 640 KiB
_PANEL_BYTES = 2**21
_PANEL_WORK = 2**34  # multiply-adds that one panel stands for; Ctrl-C is seen between panels


def tally(job: Job, first: int, count: int) -> Tally:
    samples, n = job.samples, job.samples.n
    with job.stages("relabel"):
        drawn = job.permutations(first, count)
        test = _test(job, drawn)
    batch = min(count, job.batch or even_size(count, _BATCH // (2 if drawn.lineup else 1)))
    columns = Columns._make(np.pad(values, (0, -samples.p % LANES)) for values in job.columns)
    columns.length[samples.p :], columns.threshold[samples.p :] = 1, np.inf
    welch = True if job.score.welch else None
    counts, stop = np.zeros(len(columns.length), np.int64), Event()
    panels = _panels(job, count)
    width, waiting = panels[0].stop, deque(panels)

    def work(steps: Stages) -> Floats:
        gaps = new_gaps(drawn.lineup, samples.dtype) if drawn.lineup else None
        tile, maxima = new_tile(n, batch, samples.dtype, bool(gaps)), np.full(count, -np.inf)
        x = aligned_zeros((n, width), samples.dtype)
        run = partial(_tally_in_steps, steps) if job.stages.recording else _tally_panel
        while not stop.is_set():
            try:
                panel = waiting.popleft()
            except IndexError:
                break
            with steps("copy"):
                samples.panel(panel, x)
            run(x, columns.part(panel), test, welch, gaps, tile, counts[panel], maxima)
            job.done(count * (min(panel.stop, samples.p) - panel.start))
        return maxima

    each_threads = [Stages() for _ in range(min(job.threads, len(panels)))]
    with job.stages("kernel"):
        try:
            maxima = np.max(list(job.pool.map(work, each_threads)), axis=0)
        finally:
            stop.set()  # so that Ctrl-C does not wait for the remaining panels
    for steps in each_threads:  # these are parts of "kernel"
        for step, seconds in steps.seconds.items():
            job.stages.seconds[step] += seconds / len(each_threads)
    return Tally(counts[: samples.p], count, maxima)


def _panels(job: Job, count: int) -> list[slice]:
    """Runs of whole tiles. They narrow towards the end, so that the threads finish together."""
    n, tiles = job.samples.n, -(-job.samples.p // LANES)
    fitting = _PANEL_BYTES // (n * LANES * np.dtype(job.samples.dtype).itemsize)
    widest, edges = min(fitting, _PANEL_WORK // (n * LANES * count), 16), [0]
    while left := tiles - edges[-1]:
        edges.append(edges[-1] + max(1, min(widest, left // (4 * job.threads))))
    return [slice(LANES * start, LANES * stop) for start, stop in pairwise(edges)]


def _test(job: Job, drawn: Drawn) -> Test:
    bits, divisors, _ = drawn
    chances = job.stream.chances(bits)
    padded = np.empty(0) if chances is None else np.pad(chances, (0, LANES))
    return Test(
        bits.view(np.uint32),
        job.pool.submit(by_sweep, bits).result(),
        divisors=np.ones(len(bits)) if divisors is None else divisors,
        chances=padded.astype(job.samples.dtype),
        two_sided=job.score.two_sided,
        adjusted=divisors is not None,
        pooled_maxima=job.score.pooled_maxima,
    )


@compiled
def _tally_panel(
    x: Array,
    columns: Columns,
    test: Test,
    welch: Any,
    gaps: Any,
    tile: Tile,
    counts: Array,
    maxima: Array,
) -> None:
    """Add to `counts` and raise `maxima`, for columns of x that are padded to whole tiles.

    `welch` and `gaps` may be None. Numba then compiles only the steps that are used.
    """
    squares: Any = np.bool_(welch is not None)
    for j in range(0, len(counts), HALF if squares else LANES):
        quantise(x, columns, j, squares, test.chances, tile)
        if gaps is not None:
            find_tiles_gaps(x, columns, j, squares, gaps)
        for first in range(0, len(maxima), len(tile.sums)):
            count = min(len(tile.sums), len(maxima) - first)
            sum_subsets(test.words, first, count, tile)
            if gaps is not None:
                swap_tile(gaps, squares, first, count, tile)
            if welch is None:
                screen(tile, columns, j, test, first, count, counts, maxima)
            else:
                screen_welch(tile, columns, j, test, first, count, counts, maxima)


def _tally_in_steps(
    steps: Stages,
    x: Array,
    columns: Columns,
    test: Test,
    welch: Any,
    gaps: Any,
    tile: Tile,
    counts: Array,
    maxima: Array,
) -> None:
    """`_tally_panel` for a profile: Python calls each step, which takes a little longer."""
    squares, judge = bool(welch), screen_welch if welch else screen
    for j in range(0, len(counts), HALF if squares else LANES):
        with steps("quantise"):
            quantise(x, columns, j, squares, test.chances, tile)
            if gaps:
                find_tiles_gaps(x, columns, j, squares, gaps)
        for first in range(0, len(maxima), len(tile.sums)):
            count = min(len(tile.sums), len(maxima) - first)
            with steps("sums"):
                sum_subsets(test.words, first, count, tile)
            if gaps:
                with steps("swaps"):
                    swap_tile(gaps, squares, first, count, tile)
            with steps("screen"):
                judge(tile, columns, j, test, first, count, counts, maxima)
