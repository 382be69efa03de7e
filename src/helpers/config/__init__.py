"""config/config.yaml, checked. Each experiment's block is its notebook's parameters."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from helpers.config._crossplatform import Crossplatform, File, Name, OwnWorkload
from helpers.config._fields import Addresses, Amount, Auto, Count, Settings, Whole
from helpers.config._permutation import Permutation
from helpers.config._remote import Remote
from helpers.config._scaleout import Cluster, Scaleout, Sizing
from helpers.documents import Strict, read_yaml
from helpers.files import project_root


class Protocol(Strict):
    permutation: Permutation
    remote: Remote
    scaleout: Scaleout
    crossplatform: Crossplatform


class Protocols(Strict):
    smoke: Protocol
    quick: Protocol
    full: Protocol


class External(Strict):
    url: str = "https://github.com/RRZE-HPC/PMBS23-AD"
    commit: str = "1e4aa08177e755c0ebd43cb23b7c24e76fdb5ae9"


class Config(Strict):
    protocol: Literal["smoke", "quick", "full"]
    measure: bool
    threads: Annotated[Count | None, Auto]
    seed: Whole
    cell_limit_s: Annotated[Amount | None, Auto]
    cell_limit_gib: Annotated[Amount | None, Auto]
    workers: Addresses = []
    cluster: Cluster = Cluster()
    sizing: Sizing = Sizing()
    profiles: dict[Name, File] = {}
    external: External = External()
    workloads: dict[Name, OwnWorkload] = {}
    protocols: Protocols

    def experiments(self) -> dict[str, Settings]:
        """The chosen protocol's settings, by names such as "permutation-map"."""
        studies = getattr(self.protocols, self.protocol)
        ours = {f"{study}-{name}": block for study, blocks in studies for name, block in blocks}
        return ours | {f"workloads-{name}": x for name, x in self.workloads.items() if x.source}


def experiment_names() -> list[str]:
    studies: dict[str, Any] = {
        name: each.annotation for name, each in Protocol.model_fields.items()
    }
    return [f"{study}-{name}" for study, model in studies.items() for name in model.model_fields]


def load(overrides: Mapping[str, Any] | None = None) -> Config:
    return read_yaml(project_root() / "config/config.yaml", Config, overrides)
