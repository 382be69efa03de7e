"""Keeping a connection's replies in the order of its requests."""

import threading


class Turn:
    """It comes once the turn before it has ended. As a `with` block, it waits and then ends."""

    def __init__(self, after: "Turn | None") -> None:
        self._after, self._unfinished = after, threading.Lock()
        self._unfinished.acquire()

    def wait(self) -> None:
        if self._after:
            with self._after._unfinished:
                self._after = None  # or the newest turn would keep all the others alive

    def end(self) -> None:
        self._unfinished.release()

    def __enter__(self) -> None:
        self.wait()

    def __exit__(self, *_: object) -> None:
        self.end()
