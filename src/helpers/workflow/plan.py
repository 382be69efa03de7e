"""Everything that the rules ask: which files, which parameters, how many threads.

Making a Plan checks the config, the published tables and the runs, so bad input stops a build
before any job starts.
"""

import json
from collections.abc import Iterable, Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from helpers import config, machine, published, runs
from helpers.errors import InputError
from helpers.files import shown
from helpers.transfer import spechpc
from helpers.transfer.runs import enough_pairs, read_runs
from helpers.workflow import sources
from helpers.workloads.timings import read_timings

STUDIES = ("scaleout", "permutation", "remote", "crossplatform")
EXTERNAL, MODELS = "data/raw/external", "data/derived/models"


def _within(experiment: str, study: str) -> bool:
    return not study or f"{experiment}-".startswith(study.replace("/", "-") + "-")


class Plan:
    def __init__(
        self, overrides: Mapping[str, Any], cores: int, peers: bool, on_cluster: bool = False
    ) -> None:
        self.config = config.load(overrides)
        self.threads = min(
            cores, self.config.threads or cores, cores if on_cluster else machine.usable_cores()
        )
        self.settings = self.config.experiments()
        self.reports = [*STUDIES, *(f"workloads/{name}" for name in self.config.workloads)]
        self.live = f"data/derived/runs/{self.config.protocol}"
        for study in STUDIES:
            published.load(study)
        self.archived = {shown(folder): list(runs.read_all(folder)) for folder in runs.archived()}
        for own in self.config.workloads.values():
            if own.timings:
                read_timings(Path(own.timings))
        # Peers are timed only when asked for, but are reported for as long as their files stay.
        wanted = [name for name in self.settings if self.config.measure]
        self.timed = [name for name in wanted if peers or not name.endswith("-peers")]
        there = runs.experiments_in(Path(self.live))
        self.reported = [name for name in wanted if name in self.timed or name in there]
        self.datasets = self._datasets()
        self._lock = FileLock(".snakemake/build.lock", thread_local=False)

    def _datasets(self) -> dict[str, list[str]]:
        """For each table of runs that gets a model matrix, the files that it comes from."""
        found = {"suite": self.run_files("crossplatform-suite")}
        found["spechpc"] = list(map(str, spechpc.logs(Path(EXTERNAL))))
        for name, file in self.config.profiles.items():
            if name in found:
                raise InputError(f"config/config.yaml, 'profiles': {name!r} is taken. Rename it.")
            table = read_runs(Path(file))
            first, *others = table.platform.unique()
            enough_pairs(table, first, [*others, "a second platform"][0], file)
            found[name] = [file]
        return {name: files for name, files in found.items() if files}

    def matrix_parameters(self, dataset: str) -> str:
        given = {"suite": self.run_folders("crossplatform-suite"), "spechpc": [EXTERNAL]}
        effort = 0.1 if self.config.protocol == "smoke" else 1
        paths = given.get(dataset) or self.datasets[dataset]
        return json.dumps(
            {"dataset": dataset, "sources": paths, "effort": effort, "models_to": MODELS}
        )

    def report_parameters(self, study: str) -> str:
        """`study` may be "workloads/NAME"."""
        folders = self.run_folders(study)
        settings: dict[str, Any] = {"run_folders": folders}
        settings |= {"tables_to": "data/derived/tables", "figures_to": "figures"}
        if study == "scaleout":
            settings |= self.config.sizing.model_dump()
        elif study == "crossplatform":
            settings["model_folders"] = self.models(study)
        elif name := study.partition("/")[2]:
            settings |= {"name": name} | self.config.workloads[name].questions()
        return json.dumps(settings)

    def models(self, study: str) -> list[str]:
        return [f"{MODELS}/{name}" for name in self.datasets if study == "crossplatform"]

    def data(self, study: str) -> list[str]:
        """What a report reads, other than runs."""
        if name := study.partition("/")[2]:
            return list(filter(None, [self.config.workloads[name].timings]))
        return sorted(map(shown, published.folder(study).iterdir())) + self.models(study)

    def notebook(self, experiment: str) -> str:
        study, _, name = experiment.partition("-")
        return f"notebooks/{study}/{self.settings[experiment].notebook or name}.ipynb"

    def code(self, experiment: str) -> list[str]:
        return sources.modules_of(self.notebook(experiment)) + self.settings[experiment].files()

    def executed(self, experiment: str) -> str:
        return f"data/derived/notebooks/{self.config.protocol}/{experiment}.ipynb"

    def live_files(self, experiments: Iterable[str]) -> list[str]:
        return [f"{self.live}/{name}.{kind}" for name in experiments for kind in ("csv", "json")]

    def held(self, study: str = "") -> list[str]:
        """The study's experiments that some run holds, or will hold after this build."""
        names = {*self.reported, *(name for held in self.archived.values() for name in held)}
        return sorted(name for name in names if _within(name, study))

    def run_files(self, study: str = "") -> list[str]:
        archived = [
            f"{folder}/{name}.{kind}"
            for folder, held in self.archived.items()
            for name in held
            for kind in ("csv", "json")
            if _within(name, study)
        ]
        return self.live_files(name for name in self.reported if _within(name, study)) + archived

    def run_folders(self, study: str = "") -> list[str]:
        """Those with something for the study, this build's first."""
        return list(dict.fromkeys(str(Path(file).parent) for file in self.run_files(study)))

    def run_file_name(self, file: str) -> str:
        return f"{runs.label(Path(file).parent)}/{Path(file).name}"

    def outputs_of(self, experiment: str) -> list[str]:
        """The executed notebook, if this build's run has one."""
        executed = self.executed(experiment)
        has_one = experiment in self.timed or (
            experiment in self.reported and Path(executed).exists()
        )
        return [executed] if has_one else []

    def absent(self, study: str) -> list[str]:
        return [n for n in self.settings if _within(n, study) and n not in self.held(study)]

    def peer_versions(self, experiment: str) -> dict[str, str]:
        """So that installing a peer measures it."""
        return machine.versions(*machine.PEERS) if experiment.endswith("-peers") else {}

    def parameters(self, experiment: str) -> str:
        shared: dict[str, Any] = {"run_folder": self.live, "threads": self.threads}
        shared["seed"] = self.config.seed
        settings = self.settings[experiment]
        shared |= {"name": experiment} if settings.notebook else {}
        shared |= self.config.model_dump(include=set(settings.takes))
        return json.dumps(shared | settings.parameters())

    def harness(self, experiment: str, retry: bool = False) -> str:
        notebook = self.notebook(experiment)
        modules = [sha256(Path(path).read_bytes()).hexdigest() for path in self.code(experiment)]
        code = sources.digest(sources.code_digest(notebook), self.parameters(experiment), *modules)
        limits = {"limit_s": self.limit_s(), "limit_gib": self.config.cell_limit_gib}
        return json.dumps({"harness": limits | {"fingerprint": code, "retry": retry}})

    def limit_s(self) -> float:
        return self.config.cell_limit_s or (14_400 if self.config.protocol == "full" else 600)

    def failed(self) -> list[str]:
        """The live run's experiments that have a cell to retry."""
        live = Path(self.live)
        present = [name for name in runs.experiments_in(live) if name in self.settings]
        return [name for name in present if (runs.read(live, name).samples.status != "ok").any()]

    def estimate(self) -> str:
        threads = self.threads
        costs = [self.settings[name].cost(threads) for name in self.timed]
        hours, peak = sum(seconds for seconds, _ in costs) / 3600, max(size for _, size in costs)
        return (
            f"Protocol {self.config.protocol}: roughly {hours:.1f} hours on {threads} threads, and "
            f"{peak / 2**30:.0f} GiB at most, of {machine.free_bytes() / 2**30:.0f} free "
            "(modelled). Stop it at any time; the same command resumes."
        )

    def lock(self) -> None:
        """Unlike Snakemake's own lock, this one goes when a build is killed."""
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            raise InputError("Another build is running in this folder. Wait for it.") from None
