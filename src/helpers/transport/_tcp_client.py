"""A client of the tcp wire."""

import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from helpers.errors import WireError
from helpers.transport._frames import Frames
from helpers.transport._turns import Turn
from helpers.transport.address import Address
from helpers.transport.credentials import Credentials
from helpers.transport.interface import Arrays, Notes

_Frame = tuple[dict[str, Any], Arrays]


class _Connection:
    """A request goes out without waiting for earlier replies, which come back in order."""

    def __init__(self, connection: socket.socket, timeout_s: float) -> None:
        self._frames, self._sending = Frames(connection, timeout_s), threading.Lock()
        self._last_turn: Turn | None = None
        self.has_answered = False
        self.fault: Exception | None = None  # what ended it, for all who shared it

    def ask(self, request: dict[str, Any], arrays: Arrays, timeout_s: float) -> _Frame:
        frames = self._frames
        with self._sending, self._closed_on_failure():
            frames.patience_s = timeout_s
            with suppress(ConnectionError):  # a server that refused early has said why
                frames.send(request, arrays)
            turn = self._last_turn = Turn(self._last_turn)
        with turn, self._closed_on_failure():
            if self.fault:
                raise self.fault
            header, _ = frames.header()
            reply = header, frames.arrays(header)
            if header.get("closing"):
                self.close()
            else:
                self.has_answered = True
            return reply

    def close(self, fault: Exception | None = None) -> Exception:
        """Return what ended it first."""
        self.fault = self.fault or fault or EOFError("the connection closed")
        self._frames.duplex.close()
        return self.fault

    @contextmanager
    def _closed_on_failure(self) -> Iterator[None]:
        """Half a frame may have moved, so nothing more can be sent or read."""
        try:
            yield
        except (OSError, EOFError) as error:
            raise self.close(error) from None
        except BaseException:
            self.close()
            raise


class TcpClient:
    """Threads may share it. Their requests then follow each other on one connection, which keeps
    a long link full. `at_once` asks the server to work on so many of them at the same time."""

    def __init__(self, address: Address, credentials: Credentials, at_once: int = 1) -> None:
        self._address, self._credentials = address, credentials
        self._asks_for = {"at_once": at_once} if at_once > 1 else {}
        self._connection: _Connection | None = None
        self._opening = threading.Lock()
        self._closings = 0

    def describe(self, timeout_s: float = 5) -> dict[str, Any]:
        return self._call("describe", "", {}, timeout_s)[1]

    def signature(self, model: str) -> list[list[tuple[str, str, list[int]]]]:
        return self._call("signature", model, {}, 60)[1]

    def infer(self, model: str, arrays: Arrays, timeout_s: float = 120) -> tuple[Arrays, Notes]:
        return self._call("infer", model, arrays, timeout_s)

    def close(self) -> None:
        self._closings += 1
        if connection := self._connection:
            connection.close()

    def _call(self, call: str, model: str, arrays: Arrays, timeout_s: float) -> tuple[Arrays, Any]:
        token = self._credentials.token
        request = {"call": call, "model": model, "token": token, "timeout_s": timeout_s}
        try:
            header, arrays = self._exchange(request | self._asks_for, arrays, timeout_s)
        except TimeoutError:
            late = f"{self._address}: no answer in {timeout_s:g} s."
            raise WireError("deadline_exceeded", late) from None
        except (OSError, EOFError, MemoryError, WireError) as error:
            raise WireError("unavailable", f"{self._address}: {error}") from None
        if "error" in header:
            raise WireError(header["error"], f"{self._address}: {header.get('message')}")
        return arrays, header.get("notes", {})

    def _exchange(self, request: dict[str, Any], arrays: Arrays, timeout_s: float) -> _Frame:
        """A connection that worked may have been closed: to make room, by a restart, or on the way.
        Then the request goes once more, on a new one."""
        closings, connection = self._closings, self._open(timeout_s)
        try:
            reply = connection.ask(request, arrays, timeout_s)
            if not (reply[0].get("was_idle") and connection.has_answered):
                return reply
        except (ConnectionError, EOFError, ssl.SSLError):
            if not connection.has_answered or closings != self._closings:
                raise
        return self._open(timeout_s).ask(request, arrays, timeout_s)

    def _open(self, timeout_s: float) -> _Connection:
        """The present connection, unless it has ended."""
        with self._opening:
            if self._connection is None or self._connection.fault:
                address, patience_s = self._address, min(timeout_s, 5)
                connection = socket.create_connection((address.host, address.port), patience_s)
                if address.tls:
                    context, name = self._credentials.client_context(), address.name or address.host
                    connection = context.wrap_socket(connection, server_hostname=name)
                self._connection = _Connection(connection, patience_s)
            return self._connection
