"""From a file to its runs."""

import math
import re
from pathlib import Path
from typing import Any

from helpers.counters import _craypat, _likwid, _perf
from helpers.counters.profile import LineError, Profile
from helpers.errors import InputError
from helpers.formats.files import shown
from helpers.formats.numerals import decimal_mark, is_missing, is_number, read_numbers
from helpers.formats.tables import Table, decode, read_table

MAX_BYTES = 64 * 2**20
_OWN_COLUMNS = {"elapsed_s": "elapsed_s", "runtime_s": "elapsed_s", "threads": "threads"}
_OWN_COLUMNS |= {"ranks": "ranks", "cores": "ranks"}


def read(path: Path | str) -> list[Profile]:
    """Every run in a profile, or in a table with a run a row. A fault raises InputError."""
    name = shown(path := Path(path))
    try:
        if path.stat().st_size > MAX_BYTES or not path.is_file():
            raise InputError(f"{name}: not a file of up to 64 MiB. Give the text report alone.")
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}. Check the path.") from None
    workbook = content.startswith(b"PK\x03\x04")
    text = "" if workbook else _text(name, content)
    for reader in (_likwid, _craypat, _perf):
        if reader.recognises(text):
            try:
                profiles = [each for each in reader.read(text.splitlines()) if each.events]
            except LineError as error:
                raise InputError(f"{name}, {error} Mend the file, or make it again.") from None
            if profiles:
                return profiles
    if workbook or re.search(r"\b(elapsed_s|runtime_s)\b", text[:20_000], re.IGNORECASE):
        return from_table(read_table(path))
    raise InputError(
        f"{name}: holds no counters. Give the output of pat_report, perf stat or LIKWID, or a "
        "table with a runtime_s column."
    )


def _text(name: str, content: bytes) -> str:
    """A job's log may hold stray bytes and colours from the program beside the counters."""
    wide = content.startswith((b"\xff\xfe", b"\xfe\xff")) or content[1:8:2] == bytes(4)
    text = decode(name, content) if wide else content.decode("utf-8-sig", errors="replace")
    text = text.replace("\u00a0", " ")
    return re.sub(r"\x1b\[[\d;]*m", "", text) if "\x1b" in text else text


def from_table(table: Table) -> list[Profile]:
    """Each column of numbers is an event, summed over ranks."""

    def numeric(column: int) -> bool:
        cells = [row[column] for row in table.rows if not is_missing(row[column])]
        return table.header[column].lower() in _OWN_COLUMNS or 2 * sum(
            map(is_number, cells)
        ) >= len(cells)

    labels = ("platform", "machine", "application", "size", "profile")
    columns = [
        i for i, name in enumerate(table.header) if name.lower() not in labels and numeric(i)
    ]
    profiles = []
    for row, values in enumerate(read_numbers(table, columns, decimal_mark(table, columns))):
        profile = Profile()
        for column, value in zip(columns, values.tolist(), strict=True):
            own = _OWN_COLUMNS.get((event := table.header[column]).lower())
            whole = own not in ("ranks", "threads") or value.is_integer()
            if not math.isnan(value) and not (0 <= value < 1e30 and whole and (value or not own)):
                raise table.error(row, column, f"{value:g} is out of range. Correct or empty it.")
            cell: Any = None if math.isnan(value) else int(value) if value.is_integer() else value
            if own:
                setattr(profile, own, cell)
            else:
                profile.events[event] = cell
        profiles.append(profile)
    return profiles
