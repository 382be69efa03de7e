"""A table of profiled runs on several platforms, and the runs that pair up.

A row has `platform`, the KEY, `runtime_s`, `peak_ghz`, `numa_cores` and the quantities of
counters/events.yaml. What was not counted is NaN. A user's `further_columns` come after those.
"""

import re
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from breakeven.readers import further_columns
from helpers.counters import Profile, quantities, read
from helpers.counters.reading import (
    LABEL_COLUMNS,
    OWN_COLUMNS,
    from_table,
    holds_numbers,
    profiles_or_table,
)
from helpers.errors import InputError, listed
from helpers.formats.files import shown
from helpers.formats.numerals import decimal_mark, may_be_versions
from helpers.formats.tables import OF_RUNS, Table, of_frame, read_table
from helpers.formats.text import fold, is_missing, matches

KEY = ["application", "size", "cores", "threads"]
MIN_APPLICATIONS = 3
REPEATS_AGREE = 1.25  # the slowest repeat over the fastest, beyond which they may be other work
_OF_MACHINE = ("peak_ghz", "numa_cores")
_DESCRIBING = {*LABEL_COLUMNS, *OWN_COLUMNS, *_OF_MACHINE, "suspect"}
_NO_FEATURE = _DESCRIBING | {"date", "id", "job", "repeat", "run", "seed", "source"}


def row_of(profile: Profile) -> dict[str, Any]:
    """`cores` counts every thread of every rank."""
    threads, totals = profile.threads or 1, _totals(profile)
    cores = profile.cores or (profile.ranks or 1) * threads
    if not (profile.cores or profile.ranks or profile.threads) and profile.elapsed_s:  # from perf
        cores = max(1, round(totals.get("cpu_s", 0) / profile.elapsed_s))
    return {"cores": cores, "threads": threads, "runtime_s": profile.elapsed_s, **totals}


def _totals(profile: Profile) -> dict[str, float]:
    """Deriving nothing from no events would take most of the time to read a table of times."""
    return profile.totals() if profile.events or profile.metrics else {}


def table_of(rows: Any) -> pd.DataFrame:
    frame = pd.DataFrame(rows)
    further = [further_columns.PREFIX + name for name in further_columns.names_in(frame)]
    numbers = ["runtime_s", *_OF_MACHINE, *quantities.names(), *further]
    frame = frame.reindex(columns=["platform", *KEY, *numbers])
    return frame.astype(dict.fromkeys(numbers, float))


def _mark_of(table: Table) -> str:
    def shows_it(column: int) -> bool:
        is_ours = table.header[column].lower() in OWN_COLUMNS
        return holds_numbers(table, column) and (is_ours or not may_be_versions(table, column))

    return decimal_mark(table, list(filter(shows_it, range(len(table.header)))))


def read_profile(path: Path) -> pd.DataFrame:
    """The runs to forecast, from a tool's output or a table, by their position in it."""
    found = profiles_or_table(path)
    if not isinstance(found, Table):
        return table_of(map(row_of, found))
    mark = _mark_of(found)
    found, further = further_columns.split_off(found, mark, _NO_FEATURE)
    profiles = from_table(found, mark)
    _warn_of_unused(found, profiles)
    runs = table_of(row_of(each) | more for each, more in zip(profiles, further, strict=True))
    for column in [*matches("platform", found.header), *matches("machine", found.header)]:
        runs["platform"] = found.labels(column)
    return runs.drop(_suspects(found))


def from_source(runs: pd.DataFrame, source: str, known: list[str], name: str) -> pd.DataFrame:
    """Without the runs that say they are from another of the `known` platforms."""
    stated = runs.platform.astype(object).fillna("").map(fold)
    foreign = (stated != "") & (stated != fold(source))
    elsewhere = foreign & stated.isin(map(fold, known))
    if elsewhere.all():
        raise InputError(f"{name}: no run from {source} is left. Give one, or another --source.")
    if elsewhere.any():
        numbers = listed(runs.index[elsewhere] + 1)
        _warn(f"{name}: these runs are not from {source}, and are left out: {numbers}.")
    if unknown := list(runs.platform[foreign & ~elsewhere].unique()):
        _warn(f"{name}: its runs on {listed(unknown)} are taken to be from {source}.")
    return runs[~elsewhere]


