"""`breakeven counters` and `breakeven forecast`."""

import sys
import warnings
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from breakeven.commands.common import emit, plainly
from helpers.errors import InputError, suggest


def counters(
    files: Annotated[list[Path], Argument(help="CrayPat, perf stat or LIKWID output; or folders.")],
) -> None:
    """Every event of every run, as CSV. Exits with 1 if only some files could be read."""
    import pandas as pd

    from helpers.counters import read
    from helpers.formats.files import csv_text

    rows, failed = [], False
    for given in files:
        within = [path for path in given.rglob("[!.]*") if path.is_file()] if given.is_dir() else []
        for path in sorted(within) or [given]:
            try:
                profiles = read(path)
            except InputError as error:
                print(f"error: {error}", file=sys.stderr)
                failed, profiles = True, []
            for run, each in enumerate(profiles, start=1):
                own = {"elapsed_s": each.elapsed_s, "ranks": each.ranks, "threads": each.threads}
                values = {name: value for name, value in own.items() if value} | each.events
                texts = {name: "" if x is None else str(x) for name, x in values.items()}
                rows += [(str(path), run, *event, each.scope) for event in texts.items()]
    emit(csv_text(pd.DataFrame(rows, columns=["file", "run", "event", "value", "scope"])))
    if failed:
        raise Exit(1 if rows else 2)


def forecast(
    profile: Annotated[Path, Argument(help="A profile from the source machine.")],
    train: Annotated[Path, Option(metavar="RUNS", help="A table of runs on both machines.")],
    source: Annotated[str | None, Option(help="Default: the first platform in RUNS.")] = None,
    target: Annotated[str | None, Option(help="Default: the other one.")] = None,
    cores: Annotated[int | None, Option(min=1, help="Where the profile does not say.")] = None,
) -> None:
    """Runtime on the target for each run in PROFILE, with a range. Writes CSV to stdout."""
    import numpy as np
    import pandas as pd

    from breakeven.decisions import profiled_runs
    from breakeven.decisions.forecast import Forecaster, error_factor, leave_each_out
    from helpers.counters import read
    from helpers.formats.files import csv_text

    with plainly():
        mine, table = (
            profiled_runs.table_of(map(profiled_runs.row_of, read(profile))),
            profiled_runs.read_runs(train),
        )
        if mine.runtime_s.isna().any():
            raise InputError(f"{profile}: has no elapsed time. With perf -x, add duration_time.")
        source, target = _platforms(train, list(table.platform.unique()), source, target)
        before, after = profiled_runs.enough_pairs(table, source, target, str(train))
        mine = mine.assign(cores=cores or mine.cores, numa_cores=before.numa_cores.median())
        asked, known = profiled_runs.with_rates(mine), profiled_runs.with_rates(before)
        shared = [name for name in profiled_runs.held(known) if asked[name].notna().all()]
        if len(shared) < 3:  # the cores, and two from counters
            raise InputError(
                f"{profile}: shares too few features with {train} ({', '.join(shared)}). Profile "
                f"with the events that give its others: {', '.join(profiled_runs.held(known))}."
            )
        ratio = after.runtime_s / before.runtime_s
        model = Forecaster(known[shared], np.log(ratio), before.application)
        scored = leave_each_out(known[shared], ratio, before.application)
        missed = error_factor(scored.forecast, ratio)
        rows: list[dict[str, Any]] = []
        for at, seconds in enumerate(mine.runtime_s * model.ratio(asked)):
            for name, (low, high) in (beyond := model.outside(asked.iloc[at])).items():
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
                    "range_coverage": (missed <= scored.range_factor).mean(),
                    "error_factor": missed.median(),
                    "constant_error_factor": error_factor(scored.constant, ratio).median(),
                    "features": " + ".join(model.terms.names) or "none",
                    "in_range": not beyond,
                    "evidence": "modelled",
                }
            )
        emit(
            csv_text(
                pd.DataFrame(rows).map(lambda x: float(f"{x:.6g}") if isinstance(x, float) else x)
            )
        )


def _platforms(train: Path, known: list[str], source: str | None, target: str | None) -> list[str]:
    for name in {source, target} - {None, *known}:
        raise InputError(f"{train}: no platform {name!r}. {suggest(str(name), known)}")
    source = source or next((name for name in known if name != target), "")
    others = [name for name in known if name != source and target in (None, name)]
    if len(others) != 1:
        raise InputError(
            f"{train}: a forecast needs two platforms, and it has {', '.join(known) or 'none'}. "
            "Give runs on both, and choose with --source and --target."
        )
    return [source, *others]
