"""Everything that the rules ask: which files, which parameters, how many threads.

Making a Plan checks the config, the published tables and the runs, so bad input stops a build
before any job starts.
"""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from helpers import config, machine, published, runs
from helpers.errors import InputError
from helpers.files import shown
from helpers.workflow import sources

STUDIES = ("scaleout", "permutation", "remote", "crossplatform")


class Plan:
    def __init__(self, overrides: Mapping[str, Any], cores: int, peers: bool) -> None:
        self.config = config.load(overrides)
        self.threads = min(cores, self.config.threads or cores, machine.usable_cores())
        self.settings = self.config.experiments()
        self.live = f"data/derived/runs/{self.config.protocol}"
        for study in STUDIES:
            published.load(study)
        self.archived = {shown(folder): list(runs.read_all(folder)) for folder in runs.archived()}
        # Peers are timed only when asked for, but are reported for as long as their files stay.
        wanted = [name for name in self.settings if self.config.measure]
        self.timed = [name for name in wanted if peers or not name.endswith("-peers")]
        there = runs.experiments_in(Path(self.live))
        self.reported = [name for name in wanted if name in self.timed or name in there]
        self._lock = FileLock(".snakemake/build.lock", thread_local=False)

    def notebook(self, experiment: str) -> str:
        study, _, name = experiment.partition("-")
        return f"notebooks/{study}/{self.settings[experiment].notebook or name}.ipynb"

    def executed(self, experiment: str) -> str:
        return f"data/derived/notebooks/{self.config.protocol}/{experiment}.ipynb"

    def live_files(self, experiments: Iterable[str]) -> list[str]:
        return [f"{self.live}/{name}.{kind}" for name in experiments for kind in ("csv", "json")]

    def held(self, study: str = "") -> list[str]:
        """The study's experiments that some run holds, or will hold after this build."""
        names = {*self.reported, *(name for held in self.archived.values() for name in held)}
        return sorted(name for name in names if name.startswith(study))

    def run_files(self, study: str = "") -> list[str]:
        archived = [
            f"{folder}/{name}.{kind}"
            for folder, held in self.archived.items()
            for name in held
            for kind in ("csv", "json")
            if name.startswith(study)
        ]
        return self.live_files(name for name in self.reported if name.startswith(study)) + archived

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
        return [n for n in self.settings if n.startswith(study) and n not in self.held(study)]

    def peer_versions(self, experiment: str) -> dict[str, str]:
        """So that installing a peer measures it."""
        return machine.versions(*machine.PEERS) if experiment.endswith("-peers") else {}

    def parameters(self, experiment: str) -> str:
        shared: dict[str, Any] = {"run_folder": self.live, "threads": self.threads}
        shared["seed"] = self.config.seed
        settings = self.settings[experiment]
        shared |= {"name": experiment} if settings.notebook else {}
        shared |= self.config.model_dump(include=set(settings.takes))
        return json.dumps(shared | settings.model_dump())

    def harness(self, experiment: str, retry: bool = False) -> str:
        notebook = self.notebook(experiment)
        modules = [Path(path).read_text(encoding="utf-8") for path in sources.modules_of(notebook)]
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
