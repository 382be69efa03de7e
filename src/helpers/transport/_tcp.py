"""The tcp wire: one request, then one reply, on each of any number of connections."""

import socket
import threading
import time
from contextlib import suppress
from typing import Any

from helpers.errors import WireError
from helpers.transport._frames import Frames
from helpers.transport.address import Address
from helpers.transport.credentials import Credentials
from helpers.transport.interface import Arrays, Limits, Notes, Service


class TcpServer:
    def __init__(
        self, service: Service, address: Address, credentials: Credentials, limits: Limits
    ) -> None:
        self._service, self._credentials, self._limits = service, credentials, limits
        self._tls = credentials.server_context() if address.tls else None
        family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
        self._listener = socket.create_server((address.host, address.port), family=family)
        self._room = threading.Semaphore(limits.calls)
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
            places = (self._room, self._refusals)
            if place := next((each for each in places if each.acquire(blocking=False)), None):
                talk = threading.Thread(target=self._talk, args=(connection, str(peer), place))
                talk.daemon = True
                talk.start()
            else:
                connection.close()

    def _talk(self, connection: socket.socket, peer: str, place: threading.Semaphore) -> None:
        try:
            with suppress(OSError):
                connection.settimeout(self._limits.stall_s)
                if self._tls:
                    connection = self._tls.wrap_socket(connection, server_side=True)
                frames = Frames(connection, self._limits.stall_s)
                if place is self._room:
                    error = self._serve(frames, peer)
                else:
                    full = f"Over the limit of {self._limits.calls} connections. Use fewer."
                    error = WireError("resource_exhausted", full)
                frames.send(_refusal(error) | {"closing": True}, {})
                # Closing on unread bytes resets the connection, which could lose that message.
                connection.settimeout(1)
                until = time.monotonic() + 1
                while time.monotonic() < until and connection.recv(2**20):
                    pass
        finally:
            connection.close()
            place.release()

    def _serve(self, frames: Frames, peer: str) -> WireError:
        """Answer requests until one is so bad that the next cannot be found; return its fault."""
        known = False
        try:
            while True:
                header, size = frames.header(idle=known)
                self._credentials.admit(header.get("token"))
                self._limits.refuse_if_oversized(size)
                frames.send(*self._answer(header, frames.arrays(header), peer))
                known = True
        except WireError as error:
            return error
        except EOFError:
            return WireError("invalid_argument", "The frame is truncated. Send all of it.")
        except TimeoutError:
            return self._limits.stalled()

    def _answer(self, header: dict[str, Any], arrays: Arrays, peer: str) -> tuple[Any, Arrays]:
        call, model = header.get("call"), str(header.get("model"))
        try:
            if call == "infer":
                arrays, notes = self._service.infer(model, arrays, peer)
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


class TcpClient:
    def __init__(self, address: Address, credentials: Credentials) -> None:
        self._address, self._credentials = address, credentials
        self._frames: Frames | None = None

    def describe(self, timeout_s: float = 5) -> dict[str, Any]:
        return self._call("describe", "", {}, timeout_s)[1]

    def signature(self, model: str) -> list[list[tuple[str, str, list[int]]]]:
        return self._call("signature", model, {}, 60)[1]

    def infer(self, model: str, arrays: Arrays, timeout_s: float = 120) -> tuple[Arrays, Notes]:
        return self._call("infer", model, arrays, timeout_s)

    def close(self) -> None:
        if frames := self._frames:
            self._frames = None
            with suppress(OSError):
                frames.socket.shutdown(socket.SHUT_RDWR)  # wakes a thread that waits on it
            frames.socket.close()

    def _call(self, call: str, model: str, arrays: Arrays, timeout_s: float) -> tuple[Arrays, Any]:
        try:
            frames = self._frames = self._frames or self._open(min(timeout_s, 5))
            frames.patience_s = timeout_s
            with suppress(ConnectionError):  # a server that refused early has said why
                frames.send(
                    {"call": call, "model": model, "token": self._credentials.token}, arrays
                )
            header, _ = frames.header()
            arrays = frames.arrays(header)
        except (OSError, EOFError, MemoryError, WireError) as error:
            self.close()
            if isinstance(error, TimeoutError):
                late = f"{self._address}: no answer in {timeout_s:g} s."
                raise WireError("deadline_exceeded", late) from None
            raise WireError("unavailable", f"{self._address}: {error}") from None
        if header.get("closing"):
            self.close()
        if "error" in header:
            raise WireError(header["error"], f"{self._address}: {header.get('message')}")
        return arrays, header.get("notes", {})

    def _open(self, timeout_s: float) -> Frames:
        address = self._address
        connection = socket.create_connection((address.host, address.port), timeout_s)
        if address.tls:
            context, name = self._credentials.client_context(), address.name or address.host
            connection = context.wrap_socket(connection, server_hostname=name)
        return Frames(connection, timeout_s)
