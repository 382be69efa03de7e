"""Timings that a user has already, from a benchmark tool or a table. See docs/compare.md.

`benchmark_files` and `table_files` turn a file into labelled entries, and know nothing of what is
compared. `roles` then finds which label is the size and which names the contenders.
"""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from breakeven.readers.timings import benchmark_files, roles, table_files
from breakeven.readers.timings.records import Choices, Job, Source, Times, Timings
from helpers.errors import InputError
from helpers.formats import tables
from helpers.formats.files import read_unzipped, shown
from helpers.formats.records import Limits

__all__ = ["Choices", "Job", "Times", "Timings", "read"]

_LIMITS = Limits(
    rows=1_000_000,
    columns=5_000,
    cells=10_000_000,
    fix="Keep only the timings that are to be compared, or give their mean, stddev and runs.",
)


def read(given: Sequence[Path | pd.DataFrame], choices: Choices | None = None) -> Timings:
    """What each contender took for each job, in all of these files and tables."""
    choices = choices or Choices()
    seen: set[Path] = set()
    sources = []
    for number, each in enumerate(given, start=1):
        if isinstance(each, pd.DataFrame):
            name = "the DataFrame" if len(given) == 1 else f"DataFrame {number}"
            sources.append(table_files.from_table(tables.of_frame(name, each, _LIMITS), choices))
        elif each.resolve() in seen:
            raise InputError(f"{shown(each)}: named twice, so it would count twice. Name it once.")
        else:
            seen.add(each.resolve())
            sources.append(_of_file(each, choices))
    return roles.assigned(sources, choices)


def _of_file(path: Path, choices: Choices) -> Source:
    name, content = shown(path), read_unzipped(path, tables.MAX_BYTES, _LIMITS.fix)
    if benchmark_files.is_json(content):
        return benchmark_files.from_json(name, content, choices)
    expect = (*choices.time, *choices.device, choices.size or "seconds")[0]
    found = tables.records_of(name, content, _LIMITS, expect, choices.sheet)
    return table_files.from_table(tables.tabulated(found, _LIMITS, expect), choices)
