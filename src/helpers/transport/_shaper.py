"""A slow link in user space: a loopback relay that holds bytes back. It needs no root.

python -m helpers.transport._shaper URL MBIT_PER_S ROUND_TRIP_MS prints the URL to use instead.
All connections share one link, which is full duplex. Nothing is lost or reordered.
"""

import socket
import sys
import threading
import time
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

from helpers.system.processes import die_with_starter
from helpers.transport.address import Address

_BUFFER_S = 0.01  # how far a sender may run ahead of the link; it covers a late wake-up


class _Direction:
    def __init__(self, bytes_per_s: float, delay_s: float) -> None:
        self._rate, self._delay_s = bytes_per_s, delay_s
        self._chunk = int(min(max(bytes_per_s * 0.001, 1500), 2**18))
        self._free_at, self._lock = 0.0, threading.Lock()

    def relay(self, source: socket.socket, sink: socket.socket) -> None:
        flying: SimpleQueue[tuple[float, bytes]] = SimpleQueue()
        room = threading.Semaphore(int(self._rate * (self._delay_s + _BUFFER_S) / self._chunk) + 64)
        landing = _thread(self._deliver, flying, room, source, sink)
        with suppress(OSError):
            while room.acquire() and (data := source.recv(self._chunk)):
                with self._lock:
                    now = time.perf_counter()
                    sent = self._free_at = max(now, self._free_at) + len(data) / self._rate
                flying.put((sent + self._delay_s, data))
                _sleep_until(sent - _BUFFER_S)
        flying.put((0, b""))
        landing.join()

    def _deliver(self, flying: Any, room: Any, source: socket.socket, sink: socket.socket) -> None:
        try:
            while (item := flying.get())[1]:
                _sleep_until(item[0])
                sink.sendall(item[1])
                room.release()
            sink.shutdown(socket.SHUT_WR)
        except OSError:
            with suppress(OSError):
                source.shutdown(socket.SHUT_RDWR)
            room.release(2**16)


def _sleep_until(moment: float) -> None:
    if (left := moment - time.perf_counter()) > 0:
        time.sleep(left)


def _thread(target: Any, *arguments: Any) -> threading.Thread:
    thread = threading.Thread(target=target, args=arguments, daemon=True)
    thread.start()
    return thread


def main(url: str, mbit_per_s: str, round_trip_ms: str) -> None:
    die_with_starter()
    far = Address.parse(url)
    bytes_per_s, delay_s = float(mbit_per_s) * 125_000, float(round_trip_ms) / 2000
    out, back = _Direction(bytes_per_s, delay_s), _Direction(bytes_per_s, delay_s)

    def join(near: socket.socket) -> None:
        with near, suppress(OSError), socket.create_connection((far.host, far.port), 5) as other:
            for end in (near, other):
                end.settimeout(None)
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            returning = _thread(back.relay, other, near)
            out.relay(near, other)
            returning.join()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        name = (far.name or far.host) if far.tls else ""
        print(far._replace(host="127.0.0.1", port=listener.getsockname()[1], name=name), flush=True)
        while True:
            _thread(join, listener.accept()[0])


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        main(*sys.argv[1:])
