"""The nodes that `size` is told of: reaching each one, and measuring it."""

import sys
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from breakeven.advice.size.probe import probe
from breakeven.advice.size.purchase import Offer
from breakeven.advice.size.result import Origin
from breakeven.harness.requests import request_for
from breakeven.harness.servers import Servers
from helpers.errors import InputError, WireError, listed, option
from helpers.transport import Client, Credentials, connect
from helpers.transport.interface import Arrays
from helpers.workloads.loading import NOT_MODELS, is_model
from helpers.workloads.model_inputs import shapes_of


class Candidate(NamedTuple):
    name: str
    node: str | float  # where it is, or how many times as fast as the first
    price_per_hour: float | None


def is_a_node(text: str) -> bool:
    return "://" in text or is_model(text)


class _Reached(NamedTuple):
    url: str
    arrays: Arrays
    origin: Origin


@dataclass(frozen=True)
class Measuring:
    model: str | None
    size: int | None
    shape: list[str]
    inputs: Path | None
    seconds: float
    most_at_once: int
    seed: int
    credentials: Credentials

    def offers(self, kinds: list[Candidate]) -> tuple[list[Offer], list[Origin]]:
        """Every node is reached before the first is measured, so that a slip costs no minute."""
        offers: list[Offer] = []
        with Servers() as servers:
            reached = {
                name: self._reach(name, node, servers)
                for name, node, _ in kinds
                if isinstance(node, str)
            }
            for name, node, price in kinds:
                if isinstance(node, str):
                    print(f"Measuring {node} for {self.seconds:g} s", file=sys.stderr)
                    offers.append(self._measured(name, reached[name], price))
                else:
                    offers.append(Offer(name, offers[0].node, price, node))
        return offers, [each.origin for each in reached.values()]

    def _reach(self, name: str, node: str, servers: Servers) -> _Reached:
        if not is_a_node(node):
            raise InputError(
                f"{node}: neither an address nor an ONNX file. Write grpc://HOST:PORT, "
                "http://HOST:PORT or MODEL.onnx."
            )
        file = None if "://" in node else node
        url = self._serve(file, servers) if file else node
        with closing(connect(url, self.credentials)) as client:
            about = client.describe() if file or not self.model else {}
            model = _only_model(about, node) if file or not self.model else self.model
            arrays = request_for(client, model, file, self.size, self.seed, self.shape, self.inputs)
            client.infer(model, arrays, max(60, self.seconds))  # a fault shows here
            about = about or _description(client)
        origin = Origin(
            name,
            node,
            is_served_here=bool(file),
            hardware=about.get("hardware", ""),
            is_emulated=bool(about.get("is_emulated")),
            seconds=self.seconds,
            model=model,
            shapes=shapes_of(arrays),
        )
        return _Reached(url, arrays, origin)

    def _serve(self, file: str, servers: Servers) -> str:
        from helpers import workloads

        workloads.load(file, shape=self.shape, inputs=self.inputs)  # its errors name the fix
        options = ["--grpc=127.0.0.1:0", f"--workload={file}", f"--queue={2 * self.most_at_once}"]
        return servers.worker(*options).url

    def _measured(self, name: str, node: _Reached, price: float | None) -> Offer:
        found = probe(
            node.url,
            node.origin.model,
            node.arrays,
            self.seconds,
            most_at_once=self.most_at_once,
            credentials=self.credentials,
            seed=self.seed,
            progress=lambda text: print(text, file=sys.stderr, flush=True),
        )
        return Offer(name, found, price)


def _description(client: Client) -> dict[str, Any]:
    """Empty for a server that keeps its own metadata to itself."""
    try:
        return client.describe()
    except WireError:
        return {}


def _only_model(about: dict[str, Any], node: str) -> str:
    models = [name for name in about.get("models", ()) if name != "echo"]
    own = [name for name in models if name not in NOT_MODELS]
    if len(own or models) != 1:
        choices = f": it has {listed(own or models)}" if models else ""
        raise InputError(
            f"{node}: say which model to measure, with {option('model', 'NAME')}{choices}."
        )
    return str((own or models)[0])
