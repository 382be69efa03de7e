"""Relabellings as rows of bits. Row r depends on the seed and on r alone.

That is why backends, batch sizes and thread counts cannot change a result. A set bit puts a
sample in the marked group or, in a test of signs, keeps its sign.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from helpers.permutation._loops import loops
from helpers.permutation._loops.bits import unpacked

Bits = NDArray[np.uint64]
Counts = NDArray[np.int64]


@dataclass(frozen=True)
class Stream:
    """Block b is samples `edges[b]` up to `edges[b + 1]`; `marks[b]` of them are marked.

    Where `marks` is None, signs are flipped instead, a whole block at a time.
    """

    edges: Counts
    marks: Counts | None
    key: np.uint64
    length: int
    exact: bool
    compiled: bool = True

    @classmethod
    def of(cls, edges: Counts, marks: Counts | None, wanted: int, seed: int | None) -> "Stream":
        sizes = np.diff(edges)
        if marks is None:
            distinct = 2 ** min(len(sizes), 62)
        elif sum(map(_log_choices, sizes.tolist(), marks.tolist())) > 40:
            distinct = 2**62  # far more than can be asked for, and slow to count
        else:
            distinct = math.prod(map(math.comb, sizes.tolist(), marks.tolist()))
        key = np.random.SeedSequence(seed).generate_state(1, np.uint64)[0]
        return cls(edges, marks, key, min(distinct, wanted), exact=distinct <= wanted)

    @property
    def n(self) -> int:
        return int(self.edges[-1])

    def bits(self, first: int, count: int) -> Bits:
        """Relabellings `first` onwards; sample i is bit i % 64 of word i // 64."""
        out = np.zeros((count, -(-self.n // 64)), np.uint64)
        chosen = loops(self.compiled)
        if self.marks is None:
            chosen.flip(out, first, self.key, self.edges, self.exact)
        elif self.exact:
            chosen.enumerate_subsets(out, first, self.edges, self.marks)
        else:
            chosen.draw(out, first, self.key, self.edges, self.marks)
        return out

    def rows(self, first: int, count: int) -> NDArray[np.uint8]:
        """The same relabellings as zeros and ones, one column a sample."""
        return unpacked(self.bits(first, count), self.n)

    def chances(self) -> NDArray[np.float64] | None:
        """Each bit's chance of being set, where Hoeffding's bound holds for sums over the bits."""
        sizes = np.diff(self.edges)
        if self.exact or (self.marks is None and len(sizes) < self.n):
            return None
        return np.full(self.n, 0.5) if self.marks is None else np.repeat(self.marks / sizes, sizes)


def _log_choices(size: int, chosen: int) -> float:
    return math.lgamma(size + 1) - math.lgamma(chosen + 1) - math.lgamma(size - chosen + 1)
