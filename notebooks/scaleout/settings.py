"""The settings of the scale-out experiments."""

import math
from collections.abc import Sequence
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, field_validator, model_validator

from breakeven.data.documents import Strict
from breakeven.studies import Amount, Amounts, Count, Counts, Settings, Study
from breakeven.studies.fields import (
    Addresses,
    Listed,
    Npz,
    Shapes,
    Whole,
)
from breakeven.studies.jobs import ModelJob

from sleeper import Kind

_Few = Annotated[list[Annotated[Count, Field(le=64)]], *Listed]
_Switches = Annotated[list[bool], *Listed]
_Seconds = Annotated[float, Field(ge=2, le=86_400)]  # that `size` is given
_Commit = Annotated[str, Field(pattern="^([0-9a-f]{7,40})?$")]
_SIMULATED_PER_S = 30_000  # requests on one core, for estimates only


class Cluster(Strict):
    nodes: Addresses = []
    model: str = "board"
    shape: Shapes = {}
    inputs: Npz | None = None

    @field_validator("nodes")
    @classmethod
    def _grpc(cls, nodes: list[str]) -> list[str]:
        if not all(url.startswith("grpc") for url in nodes):
            raise ValueError("Give each node's grpc address")
        return nodes


class Sizing(Strict):
    rate_per_s: Amount = 600
    p99_ms: Amount = 200
    price_per_node_hour: Amount | None = Field(
        default=None, exclude=True
    )  # no experiment depends on it


class Sweep(Strict):
    nodes: _Few = [3]
    connections: _Few = [2]
    clients_per_node: _Few = [12]
    rate_per_node: Amounts | None = None  # Poisson arrivals in place of the clients
    policy: Annotated[list[Literal["round-robin", "least-queue", "ect"]], *Listed] = ["round-robin"]
    stale: _Switches = [False]
    cap_mhz: Annotated[list[Annotated[Amount, Field(ge=100, le=2208)]], *Listed] = [2208]
    fan: _Switches = [True]


class OnCluster(Settings):
    takes = ("cluster", "seed")


class Live(OnCluster):
    sweeps: Annotated[list[Sweep], Field(min_length=1)]
    run_s: Amount
    repeats: Count
    warm_up_s: Amount = 0.3
    payload_bytes: Annotated[Count, Field(le=2**26)] = 12_288
    time_scale: Amount = 1
    heartbeat_s: Amount = 1
    thermal_s: Amount = 300

    def recorded(self) -> dict[str, Any]:
        """Real nodes run on the real clock."""
        real = getattr(self, "cluster", Cluster()).nodes
        return super().recorded() | {"time_scale": 1 if real else self.time_scale}

    def cost(self, threads: int) -> tuple[float, float]:
        cells = sum(math.prod(len(axis or [0]) for _, axis in sweep) for sweep in self.sweeps)
        return cells * self.repeats * (self.run_s + self.warm_up_s + 1), 2**31


class Profile(Settings):
    payload_bytes: Annotated[Count, Field(le=2**26)]
    run_s: Amount
    repeats: Count

    def cost(self, threads: int) -> tuple[float, float]:
        return 4 * self.repeats * (self.run_s + 1), 2**30


class Simulator(Settings):
    takes = ("seed",)
    is_timed = False
    requests: Annotated[Count, Field(ge=100)]
    starts: Count
    steps: Whole
    nodes: Counts
    repeats: Count

    def cost(self, threads: int) -> tuple[float, float]:
        runs = self.starts * (1 + 15 * self.steps) * 30 + 200 * self.repeats
        return runs * self.requests / _SIMULATED_PER_S / threads, 2**30


class Service(Strict):
    name: str
    node: Kind
    questions: Annotated[list[tuple[Amount, Amount]], Field(min_length=1)]  # a rate and a p99


class Sleeping(Settings):
    takes = ("cluster", "sizing", "seed")
    services: Annotated[list[Service], Field(min_length=1)]
    seconds: _Seconds
    real_seconds: _Seconds = 300
    run_s: Amount
    balancer: Literal["haproxy", "scheduler"] = "scheduler"
    fitted_commit: _Commit = ""
    nodes_at_once: Count = 1
    clusters_at_once: Count = 1

    @model_validator(mode="before")
    @classmethod
    def _from_release_0_2(cls, block: dict[str, Any]) -> dict[str, Any]:
        """Each of its kinds is asked about its largest cluster, load and limit."""
        new = dict(block)
        nodes, loads, limits_ms = (
            max(np.atleast_1d(new.pop(key, usual)).tolist())
            for key, usual in [("nodes", 2), ("loads", 0.7), ("limits_ms", 200)]
        )
        if "kinds" in new:
            new["services"] = []
            for name, node in new.pop("kinds").items():
                kind = Kind.model_validate(node)
                rate_per_s = round(nodes * loads * 1000 * kind.slots / kind.mean_ms, 1)
                questions = [[rate_per_s, limits_ms]]
                new["services"].append({"name": name, "node": node, "questions": questions})
        for old, key in [("probe_s", "seconds"), ("real_probe_s", "real_seconds")]:
            if old in new:
                new[key] = max(2, new.pop(old))
        return new

    def cost(self, threads: int) -> tuple[float, float]:
        cases = sum(len(service.questions) for service in self.services)
        each_s = self.seconds / self.nodes_at_once + 3 * self.run_s / self.clusters_at_once
        return cases * each_s, 2**32


class Case(Strict):
    name: str
    server: Literal["worker", "mlserver", "llama"]
    rate_per_s: Amount
    p99_ms: Amount
    ttft_ms: Amount | None = None
    balancer: Literal["round-robin", "random"] = "round-robin"
    seconds: _Seconds = 300


class RealModel(Settings):
    takes = ("seed",)
    target = "real_model"
    packages = ("gguf", "mlcommons-loadgen")
    url: Annotated[str, Field(pattern="^(https://.+)?$")] = ""
    sha256: Annotated[str, Field(pattern="^([0-9a-f]{64})?$")] = ""
    cases: Annotated[list[Case], Field(min_length=1)]
    repeats: Count = 3
    run_s: Amount
    fitted_commit: _Commit = ""
    loadgen_s: Amount | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_release_0_2(cls, block: dict[str, Any]) -> dict[str, Any]:
        """Each of its servers is a case. The search has taken the place of its ladder of rates."""
        if not set(block) & (old := {"servers", "p99_ms", "probe_s", "shares", "shape"}):
            return block
        case = {"rate_per_s": 600, "p99_ms": block.get("p99_ms", 300)}
        case["seconds"] = max(2, block.get("probe_s", 300))
        servers = block.get("servers", ["worker", "mlserver"])
        cases = [case | {"name": server, "server": server} for server in servers]
        return {key: x for key, x in block.items() if key not in old} | {"cases": cases}

    def cost(self, threads: int) -> tuple[float, float]:
        return sum(x.seconds + (self.repeats + 1) * self.run_s for x in self.cases), 2**31


class Options(Strict):
    cluster: Cluster = Cluster()
    sizing: Sizing = Sizing()


class Scaleout(Study):
    order = 1
    options = Options
    experiments = {
        "scaling": Live,
        "connections": Live,
        "policies": Live,
        "heat": Live,
        "profile": Profile,
        "simulator": Simulator,
        "sizing": Sleeping,
        "real_model": RealModel,
    }

    def report_parameters(self, config: Any, models: Sequence[ModelJob]) -> dict[str, Any]:
        return dict(config.sizing)
