"""The runs that a report reads, and the archived one that its argument rests on."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from breakeven.data import run_folders
from breakeven.data.documents import RESTORE
from breakeven.data.root import project_root, typed
from breakeven.data.run_folders import Measurement
from breakeven.report import _evidence, markup
from breakeven.report._evidence import Origin
from breakeven.studies.study import Study
from helpers.errors import InputError


class Runs:
    """Each call reads the folders as they are now, so a cell that is run again sees a new run."""

    def __init__(self, study: Study, given: Sequence[str] | str | None, with_archive: bool) -> None:
        self._study, self._given, self._with_archive = study, given, with_archive
        self._folders()  # refuses one that is not there
        if with_archive and not run_folders.archived():
            raise InputError(f"{run_folders.ARCHIVE}: holds no run for this report. {RESTORE}")
        self._asked: dict[str, None] = {}  # the experiments read so far, in order

    def attempts(self, experiment: str) -> dict[str, Measurement]:
        """By name, each run that holds the experiment, even if all of its cells failed."""
        self._study.settings_of(experiment)  # refuses a misspelt one
        self._asked[experiment] = None
        name = self._name_of(experiment)
        return {
            run: _evidence.read(folder, name)
            for run, folder in self._folders().items()
            if name in run_folders.experiments_in(folder)
        }

    def runs(self, experiment: str) -> dict[str, Measurement]:
        """Those with a warm sample that succeeded."""
        return {
            run: held
            for run, held in self.attempts(experiment).items()
            if len(_evidence.warm(_evidence.usable(held.samples)))
        }

    def has(self, *experiments: str) -> bool:
        """Whether there is something to show for each."""
        return all(map(self.runs, experiments))

    def needs(self, experiment: str) -> bool:
        """The same, but where there is nothing the page says so, and how to measure it."""
        if self.has(experiment):
            return True
        why = "every cell failed in" if self.attempts(experiment) else "no run shown here holds"
        build = typed(f"snakemake {self._study.settings_of(experiment).target or '--cores 8'}")
        notebook = project_root() / self._study.notebook_of(experiment)
        text = f"Not measured: {why} `{self._name_of(experiment)}`. `{build}` measures it"
        markup.show(
            f"<p>{markup.inline(text)}, as does {markup.link(notebook, notebook.name)}.</p>"
        )
        return False

    def samples(self, experiment: str, *columns: str) -> pd.DataFrame:
        """The successful rows of every run, with a `run` column. `columns` are there even where
        no cell succeeded."""
        parts = [held.samples.assign(run=run) for run, held in self.runs(experiment).items()]
        rows = pd.concat([pd.DataFrame({"run": [], "status": []}, dtype=str), *parts])
        rows = rows.reindex(columns=list(dict.fromkeys([*rows.columns, *columns])))
        return _evidence.usable(rows)

    def warm(self, experiment: str, *columns: str) -> pd.DataFrame:
        """The same without repeat 0, which pays for compilation and cold caches."""
        return _evidence.warm(self.samples(experiment, *columns))

    def lead(self, experiment: str) -> str:
        """The first run that holds the experiment, or else ""."""
        return next(iter(self.runs(experiment)), "")

    def archived(self, experiment: str, gpu: bool = False) -> str:
        """The archived run to argue from: `reference`, or else the one that timed the most. With
        `gpu`, only one that had a GPU will do."""
        held = self.runs(experiment)
        fitting = [
            run
            for run in held
            if self._is_archived(run) and (held[run].record.accelerator or not gpu)
        ]
        if not fitting:
            raise InputError(
                f"{run_folders.ARCHIVE}: holds no run of {self._name_of(experiment)}"
                f"{' on a GPU' if gpu else ''}, and this report rests on one. {RESTORE}"
            )
        return max(fitting, key=lambda run: self._precedence(experiment, run))

    def machine(self, experiment: str, run: str = "") -> str:
        """The CPU of a run, or of the lead one, in words for a sentence."""
        held = self.runs(experiment)[run or self.lead(experiment)]
        return _evidence.machine_in_words(held.record)

    def origin(self, experiment: str, run: str, evidence: str | None = None) -> Origin:
        origin = _evidence.origin_of(run, self.attempts(experiment)[run], evidence)
        return origin._replace(experiment=experiment)

    def earlier_release(self, experiment: str, run: str) -> str:
        """The release that measured it, such as "0.1", unless that is this one."""
        return _evidence.earlier_release(self.attempts(experiment)[run].record)

    def _folders(self) -> dict[str, Path]:
        named = _evidence.named_folders(self._given)
        archive = run_folders.archived() if self._with_archive else []
        return named | {
            run_folders.label(x): x for x in archive if run_folders.label(x) not in named
        }

    def _is_archived(self, run: str) -> bool:
        return self._folders()[run].parent.match(run_folders.ARCHIVE)

    def _precedence(self, experiment: str, run: str) -> tuple[bool, float]:
        """Among archived runs, the greater rules. So a brief one does not displace a full one."""
        samples = _evidence.usable(self.attempts(experiment)[run].samples)
        return run == "reference", sum(samples.get("seconds", pd.Series()).dropna())

    def _name_of(self, experiment: str) -> str:
        return f"{self._study.name}-{experiment}"
