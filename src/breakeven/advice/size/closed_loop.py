"""Keeping a fixed number of requests under way at one node."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

from breakeven.advice.size.fit import Step
from helpers.cluster.load import greet
from helpers.transport import Client, Credentials, connect
from helpers.transport.interface import Arrays


class ClosedLoop(ExitStack):
    """Its connections stay open from step to step."""

    def __init__(
        self,
        url: str,
        model: str,
        arrays: Arrays,
        timeout_s: float,
        credentials: Credentials | None,
    ) -> None:
        super().__init__()
        self._url, self._credentials = url, credentials
        self._request = model, arrays, timeout_s
        self._clients: list[Client] = []

    def empty_call_ms(self) -> float:
        """The usual time of a call that does no work."""
        (client,), times_ms = self._opened(1), []
        for _ in range(9):
            began = time.perf_counter()
            greet(client)
            times_ms.append(1000 * (time.perf_counter() - began))
        return sorted(times_ms)[4]

    def step(self, at_once: int, seconds: float) -> Step:
        """It lasts until each client has had at least one request counted. A fault is raised."""
        clients, window = self._opened(at_once), _Window(at_once, seconds)
        with ThreadPoolExecutor(at_once) as pool:
            try:
                for sender in [pool.submit(self._send, each, window) for each in clients]:
                    sender.result()
            finally:
                window.is_abandoned = True
        return Step(at_once, window.latencies_ms, window.first_ms)

    def _opened(self, count: int) -> list[Client]:
        while len(self._clients) < count:
            self._clients.append(self.enter_context(closing(connect(self._url, self._credentials))))
            greet(self._clients[-1])
        return self._clients[:count]

    def _send(self, client: Client, window: "_Window") -> None:
        try:
            while (is_counted := window.admit()) is not None:
                sent = time.perf_counter()
                client.infer(*self._request)
                window.replied(sent, is_counted)
        except BaseException:
            window.is_abandoned = True
            raise


class _Window:
    """Which requests count. The opening burst does not, since it met an empty node. And all clients
    go on until the last that counts has ended, so that it does not meet an emptying one."""

    def __init__(self, at_once: int, seconds: float) -> None:
        self._at_once, self._lock = at_once, threading.Lock()
        self._began = time.perf_counter()
        self._ends = self._began + seconds
        self._counted = 0
        self.latencies_ms: list[float] = []
        self.first_ms, self.is_abandoned = 0.0, False

    def admit(self) -> bool | None:
        """Whether the next request counts; None if there is to be none."""
        with self._lock:
            if self.is_abandoned:
                return None
            if not self.first_ms and self._at_once > 1:
                return False
            if time.perf_counter() < self._ends or self._counted < self._at_once:
                self._counted += 1
                return True
            return False if len(self.latencies_ms) < self._counted else None

    def replied(self, sent: float, is_counted: bool) -> None:
        now = time.perf_counter()
        with self._lock:
            self.first_ms = self.first_ms or 1000 * (now - self._began)
            if is_counted:
                self.latencies_ms.append(1000 * (now - sent))
