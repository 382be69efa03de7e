"""This machine or one worker: the tiles that it holds, and when it should have finished them."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from helpers.placement._pace import Pace, Spell, TileTiming, usual
from helpers.workloads import Arrays

SPARE_TILES = 2  # one on its way out and one on its way back, while a worker computes
_SPELLS = 3  # a pace is the median of the last few, so that one disturbance does not move it
_CHANGED = 3  # times, by which a first tile must beat a stored pace to overturn it


class Held(NamedTuple):
    job: Any  # the pass, which may be over by now
    tile: int
    since: float


@dataclass(eq=False)
class Device:
    name: str
    run: Callable[[Arrays], tuple[Arrays, float]]  # a result, and the seconds of computing it
    lanes: int = 1  # tiles that it computes at once
    local: bool = False
    round_trip_s: float = 0
    most_tiles: int = 1  # that its wire lets a worker hold
    lost: Exception | None = None
    warm: bool = False  # its first tile, which pays for compilation, is done
    is_new: bool = True  # no pass has had it yet
    idle_s: float = 0  # of passes, since it last ran a tile
    pace: Pace | None = None
    held: list[Held] = field(default_factory=list)  # the oldest first
    _paces: deque[Pace] = field(default_factory=lambda: deque(maxlen=_SPELLS))
    _spell: Spell | None = None
    _last_result: float = -math.inf

    def has_room(self) -> bool:
        """A worker holds enough to compute for two round trips, which keeps a long link full."""
        if not self.warm:
            return not self.held
        if self.local:
            return len(self.held) < self.lanes
        flying = int(2 * self.round_trip_s / self.pace.interval_s) if self.pace else 0
        return len(self.held) < min(self.lanes + SPARE_TILES + flying, self.most_tiles)

    # Learning its pace.

    def assume(self, pace: Pace) -> None:
        """Start from a pace that another process saw."""
        if not self.pace:
            self._add(pace)

    def finished(self, tile: TileTiming) -> None:
        self._last_result, self.idle_s = tile.ended, 0
        if self.warm:
            self._spell = self._spell or Spell(tile)
            self._spell.recent.append(tile)
            if not self._paces:
                self.pace = self._pace_of(self._spell)
            return
        self.warm = True
        if self.pace and _CHANGED * (tile.ended - tile.began) < self.pace.latency_s:
            self._paces.clear()  # it may be on a faster link by now
            self.pace = None

    def rest(self) -> None:
        """End its spell of work, if it holds nothing."""
        if self._spell and not self.held:
            self._add(self._pace_of(self._spell))
            self._spell = None

    def _add(self, pace: Pace) -> None:
        self._paces.append(pace)
        self.pace = usual(self._paces)

    def _pace_of(self, spell: Spell) -> Pace:
        if self.local:
            return spell.pace_here(self.lanes)
        return spell.pace_there(self.lanes, self.round_trip_s)

    # Forecasts. A worker's results come one after another, and this machine's lanes run abreast.

    def finishes(self, now: float) -> list[float]:
        """When each tile that it holds should be done. A late one should be as late again."""
        if not self.pace:
            return [math.inf] * len(self.held)
        times, before = [], self._last_result
        for held in self.held:
            due = held.since + self.pace.latency_s
            if not self.local:
                due = max(due, before + self.pace.interval_s)
            times.append(before := max(due, 2 * now - due))
        return times

    def next_finishes(self, now: float) -> list[float]:
        """When one more tile would be done, for each lane that runs abreast; the soonest first."""
        if not self.pace:
            return [math.inf]
        alone, busy = now + self.pace.latency_s, self.finishes(now)
        if self.local:
            return [alone] * (self.lanes - len(busy)) + sorted(
                x + self.pace.latency_s for x in busy
            )
        return [max(alone, busy[-1] + self.pace.interval_s) if busy else alone]

    def tiles_before(self, moment: float, now: float) -> int:
        """How many more tiles it could finish before `moment`."""
        if not self.pace:
            return 0
        each_s = self.pace.latency_s if self.local else self.pace.interval_s
        return sum(math.ceil((moment - x) / each_s) for x in self.next_finishes(now) if x < moment)
