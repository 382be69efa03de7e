"""The settings of the cross-platform suite, and of a user's own workloads."""

from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, Field, model_validator

from helpers.config._fields import Amount, Amounts, Count, Counts, Settings, Sizes, WorkloadName
from helpers.documents import Strict


def _file(path: str) -> str:
    if not Path(path).is_file():
        raise ValueError("There is no such file. Give its path from the Snakefile's folder")
    return path


def _name(name: str) -> str:
    if not (name.replace("_", "").isalnum() and name.isascii()) or name == "peers":
        raise ValueError("A name is letters, digits and _, and is not 'peers'")
    return name


File = Annotated[str, AfterValidator(_file)]
Name = Annotated[str, AfterValidator(_name)]


class Suite(Settings):
    sizes: Sizes
    factors: Counts
    cores: Counts
    repeats: Count

    def cost(self, threads: int) -> tuple[float, float]:
        cells = 2 * len(self.sizes) * len(self.factors) * len(self.cores)
        return cells * (2 + 0.1 * self.repeats * max(self.factors)), 2**32


class Crossplatform(Strict):
    suite: Suite


class OwnWorkload(Settings):
    notebook: ClassVar = "measure"
    takes: ClassVar = ("workers",)
    source: WorkloadName | None = None
    timings: File | None = None
    sizes: Counts = [2**14, 2**16, 2**18, 2**20]
    mbit_per_s: Annotated[Amounts, Field(min_length=3)] = [250, 500, 1000, 2000, 4000]
    round_trip_ms: Amount = 0.5
    slowdown: Annotated[Amount, Field(gt=1, le=1000)] = 4
    repeats: Annotated[Count, Field(ge=2)] = 5
    # The questions. Changing one measures nothing again.
    gain: Amount = 1.2
    link_mbit_per_s: Amount = 1000
    rate_per_s: Amount = 100
    p99_ms: Amount = 200

    @model_validator(mode="after")
    def _has_data(self) -> "OwnWorkload":
        if not (self.source or self.timings):
            raise ValueError("Give a 'source', or 'timings'")
        return self

    def questions(self) -> dict[str, Any]:
        return self.model_dump(
            include={"timings", "gain", "link_mbit_per_s", "rate_per_s", "p99_ms"}
        )

    def parameters(self) -> dict[str, Any]:
        return self.model_dump(exclude=set(self.questions()))

    def files(self) -> list[str]:
        """The source's own file. What that imports is not followed."""
        file = (self.source or "").rpartition(":")[0] or self.source or ""
        return [file] if Path(file).is_file() else []

    def cost(self, threads: int) -> tuple[float, float]:
        return 60, 2**30  # not knowable before it has run
