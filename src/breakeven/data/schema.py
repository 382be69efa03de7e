"""Checking a published table against the columns that its readers rely on."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from helpers.errors import InputError, suggest
from helpers.formats.numerals import decimal_mark, read_numbers
from helpers.formats.tables import Table, read_table

# "text", "number", "positive" or "count", with "?" where a cell may be empty; or the allowed words.
# "figure" is a number that is kept as text, so that its rounding is not lost.
Kind = str | Sequence[str]

_RANGES: dict[str, tuple[Any, str]] = {
    "number": (np.isfinite, "a finite number"),
    "figure": (np.isfinite, "a finite number"),
    "positive": (lambda v: np.isfinite(v) & (v > 0), "a number above zero"),
    "count": (lambda v: np.isfinite(v) & (v >= 0) & (v == np.round(v)), "a whole number"),
}


def read_checked(path: Path, columns: Mapping[str, Kind], key: Sequence[str]) -> pd.DataFrame:
    """The named columns, typed. No two rows may agree in all of `key`."""
    table = read_table(path, expect=next(iter(columns)))
    places = {name: table.find(name) for name in columns}
    numeric = [places[name] for name, kind in columns.items() if str(kind).rstrip("?") in _RANGES]
    mark = "." if table.separator == "," else decimal_mark(table, numeric)
    frame = pd.DataFrame(
        {name: _column(table, places[name], kind, mark) for name, kind in columns.items()}
    )
    if key and (repeated := frame.duplicated(list(key))).any():
        line = table.line(int(repeated.argmax()))
        raise InputError(
            f"{table.name}, line {line}: repeats the {', '.join(key)} of an earlier row. "
            "Remove or correct one of them."
        )
    return frame


def _column(table: Table, column: int, kind: Kind, mark: str) -> pd.Series:
    cells = table.column(column)
    if not isinstance(kind, str):
        for row, cell in enumerate(cells):
            if cell not in kind:
                raise table.error(row, column, f"{cell!r} is unknown. {suggest(cell, kind)}")
        return pd.Series(cells)
    base, optional = kind.rstrip("?"), kind.endswith("?")
    if not optional and "" in cells:
        raise table.error(cells.index(""), column, "the cell is empty. Fill it in.")
    if base == "text":
        return pd.Series(cells)
    values = read_numbers(table, [column], mark)[:, 0]
    allowed, wanted = _RANGES[base]
    if (wrong := ~(allowed(values) | (optional & np.isnan(values)))).any():
        row = int(wrong.argmax())
        raise table.error(row, column, f"{cells[row]!r} is out of range. Give {wanted}.")
    if kind == "figure":
        return pd.Series(cells).str.replace(mark, ".").str.replace("−", "-")
    return pd.Series(values.astype(np.int64) if kind == "count" else values)
