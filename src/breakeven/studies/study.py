"""How a study tells the build what it holds."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from breakeven.data.documents import Strict
from breakeven.data.notebooks import title_of
from breakeven.data.root import from_root
from breakeven.studies.jobs import ExperimentJob, ModelJob, ReportJob
from helpers.errors import InputError, suggest

FoldersHolding = Callable[[str], list[str]]  # from an experiment's name, the build's run folders


class Settings(Strict):
    """One experiment's settings, as annotated fields. A field is all that declares one."""

    takes: ClassVar[tuple[str, ...]] = ()  # keys of config/config.yaml that it is given too
    uses_gpu: ClassVar[bool] = False  # if there is one; a cluster profile can then give it one
    is_timed: ClassVar[bool] = True  # if not, as for a simulation, other jobs may run beside it
    target: ClassVar[str] = ""  # if set, only `snakemake TARGET` measures it
    packages: ClassVar[tuple[str, ...]] = ()  # optional ones; installing one measures it again

    def files(self) -> list[str]:
        """Those that it reads other than through Python, where the build would not see them."""
        return []

    def cost(self, threads: int) -> tuple[float, float]:
        """Roughly the seconds and bytes that it needs, for the estimate before a full build."""
        return 60, 2**30

    def recorded(self) -> dict[str, Any]:
        """What a run's record keeps. A run may be shared, so it holds no address and no path."""
        return self.model_dump(include={*type(self).model_fields} - {*self.takes} | {"seed"})


class Study:
    """Each notebooks/<study>/settings.py defines one subclass.

    Most set only `experiments`. The methods are for a study whose jobs depend on the config.
    """

    experiments: ClassVar[Mapping[str, type[Settings]]] = {}  # by the name of each one's notebook
    order: ClassVar[int] = 100  # in the index; equals go by name
    options: ClassVar[type[Strict] | None] = None  # the keys that it adds to config/config.yaml

    def __init__(self, folder: Path) -> None:
        self.folder, self.name = folder, folder.name

    def notebook(self, name: str) -> str:
        return from_root(self.folder / f"{name}.ipynb")

    def question(self) -> str:
        """The title of its report."""
        return title_of(self.folder / "report.ipynb")

    def settings_of(self, experiment: str) -> type[Settings]:
        if experiment not in self.experiments:
            fix = suggest(experiment, self.experiments) if self.experiments else "Add it there."
            file = from_root(self.folder / "settings.py")
            raise InputError(f"{file}: names no experiment {experiment!r}. {fix}")
        return self.experiments[experiment]

    def notebook_of(self, experiment: str) -> str:
        return self.notebook(experiment)

    def experiment_jobs(self, config: Any) -> list[ExperimentJob]:
        names = {name: f"{self.name}-{name}" for name in self.experiments}
        return [
            ExperimentJob(whole, self.notebook_of(name), config.experiments()[whole])
            for name, whole in names.items()
        ]

    def model_jobs(self, config: Any, holding: FoldersHolding) -> list[ModelJob]:
        return []

    def report_jobs(self, config: Any, models: Sequence[ModelJob]) -> list[ReportJob]:
        report = ReportJob(
            self.name,
            self.notebook("report"),
            experiments=[job.name for job in self.experiment_jobs(config)],
            parameters=self.report_parameters(config, models),
            inputs=[model.folder for model in models],
        )
        return [report]

    def report_parameters(self, config: Any, models: Sequence[ModelJob]) -> dict[str, Any]:
        """Beyond those that every report takes."""
        return {}
