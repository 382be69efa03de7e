"""Which node gets a request. The scheduler and the simulator both run this code.

`round-robin` takes the nodes in turn, `least-queue` the one with the least work, and `ect` the one
with the earliest expected completion time.

It keeps no clock and takes no lock: the scheduler calls it under one.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

_WEIGHTS = {"healthy": 1, "busy": 1, "degraded": 0.5, "recovering": 0.25}  # others get no work
_WARM_C, _TOO_HOT_C = 80, 90
_STRIKES = 3  # failures in a row that make a node unreachable, and heartbeats that bring it back


@dataclass(eq=False)
class Node:
    name: str
    state: str = "unknown"
    # From the last heartbeat.
    models: Collection[str] | None = None  # None where the node does not list them
    queued: int = 0
    running: int = 0
    temperature_c: float = 0
    failed_share: float = 0
    # Our own.
    unfinished: int = 0
    run_ms: float | None = None  # moving averages: of the time on the device, and of the rest
    wait_ms: float | None = None
    failures: int = 0
    beats: int = 0

    def heartbeat(self, report: Mapping[str, Any]) -> None:
        self.models = report.get("models")
        self.queued, self.running = report.get("queued", 0), report.get("running", 0)
        self.temperature_c = report.get("temperature_c", 0)
        self.failed_share = report.get("failed_share", 0)
        self.beats = 1 if self.state == "unreachable" else self.beats + 1
        self.failures = 0
        if self.state in ("unreachable", "recovering") and self.beats < _STRIKES:
            self.state = "recovering"
        elif self.temperature_c >= _WARM_C or self.failed_share > 0.1:
            self.state = "degraded"
        else:
            self.state = "busy" if self.queued >= 8 else "healthy"

    def failed(self, surely: bool = False) -> None:
        """A call or a heartbeat went unanswered. A refused connection leaves no doubt."""
        self.failures += 1
        if surely or self.failures >= _STRIKES:
            self.state = "unreachable"

    def replied(self, run_ms: float, wait_ms: float) -> None:
        self.run_ms = run_ms if self.run_ms is None else 0.2 * run_ms + 0.8 * self.run_ms
        self.wait_ms = wait_ms if self.wait_ms is None else 0.2 * wait_ms + 0.8 * self.wait_ms

    def serves(self, model: str) -> bool:
        up = self.state in _WEIGHTS and self.temperature_c < _TOO_HOT_C
        return up and (self.models is None or model in self.models)


class Balancer:
    """With `stale`, load is what the last heartbeat said, which is what makes requests herd."""

    def __init__(self, nodes: Sequence[Node], policy: str, stale: bool = False) -> None:
        self.nodes, self._policy, self._stale, self._turn = nodes, policy, stale, count()

    def assign(self, model: str, tried: Collection[Node] = ()) -> Node | None:
        """Choose a node and count the request against it. Call `release` however it ends."""
        able = [node for node in self.nodes if node.serves(model) and node not in tried]
        if not able:
            return None
        if self._policy == "round-robin":
            chosen = able[next(self._turn) % len(able)]
        elif self._policy == "least-queue":
            chosen = min(able, key=self._queue)
        else:  # ect
            known = [node.run_ms for node in able if node.run_ms is not None]
            usual_ms = sum(known) / len(known) if known else 50
            chosen = min(able, key=lambda node: self._completion_ms(node, usual_ms))
        chosen.unfinished += 1
        return chosen

    def release(self, node: Node) -> None:
        node.unfinished -= 1

    def _queue(self, node: Node) -> tuple[float, ...]:
        ours = 0 if self._stale else node.unfinished
        return ours, node.queued, node.running, node.run_ms or float("inf")

    def _completion_ms(self, node: Node, usual_ms: float) -> float:
        # Our count replaces the heartbeat's. Adding them would count a request twice.
        ahead = node.queued + node.running if self._stale else node.unfinished
        heat = min(max((node.temperature_c - _WARM_C) / 10, 0), 1)
        penalty_ms = 100 * heat + 200 * min(node.failed_share, 1)
        expected_ms = (ahead + 1) * (node.run_ms or usual_ms) + (node.wait_ms or 0)
        return (expected_ms + penalty_ms) / _WEIGHTS[node.state]
