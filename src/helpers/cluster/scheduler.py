"""A proxy for the Open Inference Protocol. Messages pass through whole, so any node will do."""

import random
import threading
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle
from typing import Any

from helpers.cluster.policies import Balancer, Node
from helpers.errors import InputError, WireError, suggest
from helpers.transport import connect
from helpers.transport.address import Address
from helpers.transport.credentials import Credentials
from helpers.transport.grpc_messages import pb, read_notes, write_notes
from helpers.transport.grpc_server import metadata
from helpers.transport.serving import cpu_seconds

# Another node may do better after these. After a bad request it would not.
_RETRIED = {"unavailable", "deadline_exceeded", "resource_exhausted", "internal", "cancelled"}


@dataclass(frozen=True)
class Rules:
    policy: str
    connections: int
    stale: bool
    heartbeat_s: float
    node_timeout_s: float
    deadline_s: float
    max_unfinished: int


class Scheduler:
    def __init__(self, urls: Sequence[str], rules: Rules, credentials: Credentials) -> None:
        for url in urls:
            if Address.parse(url).wire != "grpc":
                raise InputError(f"{url}: the scheduler speaks gRPC. Give the node's grpc address.")
        self._rules, self._lock = rules, threading.Lock()
        self._nodes = [Node(url) for url in dict.fromkeys(urls)]
        self._balancer = Balancer(self._nodes, rules.policy, rules.stale)
        self._connections: dict[Node, Any] = {
            node: cycle([connect(node.name, credentials) for _ in range(rules.connections)])
            for node in self._nodes
        }
        self._unfinished = 0
        self._counts: Counter[str] = Counter()
        heard = [threading.Event() for _ in self._nodes]
        for node, first in zip(self._nodes, heard, strict=True):
            client = connect(node.name, credentials)  # its own, so that load cannot delay it
            threading.Thread(target=self._listen, args=(node, client, first), daemon=True).start()
        for first in heard:
            first.wait()

    def answer(self, method: str, request: Any, context: Any) -> Any:
        if method == "ServerLive":
            return pb.ServerLiveResponse(live=True)
        if method == "ServerMetadata":
            return metadata(self._describe())
        up = [node for node in self._nodes if node.state not in ("unknown", "unreachable")]
        if method == "ServerReady":
            return pb.ServerReadyResponse(ready=bool(up))
        model = request.model_name if method == "ModelInfer" else request.name
        if method == "ModelReady" and not any(node.serves(model) for node in up):
            return pb.ModelReadyResponse(ready=False)
        left_s = min(self._rules.deadline_s, context.time_remaining() or float("inf"))
        with self._lock:
            self._unfinished += 1
            overloaded = self._unfinished > self._rules.max_unfinished
        outcome = "error"
        try:
            if overloaded:
                limit = f"Overloaded: {self._rules.max_unfinished} requests are unfinished."
                raise WireError("resource_exhausted", f"{limit} Send fewer at once.")
            reply = self._forward(method, model, request, time.monotonic() + left_s)
            outcome = "ok"
            return reply
        except WireError as error:
            outcome = error.code
            raise
        finally:
            with self._lock:
                self._unfinished -= 1
                self._counts[outcome] += method == "ModelInfer"

    def _forward(self, method: str, model: str, request: Any, deadline: float) -> Any:
        tried: list[Node] = []
        failure = None
        while len(tried) < 2 and (left_s := deadline - time.monotonic()) > 0:
            with self._lock:  # one step, or requests that come together would all see one count
                if not (node := self._balancer.assign(model, tried)):
                    raise failure or self._no_node(model)
                client = next(self._connections[node])
                self._counts["retries"] += len(tried)
            tried.append(node)
            try:
                return self._attempt(node, client, method, request, left_s)
            except WireError as error:
                if error.code not in _RETRIED:
                    raise
                failure = error
        raise failure or WireError("deadline_exceeded", "The deadline passed before it was sent.")

    def _attempt(self, node: Node, client: Any, method: str, request: Any, left_s: float) -> Any:
        began, patience_s = time.perf_counter(), self._rules.node_timeout_s
        try:
            reply = client.call(method, request, min(left_s, patience_s))
        except WireError as error:
            # A caller's short deadline is no fault of the node's.
            if error.code == "unavailable" or time.perf_counter() - began >= patience_s:
                with self._lock:
                    node.failed(surely=error.code == "unavailable")
            raise
        finally:
            with self._lock:
                self._balancer.release(node)
        if method == "ModelInfer":
            call_ms, notes = 1000 * (time.perf_counter() - began), read_notes(reply)
            with self._lock:
                node.replied(notes.get("run_ms", call_ms), call_ms - notes.get("total_ms", call_ms))
            write_notes(reply, {"node": node.name})
        return reply

    def _no_node(self, model: str) -> WireError:
        known = {name for node in self._nodes for name in node.models or ()}
        if model not in known and all(node.models is not None for node in self._nodes):
            return WireError(
                "not_found", f"No node has {model!r:.80}. {suggest(model[:80], known)}"
            )
        states = ", ".join(f"{node.name} is {node.state}" for node in self._nodes[:8])
        return WireError("unavailable", f"No node can take it: {states}.")

    def _listen(self, node: Node, client: Any, first: threading.Event) -> None:
        period_s = self._rules.heartbeat_s
        pause_s, patience_s = period_s * random.random(), max(period_s, 1)  # nodes are not in step
        while True:
            report = None
            with suppress(WireError, ValueError):
                found = client.describe(patience_s)
                if found or client.call("ServerReady", pb.ServerReadyRequest(), patience_s).ready:
                    report = found
            with self._lock:
                node.failed() if report is None else node.heartbeat(report)
            first.set()
            time.sleep(pause_s)
            pause_s = period_s

    def _describe(self) -> dict[str, Any]:
        with self._lock:
            nodes = {
                node.name: {"state": node.state, "unfinished": node.unfinished}
                for node in self._nodes
            }
            own = {"unfinished": self._unfinished, "outcomes": dict(self._counts)}
        return {"nodes": nodes, **own, **cpu_seconds()}
