"""A proxy for the Open Inference Protocol. A gRPC node gets each message whole."""

import random
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import cycle
from typing import Any

from helpers.cluster.policies import Balancer, Node
from helpers.errors import InputError, WireError, suggest
from helpers.transport import connect
from helpers.transport.address import Address, is_http
from helpers.transport.credentials import Credentials
from helpers.transport.grpc_messages import pb, read_notes, write_notes
from helpers.transport.grpc_server import metadata, model_of
from helpers.transport.rest_node import RestNode
from helpers.transport.secrets import public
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


def _says_it_lacks_the_model(method: str, error: WireError) -> bool:
    """MLServer gives NOT_FOUND only for an inference. Asked about a model, it gives UNKNOWN."""
    in_words = method != "ModelInfer" and error.code == "unknown" and "not found" in str(error)
    return error.code == "not_found" or in_words


def _reach(url: str, credentials: Credentials) -> Any:
    if is_http(url):
        return RestNode(url, credentials)
    if Address.parse(url).wire != "grpc":
        raise InputError(f"{public(url)}: a node speaks Open Inference. Give its grpc address.")
    return connect(url, credentials)


class Scheduler:
    def __init__(self, urls: Sequence[str], rules: Rules, credentials: Credentials) -> None:
        urls = list(dict.fromkeys(urls))
        self._rules, self._lock = rules, threading.Lock()
        self._nodes = [Node(public(url)) for url in urls]
        self._balancer = Balancer(self._nodes, rules.policy, rules.stale)
        self._connections: dict[Node, Any] = {
            node: cycle([_reach(url, credentials) for _ in range(rules.connections)])
            for node, url in zip(self._nodes, urls, strict=True)
        }
        # A node that is not ours does not list its models. What it lacks is learnt by asking, and
        # forgotten at each heartbeat, since it may load more.
        self._lacks: dict[Node, set[int]] = {node: set() for node in self._nodes}
        self._unfinished = 0
        self._counts: Counter[str] = Counter()
        heard = [threading.Event() for _ in self._nodes]
        for node, url, first in zip(self._nodes, urls, heard, strict=True):
            client = _reach(url, credentials)  # its own, so that load cannot delay it
            threading.Thread(target=self._listen, args=(node, client, first), daemon=True).start()
        for first in heard:
            first.wait()

    def answer(self, method: str, request: Any, context: Any) -> Any:
        if method == "ServerLive":
            return pb.ServerLiveResponse(live=True)
        if method == "ServerMetadata":
            return metadata(self._describe())
        if method == "ServerReady":
            up = [node for node in self._nodes if node.state not in ("unknown", "unreachable")]
            return pb.ServerReadyResponse(ready=bool(up))
        left_s = min(self._rules.deadline_s, context.time_remaining() or float("inf"))
        try:
            return self._forward(method, request, time.monotonic() + left_s)
        except WireError as error:
            if method == "ModelReady" and error.code in ("not_found", "unavailable"):
                return pb.ModelReadyResponse(ready=False)
            raise

    @contextmanager
    def door(self) -> Iterator[None]:
        """Count a request from before it is read until its reply has gone; or refuse."""
        with self._lock:
            if self._unfinished >= self._rules.max_unfinished:
                self._counts["resource_exhausted"] += 1
                limit = f"Overloaded: {self._rules.max_unfinished} requests are unfinished."
                raise WireError("resource_exhausted", f"{limit} Send fewer at once.")
            self._unfinished += 1
        outcome = "error"
        try:
            yield
            outcome = "ok"
        except WireError as error:
            outcome = error.code
            raise
        finally:
            with self._lock:
                self._unfinished -= 1
                self._counts[outcome] += 1

    def _forward(self, method: str, request: Any, deadline: float) -> Any:
        """Two attempts. A node that turns out not to have the model does not use one up."""
        model, version = model_of(method, request)
        wanted = hash((model, version))  # since a name may be as long as a request
        tried: list[Node] = []
        lacking: set[Node] = set()
        failure: tuple[str, str] | None = None  # not the error, whose traceback holds the request
        while len(tried) < 2 and (left_s := deadline - time.monotonic()) > 0:
            with self._lock:  # one step, or requests that come together would all see one count
                lacking |= {node for node in self._nodes if wanted in self._lacks[node]}
                if not (node := self._balancer.assign(model, [*tried, *lacking])):
                    raise WireError(*failure) if failure else self._no_node(model, version, lacking)
                client = next(self._connections[node])
                self._counts["retries"] += len(tried)
            try:
                return self._attempt(node, client, method, request, left_s)
            except WireError as error:
                if _says_it_lacks_the_model(method, error):
                    lacking.add(node)
                    with self._lock:
                        self._lacks[node].add(wanted)
                elif error.code in _RETRIED:
                    tried.append(node)
                    failure = error.code, str(error)
                else:
                    raise
        code, message = failure or ("deadline_exceeded", "The deadline passed before it was sent.")
        raise WireError(code, message)

    def _attempt(self, node: Node, client: Any, method: str, request: Any, left_s: float) -> Any:
        began, patience_s = time.perf_counter(), self._rules.node_timeout_s
        try:
            reply = client.call(method, request, min(left_s, patience_s))
        except WireError as error:
            if error.code == "unavailable":
                self._look_into(node, client, *model_of(method, request), left_s)
            elif time.perf_counter() - began >= patience_s:  # a caller's short deadline is no fault
                with self._lock:
                    node.failed()
            if error.code == "deadline_exceeded":
                fix = "For a slow model, raise the scheduler's --node-timeout-s and --deadline-s."
                late = f"{node.name}: no answer in {min(left_s, patience_s):.3g} s."
                raise WireError(error.code, f"{late} {fix}") from None
            raise
        finally:
            with self._lock:
                self._balancer.release(node)
        if method == "ModelReady" and not reply.ready:
            raise WireError("not_found", "")
        if method == "ModelInfer":
            call_ms, notes = 1000 * (time.perf_counter() - began), read_notes(reply)
            with self._lock:
                node.replied(notes.get("run_ms", call_ms), call_ms - notes.get("total_ms", call_ms))
            write_notes(reply, {"node": node.name})
        return reply

    def _look_into(self, node: Node, client: Any, model: str, version: str, left_s: float) -> None:
        """UNAVAILABLE is what a lost connection gives. Triton also says it of a full queue, and of
        a model that is not loaded. Only the first counts against the node."""
        try:
            asked = pb.ModelReadyRequest(name=model, version=version)
            ready = client.call("ModelReady", asked, min(left_s, 1)).ready
        except WireError as error:
            ready = not _says_it_lacks_the_model("ModelReady", error)
            if error.code == "unavailable":
                with self._lock:
                    node.failed(surely=True)
        if not ready:
            raise WireError("not_found", "") from None

    def _no_node(self, model: str, version: str, lacking: set[Node]) -> WireError:
        others = [node for node in self._nodes if node not in lacking]
        if all(node.models is not None and model not in node.models for node in others):
            known = {name for node in self._nodes for name in node.models or ()} - {model}
            what = f"version {version!r:.40} of {model!r:.80}" if version else f"{model!r:.80}"
            fix = suggest(model[:80], known) if known and not version else "Check what they serve."
            return WireError("not_found", f"No node has {what}. {fix}")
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
                if report is None:
                    node.failed()
                else:
                    node.heartbeat(report)
                self._lacks[node].clear()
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
