"""The settings of the cross-platform suite, and the tables of runs that get a model matrix."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from breakeven.data.documents import Strict
from breakeven.studies import Amount, Count, Counts, Settings, Study
from breakeven.studies.fields import (
    File,
    Name,
    Sizes,
)
from breakeven.studies.jobs import ModelJob
from breakeven.studies.study import FoldersHolding
from helpers.errors import InputError

import spechpc


class Suite(Settings):
    uses_gpu = True
    sizes: Sizes
    factors: Counts
    cores: Counts
    repeats: Count
    sample_s: Amount = 0.015

    def cost(self, threads: int) -> tuple[float, float]:
        cells = 2 * len(self.sizes) * len(self.factors) * len(self.cores)
        each_s = 2 * self.sample_s + 0.1 * max(self.factors)  # on two platforms
        return cells * (2 + self.repeats * each_s), 2**32


class Matrix(Strict):
    dataset: Name
    sources: list[str] | None
    models_to: str
    effort: Amount


class ManyMachines(Settings):
    is_timed = False
    draws: Count = 100


class External(Strict):
    url: str = "https://github.com/RRZE-HPC/PMBS23-AD"
    commit: str = "1e4aa08177e755c0ebd43cb23b7c24e76fdb5ae9"


class Options(Strict):
    profiles: dict[Name, File] = {}
    external: External = External()


class Crossplatform(Study):
    order = 4
    options = Options
    experiments = {"suite": Suite, "many_machines": ManyMachines}

    def model_jobs(self, config: Any, holding: FoldersHolding) -> list[ModelJob]:
        """A matrix for our suite, for the SPEChpc logs, and for each of the user's tables."""

        def matrix(name: str, sources: list[str], inputs: list[str], stamp: str = "") -> ModelJob:
            effort = 0.1 if config.protocol == "smoke" else 1
            parameters = {"dataset": name, "sources": sources, "effort": effort}
            return ModelJob(name, self.notebook("matrix"), parameters, inputs, stamp)

        jobs = []
        if folders := holding("crossplatform-suite"):
            files = [f"{folder}/crossplatform-suite.csv" for folder in folders]
            jobs.append(matrix("suite", folders, files))
        if logs := spechpc.logs(Path(spechpc.FOLDER)):
            # Thousands of logs count as one value; checking each would slow every build.
            sizes = "".join(f"{log} {log.stat().st_size}\n" for log in logs)
            stamp = hashlib.sha256(sizes.encode()).hexdigest()
            jobs.append(matrix("spechpc", [spechpc.FOLDER], [], stamp))
        for name, file in config.profiles.items():
            _check_table(name, file)
            jobs.append(matrix(name, [file], [file]))
        return jobs

    def report_parameters(self, config: Any, models: Sequence[ModelJob]) -> dict[str, Any]:
        return {"model_folders": [job.folder for job in models]}


def _check_table(name: str, file: str) -> None:
    # Here, or the suite would be measured again whenever a reader of tables changed.
    from breakeven.readers.profiled_runs import enough_pairs, read_runs

    if name in ("suite", "spechpc"):
        raise InputError(f"config/config.yaml, 'profiles': {name!r} is taken. Rename it.")
    table = read_runs(Path(file))
    first, *others = table.platform.unique()
    enough_pairs(table, first, others[0] if others else "a second platform", file)
