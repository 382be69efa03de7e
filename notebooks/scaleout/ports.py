"""Loopback ports, for other people's servers, which cannot tell us the one that they chose."""

import socket
import time
from contextlib import suppress


def free() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def wait_for(port: int, seconds: float = 60) -> None:
    """If it never opens, the first request says so."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
            return
        time.sleep(0.05)
