"""Permutations as rows of bits. Row r depends on the seed and on r alone.

That is why backends, batch sizes and thread counts cannot change a result. A set bit puts a
sample in the marked group or, in a test of signs, keeps its sign.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from helpers.permutation._arrays import Bits, Flags, Floats, Ints
from helpers.permutation._loops import loops
from helpers.permutation._loops.bits import BLOCK_BIT, EVEN_KEY, SAMPLE_MASK, UNMARKED_BIT, unpacked

_ROWS_FOR_CHANCES = 512


@dataclass(frozen=True)
class Stream:
    """Block b is samples `edges[b]` up to `edges[b + 1]`; `marks[b]` of them are marked.

    Where `marks` is None, signs are flipped instead, a whole block at a time. With `log_odds`,
    a sample with higher ones has its bit set more often.
    """

    edges: Ints
    marks: Ints | None
    key: np.uint64
    length: int
    exact: bool
    log_odds: Floats | None = None
    compiled: bool = True

    @classmethod
    def of(
        cls,
        edges: Ints,
        marks: Ints | None,
        wanted: int,
        seed: int | None,
        log_odds: Floats | None = None,
    ) -> "Stream":
        sizes = np.diff(edges)
        if log_odds is not None:
            distinct = 2**62  # they are not equally likely, so they are never just listed
        elif marks is None:
            distinct = 2 ** min(len(sizes), 62)
        elif sum(map(_log_choices, sizes.tolist(), marks.tolist())) > 40:
            distinct = 2**62  # far more than can be asked for, and slow to count
        else:
            distinct = math.prod(map(math.comb, sizes.tolist(), marks.tolist()))
        key = np.random.SeedSequence(seed).generate_state(1, np.uint64)[0]
        return cls(edges, marks, key, min(distinct, wanted), distinct <= wanted, log_odds)

    @property
    def n(self) -> int:
        return int(self.edges[-1])

    def bits(self, first: int, count: int) -> Bits:
        """Permutations `first` onwards; sample i is bit i % 64 of word i // 64."""
        out = np.zeros((count, -(-self.n // 64)), np.uint64)
        chosen = loops(self.compiled)
        if self.log_odds is not None:
            packed = np.packbits(self._by_odds(first, count), axis=1, bitorder="little")
            out.view(np.uint8)[:, : packed.shape[1]] = packed
        elif self.marks is None:
            chosen.flip(out, first, self.key, self.edges, self.exact)
        elif self.exact:
            chosen.enumerate_subsets(out, first, self.edges, self.marks)
        else:
            chosen.draw(out, first, self.key, self.edges, self.marks)
        return out

    def rows(self, first: int, count: int) -> NDArray[np.uint8]:
        """The same permutations as zeros and ones, one column a sample."""
        return unpacked(self.bits(first, count), self.n)

    def picked(self, first: int, bits: Bits, places: Ints) -> Ints:
        """The samples at those places in the order in which those permutations picked them.

        The order goes block by block, and has a block's marked samples first. The first k of any
        set of a block's samples are as good a permutation as one that is drawn for that set alone.
        """
        keys = self._keys(first, len(bits), by_odds=True)
        keys |= np.left_shift(unpacked(~bits, self.n), UNMARKED_BIT, dtype=np.uint64)
        keys.sort(axis=1)
        return (keys[:, places] & SAMPLE_MASK).astype(int)

    def shuffles(self, first: int, count: int, values: Floats) -> Floats:
        """Rows of the values, shuffled within the blocks or, for signs, with random ones."""
        if self.marks is None:
            return values * (2.0 * replace(self, log_odds=None).rows(first, count) - 1)
        return values[np.sort(self._keys(first, count, by_odds=False)) & SAMPLE_MASK]

    def chances(self, bits: Bits) -> Floats | None:
        """Each bit's chance of being set, where Hoeffding's bound holds for sums over the bits."""
        sizes = np.diff(self.edges)
        if self.exact or (self.marks is None and len(sizes) < self.n):
            return None
        if self.log_odds is not None:  # they have no formula, so they are counted
            return unpacked(bits[:_ROWS_FOR_CHANCES], self.n).mean(axis=0)
        return np.full(self.n, 0.5) if self.marks is None else np.repeat(self.marks / sizes, sizes)

    def _keys(self, first: int, count: int, by_odds: bool) -> Bits:
        """A key for each sample, laid out as `bits` says."""
        out, (places, factors) = np.empty((count, self.n), np.uint64), self._for_keys
        factors = factors if by_odds else np.ones_like(factors)
        # The key is inverted, so that these numbers are not those of the coins.
        loops(self.compiled).draw_keys(out, first, ~self.key, places, factors)
        return out

    @cached_property
    def _for_keys(self) -> tuple[Bits, NDArray[np.float32]]:
        sizes = np.diff(self.edges)
        blocks = np.repeat(np.arange(len(sizes), dtype=np.uint64), sizes)
        log_odds = np.zeros(self.n) if self.log_odds is None else self.log_odds
        if self.marks is None:
            blocks[:] = 0
        else:
            # Ranking s keys follows their odds less steeply, by s / (s + 1), than coins do that
            # are tossed until their count is right.
            log_odds = log_odds * np.repeat(1 + 1 / sizes, sizes)
        places = blocks << BLOCK_BIT | np.arange(self.n, dtype=np.uint64)
        return places, np.exp(-log_odds).astype(np.float32)

    def _by_odds(self, first: int, count: int) -> Flags:
        """Each block marks its lowest keys (Rosén's Pareto sampling), which keeps its count."""
        keys = self._keys(first, count, by_odds=True)
        if self.marks is None:
            return keys < EVEN_KEY
        marked = np.zeros(keys.shape, bool)
        for run, size, marks in _runs_of_like_blocks(self.edges, self.marks):
            if marks:
                blocks = keys[:, run].reshape(count, -1, size)
                last = np.partition(blocks, marks - 1)[:, :, marks - 1, None]
                marked[:, run] = (blocks <= last).reshape(count, -1)
        return marked


def _runs_of_like_blocks(edges: Ints, marks: Ints) -> Iterator[tuple[slice, int, int]]:
    """Each run's samples, and the size and the marks of one of its blocks."""
    sizes = np.diff(edges)
    starts = np.flatnonzero(np.diff(sizes, prepend=-1) | np.diff(marks, prepend=-1))
    for start, stop in pairwise([*starts, len(sizes)]):
        yield slice(edges[start], edges[stop]), sizes[start], marks[start]


def _log_choices(size: int, chosen: int) -> float:
    return math.lgamma(size + 1) - math.lgamma(chosen + 1) - math.lgamma(size - chosen + 1)
