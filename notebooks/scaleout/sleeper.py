"""Nodes that sleep for their service time, so that a small host has room for many.

    python sleeper.py KIND_AS_JSON NODES SEED

Each serves Open Inference over HTTP. A request's first number is its length, from 0 to 1.
"""

import heapq
import json
import math
import sys
import threading
import time
from collections.abc import Hashable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from helpers.system.processes import die_with_starter

MODEL = "sleeper"
_LIFE_S = 4 * 3600
_Share = Annotated[float, Field(ge=0, le=1)]
_Time = Annotated[float, Field(ge=0, le=10_000)]


class Kind(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    mean_ms: Annotated[float, Field(gt=0, le=10_000)]
    sigma: Annotated[float, Field(ge=0, le=3)] = 0  # the deviation of the time's logarithm
    slots: Annotated[int, Field(ge=1, le=256)] = 1
    spread: _Share = 0  # the shortest request takes 1 - spread of the mean, the longest 1 + spread
    batch: Annotated[int, Field(ge=1, le=256)] = 1  # that many waiting requests run together,
    batch_cost: _Share = 0.1  # as long as the longest, and this share more for each other one
    cache: bool = False  # a request that it has seen is answered at once
    rare_share: _Share = 0  # of requests,
    rare_ms: _Time = 0  # which take this long
    spell_every_s: _Time = 0  # on average, at random
    spell_s: _Time = 0
    spell_slowdown: Annotated[float, Field(ge=1, le=100)] = 1


@dataclass
class Batch:
    """Until it starts, others may join it and make it end later."""

    start_s: float
    end_s: float
    size: int = 0
    longest_s: float = 0


class Device:
    """It keeps no clock, so it serves in virtual time too. Book in the order of arrival."""

    def __init__(self, kind: Kind, seed: int) -> None:
        self._kind, self._rng = kind, np.random.default_rng(seed)
        self._free_s = [0.0] * (kind.slots - 1)  # when each slot is, but that of the last batch
        self._last = Batch(-1, 0)
        self._spell_from_s = self._gap_s() * self._rng.random()
        self._seen: set[Hashable] = set()

    def book(self, now_s: float, length: float, key: Hashable) -> Batch:
        kind, batch = self._kind, self._last
        if key in self._seen:
            return Batch(now_s, now_s)
        if kind.cache:
            self._seen.add(key)
        if batch.start_s <= now_s or batch.size == kind.batch:
            start_s = max(now_s, heapq.heappushpop(self._free_s, batch.end_s))
            batch = self._last = Batch(start_s, start_s)
        batch.longest_s = max(batch.longest_s, self._work_s(length, batch.start_s))
        batch.end_s = batch.start_s + batch.longest_s * (1 + kind.batch_cost * batch.size)
        batch.size += 1
        return batch

    def _work_s(self, length: float, start_s: float) -> float:
        kind = self._kind
        if self._rng.random() < kind.rare_share:
            return kind.rare_ms / 1000
        while start_s > self._spell_from_s + kind.spell_s:
            self._spell_from_s += self._gap_s()
        slowdown = kind.spell_slowdown if start_s > self._spell_from_s else 1
        chance = self._rng.lognormal(-(kind.sigma**2) / 2, kind.sigma)
        return kind.mean_ms / 1000 * (1 + kind.spread * (2 * length - 1)) * chance * slowdown

    def _gap_s(self) -> float:
        return self._kind.spell_every_s * self._rng.uniform(0.5, 1.5) or math.inf


class Node(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, kind: Kind, seed: int) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self._device, self._lock = Device(kind, seed), threading.Lock()
        self._began = time.monotonic()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def work(self, length: float, key: Hashable) -> None:
        with self._lock:
            batch = self._device.book(time.monotonic() - self._began, length, key)
        while (left_s := batch.end_s + self._began - time.monotonic()) > 0:
            time.sleep(left_s)

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # a client that has given up
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm, wbufsize = "HTTP/1.1", True, -1
    server: Node

    def do_GET(self) -> None:
        self._reply({"inputs": [{"name": "x", "datatype": "FP32", "shape": [1, 4]}]})

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        inputs = json.loads(body)["inputs"]
        self.server.work(inputs[0]["data"][0], body)
        self._reply({"outputs": inputs})

    def _reply(self, document: dict[str, Any]) -> None:
        content = json.dumps(document).encode()
        self.send_response_only(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)


def main(kind: str, nodes: str, seed: str) -> None:
    die_with_starter()
    started = [Node(Kind.model_validate_json(kind), int(seed) + at) for at in range(int(nodes))]
    print(" ".join(node.url for node in started), flush=True)
    time.sleep(_LIFE_S)


if __name__ == "__main__":
    main(*sys.argv[1:])
