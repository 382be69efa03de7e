"""`breakeven forecast PROFILE --train RUNS`: from counters on one machine."""

import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from breakeven.commands.common import emit, rounded_csv
from breakeven.decisions import further_columns, profiled_runs, run_features
from breakeven.decisions.forecast import Forecaster, error_factor, leave_each_out
from breakeven.decisions.run_features import held
from helpers.errors import InputError, listed, suggest

_POOR_COVERAGE = 0.75  # of the range, which aims at 0.9


def answer(
    profile: Path, train: Path, source: str | None, target: str | None, cores: int | None
) -> None:
    mine, table = profiled_runs.read_profile(profile), profiled_runs.read_runs(train)
    platforms = list(table.platform.unique())
    source, target = _platforms(train, platforms, source, target)
    mine = profiled_runs.from_source(mine, source, platforms, str(profile))
    profiled_runs.warn_if_from_elsewhere(mine, table, source, str(profile))
    if mine.runtime_s.isna().any():
        raise InputError(f"{profile}: has no elapsed time. With perf -x, add duration_time.")
    before, after = profiled_runs.enough_pairs(table, source, target, str(train))
    mine = mine.assign(cores=cores or mine.cores, numa_cores=before.numa_cores.median())
    asked, known = run_features.with_rates(mine), run_features.with_rates(before)
    shared = _shared_features(profile, asked, train, known, further_columns.names_in(before))
    ratio = after.runtime_s / before.runtime_s
    model = Forecaster(known[shared], np.log(ratio), before.application)
    scored = leave_each_out(known[shared], ratio, before.application)
    missed = error_factor(scored.forecast, ratio)
    if (coverage := (missed <= scored.range_factor).mean()) < _POOR_COVERAGE:
        warnings.warn(
            f"{train}: the range held only {coverage:.0%} of its own runs, so it is too narrow "
            "to rely on. More applications would help.",
            stacklevel=1,
        )
    if model.is_constant:
        _note(f"No feature showed a gain in {train}, so the forecast is its constant ratio.")
    rows: list[dict[str, Any]] = []
    for at, seconds in zip(mine.index, mine.runtime_s * model.ratio(asked), strict=True):
        for name, (low, high) in (beyond := model.outside(asked.loc[at])).items():
            where = f"run {at + 1}: {name} is {asked[name][at]:.3g}"
            warnings.warn(
                f"{where}, outside the training range, {low:.3g} to {high:.3g}.", stacklevel=1
            )
        rows.append(
            {
                "run": at + 1,
                "source": source,
                "source_s": mine.runtime_s[at],
                "target": target,
                "runtime_s": seconds,
                "low_s": seconds / model.range_factor,
                "high_s": seconds * model.range_factor,
                "range_coverage": coverage,
                "error_factor": missed.median(),
                "constant_error_factor": error_factor(scored.constant, ratio).median(),
                "features": " + ".join(model.terms.names) or "none",
                "in_range": not beyond,
                "evidence": "modelled",
            }
        )
    emit(rounded_csv(pd.DataFrame(rows), digits=6))


def _shared_features(
    profile: Path, asked: Any, train: Path, known: Any, further: list[str]
) -> list[str]:
    """Those that both files give. Any that only one of them gives is named."""
    names = list(dict.fromkeys([*known.columns, *asked.columns]))
    asked, known = asked.reindex(columns=names), known.reindex(columns=names)
    shared = [name for name in held(known) if asked[name].notna().all()]
    if offered := [name for name in shared if name in further]:
        _note(f"These further columns are offered as features: {listed(offered, most=30)}.")
    elif len(shared) < 3:  # the cores, and two from counters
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


def _note(text: str) -> None:
    print(f"note: {text}", file=sys.stderr)


def _platforms(train: Path, known: list[str], source: str | None, target: str | None) -> list[str]:
    if unknown := [name for name in (source, target) if name is not None and name not in known]:
        raise InputError(f"{train}: no platform {unknown[0]!r}. {suggest(unknown[0], known)}")
    source = source or next((name for name in known if name != target), "")
    others = [name for name in known if name != source and target in (None, name)]
    if len(others) > 1:
        raise InputError(
            f"{train}: from {source}, the target could be {' or '.join(others)}. Choose one with "
            "--target."
        )
    if not others:
        raise InputError(
            f"{train}: a forecast needs two platforms, and it has {', '.join(known) or 'none'}. "
            "Give runs on both, and choose with --source and --target."
        )
    return [source, *others]
