"""What a remote pass costs, and the link speed from which it beats a local one.

time = round trip + wire + compute - overlap * min(wire, compute), with wire = bytes / bandwidth.

A link is full duplex, so the bytes are those of the busier direction. Tiles are pipelined, so
transfer hides behind compute: `overlap` is 0 for the plain sum and 1 for a perfect pipeline.

This curve is fitted to one job's times through the relay. The model that gives advice, and that the
manual calls the link model, is `breakeven.advice.remote.job`.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from breakeven.stats import Estimate, mean

_OVERLAPS = np.linspace(0, 1, 21)
_BYTES_PER_MBIT = 125_000


class LinkModel(NamedTuple):
    moved_bytes: float
    round_trip_s: float
    compute_s: float
    overlap: float

    @classmethod
    def fit(
        cls,
        moved_bytes: float,
        round_trip_s: float,
        mbit_per_s: ArrayLike,
        seconds: ArrayLike,
        overlaps: ArrayLike = _OVERLAPS,
    ) -> "LinkModel":
        """Compute and overlap, by least squares on the logarithm of time."""
        speeds, actual = np.asarray(mbit_per_s, float), np.asarray(seconds, float)
        computes = actual.min() * np.geomspace(0.01, 1.5, 500)
        compute, overlap = (axis.reshape(-1, 1) for axis in np.meshgrid(computes, overlaps))
        predicted = cls(moved_bytes, round_trip_s, compute, overlap).seconds(speeds)
        best = (np.log(predicted / actual) ** 2).sum(axis=1).argmin()
        return cls(moved_bytes, round_trip_s, compute[best, 0], overlap[best, 0])

    def seconds(self, mbit_per_s: Any) -> Any:
        wire = self.moved_bytes / (_BYTES_PER_MBIT * mbit_per_s)
        hidden = self.overlap * np.minimum(wire, self.compute_s)
        return self.round_trip_s + wire + self.compute_s - hidden

    def mbit_per_s(self, seconds: float) -> float:
        """The slowest link over which a pass takes `seconds`; infinite if none is enough."""
        spare = seconds - self.round_trip_s - self.compute_s
        if spare <= 0:
            return np.inf
        wire = spare + self.overlap * self.compute_s
        if wire < self.compute_s:
            wire = spare / (1 - self.overlap)
        return self.moved_bytes / wire / _BYTES_PER_MBIT


def break_even(
    model: LinkModel,
    local_s: ArrayLike,
    fastest_s: ArrayLike,
    rng: np.random.Generator | None = None,
    gain: float = 1,
) -> Estimate:
    """The link speed from which remote is `gain` times as fast as local.

    The interval is that of the local time, and of the remote time on the fastest link, which
    stands for the doubt in the compute term.
    """
    local, fastest = mean(local_s, rng), mean(fastest_s, rng)

    def at(local_s: float, remote_s: float) -> float:
        moved = model._replace(compute_s=model.compute_s * remote_s / fastest.value)
        return moved.mbit_per_s(local_s / gain)

    ends = [(local.value, fastest.value), (local.high, fastest.low), (local.low, fastest.high)]
    return Estimate(*(at(*pair) for pair in ends))
