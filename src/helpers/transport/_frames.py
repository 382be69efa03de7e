"""Length-prefixed array frames. Arrays go from and into their own memory, with no copy.

A frame is b"BKV1", the header's length as a little-endian uint32, the header as JSON, and then
the bytes of each tensor that the header's "tensors" lists as [name, dtype, shape].

Replies come in the order of the requests, which need not wait for them. A request's "at_once" lets
the server work on so many at the same time; a server that does not know that key takes one by one.
"""

import json
import socket
import struct
import time
import weakref
from functools import cache
from typing import Any

import numpy as np

from helpers.errors import WireError
from helpers.transport._duplex import Duplex
from helpers.transport.interface import Arrays, tensor_bytes

MAX_HEADER_BYTES = 2**16
_PREFIX, _MAGIC = struct.Struct("<4sI"), b"BKV1"
_SMALL = 2**14  # below this, one write is worth more than the copy that joins two
_SLOWEST_BYTES_PER_S = 2**16
_SPARE_BYTES = 2**24  # in buffers that a connection keeps for use again, beyond two
_name = cache(lambda dtype: dtype.name)  # NumPy is slow to work these out
_little = cache(lambda dtype: np.dtype(dtype).newbyteorder("<"))


class Frames:
    """One socket's frames. A peer may pause for `patience_s`, but may not drip.

    One thread may send while another reads.
    """

    def __init__(self, connection: socket.socket, patience_s: float) -> None:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        self.duplex, self.patience_s = Duplex(connection), patience_s
        self._spare: list[Any] = []

    def send(self, header: dict[str, Any], arrays: Arrays) -> None:
        arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
        tensors = [[name, _name(array.dtype), array.shape] for name, array in arrays.items()]
        text = json.dumps(header | {"tensors": tensors}).encode()
        parts = [_PREFIX.pack(_MAGIC, len(text)) + text]
        for array in arrays.values():
            array = array.astype(_little(array.dtype), copy=False)
            raw: Any = array.reshape(-1).view(np.uint8).data
            if array.nbytes < _SMALL and isinstance(parts[-1], bytes):
                parts[-1] += raw
            else:
                parts.append(raw)
        for part in parts:
            self._move(self.duplex.send, memoryview(part))

    def start(self, for_ever: bool) -> bytes:
        """Wait for the first bytes of a frame, which are for `header`. None come once it closes."""
        first = memoryview(bytearray(_PREFIX.size))
        return bytes(first[: self.duplex.receive(first, None if for_ever else self.patience_s)])

    def header(self, start: bytes = b"") -> tuple[dict[str, Any], int]:
        """The next header, and the number of bytes that follow it."""
        prefix = bytearray(start.ljust(_PREFIX.size))
        self._move(self.duplex.receive, memoryview(prefix)[len(start) :])
        magic, length = _PREFIX.unpack(prefix)
        if magic != _MAGIC or length > MAX_HEADER_BYTES:
            raise WireError(
                "invalid_argument",
                f"Not a frame, which starts with BKV1 and a header of up to {MAX_HEADER_BYTES:,} "
                "bytes. Check the wire, the port and TLS.",
            )
        self._move(self.duplex.receive, memoryview(text := bytearray(length)))
        try:
            header = json.loads(text)
            return header, sum(tensor_bytes(*tensor) for tensor in header["tensors"])
        except (ValueError, TypeError, KeyError, RecursionError):
            raise WireError(
                "invalid_argument",
                'The header is malformed. Send JSON with "tensors": [[name, dtype, shape], ...].',
            ) from None

    def arrays(self, header: dict[str, Any]) -> Arrays:
        arrays = {}
        for name, dtype, shape in header["tensors"]:
            raw = self._buffer(tensor_bytes(name, dtype, shape))
            self._move(self.duplex.receive, raw.data)
            try:
                arrays[name] = raw.view(_little(dtype)).reshape(shape)
            except ValueError as error:
                raise WireError("invalid_argument", f"Tensor {name!r:.80}: {error}") from None
        return arrays

    def _buffer(self, size: int) -> Any:
        """Fresh pages cost as much as the transfer, so a large buffer is used again once every
        array in it has gone. It is aligned, so that XLA can read it in place."""
        if size < 2**16:
            return np.empty(size, np.uint8)
        store = self._spare.pop() if self._spare else None
        if store is None or not size + 64 <= len(store) <= 2 * size:
            store = np.empty(size + 64, np.uint8)
        start = -store.ctypes.data % 64
        lent = np.frombuffer(store.data, np.uint8, size, start)  # every view of it keeps it alive
        weakref.finalize(lent, _keep, self._spare, store).atexit = False
        return lent

    def _move(self, call: Any, view: memoryview) -> None:
        done, began = 0, time.monotonic()
        while done < len(view):
            if not (moved := call(view[done:], self.patience_s)):
                raise EOFError("the connection closed")
            done += moved
            if time.monotonic() - began > self.patience_s + done / _SLOWEST_BYTES_PER_S:
                raise TimeoutError


def _keep(spare: list[Any], store: Any) -> None:
    if len(spare) < _SPARE_BYTES // len(store) + 2:
        spare.append(store)
