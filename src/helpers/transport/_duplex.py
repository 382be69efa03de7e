"""A socket on which one thread may send while another receives, with or without TLS."""

import select
import socket
import ssl
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any

_LONGEST_POLL_MS = 2**31 - 1


class Duplex:
    """Each call moves some bytes, or raises TimeoutError once it has waited `timeout_s`.

    OpenSSL allows one thread at a time in a connection. So no call blocks inside it: each one tries
    under a lock, and waits outside.
    """

    def __init__(self, connection: socket.socket) -> None:
        connection.setblocking(False)
        self._socket = connection
        self._lock: AbstractContextManager[Any] = (
            threading.Lock() if isinstance(connection, ssl.SSLSocket) else nullcontext()
        )

    def send(self, view: memoryview, timeout_s: float | None) -> int:
        return self._when_ready(self._socket.send, view, select.POLLOUT, timeout_s)

    def receive(self, view: memoryview, timeout_s: float | None) -> int:
        return self._when_ready(self._socket.recv_into, view, select.POLLIN, timeout_s)

    def shut(self, how: int = socket.SHUT_RDWR) -> None:
        """Wake any thread that waits on it. TLS stays in place, so nothing can leave in clear."""
        with suppress(OSError):
            socket.socket.shutdown(self._socket, how)

    def close(self) -> None:
        self.shut()
        with self._lock:
            self._socket.close()

    def _when_ready(
        self, call: Callable[[Any], int], view: memoryview, event: int, timeout_s: float | None
    ) -> int:
        while True:
            try:
                with self._lock:
                    return call(view)
            except BlockingIOError:
                self._wait(event, timeout_s)
            except ssl.SSLWantReadError:
                self._wait(select.POLLIN, timeout_s)
            except ssl.SSLWantWriteError:
                self._wait(select.POLLOUT, timeout_s)

    def _wait(self, event: int, timeout_s: float | None) -> None:
        if (handle := self._socket.fileno()) < 0:
            raise EOFError("the connection closed")
        waiting = select.poll()
        waiting.register(handle, event)
        if not waiting.poll(None if timeout_s is None else min(1000 * timeout_s, _LONGEST_POLL_MS)):
            raise TimeoutError
