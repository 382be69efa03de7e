"""The settings of the scale-out experiments."""

import math
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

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

_Few = Annotated[list[Annotated[Count, Field(le=64)]], *Listed]
_Switches = Annotated[list[bool], *Listed]
_Shares = Annotated[list[Annotated[Amount, Field(le=0.95)]], *Listed]  # of a node's capacity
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
    price_per_node_hour: Amount | None = None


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


class Kind(Strict):
    """A node that sleeps. Its times are lognormal, and `sigma` is the deviation of their log."""

    mean_ms: Annotated[Amount, Field(le=10_000)]
    sigma: Annotated[float, Field(ge=0, le=3)]
    slots: Annotated[Count, Field(le=32)] = 1


class Blind(OnCluster):
    kinds: Annotated[dict[str, Kind], Field(min_length=1)]
    nodes: Annotated[list[Annotated[Count, Field(le=16)]], *Listed]
    loads: _Shares
    limits_ms: Amounts
    probe_s: Amount
    real_probe_s: Amount = 60
    run_s: Amount

    def cost(self, threads: int) -> tuple[float, float]:
        runs_s = len(self.nodes) * sum(self.run_s * 0.5 / (1 - load) + 5 for load in self.loads)
        return len(self.kinds) * (self.probe_s + runs_s), 2**31


class RealModel(Settings):
    takes = ("seed",)
    target = "real_model"
    url: Annotated[str, Field(pattern="^(https://.+)?$")] = ""
    sha256: Annotated[str, Field(pattern="^([0-9a-f]{64})?$")] = ""
    shape: Shapes = {}
    servers: Annotated[list[Literal["worker", "mlserver"]], *Listed] = ["worker", "mlserver"]
    p99_ms: Amount
    probe_s: Amount
    shares: _Shares
    run_s: Amount

    def cost(self, threads: int) -> tuple[float, float]:
        return len(self.servers) * (self.probe_s + len(self.shares) * self.run_s), 2**30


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
        "sizing": Blind,
        "real_model": RealModel,
    }

    def report_parameters(self, config: Any, models: Sequence[ModelJob]) -> dict[str, Any]:
        return config.sizing.model_dump()
