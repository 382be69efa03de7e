"""Everything that the rules ask: which jobs, with which files and parameters.

Making a Plan checks the studies, the config, the published tables and the runs, so bad input stops
a build before any job starts.
"""

import json
import re
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from breakeven.build import sources, used
from breakeven.build.runs import Runs
from breakeven.compendium import shipped
from breakeven.compendium.lock import take_lock
from breakeven.data import published, run_folders
from breakeven.data.notebooks import cells_of
from breakeven.data.root import from_root
from breakeven.studies import config
from breakeven.studies.discovery import all_studies
from breakeven.studies.jobs import MODELS, ModelJob, ReportJob
from helpers.errors import InputError
from helpers.system import machine


class Plan:
    """`overrides` are those of --config, and `words` those of the command line."""

    def __init__(
        self, overrides: Mapping[str, Any], cores: int, words: Sequence[str], on_cluster: bool
    ) -> None:
        if shipped.is_behind(Path(), within="rules/"):
            raise InputError("Its rules are not this release's. Run `breakeven upgrade` in it.")
        self.studies, self._on_cluster = all_studies(), on_cluster
        self.config = config.load(overrides, self.studies)
        self.threads = min(
            cores, self.config.threads or cores, cores if on_cluster else machine.usable_cores()
        )
        self.experiments = {
            job.name: job for study in self.studies for job in study.experiment_jobs(self.config)
        }
        self._cores = cores
        self._digest = cache(sources.measured_digest)
        self._edition = cache(used.edition)  # as it was before any job ran
        self.run = self.config.run or self.config.protocol
        self.live = f"{run_folders.BUILT}/{self.run}"
        wanted = list(self.experiments) if self.config.measure else []
        self.measured = [name for name in wanted if self._asked_for(name, words)]
        # One with a target of its own is reported for as long as its files stay.
        there = run_folders.experiments_in(Path(self.live))
        self._reported = [name for name in wanted if name in self.measured or name in there]
        self.runs = Runs(self.live, self._reported, by_hand=self.config.measure)

        self.models: dict[str, ModelJob] = {}
        self.reports: dict[str, ReportJob] = {}
        for study in self.studies:
            published.load(study.name)  # only to check it
            models = study.model_jobs(self.config, self.runs.folders)
            self.models |= {job.name: job for job in models}
            self.reports |= {job.name: job for job in study.report_jobs(self.config, models)}
        for jobs in (self.experiments, self.models, self.reports):
            for job in jobs.values():
                cells_of(Path(job.notebook))  # only to check it

    def watched(self, job: str, named: Sequence[str] = ()) -> str:
        """A parameter that changes with any file that `job` used, or that is `named`."""
        return json.dumps({"job": job, "its_edition": self._edition(job), "named": named})

    # Experiments.

    def targets(self) -> list[str]:
        """The names under which some experiments wait to be asked for."""
        return sorted({job.settings.target for job in self.experiments.values()} - {""})

    def _asked_for(self, experiment: str, words: Sequence[str]) -> bool:
        """By its target, or by a file that has its name.

        Snakemake tells a Snakefile nothing of its targets, so they are read off the command line.
        """
        target = self.experiments[experiment].settings.target
        name = re.escape(experiment)
        # A cluster's job is told the rule's wildcards, as in measure:experiment=NAME.
        named = re.compile(rf"(^|/){name}\.(csv|json|ipynb|html)$|:experiment={name}$")
        given = [word for before, word in pairwise(words) if before not in ("-d", "--directory")]
        return not target or target in given or any(map(named.search, given))

    def executed(self, experiment: str) -> str:
        return f"data/derived/notebooks/runs/{self.run}/{experiment}.ipynb"

    def outputs_of(self, experiment: str) -> list[str]:
        """The executed notebook, if this build's run has one."""
        executed = self.executed(experiment)
        from_before = experiment in self._reported and Path(executed).exists()
        return [executed] if experiment in self.measured or from_before else []

    def code(self, experiment: str) -> str:
        """Changes when the cells that measure do, or an optional package that it uses."""
        job = self.experiments[experiment]
        injected = frozenset([*json.loads(self.parameters(experiment)), "harness"])
        versions = machine.versions(*job.settings.packages)
        return sources.digest(self._digest(job.notebook, injected), json.dumps(versions))

    def used(self, experiment: str, retry: bool = False) -> str:
        """A retry keeps the samples that succeeded, and with them the files that they used."""
        job = f"runs/{self.run}/{experiment}"
        named = used.files_of(job) if retry else self.experiments[experiment].settings.files()
        return self.watched(job, named)

    def checkpoint(self, experiment: str) -> str:
        return str(run_folders.checkpoint(Path(self.live), experiment))

    def cores_of(self, experiment: str) -> int:
        """What is timed claims them all, so that nothing runs beside it."""
        is_timed = self.experiments[experiment].settings.is_timed
        return self._cores if is_timed else max(1, self._cores // 2)

    def parameters(self, experiment: str) -> str:
        job = self.experiments[experiment]
        threads = min(self.threads, self.cores_of(experiment))
        shared = {"run_folder": self.live, "threads": threads, **job.identity}
        taken = self.config.model_dump(include=set(job.settings.takes))
        return json.dumps(shared | taken | job.settings.model_dump(mode="json"))

    def harness(self, experiment: str, retry: bool = False) -> str:
        fingerprint = sources.digest(
            self.code(experiment), self.parameters(experiment), self.used(experiment)
        )
        limits = {"limit_s": self.limit_s(), "limit_gib": self.config.cell_limit_gib}
        job = {"experiment": experiment, "fingerprint": fingerprint, "retry": retry}
        return json.dumps({"harness": limits | job})

    def limit_s(self) -> float:
        return self.config.cell_limit_s or (14_400 if self.config.protocol == "full" else 600)

    def failed(self) -> list[str]:
        """The live run's experiments that have a cell to retry."""
        live = Path(self.live)
        present = [name for name in run_folders.experiments_in(live) if name in self.experiments]
        return [x for x in present if (run_folders.read(live, x).samples.status != "ok").any()]

    def estimate(self) -> str:
        costs = [self.experiments[name].settings.cost(self.threads) for name in self.measured]
        hours, peak = sum(seconds for seconds, _ in costs) / 3600, max(size for _, size in costs)
        room = "on a node" if self._on_cluster else f"of {machine.free_bytes() / 2**30:.0f} free"
        return (
            f"A whole build at protocol {self.config.protocol} takes roughly {hours:.1f} hours on "
            f"{self.threads} threads, and {peak / 2**30:.0f} GiB at most, {room} (modelled). A "
            "single target takes less. Stop it at any time; the same command resumes."
        )

    # Models and reports.

    def model_parameters(self, name: str) -> str:
        return json.dumps({"models_to": MODELS, **self.models[name].parameters})

    def report_parameters(self, name: str) -> str:
        job = self.reports[name]
        places = {"tables_to": "data/derived/tables", "figures_to": "figures"}
        runs = {"run_folders": self.runs.folders(*job.experiments)}
        return json.dumps({**runs, **places, **job.parameters})

    def report_inputs(self, name: str) -> list[str]:
        job, tables = self.reports[name], published.folder(name.partition("/")[0])
        quoted = sorted(map(from_root, tables.glob("*")))
        return [*quoted, *job.inputs, *self.runs.files(job.experiments)]

    def lock(self) -> None:
        self._lock = take_lock(Path())
