"""The nodes that `size` is told of: reaching each one, and trying it."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from breakeven.advice.size.live import LiveNode
from breakeven.advice.size.record import Origin, Question, Tried
from breakeven.advice.size.search import search
from breakeven.harness.requests import Requests, Traffic
from breakeven.harness.servers import Servers
from helpers.cluster.sender import Sender
from helpers.cluster.traffic import Deck
from helpers.transport.secrets import HIDDEN, public
from helpers.workloads.loading import is_model


def is_a_node(text: str) -> bool:
    return "://" in text or is_model(text)


def _hidden(name: str, value: str) -> str:
    return f"{name}: {'Bearer ' if value.startswith('Bearer ') else ''}{HIDDEN}"


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


@dataclass(frozen=True)
class Trying:
    requests: Requests
    asked: Question
    seconds: float
    most_at_once: int

    def each(
        self, nodes: Mapping[str, str], speeds: Mapping[str, Sequence[float]]
    ) -> Iterator[tuple[str, Tried]]:
        """By name. A node also stands for others of its `speeds`. Every node is reached before the
        first is loaded, so that a slip costs no minutes."""
        with Servers() as servers:
            reached = {name: self._reach(node, servers) for name, node in nodes.items()}
            for name, traffic in reached.items():
                origin, limits = self._origin(nodes[name], traffic), self.asked.limits
                _say(f"Trying {origin.node} for up to {self.seconds:g} s")
                with Sender(traffic.target, traffic.source, self.most_at_once) as sender:
                    seed = self.requests.seed
                    node = LiveNode(sender, traffic.first, origin, self.seconds, limits, seed)
                    tried = search(node, self.seconds, self.asked, speeds.get(name, ()), _say)
                yield name, tried

    def _reach(self, node: str, servers: Servers) -> Traffic:
        requests, must_stream = self.requests, bool(self.asked.limits.ttft_ms)
        if "://" in node:
            return requests.to(node, must_stream)
        requests = replace(requests, model=None, workload=None if requests.bodies else node)
        return requests.to(self._serve(node, servers), must_stream)

    def _serve(self, file: str, servers: Servers) -> str:
        from helpers import workloads

        # Its errors name the fix, and the worker's would not reach the user.
        workloads.load(file, shape=self.requests.shape, inputs=self.requests.inputs)
        options = ["--grpc=127.0.0.1:0", f"--workload={file}", f"--queue={2 * self.most_at_once}"]
        return servers.worker(*options).url

    def _origin(self, node: str, traffic: Traffic) -> Origin:
        bodies, source = self.requests.bodies, traffic.source
        return Origin(
            node=public(node) if "://" in node else node,
            date=date.today().isoformat(),
            is_served_here="://" not in node,
            hardware=traffic.about.get("hardware", ""),
            is_emulated=bool(traffic.about.get("is_emulated")),
            model=traffic.model,
            sent=Path(bodies.name).name if bodies else traffic.shapes,
            bodies=source.distinct if isinstance(source, Deck) else None,
            options=self._options_of_load(traffic.model),
        )

    def _options_of_load(self, model: str) -> list[str]:
        given = self.requests
        pairs = [
            ("model", model),
            ("bodies", given.bodies and (given.bodies.name or "FILE.jsonl")),
            ("size", given.size),
            ("inputs", given.inputs),
        ]
        pairs += [("shape", shape) for shape in given.shape]
        pairs += [("header", _hidden(name, value)) for name, value in given.credentials.headers]
        return [word for name, value in pairs if value for word in (f"--{name}", str(value))]
