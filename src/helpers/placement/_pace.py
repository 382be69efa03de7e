"""How fast a device gets through tiles, as it was seen to do."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean, median_low
from typing import NamedTuple

_RECENT_TILES = 32
_SHORTEST_S = 1e-6


class Pace(NamedTuple):
    latency_s: float  # from handing a lone tile over to having its result
    interval_s: float  # between results, while it is kept busy
    cost_s: float  # for which a tile occupies this machine: to compute it, or to send and fetch it

    def time_for(self, tiles: int) -> float:
        return self.latency_s + (tiles - 1) * self.interval_s


def usual(paces: Iterable[Pace]) -> Pace:
    """Of two, the faster: a device that is overrated gets work, and is soon found out."""
    return Pace(*map(median_low, zip(*paces, strict=True)))


class TileTiming(NamedTuple):
    """What one tile took."""

    began: float
    ended: float
    computing_s: float  # as its worker says
    cpu_s: float  # on this machine


@dataclass
class Spell:
    """The tiles that a device finished since it was last idle."""

    first: TileTiming
    recent: deque[TileTiming] = field(default_factory=lambda: deque(maxlen=_RECENT_TILES))

    def pace_here(self, lanes: int) -> Pace:
        """The cost is that of a quick tile, since the others shared their cores with sending."""
        times_s = sorted(max(tile.ended - tile.began, _SHORTEST_S) for tile in self.recent)
        return Pace(fmean(times_s), fmean(times_s) / lanes, times_s[len(times_s) // 4])

    def pace_there(self, lanes: int, round_trip_s: float) -> Pace:
        latency_s = self.first.ended - self.first.began
        computing_s = fmean(tile.computing_s for tile in self.recent)
        if len(self.recent) > 1:
            # A gap between results counts only as far as the later tile was kept waiting by it.
            interval_s = fmean(
                min(tile.ended - before.ended, tile.ended - tile.began - round_trip_s)
                for before, tile in pairwise(self.recent)
            )
        else:  # the time that it spent on the wire
            interval_s = latency_s - round_trip_s - computing_s
        cost_s = fmean(tile.cpu_s for tile in self.recent)
        return Pace(latency_s, max(interval_s, computing_s / lanes, _SHORTEST_S), cost_s)
