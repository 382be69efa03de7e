"""Relabellings as rows of bits. Row r depends on the seed and on r alone.

That is why backends, batch sizes and thread counts cannot change a result. A set bit puts a
sample in the marked group or, in a test of signs, keeps its sign.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from helpers.permutation._loops import loops
from helpers.permutation._loops.bits import unpacked

Bits = NDArray[np.uint64]
Counts = NDArray[np.int64]
Floats = NDArray[np.float64]

_ROWS_FOR_CHANCES = 512


@dataclass(frozen=True)
class Stream:
    """Block b is samples `edges[b]` up to `edges[b + 1]`; `marks[b]` of them are marked.

    Where `marks` is None, signs are flipped instead, a whole block at a time. With `log_odds`,
    a sample with higher ones has its bit set more often.
    """

    edges: Counts
    marks: Counts | None
    key: np.uint64
    length: int
    exact: bool
    log_odds: Floats | None = None
    compiled: bool = True

    @classmethod
    def of(
        cls,
        edges: Counts,
        marks: Counts | None,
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
        """Relabellings `first` onwards; sample i is bit i % 64 of word i // 64."""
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
        """The same relabellings as zeros and ones, one column a sample."""
        return unpacked(self.bits(first, count), self.n)

    def orders(self, first: int, bits: Bits) -> NDArray[np.int32]:
        """For each of those relabellings, every block's samples in the order that they were picked.

        The marked ones come first. The first k of any set of a block's samples are as good a
        relabelling of that set as one drawn for it alone, which is how gaps are dealt with.
        """
        keys = self._keys(first, len(bits))
        keys /= 1 + keys
        keys *= 0.99  # so that no key rounds up to the next whole number
        keys -= unpacked(bits, self.n)
        keys += np.repeat(2.0 * np.arange(len(self.edges) - 1), np.diff(self.edges))
        return keys.argsort(axis=1).astype(np.int32)

    def shuffles(self, first: int, count: int, values: Floats) -> Floats:
        """Rows of the values, shuffled within the blocks or, for signs, with random ones."""
        keys = self._uniform(first, count)
        if self.marks is None:
            return np.where(keys < 0.5, values, -values)
        keys += np.repeat(2.0 * np.arange(len(self.marks)), np.diff(self.edges))
        return values[keys.argsort(axis=1)]

    def chances(self, bits: Bits) -> Floats | None:
        """Each bit's chance of being set, where Hoeffding's bound holds for sums over the bits."""
        sizes = np.diff(self.edges)
        if self.exact or (self.marks is None and len(sizes) < self.n):
            return None
        if self.log_odds is not None:  # they have no formula, so they are counted
            return unpacked(bits[:_ROWS_FOR_CHANCES], self.n).mean(axis=0)
        return np.full(self.n, 0.5) if self.marks is None else np.repeat(self.marks / sizes, sizes)

    def _uniform(self, first: int, count: int) -> Floats:
        generator = np.random.PCG64(int(self.key)).advance(first * self.n)
        return np.random.Generator(generator).random((count, self.n))

    def _keys(self, first: int, count: int) -> Floats:
        """A random number for each sample. It is below 1 with the sample's odds."""
        keys = self._uniform(first, count)
        keys /= 1 - keys
        if self.log_odds is not None:
            # Ranking s keys follows their odds less steeply, by s / (s + 1), than coins do that
            # are tossed until their count is right.
            sizes = np.diff(self.edges)
            steeper = 1 if self.marks is None else np.repeat(1 + 1 / sizes, sizes)
            keys *= np.exp(-steeper * self.log_odds)
        return keys

    def _by_odds(self, first: int, count: int) -> NDArray[np.bool_]:
        """Each block marks its lowest keys (Rosén's Pareto sampling), which keeps its count."""
        keys = self._keys(first, count)
        if self.marks is None:
            return keys < 1
        marked = np.zeros(keys.shape, bool)
        for run, size, marks in _runs_of_like_blocks(self.edges, self.marks):
            if marks:
                blocks = keys[:, run].reshape(count, -1, size)
                last = np.partition(blocks, marks - 1)[:, :, marks - 1, None]
                marked[:, run] = (blocks <= last).reshape(count, -1)
        return marked


def _runs_of_like_blocks(edges: Counts, marks: Counts) -> Iterator[tuple[slice, int, int]]:
    """Each run's samples, and the size and the marks of one of its blocks."""
    sizes = np.diff(edges)
    starts = np.flatnonzero(np.diff(sizes, prepend=-1) | np.diff(marks, prepend=-1))
    for start, stop in pairwise([*starts, len(sizes)]):
        yield slice(edges[start], edges[stop]), sizes[start], marks[start]


def _log_choices(size: int, chosen: int) -> float:
    return math.lgamma(size + 1) - math.lgamma(chosen + 1) - math.lgamma(size - chosen + 1)
