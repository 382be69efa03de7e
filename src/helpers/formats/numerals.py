"""Numbers from a table's cells, in whichever local format the table was saved."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from helpers.errors import ChoiceError
from helpers.formats import bulk_numbers
from helpers.formats.rows import may_hold
from helpers.formats.tables import Table

_BLOCK_CELLS = 2**16
_MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", "–", "."}
_SPELT_MISSING = [*_MISSING, *map(str.upper, _MISSING), *map(str.title, _MISSING), "NaN"]
_TIDY = str.maketrans({"−": "-", " ": None, "\u00a0": None, "\u202f": None, "'": None, "’": None})


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands}]\d{{3}})+)"
    digits = rf"({whole}([{decimal}]\d*)?|[{decimal}]\d+)(e[+-]?\d+)?"
    return re.compile(rf"[+-]?({digits}|inf|infinity)", re.IGNORECASE | re.ASCII)


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def is_number(cell: str) -> bool:
    return (cell.isascii() and cell.isdigit()) or bool(_marks(cell))


def _marks(cell: str) -> list[str]:
    """The decimal marks under which `cell` is a number."""
    tidy = cell.translate(_TIDY)
    return [mark for mark, pattern in _PATTERNS.items() if pattern.fullmatch(tidy)]


def decimal_mark(table: Table, columns: Sequence[int]) -> str:
    """The mark that the first telling cell shows. 1,234 alone tells nothing, and is refused."""
    if not columns:
        return "."
    doubtful, rows, cut = None, table.rows, table.rows.cutter(columns)
    for row, text in enumerate(rows.texts):
        if not (may_hold(".,", text, rows.separator) and may_hold(".,", cut(text), rows.separator)):
            continue
        cells = rows[row]
        for column in columns:
            cell = cells[column]
            marks = _marks(cell) if "," in cell or "." in cell else []
            if len(marks) == 1:
                return marks[0]
            if marks and doubtful is None and ("," in cell or table.separator == ";"):
                doubtful = row, column
    if doubtful is not None:
        cell = rows.cell(*doubtful)
        raise ChoiceError(
            f"{table.place(*doubtful)}: {cell!r} may hold a decimal mark or a thousands separator.",
            "Save the table with plain numbers.",
            "--decimal",
        )
    return "."


def read_numbers(
    table: Table, columns: Sequence[int], decimal: str | None = None, *, compact: bool = False
) -> NDArray[Any]:
    """Rows by `columns` as float64, with NaN where a cell is empty or says that it is missing.

    With `compact`, a large table of counts comes as int32, in half the room.
    """
    mark, count = decimal or decimal_mark(table, columns), len(table.rows)
    if count * len(columns) < _BLOCK_CELLS:
        return _one_by_one(table, range(count), columns, mark)
    values = np.empty((count, len(columns)), np.int32 if compact else np.float64)
    cut, step = table.rows.cutter(columns), max(1, _BLOCK_CELLS // len(columns))
    separator = table.rows.separator
    for start in range(0, count, step):
        rows = range(start, min(start + step, count))
        cells = separator.join([*map(cut, table.rows.texts[rows.start : rows.stop]), ""])
        block: Any = bulk_numbers.counts(cells, separator)
        if block is None:
            block = bulk_numbers.decimals(cells, separator, mark, _SPELT_MISSING)
        if block is None or block.size != len(rows) * len(columns):
            block = _one_by_one(table, rows, columns, mark)
        if values.dtype == np.int32 and (block.dtype.kind == "f" or _beyond_int32(block)):
            narrow, values = values, np.empty(values.shape)
            values[:start] = narrow[:start]
            del narrow
        values[rows.start : rows.stop] = block.reshape(len(rows), -1)
    return values


def _beyond_int32(block: NDArray[Any]) -> bool:
    return bool(block.max() >= 2**31 or block.min() < -(2**31))


def _one_by_one(
    table: Table, rows: range, columns: Sequence[int], mark: str
) -> NDArray[np.float64]:
    values = np.empty((len(rows), len(columns)))
    chosen = table.rows.part(rows, columns)
    for at, row in enumerate(rows):
        cells = chosen[at]
        try:
            if mark != "." or "_" in "".join(cells):  # float() would read 1_2 as 12
                raise ValueError
            values[at] = list(map(float, cells))
        except ValueError:
            placed = zip(columns, cells, strict=True)
            values[at] = [_number(table, row, column, cell, mark) for column, cell in placed]
    return values


def _number(table: Table, row: int, column: int, cell: str, mark: str) -> float:
    if is_missing(cell):
        return np.nan
    tidy = cell.translate(_TIDY)
    if not _PATTERNS[mark].fullmatch(tidy):
        raise table.error(row, column, f"{cell!r} is not a number. Write one such as 12{mark}5.")
    return float(tidy.replace("," if mark == "." else ".", "").replace(mark, "."))
