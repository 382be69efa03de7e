"""The published figures in data/raw/published, read as each study's tables.yaml describes them."""

from pathlib import Path

import pandas as pd

from breakeven.data.documents import RESTORE, Strict, read_yaml
from breakeven.data.root import project_root
from breakeven.data.schema import Kind, read_checked
from helpers.errors import InputError
from helpers.formats.files import shown


class Source(Strict):
    credit: str
    where: str
    commit: str
    licence: str


class TableSpec(Strict):
    about: str
    rows: int  # so that a table cut short is noticed
    key: list[str]
    columns: dict[str, tuple[str | list[str], str]]  # kind, then unit or meaning


class Catalogue(Strict):
    sources: dict[str, Source]
    tables: dict[str, TableSpec]


def folder(study: str) -> Path:
    return project_root() / "data/raw/published" / study


def catalogue(tables: Path) -> Catalogue:
    return read_yaml(tables / "tables.yaml", Catalogue)


def load(study: str, *names: str) -> dict[str, pd.DataFrame]:
    """Those tables of a study, or else all of them, checked. A study need have none."""
    return read_all(folder(study), *names) if folder(study).is_dir() else {}


def read_all(place: Path, *names: str) -> dict[str, pd.DataFrame]:
    described, tables = catalogue(place), {}
    for name in names or described.tables:
        spec, path = described.tables[name], place / f"{name}.csv"
        if not path.is_file():
            raise InputError(f"{shown(path)}: the table is missing. {RESTORE}")
        columns: dict[str, Kind] = {column: kind for column, (kind, _) in spec.columns.items()}
        tables[name] = read_checked(path, columns | {"source": list(described.sources)}, spec.key)
        if len(tables[name]) != spec.rows:
            raise InputError(
                f"{shown(path)}: {len(tables[name])} rows, but tables.yaml beside it says "
                f"{spec.rows}. Correct 'rows' there if you meant it. If not: {RESTORE}"
            )
    return tables
