"""config/config.yaml, checked. Each experiment's block is its notebook's parameters."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from helpers.documents import Strict, read_yaml
from helpers.files import project_root

PROTOCOLS = ("smoke", "quick", "full")
_DENSE_PER_CORE_S = 3e10  # multiply-adds; a round figure for one AVX2 core, used for estimates only


def _no_switch(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("Give a number")
    return value


def _distinct(values: list[Any]) -> list[Any]:
    if len(set(values)) < len(values):
        raise ValueError("List each value once")
    return values


Count = Annotated[int, Field(gt=0, le=10**9), BeforeValidator(_no_switch)]
Amount = Annotated[float, Field(gt=0), BeforeValidator(_no_switch)]
SampleCount = Annotated[Count, Field(ge=40, le=10**6)]  # with fewer, a test may become exact
Listed = (Field(min_length=1), AfterValidator(_distinct))
Counts = Annotated[list[Count], *Listed]
Auto = BeforeValidator(lambda value: None if value == "auto" else value)


class Settings(Strict):
    """One experiment's."""

    def cost(self, threads: int) -> tuple[float, float]:
        """Roughly the seconds and bytes that the experiment needs."""
        raise NotImplementedError


class Shape(Strict):
    n: SampleCount
    p: Count
    resamples: Count

    def costing(self, dense_calls: float, threads: int) -> tuple[float, float]:
        work = self.n * self.p * (self.resamples + 500)  # 500 stands for the passes over X
        return dense_calls * work / _DENSE_PER_CORE_S / threads, 4 * self.n * self.p + 2**30


def _together(costs: list[tuple[float, float]]) -> tuple[float, float]:
    return sum(seconds for seconds, _ in costs), max(memory for _, memory in costs)


class PermutationMap(Settings):
    n: Annotated[list[SampleCount], *Listed]
    p: Counts
    resamples: Counts
    repeats: Count

    def cost(self, threads: int) -> tuple[float, float]:
        shapes = [
            Shape(n=n, p=p, resamples=r) for n in self.n for p in self.p for r in self.resamples
        ]
        return _together([shape.costing(2.5 * (self.repeats + 1), threads) for shape in shapes])


class PermutationShapes(Settings):
    shapes: Annotated[list[Shape], *Listed]
    repeats: Count

    def cost(self, threads: int) -> tuple[float, float]:
        return _together([shape.costing(3 * (self.repeats + 1), threads) for shape in self.shapes])


class PermutationShape(Settings):
    shape: Shape
    repeats: Count

    def cost(self, threads: int) -> tuple[float, float]:
        return self.shape.costing(10 * self.repeats, threads)


class PermutationBatches(PermutationShape):
    batches: Counts

    def cost(self, threads: int) -> tuple[float, float]:
        return self.shape.costing(2.5 * (self.repeats + 1) * len(self.batches), threads)


class PermutationGrowth(PermutationShape):
    def cost(self, threads: int) -> tuple[float, float]:
        seconds, memory = self.shape.costing(5 * self.repeats, threads)
        return seconds, memory + 9 * 4 * self.shape.n * self.shape.p


class Permutation(Strict):
    map: PermutationMap
    batches: PermutationBatches
    stages: PermutationShapes
    benchmark: PermutationShapes
    growth: PermutationGrowth
    peers: PermutationShape


class Protocol(Strict):
    permutation: Permutation


class Protocols(Strict):
    smoke: Protocol
    quick: Protocol
    full: Protocol


class Config(Strict):
    protocol: Literal["smoke", "quick", "full"]
    measure: bool
    threads: Annotated[Count | None, Auto]
    seed: Annotated[int, Field(ge=0, lt=2**32), BeforeValidator(_no_switch)]
    cell_limit_s: Annotated[Amount | None, Auto]
    cell_limit_gib: Annotated[Amount | None, Auto]
    protocols: Protocols

    def experiments(self) -> dict[str, Settings]:
        """The chosen protocol's settings, by names such as "permutation-map"."""
        studies = getattr(self.protocols, self.protocol)
        return {f"{study}-{name}": block for study, blocks in studies for name, block in blocks}


def experiment_names() -> list[str]:
    studies: dict[str, Any] = {
        name: each.annotation for name, each in Protocol.model_fields.items()
    }
    return [f"{study}-{name}" for study, model in studies.items() for name in model.model_fields]


def load(overrides: Mapping[str, Any] | None = None) -> Config:
    return read_yaml(project_root() / "config/config.yaml", Config, overrides)
