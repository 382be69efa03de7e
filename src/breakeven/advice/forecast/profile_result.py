"""A forecast from counters on one machine, for each run of a profile."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from breakeven.advice.forecast import run_features
from breakeven.advice.forecast.from_counters import Forecaster, error_factor, leave_each_out
from breakeven.advice.forecast.outlook import Row, Span
from breakeven.advice.forecast.run_features import held
from breakeven.advice.result import Drawn, Result
from breakeven.readers import further_columns, profiled_runs
from breakeven.report.handout import Grid
from breakeven.words import short_duration
from helpers.errors import InputError, listed, option, suggest

_POOR_COVERAGE = 0.75  # of the range, which aims at 0.9


class Run(NamedTuple):
    number: int  # its position in the profile, from 1
    source_s: float
    target_s: Span
    outside: dict[str, Span]  # its features that lie beyond the training range, with that range


@dataclass(frozen=True, repr=False)
class ProfileResult(Result):
    source: str
    target: str
    table: str  # the name of the training runs
    runs: list[Run]
    features: tuple[str, ...]  # that the model chose; none for the constant
    offered: list[str]  # the user's further columns that it could choose from
    # With each training application left out:
    range_coverage: float
    error_factor: float
    constant_error_factor: float

    template = "forecast/profile_words.j2"

    @property
    def is_range_too_narrow(self) -> bool:
        return self.range_coverage < _POOR_COVERAGE

    def figures(self) -> dict[str, Any]:
        rows = [
            {
                "run": run.number,
                "source": self.source,
                "source_s": run.source_s,
                "target": self.target,
                **dict(zip(("runtime_s", "low_s", "high_s"), run.target_s, strict=True)),
                "range_coverage": self.range_coverage,
                "error_factor": self.error_factor,
                "constant_error_factor": self.constant_error_factor,
                "features": " + ".join(self.features) or "none",
                "in_range": not run.outside,
                "evidence": "modelled",
            }
            for run in self.runs
        ]
        return {"rows": rows}

    def grids(self) -> list[Grid]:
        header = ["run", "its time", "forecast", "from", "to"]
        rows = [[str(x.number), *map(short_duration, (x.source_s, *x.target_s))] for x in self.runs]
        caption = f"Times on {self.source}, and their forecasts for {self.target} (modelled)."
        return [Grid(caption, pd.DataFrame(rows, columns=header), header)]

    def draw(self) -> Drawn:
        from breakeven.advice.forecast.figure import draw  # slow to import

        rows = []
        for number, source_s, target_s, _ in self.runs:
            timed = Span(source_s, source_s, source_s)
            rows.append(Row(f"run {number} on {self.source}", timed, None, is_timed=True))
            rows.append(Row(f"run {number} on {self.target}", target_s, None, is_timed=False))
        return draw(rows)


def from_profile(
    profile: Path,
    training: Path | pd.DataFrame,
    source: str | None,
    target: str | None,
    cores: int | None,
) -> ProfileResult:
    mine, table = profiled_runs.read_profile(profile), profiled_runs.read_runs(training)
    train, platforms = profiled_runs.name_of(training), list(table.platform.unique())
    source, target = _platforms(train, platforms, source, target)
    mine = profiled_runs.from_source(mine, source, platforms, str(profile))
    profiled_runs.warn_if_from_elsewhere(mine, table, source, str(profile))
    if mine.runtime_s.isna().any():
        raise InputError(f"{profile}: has no elapsed time. With perf -x, add duration_time.")
    before, after = profiled_runs.enough_pairs(table, source, target, train)
    mine = mine.assign(cores=cores or mine.cores, numa_cores=before.numa_cores.median())
    asked, known = run_features.with_rates(mine), run_features.with_rates(before)
    further = further_columns.names_in(before)
    shared = _shared_features(profile, asked, train, known, further)
    ratio = after.runtime_s / before.runtime_s
    model = Forecaster(known[shared], np.log(ratio), before.application)
    scored = leave_each_out(known[shared], ratio, before.application)
    missed = error_factor(scored.forecast, ratio)
    runs = []
    for at, seconds in (mine.runtime_s * model.ratio(asked)).items():
        likely = Span(seconds, seconds / model.range_factor, seconds * model.range_factor)
        beyond = model.outside(asked.loc[at])
        outside = {name: Span(asked[name][at], *ends) for name, ends in beyond.items()}
        runs.append(Run(at + 1, mine.runtime_s[at], likely, outside))
    return ProfileResult(
        source,
        target,
        train,
        runs,
        features=model.terms.names,
        offered=[name for name in shared if name in further],
        range_coverage=(missed <= scored.range_factor).mean(),
        error_factor=missed.median(),
        constant_error_factor=error_factor(scored.constant, ratio).median(),
    )


def _shared_features(
    profile: Path, asked: Any, train: str, known: Any, further: list[str]
) -> list[str]:
    """Those that both files give. Any that only one of them gives is named."""
    names = list(dict.fromkeys([*known.columns, *asked.columns]))
    asked, known = asked.reindex(columns=names), known.reindex(columns=names)
    shared = [name for name in held(known) if asked[name].notna().all()]
    if len(shared) < 3 and not set(shared) & set(further):  # the cores, and two from counters
        others = [name for name in held(known) if name not in shared]
        fix = f"Profile with events that give some of {', '.join(others)}"
        if wanted := [name for name in others if name in further]:
            fix = f"Give it a number for each run in one of the columns {listed(wanted)}"
        elif len(held(known)) < 3:
            fix = f"Add counters to {train}"
        raise InputError(
            f"{profile}: shares too few features with {train} ({', '.join(shared)}); a forecast "
            f"needs three. {fix}. docs/profiles.md says what each is made from."
        )
    lacking = {
        f"{profile} does not give them for every run": held(known),
        f"too few of the source's runs in {train} give them": known.columns.difference(held(known)),
    }
    for reason, names in lacking.items():
        given = [x for x in names if asked[x].notna().any() or known[x].notna().any()]
        if unused := [name for name in given if name not in shared]:
            warnings.warn(f"Not used, as {reason}: {', '.join(unused)}.", stacklevel=1)
    return shared


def _platforms(train: str, known: list[str], source: str | None, target: str | None) -> list[str]:
    if unknown := [name for name in (source, target) if name is not None and name not in known]:
        raise InputError(f"{train}: no platform {unknown[0]!r}. {suggest(unknown[0], known)}")
    source = source or next((name for name in known if name != target), "")
    others = [name for name in known if name != source and target in (None, name)]
    if len(others) > 1:
        raise InputError(
            f"{train}: from {source}, the target could be {' or '.join(others)}. Choose one with "
            f"{option('target')}."
        )
    if not others:
        raise InputError(
            f"{train}: a forecast needs two platforms, and it has {', '.join(known) or 'none'}. "
            f"Give runs on both, and choose with {option('source')} and {option('target')}."
        )
    return [source, *others]
