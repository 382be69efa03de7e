"""Timings that a user has already, from a benchmark tool or a table. See docs/compare.md.

`benchmark_files` and `table_files` turn a file into labelled entries, and know nothing of what is
compared. `roles` then finds which label is the size and which names the contenders.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from breakeven.data.timings import benchmark_files, roles, table_files
from breakeven.data.timings.records import Choices, Job, Source, Times, Timings
from helpers.errors import InputError
from helpers.formats.files import read_unzipped, shown
from helpers.formats.tables import MAX_BYTES, table_of

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Choices", "Job", "Times", "Timings", "read", "read_timings"]


def read(paths: Sequence[Path], choices: Choices | None = None) -> Timings:
    """What each contender took for each job, in all of these files."""
    choices = choices or Choices()
    seen: set[Path] = set()
    for path in paths:
        if path.resolve() in seen:
            raise InputError(f"{shown(path)}: named twice, so it would count twice. Name it once.")
        seen.add(path.resolve())
    return roles.assigned([_source(path, choices) for path in paths], choices)


def read_timings(path: Path) -> "pd.DataFrame":
    """Size, device and seconds, with a row for each timing in the file."""
    import pandas as pd

    return pd.DataFrame(read([path]).as_listed, columns=["size", "device", "seconds"])


def _source(path: Path, choices: Choices) -> Source:
    content = read_unzipped(path, MAX_BYTES, "Keep only the timings that are to be compared.")
    if benchmark_files.is_json(content):
        return benchmark_files.from_json(shown(path), content, choices)
    named = [*choices.time, *choices.device, choices.size or "seconds"]
    table = table_of(shown(path), content, expect=named[0], sheet=choices.sheet)
    return table_files.from_table(table, choices)
