"""From a file to its runs."""

import math
import re
import warnings
from pathlib import Path
from typing import Any

from helpers.counters import _craypat, _likwid, _papi, _perf
from helpers.counters.profile import LineError, Profile
from helpers.errors import InputError, listed
from helpers.formats.files import read_unzipped, shown
from helpers.formats.numerals import read_numbers
from helpers.formats.tables import Table, read_table
from helpers.formats.text import decode, is_missing, is_number
from helpers.formats.workbooks import is_workbook

MAX_BYTES, _MOST_LINES = 64 * 2**20, 2_000_000
LABEL_COLUMNS = ("platform", "machine", "application", "size", "profile")
OWN_COLUMNS = {  # and the field of a Profile that each fills
    "elapsed_s": "elapsed_s",
    "runtime_s": "elapsed_s",
    "ranks": "ranks",
    "threads": "threads",
    "cores": "cores",
}


def read(path: Path | str) -> list[Profile]:
    """Every run in a profile, or in a table with a run a row. A fault raises InputError."""
    found = profiles_or_table(Path(path))
    return from_table(found) if isinstance(found, Table) else found


def profiles_or_table(path: Path) -> list[Profile] | Table:
    name = shown(path)
    if path.exists() and not path.is_file():
        raise InputError(f"{name}: not a file. Give the text report alone.")
    content = read_unzipped(path, MAX_BYTES, "Give the text report alone.")
    workbook = is_workbook(content)
    text = "" if workbook else _text(name, content)
    if text.count("\n") > _MOST_LINES:
        raise InputError(f"{name}: over the limit of {_MOST_LINES:,} lines. Give the report alone.")
    if profiles := from_text(name, text):
        return profiles
    if workbook or re.search(r"\b(elapsed_s|runtime_s)\b", text[:20_000], re.IGNORECASE):
        return read_table(path)
    raise InputError(
        f"{name}: holds no counters. Give the output of pat_report, perf stat, LIKWID or PAPI, or "
        "a table with a runtime_s column."
    )


def from_text(name: str, text: str) -> list[Profile]:
    """The runs in a tool's output; none where no tool wrote it."""
    for reader in (_papi, _likwid, _craypat, _perf):
        if reader.recognises(text):
            try:
                profiles = [x for x in reader.read(text.splitlines()) if x.events or x.elapsed_s]
            except LineError as error:
                raise InputError(f"{name}, {error}") from None
            if profiles:
                _warn_of_regions(name, profiles)
                return profiles
    return []


def _warn_of_regions(name: str, profiles: list[Profile]) -> None:
    parts = [f"run {at} is {x.region!r:.80}" for at, x in enumerate(profiles, 1) if x.region]
    if parts:
        warnings.warn(
            f"{name}: these counts and times are a region's, not the whole program's: "
            f"{listed(parts)}.",
            stacklevel=1,
        )


def _text(name: str, content: bytes) -> str:
    """A job's log may hold stray bytes and colours from the program beside the counters."""
    text = decode(name, content).replace("\u00a0", " ").replace("\r\n", "\n").replace("\r", "\n")
    return re.sub(r"\x1b\[[\d;]*m", "", text) if "\x1b" in text else text


def holds_numbers(table: Table, column: int) -> bool:
    """Whether it is meant to. A few cells that are no number are then faults."""
    if (name := table.header[column].lower()) in (*LABEL_COLUMNS, *OWN_COLUMNS):
        return name in OWN_COLUMNS
    cells = [cell for cell in table.column(column) if not is_missing(cell)]
    return 2 * sum(map(is_number, cells)) >= len(cells)


def from_table(table: Table, mark: str | None = None) -> list[Profile]:
    """Each column of numbers is an event, summed over ranks. `mark` is the decimal one."""
    columns = [column for column in range(len(table.header)) if holds_numbers(table, column)]
    refuse_repeats(table, [table.header[column] for column in columns])
    profiles = []
    for row, values in enumerate(read_numbers(table, columns, mark)):
        profile = Profile()
        for column, value in zip(columns, values.tolist(), strict=True):
            own = OWN_COLUMNS.get((event := table.header[column]).lower())
            whole = own in (None, "elapsed_s") or value.is_integer()
            if not math.isnan(value) and not (0 <= value < 1e30 and whole and (value or not own)):
                raise table.error(row, column, f"{value:g} is out of range. Correct it.")
            cell: Any = None if math.isnan(value) else int(value) if value.is_integer() else value
            if not own:
                profile.events[event] = cell
            elif cell is not None:
                setattr(profile, own, cell)
        if profile.cores and not profile.ranks and profile.cores % (profile.threads or 1) == 0:
            profile.ranks = profile.cores // (profile.threads or 1)
        profiles.append(profile)
    return profiles


def refuse_repeats(table: Table, names: list[str]) -> None:
    seen = set()
    for name in filter(None, names):
        if name in seen:
            raise InputError(f"{table.header_place()}: two columns are named {name!r}. Remove one.")
        seen.add(name)
