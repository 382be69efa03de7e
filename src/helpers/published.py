"""The published figures in data/raw/published, read as each study's tables.yaml describes them."""

from pathlib import Path

import pandas as pd

from helpers.documents import Strict, read_yaml
from helpers.errors import InputError
from helpers.files import project_root, shown
from helpers.schema import Kind, read_checked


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


def catalogue(study: str) -> Catalogue:
    return read_yaml(folder(study) / "tables.yaml", Catalogue)


def load(study: str) -> dict[str, pd.DataFrame]:
    """Every table of a study, checked, by name."""
    described, tables = catalogue(study), {}
    for name, spec in described.tables.items():
        path = folder(study) / f"{name}.csv"
        restore = f"git restore {shown(path)}"
        if not path.is_file():
            raise InputError(f"{shown(path)}: the table is missing. Restore it: {restore}")
        columns: dict[str, Kind] = {column: kind for column, (kind, _) in spec.columns.items()}
        tables[name] = read_checked(path, columns | {"source": list(described.sources)}, spec.key)
        if len(tables[name]) != spec.rows:
            raise InputError(
                f"{shown(path)}: {len(tables[name])} rows, but tables.yaml beside it says "
                f"{spec.rows}. Correct 'rows' there if you meant it, or else: {restore}"
            )
    return tables
