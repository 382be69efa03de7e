"""The threads behind a pass, on devices that may fail. `_rule` says where each tile goes."""

import threading
import warnings
from collections.abc import Sequence
from queue import SimpleQueue
from time import perf_counter, thread_time

from helpers.errors import as_sentence
from helpers.placement._device import Device, Held
from helpers.placement._pace import TileTiming
from helpers.placement._rule import Job
from helpers.transport import WireError
from helpers.workloads import Arrays

_RECONSIDER_S = 0.005  # a tile that is late changes the forecasts, and wakes nobody

_Inbox = SimpleQueue[tuple[Device, Held, Arrays] | None]


class Dispatcher:
    """Each tile in flight has a thread. `passes` is how many a run is expected to make."""

    def __init__(self, passes: int) -> None:
        self._passes = passes
        self._changed = threading.Condition(threading.Lock())
        self._job: Job | None = None
        self._open = True
        # By whether they compute here. The last to finish goes first, and so needs no waking.
        self._idle: dict[bool, list[_Inbox]] = {True: [], False: []}
        self._local_threads: list[threading.Thread] = []

    def run(
        self, tiles: Sequence[Arrays], devices: Sequence[Device], strict: bool = False
    ) -> tuple[list[Arrays], dict[str, int]]:
        """The results in tile order, and how many each device gave.

        A lost worker's tiles go to the others, unless `strict`, when the loss is raised.
        """
        with self._changed:
            began = perf_counter()
            job = self._job = Job(tiles, devices, strict, self._passes - 1)
            try:
                self._deal()
                while not job.is_over:
                    self._changed.wait(_RECONSIDER_S if len(job.devices) > 1 else None)
                    self._deal()
            finally:
                self._job = None
            if job.error:
                raise job.error
            for device in devices:
                device.is_new = False
                if not (job.counts[device.name] or device.held):
                    device.idle_s += perf_counter() - began
            for device, patience_s in job.patience().items():
                self._await_warmth(device, began + patience_s)
            return job.hand_over()

    def lose(self, device: Device, error: Exception) -> None:
        with self._changed:
            self._lose(device, error)
            self._deal()

    def close(self) -> None:
        with self._changed:
            self._open = False
            for inbox in (*self._idle[True], *self._idle[False]):
                inbox.put(None)
        for thread in self._local_threads:
            thread.join(10)  # one that is inside XLA when Python exits would abort the process

    def _await_warmth(self, device: Device, until: float) -> None:
        self._changed.wait_for(
            lambda: device.warm or device.lost or not device.held, until - perf_counter()
        )

    def _deal(self) -> None:
        """Workers come first, so that their tiles travel while this machine computes."""
        job = self._job
        if job is None or job.is_over:
            return
        for device in reversed(job.devices):
            while not device.lost and device.has_room():
                now = perf_counter()
                if (tile := job.next_tile(device, now)) is None:
                    break
                device.held.append(held := Held(job, tile, now))
                self._free_thread(device.local).put((device, held, job.tiles[tile]))

    def _free_thread(self, local: bool) -> _Inbox:
        if self._idle[local]:
            return self._idle[local].pop()
        inbox: _Inbox = SimpleQueue()
        thread = threading.Thread(target=self._drive, args=(inbox,), daemon=True)
        thread.start()
        if local:
            self._local_threads.append(thread)
        return inbox

    def _drive(self, inbox: _Inbox) -> None:
        while given := inbox.get():
            self._run_tile(*given, inbox)
            del given  # so that an idle thread holds no pass

    def _run_tile(self, device: Device, held: Held, tile: Arrays, inbox: _Inbox) -> None:
        job, failure, cpu_s = held.job, None, thread_time()
        try:
            result, computing_s = device.run(tile)
        except Exception as error:
            failure = error
        ended, cpu_s = perf_counter(), thread_time() - cpu_s
        with self._changed:
            was_warm, is_current = device.warm, job is self._job
            if failure:
                self._lose(device, failure)
                if device.local and not isinstance(failure, WireError):
                    device.lost = None  # the pass has failed, but the device is still here
            else:
                device.finished(TileTiming(held.since, ended, computing_s, cpu_s))
                if is_current and held.tile not in job.results:
                    job.results[held.tile] = result
                    job.counts[device.name] += 1
            device.held.remove(held)
            if self._open:
                self._idle[device.local].append(inbox)
            else:
                inbox.put(None)
            self._deal()
            device.rest()
            if (is_current and job.is_over) or not was_warm:
                self._changed.notify()

    def _lose(self, device: Device, error: Exception) -> None:
        job, first = self._job, device.lost is None
        device.lost = device.lost or error
        self._changed.notify()
        if job and device in job.devices and (job.strict or device.local):
            job.error = job.error or error
        elif first and self._open:
            warnings.warn(f"{as_sentence(error)} Its tiles run elsewhere.", stacklevel=1)
        for its, tile, _ in device.held if first else ():
            if its is job and tile not in job.results and tile not in job.waiting:
                job.waiting.appendleft(tile)
