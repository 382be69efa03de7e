"""`breakeven counters`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

from breakeven.commands.common import emit, note, plainly
from helpers.errors import InputError


def counters(
    files: Annotated[list[Path], Argument(help="From CrayPat, perf, LIKWID or PAPI; or folders.")],
) -> None:
    """Every event of every run, as CSV. Exits with 1 if only some files could be read."""
    import pandas as pd

    from helpers.counters import read
    from helpers.formats.files import csv_text

    rows, failed = [], False
    with plainly():
        for path in (path for given in files for path in _files_in(given)):
            try:
                profiles = read(path)
            except InputError as error:
                note(f"error: {error}")
                failed, profiles = True, []
            for run, each in enumerate(profiles, start=1):
                texts = {name: "" if x is None else str(x) for name, x in each.values().items()}
                rows += [(str(path), run, *event, each.scope) for event in texts.items()]
        emit(csv_text(pd.DataFrame(rows, columns=["file", "run", "event", "value", "scope"])))
    if failed:
        raise Exit(1 if rows else 2)


def _files_in(given: Path) -> list[Path]:
    """Hidden files and folders are passed over."""
    within = [
        path
        for path in (given.rglob("*") if given.is_dir() else [])
        if path.is_file() and not any(x.startswith(".") for x in path.relative_to(given).parts)
    ]
    return sorted(within) or [given]
