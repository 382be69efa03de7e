"""The server of the tcp wire: a reply to each request on a connection, in their order."""

import socket
import threading
import time
from contextlib import suppress
from functools import partial
from typing import Any

from helpers.errors import WireError
from helpers.transport._duplex import Duplex
from helpers.transport._frames import Frames
from helpers.transport._replies import Replies
from helpers.transport.address import Address
from helpers.transport.credentials import Credentials
from helpers.transport.interface import Arrays, Limits, Service


class _Room:
    """Places for connections. When all are taken, the one that has been idle longest gives way."""

    def __init__(self, places: int) -> None:
        self._places, self._lock = places, threading.Lock()
        self._guests: set[object] = set()
        self._idle: dict[object, Duplex] = {}  # the oldest first

    def enter(self, guest: object) -> bool:
        with self._lock:
            if len(self._guests) >= self._places:
                if not self._idle:
                    return False
                oldest = next(iter(self._idle))
                self._guests.remove(oldest)
                self._idle.pop(oldest).shut(socket.SHUT_RD)
            self._guests.add(guest)
            return True

    def rest(self, guest: object, connection: Duplex) -> None:
        with self._lock:
            self._idle[guest] = connection

    def wake(self, guest: object) -> bool:
        """Whether it still has its place."""
        with self._lock:
            return self._idle.pop(guest, None) is not None

    def leave(self, guest: object) -> None:
        with self._lock:
            self._guests.discard(guest)
            self._idle.pop(guest, None)


class TcpServer:
    def __init__(
        self, service: Service, address: Address, credentials: Credentials, limits: Limits
    ) -> None:
        self._service, self._credentials, self._limits = service, credentials, limits
        self._tls = credentials.server_context() if address.tls else None
        family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
        self._listener = socket.create_server((address.host, address.port), family=family)
        self._room = _Room(limits.calls)
        self._ahead = threading.Semaphore(limits.calls)  # requests that have a thread of their own
        self._refusals = threading.Semaphore(limits.calls)
        self.address = address._replace(port=self._listener.getsockname()[1])
        threading.Thread(target=self._accept, daemon=True).start()

    def stop(self) -> None:
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self) -> None:
        while self._listener.fileno() >= 0:
            try:
                connection, peer = self._listener.accept()
            except OSError:  # stopped, or out of file descriptors for now
                time.sleep(0.05)
                continue
            admitted = self._room.enter(connection)
            if admitted or self._refusals.acquire(blocking=False):
                talk = threading.Thread(target=self._talk, args=(connection, str(peer), admitted))
                talk.daemon = True
                talk.start()
            else:
                connection.close()

    def _talk(self, connection: socket.socket, peer: str, admitted: bool) -> None:
        guest = connection
        try:
            with suppress(OSError, EOFError):
                connection.settimeout(self._limits.stall_s)
                if self._tls:
                    connection = self._tls.wrap_socket(connection, server_side=True)
                frames = Frames(connection, self._limits.stall_s)
                farewell = self._serve(frames, peer, guest) if admitted else self._full()
                frames.send(farewell | {"closing": True}, {})
                # Closing on unread bytes resets the connection, which could lose that message.
                connection.settimeout(1)
                until = time.monotonic() + 1
                while time.monotonic() < until and connection.recv(2**20):
                    pass
        finally:
            connection.close()
            self._room.leave(guest)
            if not admitted:
                self._refusals.release()

    def _full(self) -> dict[str, Any]:
        full = f"Over the limit of {self._limits.calls} connections. Use fewer at once."
        return _refusal(WireError("resource_exhausted", full))

    def _serve(self, frames: Frames, peer: str, guest: object) -> dict[str, Any]:
        """Answer requests until one is so bad that the next cannot be found, or the connection
        loses its place. Return the header that says so."""
        known, replies = False, Replies(frames, self._ahead)
        try:
            while True:
                self._room.rest(guest, frames.duplex)
                start = frames.start(for_ever=known)
                if not self._room.wake(guest):
                    return self._full() | {"was_idle": True}
                header, size = frames.header(start)
                self._credentials.admit(header.get("token"))
                self._limits.refuse_if_oversized(size)
                answer = partial(self._answer, header, frames.arrays(header), peer)
                replies.add(answer, header.get("at_once"))
                del answer  # so that an idle connection holds no arrays
                known = True
        except WireError as error:
            return _refusal(error)
        except EOFError:
            return _refusal(
                WireError("invalid_argument", "The frame is truncated. Send all of it.")
            )
        except TimeoutError:
            return _refusal(self._limits.stalled())
        finally:
            replies.finish()

    def _answer(self, header: dict[str, Any], arrays: Arrays, peer: str) -> tuple[Any, Arrays]:
        call, model = header.get("call"), str(header.get("model"))
        try:
            if call == "infer":
                stated = header.get("timeout_s")
                timeout_s = stated if isinstance(stated, int | float) and 0 < stated < 1e9 else None
                arrays, notes = self._service.infer(model, arrays, peer, timeout_s)
                return {"notes": notes}, arrays
            if call == "describe":
                return {"notes": self._service.describe()}, {}
            if call == "signature":
                return {"notes": self._service.signature(model)}, {}
            raise WireError("unimplemented", 'Set "call" to infer, describe or signature.')
        except WireError as error:
            return _refusal(error), {}


def _refusal(error: WireError) -> dict[str, Any]:
    return {"error": error.code, "message": str(error)[:2000]}
