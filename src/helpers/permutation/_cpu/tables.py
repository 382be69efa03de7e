"""Subset sums by table, in fixed point (the "Four Russians" method).

For a tile of 32 columns, the 64 sums of each 6 rows are tabulated as 16-bit integers. One vector
add then stands for 6 x 32 multiply-adds. Ten tables fill 40 KiB, and are used for thousands of
permutations before the next 60 rows take their place. That is more than some L1 caches hold, but
the L2 cache serves the rest meanwhile, and smaller tables were slower even there.

Lanes i and 16 + i share a 32-bit word, as its low and high half. No sweep's sum leaves its 16 bits,
so whole words can be added, and then parted with one mask and one shift.

The sums are exact sums of rounded values. What the rounding left over is kept, so that
`exact_sum` can restore any one of them.
"""

from typing import Any, NamedTuple

import numpy as np

from helpers.permutation._arrays import Array
from helpers.permutation._compiling import compiled, inlined
from helpers.permutation._simd import aligned_zeros, cast, keep, load, store, total

LANES = 32
HALF = LANES // 2
DIGIT = 6  # rows a table
TABLES = 10  # tables a sweep
SWEEP = DIGIT * TABLES
LARGEST = 2**16 - 1  # of one sweep's sums
SPARSE = 16  # a lane with fewer than n / 16 remainders has them listed
_TABLE = HALF << DIGIT  # words


class Tile(NamedTuple):
    """One thread's work space. For each lane, sum of y = (sums + remainders + base) / scale."""

    rounded: Array  # n rows of 16 words
    remainders: Array  # lanes by rows, in the input's precision
    listed: Array  # lanes by n / 16: the rows of a sparse lane's remainders
    lengths: Array  # how many are listed; -1 for a dense lane
    lifts: Array  # 16 words a sweep: added so that no sweep's sum is negative
    tables: Array
    sums: Array  # permutations by lanes, int32
    swaps: Array  # the same, unrounded: what columns with gaps add to those; or else empty
    suspects: Array  # the permutations whose sums need a second look
    queues: Array  # lanes by permutations: the sums that must be made exact
    gauges: Array  # what the screen holds each lane's sums against
    scale: Array
    base: Array
    least: Array  # bounds on the remainders of any permutation
    most: Array
    total: Array  # of y
    rows: Array  # one sweep's remainders, rows by lanes


def new_tile(n: int, batch: int, dtype: Any, swaps: bool) -> Tile:
    sweeps = -(-n // SWEEP)
    return Tile(
        # Zeros follow its rows, for a last table.
        rounded=aligned_zeros((sweeps * SWEEP, HALF), np.int32)[:n],
        # An odd count of cache lines a lane, so that lanes do not meet in one cache set.
        remainders=aligned_zeros((LANES, -(-n // 64) * 64 + 16), dtype),
        listed=np.zeros((LANES, n // SPARSE + 1), np.int32),
        lengths=np.zeros(LANES, np.int64),
        lifts=aligned_zeros((sweeps, HALF), np.int32),
        tables=aligned_zeros((TABLES * _TABLE,), np.int32),
        sums=aligned_zeros((batch, LANES), np.int32),
        swaps=aligned_zeros((batch if swaps else 0, LANES), dtype),
        suspects=np.zeros(batch, np.int32),
        # At least `batch` long, and no multiple of two cache lines, for the same reason.
        queues=np.zeros((LANES, batch | 16), np.int32),
        gauges=aligned_zeros((7 * LANES,), np.float32),
        scale=np.zeros(LANES),
        base=np.zeros(LANES),
        least=np.zeros(LANES),
        most=np.zeros(LANES),
        total=np.zeros(LANES),
        rows=aligned_zeros((SWEEP, LANES), dtype),
    )


@compiled
def by_sweep(bits: Array) -> Array:
    """Permutations cut into one word a sweep, and laid out in the order that they are read."""
    out = np.empty(((bits.shape[1] * 64 + SWEEP - 1) // SWEEP, len(bits)), np.uint64)
    for r in range(len(bits)):
        for sweep in range(len(out)):
            word, bit = divmod(sweep * SWEEP, 64)
            out[sweep, r] = bits[r, word] >> np.uint64(bit)
            if bit and word + 1 < bits.shape[1]:
                out[sweep, r] |= bits[r, word + 1] << np.uint64(64 - bit)
    return out.view(np.int64)


@compiled
def sum_subsets(words: Array, first: int, count: int, tile: Tile) -> None:
    """Fill `tile.sums` for `count` permutations from `first`."""
    for sweep in range(len(tile.lifts)):
        used = min(TABLES, -(-(len(tile.rounded) - sweep * SWEEP) // DIGIT))
        _tabulate(tile, sweep, used)
        chosen = words[sweep, first : first + count]
        # One call would do, but with constants the compiler takes the branches out of the loop.
        if used < TABLES:
            _sweep(tile.tables, chosen, tile.sums, used, sweep > 0)
        elif sweep > 0:
            _sweep(tile.tables, chosen, tile.sums, TABLES, True)
        else:
            _sweep(tile.tables, chosen, tile.sums, TABLES, False)


@inlined
def _tabulate(tile: Tile, sweep: int, used: int) -> None:
    """Each row doubles its table: the entries with it are those without it, plus the row."""
    tables, rounded = tile.tables, tile.rounded
    store(tables, 0, load(tile.lifts, sweep * HALF, HALF))
    for table in range(used):  # entry 0 of the others stays zero
        at = table * _TABLE
        for bit in range(DIGIT):
            row = load(rounded, (sweep * SWEEP + table * DIGIT + bit) * HALF, HALF)
            for entry in range(at, at + (HALF << bit), HALF):
                store(tables, entry + (HALF << bit), load(tables, entry, HALF) + row)


@inlined
def _sweep(tables: Array, words: Array, sums: Array, used: int, to_earlier: bool) -> None:
    """The inner loop. Shifting one word costs less than loading ten indexes."""
    for r in range(len(words)):
        word, at = words[r], r * LANES
        part = load(tables, (word & (2**DIGIT - 1)) * HALF, HALF)
        for table in range(1, TABLES):
            if table < used:
                entry = (word >> (DIGIT * table)) & (2**DIGIT - 1)
                part = part + load(tables, table * _TABLE + entry * HALF, HALF)
        low, high = part & LARGEST, part >> 16
        if to_earlier:
            low, high = low + load(sums, at, HALF), high + load(sums, at + HALF, HALF)
        store(sums, at, low)
        store(sums, at + HALF, high)


@inlined
def in_float32(array: Array, at: int, lanes: Any) -> Any:
    return cast(load(array, at, lanes), np.float32)


@inlined
def exact_sum(tile: Tile, lane: int, r: int, bits: Array, row: int) -> float:
    """The sum of y over permutation `bits[row]`, whose rounded sum is `tile.sums[r]`."""
    remainder, stride = 0.0, tile.remainders.shape[1]
    if tile.lengths[lane] >= 0:
        for k in range(tile.lengths[lane]):
            i = tile.listed[lane, k]
            remainder += tile.remainders[lane, i] * (bits[row, i >> 5] >> (i & 31) & 1)
    else:
        running = keep(load(tile.remainders, 0, 32), 0)
        for word in range(bits.shape[1]):
            some = load(tile.remainders, lane * stride + 32 * word, 32)
            running = running + keep(some, bits[row, word])
        remainder = total(running)
    if len(tile.swaps):
        remainder += tile.swaps[r, lane]
    return (tile.sums[r, lane] + tile.base[lane] + remainder) / tile.scale[lane]
