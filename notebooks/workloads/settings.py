"""Users' own workloads. Each entry under `workloads` in the config gets a report."""

from collections.abc import Mapping, Sequence
from contextlib import chdir
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from breakeven.data.documents import Strict
from breakeven.data.root import project_root
from breakeven.studies import Amount, Amounts, Count, Counts, Settings, Study
from breakeven.studies.fields import (
    Delay,
    File,
    Name,
    Npz,
    Price,
    Shapes,
    Slowdown,
    WorkloadName,
)
from breakeven.studies.jobs import ExperimentJob, ModelJob, ReportJob
from helpers.errors import called_from
from helpers.workloads.loading import is_model

if TYPE_CHECKING:  # what measures must not import these, or it would be redone when they change
    from breakeven.advice.compare.comparison import Comparison
    from breakeven.readers.timings import Timings

BATCHES = (1, 4, 16, 64)  # the sizes of a model, unless the entry gives some
ROLES = ("baseline", "other")  # in `prices`, the two devices that a source is measured on
USUAL_GAIN = 1.2  # that counts as paying, where neither a gain nor prices are given


class Sweeps(Settings):
    takes = ("workers",)
    uses_gpu = True
    source: WorkloadName | None = None
    sizes: Counts = [2**14, 2**16, 2**18, 2**20]
    mbit_per_s: Annotated[Amounts, Field(min_length=3)] = [250, 500, 1000, 2000, 4000]
    round_trip_ms: Amount = 0.5
    slowdown: Slowdown | None = None
    repeats: Annotated[Count, Field(ge=2)] = 5
    shape: Shapes = {}
    inputs: Npz | None = None

    @model_validator(mode="after")
    def _suits_its_source(self) -> Self:
        if not is_model(self.source or ""):
            if self.shape or self.inputs:
                raise ValueError("'shape' and 'inputs' are for an ONNX model. Remove them")
        elif "sizes" not in self.model_fields_set:
            object.__setattr__(self, "sizes", list(BATCHES))  # as settings are frozen
        return self

    def recorded(self) -> dict[str, Any]:
        paths = ("source", "inputs")
        return {name: value for name, value in super().recorded().items() if name not in paths}


class Measured(Sweeps):
    source: WorkloadName


def _as_list(given: Any) -> Any:
    return [given] if isinstance(given, str) else given


def _as_mapping(given: Any) -> Any:
    return {"files": given} if isinstance(given, str | list) else given


_Names = Annotated[list[str], BeforeValidator(_as_list)]


class TimingFiles(Strict):
    """Timings that the user has. The other keys are options of `breakeven compare`."""

    files: Annotated[list[File], BeforeValidator(_as_list), Field(min_length=1)]
    baseline: str | None = None
    size: str | None = None
    device: _Names = []
    time: _Names = []
    rate: _Names = []
    case: _Names = []
    ignore: _Names = []
    failed: _Names = []
    work: str | None = None
    price_column: str | None = None
    unit: Literal["ns", "us", "ms", "s", "min", "h", "day"] | None = None
    only: _Names = []
    pool: _Names = []
    sum: _Names = []
    runs: Annotated[Count, Field(ge=2)] | None = None
    decimal: Literal[".", ","] | None = None
    sheet: str | None = None

    def read(self) -> "Timings":
        from breakeven.readers import timings

        chosen = self.model_dump(exclude={"files", "baseline"})
        fixed: Any = {key: tuple(x) if isinstance(x, list) else x for key, x in chosen.items()}
        with chdir(project_root()), called_from("config"):
            return timings.read(list(map(Path, self.files)), timings.Choices(**fixed))


class RemotePrices(Strict):
    """For an hour."""

    here: Amount
    there: Amount


class FarDevice(Strict):
    """A device across the link that the user thinks of."""

    speed: Annotated[Amount, Field(le=1e6)] | None = None  # times this machine's; else the worker's
    round_trip_ms: Delay | None = None
    prices: RemotePrices | None = None


class Questions(Strict):
    """Changing one of these measures nothing again."""

    about: str = ""
    timings: Annotated[TimingFiles | None, BeforeValidator(_as_mapping)] = None
    prices: dict[str, Price] = {}
    gain: Amount | None = None
    link_mbit_per_s: Amount | None = None
    remote: FarDevice = FarDevice()
    rate_per_s: Amount | None = None
    p99_ms: Amount | None = None

    def topics(self, has_worker: bool) -> list[str]:
        """What the answer covers, the lead first. With no question, it is a larger device."""
        is_asked = {
            "device": self.timings or self.prices,
            "link": has_worker or self.link_mbit_per_s or self.remote != FarDevice(),
            "nodes": self.rate_per_s or self.p99_ms,
        }
        return [topic for topic, it in is_asked.items() if it] or ["device"]

    def compared(
        self, found: "Timings", prices: Mapping[str, float], baseline: str | None = None
    ) -> "Comparison":
        from breakeven.advice.compare.comparison import Comparison

        gain = self.gain or (None if prices or found.prices else USUAL_GAIN)
        return Comparison.of(found, baseline, gain, prices.items())

    def own_comparison(self) -> "Comparison | None":
        """Of `timings`, with the prices that are not those of a measured source."""
        if not self.timings:
            return None
        found = self.timings.read()
        own = {
            name: x for name, x in self.prices.items() if name not in ROLES or name in found.steps
        }
        return self.compared(found, own, self.timings.baseline)


class Entry(Sweeps, Questions):
    @model_validator(mode="after")
    def _has_data(self) -> Self:
        if not (self.source or self.timings):
            raise ValueError("Give a 'source', or 'timings'")
        named = [name for name in self.prices if name in ROLES or not self.timings]
        if self.source and named and sorted(named) != sorted(ROLES):
            raise ValueError(
                "The devices of a 'source' depend on the machine, so give both prices for an hour "
                "by role, as in prices: {baseline: 0.05, other: 0.10}"
            )
        return self


class Options(Strict):
    workloads: dict[Name, Entry] = {}


class Workloads(Study):
    """Name a workload of your own under `workloads` in config/config.yaml, and it gets a report."""

    order = 6
    options = Options

    def settings_of(self, experiment: str) -> type[Settings]:
        return Measured

    def notebook_of(self, experiment: str) -> str:
        return self.notebook("measure")

    def experiment_jobs(self, config: Any) -> list[ExperimentJob]:
        return [
            ExperimentJob(
                f"workloads-{name}",
                self.notebook("measure"),
                Measured(**entry.model_dump(include=set(Sweeps.model_fields))),
                identity={"name": name},
            )
            for name, entry in config.workloads.items()
            if entry.source
        ]

    def report_jobs(self, config: Any, models: Sequence[ModelJob]) -> list[ReportJob]:
        return [self._report(name, entry) for name, entry in config.workloads.items()]

    def _report(self, name: str, entry: Entry) -> ReportJob:
        entry.own_comparison()  # so that a bad file or price stops the build at once
        return ReportJob(
            f"workloads/{name}",
            self.notebook("report"),
            experiments=[f"workloads-{name}"] if entry.source else [],
            parameters={"name": name} | entry.model_dump(include=set(Questions.model_fields)),
            inputs=entry.timings.files if entry.timings else [],
        )
