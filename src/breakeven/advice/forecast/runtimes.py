"""The times of known programs, as a table of jobs by machines."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from breakeven.readers.profiled_runs import KEY, MIN_APPLICATIONS
from breakeven.words import counted
from helpers.errors import InputError, listed
from helpers.formats.text import fold, matches

MOST_MACHINES, MOST_JOBS = 100, 2000
_NAMES_OFFERED = 3


@dataclass(frozen=True)
class Runtimes:
    """A job is one program with one size, on one count of cores."""

    machines: list[str]
    programs: Any  # for each job, the number of its program
    log_s: Any  # jobs by machines: the logarithm of the seconds, or NaN where it did not run

    @classmethod
    def of(cls, runs: pd.DataFrame, name: str = "The table") -> "Runtimes":
        """From a run a row, as `profiled_runs` reads them. Repeats become their median."""
        machines = list(runs.platform.unique())
        # If each machine kept to one count of cores, as whole nodes do, the counts need not match.
        is_fixed = runs.groupby("platform")[["cores", "threads"]].nunique().max() <= 1
        key = [column for column in KEY if not is_fixed.get(column, False)]
        for count, most, what in (
            (len(machines), MOST_MACHINES, "machines"),
            (len(runs[key].drop_duplicates()), MOST_JOBS, "jobs"),
        ):
            if count > most:
                raise InputError(
                    f"{name}: has {count:,} {what}, and the limit is {most:,}. Keep those that "
                    "are most like your own."
                )
        seconds = runs.groupby([*key, "platform"]).runtime_s.median().unstack()
        is_alone = seconds.count(axis=1) < 2
        seconds, alone = seconds[~is_alone], seconds[is_alone].index.unique("application")
        programs, names = pd.factorize(seconds.index.get_level_values("application"))
        if len(names) < MIN_APPLICATIONS:
            raise InputError(
                f"{name}: {counted(len(names), 'application')} ran on two machines or more with "
                f"the same size, cores and threads. Give at least {MIN_APPLICATIONS}."
            )
        if len(alone):
            warnings.warn(
                f"{name}: runs of these programs have none on another machine with the same size, "
                f"cores and threads, and are left out: {listed(alone)}.",
                stacklevel=1,
            )
        return cls(machines, programs, np.log(seconds[machines].to_numpy()))

    @property
    def ran(self) -> Any:
        return ~np.isnan(self.log_s)

    def count_programs(self, jobs: Any = slice(None)) -> int:
        return len(np.unique(self.programs[jobs]))

    @cached_property
    def programs_by_machine(self) -> Any:
        return np.array([self.count_programs(jobs) for jobs in self.ran.T])

    def on(self, machines: Sequence[int]) -> "Runtimes":
        """Those machines alone, with the jobs that ran on two of them or more."""
        log_s = self.log_s[:, machines]
        jobs = (~np.isnan(log_s)).sum(axis=1) > 1
        return Runtimes([self.machines[at] for at in machines], self.programs[jobs], log_s[jobs])

    def linked_to(self, machine: int) -> list[int]:
        """The machines that share a job with it, or with one that does, and so on."""
        linked = np.arange(len(self.machines)) == machine
        while ((wider := self.ran[self.ran[:, linked].any(axis=1)].any(axis=0)) & ~linked).any():
            linked |= wider
        return np.flatnonzero(linked).tolist()


def machine_named(word: str, machines: Sequence[str], place: str) -> str:
    """Case does not matter, nor which of a space, a hyphen and an underscore is written."""
    bare = _bare(word)
    found = [machines[at] for at in matches(word, machines)]
    found = found or [name for name in machines if _bare(name) == bare]
    if len(found) == 1:
        return found[0]

    if word.strip().isdecimal():
        raise InputError(
            f"{place}: {word} is no machine. For counts of nodes, use `breakeven scale`."
        )

    def likeness(name: str) -> tuple[bool, float]:
        has_every_word = all(each in _bare(name) for each in bare.split())
        return has_every_word, SequenceMatcher(None, bare[:200], _bare(name)).ratio()

    nearest = sorted(machines, key=likeness, reverse=True)[:_NAMES_OFFERED]
    raise InputError(
        f"{place}: no machine is named {word!r:.80}. The nearest are "
        f"{listed(map(repr, nearest))}. `breakeven forecast --machines` lists them all."
    )


def _bare(name: str) -> str:
    return " ".join(re.split(r"[\s_-]+", fold(name)))
