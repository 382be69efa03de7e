"""Published tables and our own samples as DataFrames, from any folder."""

from contextlib import suppress
from pathlib import Path

import pandas as pd

from breakeven.data import published as published_tables
from breakeven.data import run_folders
from breakeven.data.root import project_root, shipped_root
from helpers.errors import InputError, suggest


def published(study: str) -> dict[str, pd.DataFrame]:
    """A study's quoted tables, by name. Each has its description in `attrs["about"]`, and the
    unit or meaning of each column in `attrs["columns"]`."""
    folders = {x.parent.name: x.parent for x in _everywhere("data/raw/published/*/tables.yaml")}
    if study not in folders:
        raise InputError(f"No published tables of {study!r}. {suggest(str(study), folders)}")
    tables = published_tables.read_all(folders[study])
    for name, spec in published_tables.catalogue(folders[study]).tables.items():
        meanings = {column: meaning for column, (_, meaning) in spec.columns.items()}
        tables[name].attrs = {"about": spec.about, "columns": meanings}
    return tables


def samples(experiment: str, run: str | Path = "reference") -> pd.DataFrame:
    """Every row of one experiment, such as "scaleout-policies", in a run of that name or path.

    Rows that failed are there too, with their `status`. `attrs` holds the run's record, with its
    evidence label and its machine.
    """
    runs = [f"{run_folders.ARCHIVE}/[!.]*/", f"{run_folders.BUILT}/[!.]*/", run_folders.BY_HAND]
    folders = {run_folders.label(folder): folder for folder in _everywhere(*runs)}
    folder = folders.get(str(run), Path(run))
    if not (held := run_folders.experiments_in(folder)):
        raise InputError(f"No run {str(run)!r}. {suggest(str(run), folders)}")
    if experiment not in held:
        fix = suggest(str(experiment), held)
        raise InputError(f"The run {str(run)!r} holds no experiment {experiment!r}. {fix}")
    found = run_folders.read(folder, experiment)
    found.samples.attrs = found.record.model_dump()
    return found.samples


def _everywhere(*patterns: str) -> list[Path]:
    """In what the package carries, and then in the compendium that we are in, which so rules."""
    roots = [shipped_root()]
    with suppress(InputError):
        roots.append(project_root())
    return [path for root in roots for pattern in patterns for path in sorted(root.glob(pattern))]
