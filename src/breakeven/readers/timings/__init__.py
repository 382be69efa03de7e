"""Timings that a user has already, from a benchmark tool or a table. See docs/compare.md.

A file becomes a `Source`, by its tool's layout (`tools`) or by its headings (`measures` and
`table_source`). `sheet` joins the sources, `roles` finds the contenders and the jobs among their
labels (or `counts` does, for `scale`), and `gathering` collects the repeats. Where a step finds
more than one reading it raises an `UnsettledError`, and `hints` tries each.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from breakeven.readers.timings import counts, gathering, hints, roles, table_source, tools
from breakeven.readers.timings.columns import Columns
from breakeven.readers.timings.hints import AmbiguousError, Asker
from breakeven.readers.timings.records import Choices, Job, Repeats, Source, Timings
from breakeven.readers.timings.sheet import Sheet
from breakeven.readers.timings.tools import sacct
from helpers.errors import InputError
from helpers.formats import tables
from helpers.formats.files import read_unzipped, shown
from helpers.formats.records import HEAD_ROWS, Limits
from helpers.formats.text import is_number

__all__ = ["AmbiguousError", "Choices", "Job", "Repeats", "Timings", "read", "read_counts"]

_LIMITS = Limits(
    rows=1_000_000,
    columns=5_000,
    cells=10_000_000,
    fix="Keep only the timings that are to be compared, or give their mean, stddev and runs.",
)
_BYTES_A_CELL = 30  # of JSON, for the cost of reading it again
_COMPARE = Asker(
    "compare", ("time", "rate", "device", "size", "case", "pool", "ignore"), "compares"
)
_SCALE = Asker("scale", ("time", "rate", "count", "only", "pool", "ignore"), "reads the counts")


class _Opened(NamedTuple):
    """A file, parsed once however many readings are tried."""

    name: str
    source: Callable[[Choices], Source]
    header: list[str]
    cells: int


def read(
    given: Sequence[Path | pd.DataFrame],
    choices: Choices | None = None,
    use: Callable[[Timings], object] = id,
) -> Timings:
    """What each contender took for each job, in all of these files and tables. `use` is what the
    caller does next; a reading on which that raises is not offered as a hint."""
    choices = choices or Choices()
    return _settled(_opened(given, choices), choices, _COMPARE, roles.assigned, use)


def read_counts(given: Sequence[Path | pd.DataFrame], choices: Choices) -> Timings:
    """The same for one job, whose contenders are counts of nodes."""
    opened = _opened(given, choices)
    for each in opened:
        if len(each.header) == 2 and all(map(is_number, each.header)):
            raise InputError(f"{each.name}: has no header. Add one such as nodes,seconds.")
        if sacct.lacks_fields(set(each.header)) and not (choices.time or choices.count):
            raise InputError(f"{each.name}: has no times. Run {sacct.FOR_SCALE}")
    return _settled(opened, choices, _SCALE, counts.assigned, id)


def _opened(given: Sequence[Path | pd.DataFrame], choices: Choices) -> list[_Opened]:
    seen: set[Path] = set()
    opened = []
    for number, each in enumerate(given, start=1):
        if isinstance(each, pd.DataFrame):
            name = "the DataFrame" if len(given) == 1 else f"DataFrame {number}"
            opened.append(_of_table(tables.of_frame(name, each, _LIMITS)))
        elif each.resolve() in seen:
            raise InputError(f"{shown(each)}: named twice, so it would count twice. Name it once.")
        else:
            seen.add(each.resolve())
            opened.append(_of_file(each, choices))
    return opened


def _settled(
    opened: list[_Opened],
    choices: Choices,
    asker: Asker,
    assigned: Callable[[Sheet, Choices], roles.Roles],
    use: Callable[[Timings], object],
) -> Timings:
    def attempt(chosen: Choices) -> Timings:
        sheet = Sheet([each.source(chosen) for each in opened], chosen)
        return gathering.gathered(sheet, assigned(sheet, chosen), chosen)

    cells = sum(each.cells for each in opened)
    return hints.settled(asker, attempt, use, choices, opened[0].header, cells)


def _of_file(path: Path, choices: Choices) -> _Opened:
    name, content = shown(path), read_unzipped(path, tables.MAX_BYTES, _LIMITS.fix)
    if tools.is_json(content):
        source = partial(tools.of_json, name, tools.document_in(name, content))
        return _Opened(name, source, [], len(content) // _BYTES_A_CELL)
    expect = (
        *choices.time,
        *choices.rate,
        *choices.device,
        choices.count or choices.size or "seconds",
    )[0]
    found = tables.records_of(name, content, _LIMITS, expect, choices.sheet)
    head = list(islice(found.rows, HEAD_ROWS))
    known = next((at for at, row in enumerate(head) if tools.reader_of(row.cells)), None)
    found = found._replace(rows=chain(head[known:], found.rows))  # past the tool's own preamble
    return _of_table(tables.tabulated(found, _LIMITS, expect, starts_at_header=known is not None))


def _of_table(table: tables.Table) -> _Opened:
    reader = tools.reader_of(table.header) or table_source.of_plain_table
    return _Opened(table.name, partial(reader, Columns(table)), table.header, table.cells.size)
