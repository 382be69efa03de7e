"""The nodes that `breakeven size` is told of: reaching each one, and measuring it."""

import sys
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from breakeven.commands.answers import price_in
from breakeven.commands.requests import request_for
from breakeven.decisions import prices
from breakeven.decisions.answer import Answer
from breakeven.decisions.purchase import MEASURED, Offer
from breakeven.harness.probe import probe
from breakeven.harness.servers import Servers
from helpers.errors import InputError, WireError, listed
from helpers.transport import Client, Credentials, connect
from helpers.transport.interface import Arrays
from helpers.workloads.loading import NOT_MODELS, is_model
from helpers.workloads.model_inputs import shapes_of

_SLOWEST, _FASTEST = 1e-3, 1e4


class Candidate(NamedTuple):
    name: str
    node: str | float  # where it is, or how many times as fast as the first
    price_per_hour: float | None

    @classmethod
    def parse(cls, text: str) -> "Candidate":
        place, (name, _, rest) = f"--candidate {text}", text.partition("=")
        node, sign, price = rest.rpartition("@") if "@" in rest else (rest, "", "")
        speed = prices.amount(node.strip().rstrip("x×"))
        is_speed = speed is not None and _SLOWEST <= speed <= _FASTEST
        if not (name.strip() and name.isprintable() and (is_speed or _is_a_node(node))):
            raise InputError(
                f"{place}: write a name, how many times as fast it is ({_SLOWEST:g} to "
                f"{_FASTEST:,.0f}) and its price, as in big=2.5@0.90, or give an address in place "
                "of the speed, as in big=grpc://HOST:8001@0.90"
            )
        return cls(name.strip(), speed or node, price_in(price, place) if sign else None)


def _is_a_node(text: str) -> bool:
    return "://" in text or is_model(text)


class _Reached(NamedTuple):
    url: str
    model: str
    arrays: Arrays


@dataclass
class Measuring:
    model: str | None
    size: int | None
    shape: list[str]
    inputs: Path | None
    seconds: float
    most_at_once: int
    seed: int
    credentials: Credentials
    _origins: list[str] = field(default_factory=list)
    _cautions: list[str] = field(default_factory=list)

    def offers(self, kinds: list[Candidate]) -> list[Offer]:
        """Every node is reached before the first is measured, so that a slip costs no minute."""
        names = [kind.name for kind in kinds]
        if twice := [name for name in names if names.count(name) > 1]:
            raise InputError(f"--candidate {twice[0]}: that name is taken. Choose another.")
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
        return offers

    def told(self, answer: Answer) -> Answer:
        """With what was measured, and where."""
        return replace(
            answer,
            assumed=[*self._origins, *answer.assumed],
            cautions=[*dict.fromkeys(self._cautions), *answer.cautions],
        )

    def _reach(self, name: str, node: str, servers: Servers) -> _Reached:
        if not _is_a_node(node):
            raise InputError(
                f"{node}: neither an address nor an ONNX file. Write grpc://HOST:PORT, "
                "http://HOST:PORT or MODEL.onnx."
            )
        file = None if "://" in node else node
        url, where = (self._serve(file, servers), f"{file}, served here") if file else (node, node)
        with closing(connect(url, self.credentials)) as client:
            about = client.describe() if file or not self.model else {}
            model = _only_model(about, node) if file or not self.model else self.model
            arrays = request_for(client, model, file, self.size, self.seed, self.shape, self.inputs)
            client.infer(model, arrays, max(60, self.seconds))  # a fault shows here
            about = about or _description(client)
        on = f" on {about['hardware']}" if about.get("hardware") else ""
        kind = "emulated" if about.get("is_emulated") else "measured"
        subject = "The measured node" if name == MEASURED else f"The node {name!r}"
        self._origins.append(
            f"{subject} is {where}{on}, {kind} for {self.seconds:g} s with requests to "
            f"{model!r} of {shapes_of(arrays)}."
        )
        if about.get("is_emulated"):
            self._cautions.append(f"{node} says that it is emulated, so this sizes no real node.")
        if file:
            self._cautions.append(
                "The node is this machine, whose cores the load generator shared. To size another "
                "kind, serve the model there and give its address."
            )
        return _Reached(url, model, arrays)

    def _serve(self, file: str, servers: Servers) -> str:
        from helpers import workloads

        workloads.load(file, shape=self.shape, inputs=self.inputs)  # its errors name the fix
        options = ["--grpc=127.0.0.1:0", f"--workload={file}", f"--queue={2 * self.most_at_once}"]
        return servers.worker(*options).url

    def _measured(self, name: str, node: _Reached, price: float | None) -> Offer:
        found = probe(
            *node,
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
        raise InputError(f"{node}: say which model to measure, with --model NAME{choices}.")
    return str((own or models)[0])