def name_of(runs: Path | pd.DataFrame) -> str:
    return shown(runs) if isinstance(runs, Path) else "the DataFrame"


def read_runs(given: Path | pd.DataFrame, *, times_only: bool = False) -> pd.DataFrame:
    """A user's table; docs/forecast.md gives its columns."""
    if isinstance(given, Path):
        table, folder = read_table(given, expect="application"), given.parent
    else:
        table, folder = of_frame(name_of(given), given, OF_RUNS), Path()
    _places(table)  # while an error can still suggest any of its columns
    mark = _mark_of(table)
    if times_only:
        kept = [at for at, name in enumerate(table.header) if name.lower() in _DESCRIBING]
        table = table.with_columns(kept)
    table, further = further_columns.split_off(table, mark, _NO_FEATURE)
    places, timed = _places(table)
    names = {name: table.labels(place) for name, place in places.items()}
    in_table, rows, suspects = from_table(table, mark), [], set(_suspects(table))
    untimed = []
    for at, stated in enumerate(in_table):
        own = {name.lower(): value for name, value in stated.events.items()}
        labels = {name: column[at] for name, column in names.items()}
        for name in ("application", "platform"):
            if not labels[name]:
                raise table.error(at, places[name], "the cell is empty. Fill it in.")
        if at in suspects:
            continue
        file = table.grid[at, timed] if table.header[timed].lower() == "profile" else ""
        if file and not (folder / file).exists():
            raise table.error(
                at, timed, f"no file {file!r}. Give its path from this table's folder."
            )
        for profile in [_with(x, stated) for x in read(folder / file)] if file else [stated]:
            row = (_totals(stated) if file else {}) | row_of(profile)
            row |= {name: own.get(name) for name in _OF_MACHINE}
            if times_only and not (row["runtime_s"] or file):
                untimed.append(table.line(at))
                continue
            if not row["runtime_s"]:
                raise table.error(at, timed, "this run has no runtime. Give one.")
            rows.append({"size": "", "line": table.line(at)} | labels | row | further[at])
    if untimed:
        _warn(f"{table.name}: these runs have no time, and are left out: line {listed(untimed)}.")
    _warn_of_unused(table, in_table)
    runs = table_of(rows)
    _warn_of_unlike_repeats(table.name, runs.assign(line=[row["line"] for row in rows]))
    return runs


def _places(table: Table) -> tuple[dict[str, int], int]:
    """The columns of the labels, by name, and the one that gives the time."""
    header = [name.lower() for name in table.header]
    places = {"application": _required(table, "application")}
    places["platform"] = _required(table, "machine" if "machine" in header else "platform")
    places |= {"size": header.index("size")} if "size" in header else {}
    timed = next((x for x in ("profile", "elapsed_s") if x in header), "runtime_s")
    return places, _required(table, timed)


def _required(table: Table, name: str) -> int:
    if not matches(name, table.header):
        raise InputError(
            f"{table.header_place()}: no column {name!r} among {listed(map(repr, table.header))}. "
            "Give each run a row, with columns named platform, application and runtime_s."
        )
    return table.find(name)


def _warn_of_unlike_repeats(name: str, runs: pd.DataFrame) -> None:
    """Another input, or a second command in one profile, would otherwise pass for a repeat."""
    times = runs.groupby(["platform", *KEY]).runtime_s
    apart = runs[times.transform("max") > REPEATS_AGREE * times.transform("min")]
    unlike = [
        f"{application} on {platform}, {its.runtime_s.min():g} to {its.runtime_s.max():g} s "
        f"(line {listed(its.line.unique())})"
        for (platform, application, *_), its in apart.groupby(["platform", *KEY], sort=False)
    ]
    if unlike:
        _warn(
            f"{name}: these runs count as repeats, and their median is used, but they are far "
            f"apart: {listed(unlike, most=4)}. If they did different work, give each its own row "
            "and profile, and tell them apart in the column `size`."
        )


