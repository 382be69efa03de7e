"""A cluster in virtual time: the scheduler's own policies in front of models of its nodes."""

from collections.abc import Generator, Iterator, Sequence
from itertools import count
from typing import Any

import numpy as np
import simpy
from numpy.typing import NDArray

from helpers.cluster.board import Board
from helpers.cluster.policies import Balancer, Node
from helpers.cluster.slots import NodeModel, SlottedNode


class VirtualScheduler:
    def __init__(
        self,
        env: simpy.Environment,
        devices: Sequence[Board | SlottedNode],
        policy: str,
        stale: bool = False,
        connections: int = 1,
    ) -> None:
        self._env, self._connections = env, connections
        self.devices = {Node(str(i)): device for i, device in enumerate(devices)}
        self._balancer = Balancer(list(self.devices), policy, stale)
        self._turns = {node: count() for node in self.devices}

    def forward(self) -> Generator[Any, Any, int]:
        """One request, with one retry. It gives the place of the node that answered, or -1."""
        tried: list[Node] = []
        while len(tried) < 2 and (node := self._balancer.assign("", tried)):
            tried.append(node)
            began, connection = self._env.now, next(self._turns[node]) % self._connections
            times_ms = yield from self.devices[node].serve(connection)
            self._balancer.release(node)
            if times_ms:
                node.replied(times_ms[0], self._env.now - began - times_ms[1])
                return int(node.name)
        return -1

    def hear(self, node: Node) -> None:
        node.heartbeat(self.devices[node].report())


def replay(
    model: NodeModel, nodes: int, arrivals_ms: NDArray[Any], work_ms: NDArray[Any]
) -> NDArray[np.float64]:
    """The latency of each request, from when it arrives and the time that it would need alone.

    The policy is the scheduler's default. The scheduler itself takes no time here.
    """
    env, latencies_ms = simpy.Environment(), np.empty(len(arrivals_ms))
    work: Iterator[float] = iter(work_ms.tolist())
    devices = [SlottedNode(env, model, work) for _ in range(nodes)]
    scheduler = VirtualScheduler(env, devices, "least-queue")
    for node in scheduler.devices:
        scheduler.hear(node)

    def request(place: int) -> Generator[Any, Any, None]:
        sent = env.now
        yield from scheduler.forward()
        latencies_ms[place] = env.now - sent

    def arrivals() -> Generator[Any, Any, None]:
        for place, gap_ms in enumerate(np.diff(arrivals_ms, prepend=arrivals_ms[:1]).tolist()):
            yield env.timeout(gap_ms)
            env.process(request(place))

    env.process(arrivals())
    env.run()
    return latencies_ms
