"""The one rule by which `all` and `auto` place tiles.

A device takes the next tile unless the others would finish every tile that waits before it had
finished that one. A worker takes none if sending one costs this machine over two thirds as much as
computing it. Once nothing waits, a device repeats a tile that it would finish in half the time that
its holder still needs, so no mistake is waited for. A device that is new gets one tile, to be
timed. One that is left out gets another once the passes since have taken 20 times as long as that
tile should, which bounds the price of exploring at a twentieth.
"""

import math
from collections import Counter, deque
from collections.abc import Sequence

from helpers.placement._device import Device
from helpers.workloads import Arrays

_SHARE_FOR_TRIALS = 1 / 20
_SENDING_WORTH_UP_TO = 2 / 3  # of computing; sending also costs cache and switches, unseen
_LONGEST_WARM_UP_S = 1.0


class Job:
    """One pass. With `strict`, a device that is lost ends it."""

    def __init__(
        self, tiles: Sequence[Arrays], devices: Sequence[Device], strict: bool, passes_to_come: int
    ) -> None:
        self.tiles, self.strict = tiles, strict
        self.waiting = deque(range(len(tiles)))
        self.results: dict[int, Arrays] = {}
        self.counts: Counter[str] = Counter()
        self.error = next((each.lost for each in devices if each.lost and strict), None)
        self._passes_to_come = passes_to_come
        self._here = next((each for each in devices if each.local), None)
        self.devices = [each for each in devices if not each.lost]
        useful = list(filter(self._can_help, self.devices))
        self._on_trial = set(filter(self._is_due_for_trial, self.devices))
        self._warming = [each for each in useful if each.is_new and each in self._on_trial]
        self.devices = [each for each in self.devices if each in useful or each in self._on_trial]

    @property
    def is_over(self) -> bool:
        return bool(self.error) or len(self.results) == len(self.tiles)

    def next_tile(self, device: Device, now: float) -> int | None:
        """The tile for a device that has room, if it should take one."""
        if len(self.devices) == 1:
            return self.waiting.popleft() if self.waiting else None
        if device in self._on_trial or not device.pace:
            if device.held and not device.local:
                return None
            self._on_trial.discard(device)
            return self.waiting.popleft() if self.waiting else self._last_due(device, now, now)
        if self._costs_too_much(device):
            return None
        finish = device.next_finishes(now)[0]
        if not self.waiting:
            return self._last_due(device, now, after=now + 2 * (finish - now))
        others = [x for x in self._others(device) if not self._costs_too_much(x)]
        sooner = sum(each.tiles_before(finish, now) for each in others)
        return self.waiting.popleft() if sooner < len(self.waiting) else None

    def patience(self) -> dict[Device, float]:
        """For how long to let each new device compile, so that the next passes have it.

        A worker gets as long as it could save. This machine's compiling would slow them anyway.
        """
        for_worker_s = min(self._could_save_s(), _LONGEST_WARM_UP_S)
        return {x: _LONGEST_WARM_UP_S if x.local else for_worker_s for x in self._warming}

    def hand_over(self) -> tuple[list[Arrays], dict[str, int]]:
        """Then it holds no array, so a straggler does not keep the next pass from their memory."""
        results = [self.results.pop(tile) for tile in range(len(self.tiles))]
        self.tiles = []
        return results, dict(self.counts)

    def _others(self, device: Device) -> list[Device]:
        return [each for each in self.devices if each is not device and not each.lost]

    def _last_due(self, device: Device, now: float, after: float) -> int | None:
        """Of the tiles that only others hold, the one that is due last, if that is `after`."""
        due: dict[int, float] = {}
        for other in self._others(device):
            for held, finish in zip(other.held, other.finishes(now), strict=True):
                if held.job is self and held.tile not in self.results:
                    due[held.tile] = min(finish, due.get(held.tile, math.inf))
        for held in device.held:
            if held.job is self:
                due.pop(held.tile, None)
        last = max(due, key=due.__getitem__, default=None)
        return last if last is not None and due[last] >= after else None

    def _costs_too_much(self, device: Device) -> bool:
        here = self._here
        if device.local or not (device.pace and here and here.pace):
            return False
        return device.pace.cost_s > _SENDING_WORTH_UP_TO * here.pace.cost_s

    def _can_help(self, device: Device) -> bool:
        """This machine always can, since it takes over from a worker that stalls."""
        here = self._here
        if device.local or not (device.pace and here and here.pace):
            return True
        is_in_time = device.pace.latency_s < here.pace.time_for(len(self.tiles))
        return is_in_time and not self._costs_too_much(device)

    def _is_due_for_trial(self, device: Device) -> bool:
        if not device.pace:
            return device.is_new
        if device.is_new:  # a worker's link may have changed, and its trial costs only the sending
            return not device.local or device.pace.latency_s <= self._could_save_s()
        return device.pace.latency_s <= _SHARE_FOR_TRIALS * device.idle_s

    def _could_save_s(self) -> float:
        """At the most: all of the passes to come, on the best device that has been timed."""
        alone_s = [each.pace.time_for(len(self.tiles)) for each in self.devices if each.pace]
        return self._passes_to_come * min(alone_s) if alone_s else math.inf