def warn_if_from_elsewhere(asked: pd.DataFrame, runs: pd.DataFrame, source: str, name: str) -> None:
    """A profile seldom names its machine, but the table may hold the very same run."""
    measured = ["runtime_s", *quantities.names()]
    platforms = set(runs.merge(asked[measured], on=measured).platform)
    if platforms and source not in platforms:
        _warn(
            f"{name}: is taken to be from {source}, but has the time and the counts of a run on "
            f"{listed(sorted(platforms))}. Give a profile from {source}, or another --source."
        )


def _suspects(table: Table) -> list[int]:
    rows = set()
    for column in matches("suspect", table.header):
        for row, cell in enumerate(table.column(column)):
            if re.fullmatch(r"1([.,]0*)?|true|yes", cell.lower()):
                rows.add(row)
            elif not (re.fullmatch(r"0([.,]0*)?|false|no", cell.lower()) or is_missing(cell)):
                raise table.error(row, column, f"{cell!r} is neither 1 nor 0. Give one of those.")
    if lines := [table.line(row) for row in sorted(rows)]:
        _warn(f"{table.name}: {len(lines)} suspect runs are left out: line {listed(lines)}.")
    return sorted(rows)


def _with(profile: Profile, stated: Profile) -> Profile:
    """What a row of the table says of a run rules over what its profile says."""
    return replace(
        profile,
        cores=stated.cores,
        ranks=stated.ranks or profile.ranks,
        threads=stated.threads or profile.threads,
        elapsed_s=stated.elapsed_s or profile.elapsed_s,
    )


def _warn_of_unused(table: Table, profiles: list[Profile]) -> None:
    # Rows that count the same events use the same formulas, so one stands for them all.
    kinds = {tuple((name, x is None) for name, x in its.events.items()): its for its in profiles}
    derived = [profile.derived() for profile in kinds.values()]
    unused = [
        repr(name)
        for at, name in enumerate(table.header)
        if name and name.lower() not in _NO_FEATURE
        if not any(each.uses(name) for each in derived)
        if not all(map(is_missing, table.column(at)))
    ]
    if unused:
        _warn(
            f"{table.header_place()}: these columns give no quantity that we know, and are not "
            f"used: {listed(unused, most=30)}. docs/profiles.md lists the names."
        )


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=1)


def configurations(runs: pd.DataFrame, platform: str) -> pd.DataFrame:
    """One platform's medians over repeats, by KEY."""
    return runs[runs.platform == platform].drop(columns="platform").groupby(KEY).median()


def paired(runs: pd.DataFrame, source: str, target: str) -> list[pd.DataFrame]:
    """The configurations that ran on both, in one order."""
    sides = [configurations(runs, platform) for platform in (source, target)]
    both = sides[0].index.intersection(sides[1].index)
    return [side.loc[both].reset_index() for side in sides]


def enough_pairs(runs: pd.DataFrame, source: str, target: str, name: str) -> list[pd.DataFrame]:
    """One application is left out to score a model, and another to choose it."""
    sides = paired(runs, source, target)
    for platform, other in ((source, target), (target, source)):
        if alone := _unpaired(runs, platform, other):
            _warn(
                f"{name}: these runs on {platform} have none on {other} with the same size, cores "
                f"and threads, and are left out: {listed(alone)}."
            )
    if (count := sides[0].application.nunique()) < MIN_APPLICATIONS:
        raise InputError(
            f"{name}: {count} applications ran on both {source} and {target} with the same size, "
            f"cores and threads. Give at least {MIN_APPLICATIONS}."
        )
    return sides


def _unpaired(runs: pd.DataFrame, platform: str, other: str) -> list[str]:
    alone = configurations(runs, platform).index.difference(configurations(runs, other).index)
    return [
        f"{application} ({f'size {size}, ' if size else ''}cores {cores}, threads {threads})"
        for application, size, cores, threads in alone
    ]
