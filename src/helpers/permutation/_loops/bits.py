"""Arithmetic on 64-bit words, for one word under Numba or an array of them under NumPy.

A seed's permutations are made of these, so none of their results may ever change.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

U = np.uint64
STEP, _ALL = U(0x9E3779B97F4A7C15), U(2**64 - 1)

# A sample's sort key holds, from the top: its block, a bit that is set if it is unmarked, the
# leading bits of a random float32, and its own number, which breaks ties.
BLOCK_BIT, UNMARKED_BIT, RANDOM_BIT = U(44), U(43), U(20)
SAMPLE_MASK, DROPPED_BITS = U(2**20 - 1), U(8)
EVEN_KEY = U(np.float32(1).view(np.uint32)) >> DROPPED_BITS << RANDOM_BIT  # of the float 1


def mix(state: Any) -> Any:
    """SplitMix64's output function (Steele, Lea and Flood 2014)."""
    state = (state ^ (state >> U(30))) * U(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> U(27))) * U(0x94D049BB133111EB)
    return state ^ (state >> U(31))


def random_odds(word: Any) -> Any:
    """u / (1 - u) in float32, for a uniform u from a random word. It is below x with odds of x."""
    u = (np.float32(np.int32(word >> U(41))) + np.float32(0.5)) * np.float32(2.0**-23)
    return u / (np.float32(1) - u)


def within(word: int, start: int, stop: int) -> np.uint64:
    """The bits of `word` that belong to samples `start` up to `stop`."""
    return (_ALL << U(max(start - 64 * word, 0))) & (_ALL >> U(max(64 * word + 64 - stop, 0)))


def ones(word: Any) -> Any:
    """How many bits are set."""
    word = word - ((word >> U(1)) & U(0x5555555555555555))
    word = (word & U(0x3333333333333333)) + ((word >> U(2)) & U(0x3333333333333333))
    word = (word + (word >> U(4))) & U(0x0F0F0F0F0F0F0F0F)
    return (word * U(0x0101010101010101)) >> U(56)


def unpacked(bits: NDArray[np.uint64], n: int) -> NDArray[np.uint8]:
    """Rows of words as zeros and ones, one column a sample."""
    return np.unpackbits(bits.view(np.uint8), axis=1, count=n, bitorder="little")


def binary_odds(marked: int, size: int) -> tuple[int, int]:
    """`marked / size`, rounded down to at most eight binary digits; and how many it has."""
    odds, digits = min(256 * marked // size, 255), 8
    while digits and odds % 2 == 0:
        odds, digits = odds // 2, digits - 1
    return odds, digits
