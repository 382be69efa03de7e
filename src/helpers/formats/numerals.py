"""Numbers from a table's cells, in whichever local format the table was saved."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from helpers.formats.tables import Table

_MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", "–", "."}
_TIDY = str.maketrans({"−": "-", " ": None, "\u00a0": None, "\u202f": None, "'": None, "’": None})


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands}]\d{{3}})+)"
    digits = rf"({whole}([{decimal}]\d*)?|[{decimal}]\d+)(e[+-]?\d+)?"
    return re.compile(rf"[+-]?({digits}|inf|infinity)", re.IGNORECASE | re.ASCII)


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def is_number(cell: str) -> bool:
    return bool(_marks(cell))


def _marks(cell: str) -> list[str]:
    """The decimal marks under which `cell` is a number."""
    tidy = cell.translate(_TIDY)
    return [mark for mark, pattern in _PATTERNS.items() if pattern.fullmatch(tidy)]


def decimal_mark(table: Table, columns: Sequence[int]) -> str:
    """The mark that the first telling cell shows. 1,234 alone tells nothing, and is refused."""
    doubtful = None
    for row, cells in enumerate(table.rows):
        for column in columns:
            cell = cells[column]
            if "," not in cell and "." not in cell:
                continue
            marks = _marks(cell)
            if len(marks) == 1:
                return marks[0]
            if marks and doubtful is None and ("," in cell or table.separator == ";"):
                doubtful = row, column
    if doubtful is not None:
        cell = table.rows[doubtful[0]][doubtful[1]]
        raise table.error(
            *doubtful,
            f"{cell!r} may hold a decimal mark or a thousands separator. "
            "Say which with --decimal, or save the table with plain numbers.",
        )
    return "."


def read_numbers(
    table: Table, columns: Sequence[int], decimal: str | None = None
) -> NDArray[np.float64]:
    """Rows by `columns`, with NaN where a cell is empty or says that it is missing."""
    mark = decimal or decimal_mark(table, columns)
    values = np.empty((len(table.rows), len(columns)))
    for row, cells in enumerate(table.rows):
        chosen = [cells[column] for column in columns]
        try:
            if mark != "." or "_" in "".join(chosen):  # float() would read 1_2 as 12
                raise ValueError
            values[row] = list(map(float, chosen))
        except ValueError:
            values[row] = [_number(table, row, column, mark) for column in columns]
    return values


def _number(table: Table, row: int, column: int, mark: str) -> float:
    cell = table.rows[row][column]
    if is_missing(cell):
        return np.nan
    tidy = cell.translate(_TIDY)
    if not _PATTERNS[mark].fullmatch(tidy):
        raise table.error(row, column, f"{cell!r} is not a number. Write one such as 12{mark}5.")
    return float(tidy.replace("," if mark == "." else ".", "").replace(mark, "."))
