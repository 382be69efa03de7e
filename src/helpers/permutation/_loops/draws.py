"""Compiled loops that fill rows of bits with permutations, from number `first` onwards."""

import numpy as np
from numpy.typing import NDArray

from helpers.permutation._arrays import Bits, Ints
from helpers.permutation._compiling import compiled, inlined
from helpers.permutation._loops.bits import (
    DROPPED_BITS,
    RANDOM_BIT,
    STEP,
    U,
    binary_odds,
    mix,
    ones,
    random_odds,
    within,
)

_mix, _within, _ones = inlined(mix), inlined(within), inlined(ones)
_binary_odds, _random_odds = inlined(binary_odds), inlined(random_odds)


@compiled
def draw(out: Bits, first: int, key: np.uint64, edges: Ints, marks: Ints) -> None:
    """Toss a coin for 64 samples at once, then toggle random ones until the count is right.

    Both steps treat all samples of a block alike, so every subset of that size is equally likely.
    It takes about n / 64 + sqrt(n) random numbers, where a shuffle takes n.
    """
    for r in range(len(out)):
        row, state = out[r], _mix(key + U(first + r) * STEP)
        for block in range(len(marks)):
            start, stop = edges[block], edges[block + 1]
            odds, digits = _binary_odds(marks[block], stop - start)
            surplus = -marks[block]
            for word in range(start // 64, (stop + 63) // 64):
                coins = U(0)
                for digit in range(digits):
                    state += STEP
                    coins = coins | _mix(state) if odds >> digit & 1 else coins & _mix(state)
                coins &= _within(word, start, stop)
                row[word] |= coins
                surplus += np.int64(_ones(coins))
            unwanted, left = U(surplus > 0), abs(surplus)
            while left:
                state += STEP
                sample = start + int(np.int64(_mix(state) >> U(11)) * 2.0**-53 * (stop - start))
                hit = U((row[sample >> 6] >> U(sample & 63)) & U(1) == unwanted)
                row[sample >> 6] ^= hit << U(sample & 63)
                left -= np.int64(hit)


@compiled
def draw_keys(
    out: Bits, first: int, key: np.uint64, places: Bits, factors: NDArray[np.float32]
) -> None:
    """Sort keys, from each sample's place and a factor on its random number."""
    numbers = np.empty(len(places), np.float32)
    as_bits = numbers.view(np.uint32)
    for r in range(len(out)):
        state = _mix(key + U(first + r) * STEP)
        for i in range(len(places)):
            numbers[i] = _random_odds(_mix(state + U(i + 1) * STEP)) * factors[i]
        for i in range(len(places)):
            out[r, i] = places[i] | U(as_bits[i]) >> DROPPED_BITS << RANDOM_BIT


@compiled
def flip(out: Bits, first: int, key: np.uint64, edges: Ints, exact: bool) -> None:
    blocks, n = len(edges) - 1, edges[-1]
    for r in range(len(out)):
        state = _mix(key + U(first + r) * STEP)
        for lowest in range(0, blocks, 64):
            state += STEP
            coins = U(first + r) if exact else _mix(state)
            if blocks == n:
                out[r, lowest // 64] = coins & _within(lowest // 64, 0, n)
                continue
            for block in range(lowest, min(lowest + 64, blocks)):
                if (coins >> U(block - lowest)) & U(1):
                    for word in range(edges[block] // 64, (edges[block + 1] + 63) // 64):
                        out[r, word] |= _within(word, edges[block], edges[block + 1])


@compiled
def enumerate_subsets(out: Bits, first: int, edges: Ints, marks: Ints) -> None:
    """Read r as one digit a block, and each digit as the rank of a subset."""
    for r in range(len(out)):
        number = first + r
        for block in range(len(marks)):
            start, stop, left = edges[block], edges[block + 1], marks[block]
            subsets = 1
            for k in range(min(left, stop - start - left)):
                subsets = subsets * (stop - start - k) // (k + 1)
            number, rank = divmod(number, subsets)
            for sample in range(start, stop):
                with_sample = subsets * left // (stop - sample)
                if rank < with_sample:
                    out[r, sample >> 6] |= U(1) << U(sample & 63)
                    subsets, left = with_sample, left - 1
                else:
                    subsets, rank = subsets - with_sample, rank - with_sample
