"""The replies on one tcp connection. Several may be worked out at once, and they leave in order."""

import threading
import traceback
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

from helpers.transport._frames import Frames
from helpers.transport._turns import Turn
from helpers.transport.interface import Arrays

Answer = Callable[[], tuple[dict[str, Any], Arrays]]


class Replies:
    """`places` bounds the requests that a server holds beyond one for each connection."""

    def __init__(self, frames: Frames, places: threading.Semaphore) -> None:
        self._frames, self._places = frames, places
        self._last_turn: Turn | None = None
        self._work: SimpleQueue[tuple[Answer, Turn] | None] = SimpleQueue()
        self._free = threading.Semaphore(0)  # of this connection's threads
        self._threads = 0

    def add(self, answer: Answer, at_once: Any) -> None:
        """Return once the next request may be read."""
        turn = self._last_turn = Turn(self._last_turn)
        if isinstance(at_once, int) and at_once > 1 and self._claim_thread(at_once):
            self._work.put((answer, turn))
        else:
            self._reply(answer, turn)

    def finish(self) -> None:
        """Wait until all have been sent."""
        for _ in range(self._threads):
            self._work.put(None)
        Turn(self._last_turn).wait()

    def _claim_thread(self, at_once: int) -> bool:
        if not self._places.acquire(blocking=False):
            return False
        if not self._free.acquire(blocking=self._threads >= at_once):
            self._threads += 1
            threading.Thread(target=self._work_on, daemon=True).start()
        return True

    def _work_on(self) -> None:
        while work := self._work.get():
            try:
                self._reply(*work)
            finally:
                del work  # so that an idle thread holds no arrays
                self._places.release()
                self._free.release()

    def _reply(self, answer: Answer, turn: Turn) -> None:
        try:
            reply = answer()
            turn.wait()
            self._frames.send(*reply)
        except Exception as error:
            # A reply that is missing or cut short would put the later ones out of step.
            self._frames.duplex.shut()
            if not isinstance(error, OSError | EOFError):  # those only say that the peer has gone
                traceback.print_exception(error)
        finally:
            turn.end()
