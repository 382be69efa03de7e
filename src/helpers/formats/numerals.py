"""Numbers from a table's cells, in whichever local format the table was saved."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from helpers.errors import ChoiceError, InputError
from helpers.formats.tables import Table
from helpers.formats.text import MISSING, THOUSANDS, decimal_marks, number_in

_BLOCK_CELLS = 2**18  # converted at a time, so that no second copy of a large table is made
_SPELT_MISSING = {*MISSING, *map(str.upper, MISSING), *map(str.title, MISSING)}


class NotANumberError(InputError):
    def __init__(self, place: str, cell: str, mark: str) -> None:
        super().__init__(f"{place}: {cell!r} is not a number. Write one such as 12{mark}5.")
        self._place, self.cell, self._mark = place, cell, mark

    def __reduce__(self) -> tuple[type, tuple[str, ...]]:
        return type(self), (self._place, self.cell, self._mark)


def decimal_mark(table: Table, columns: Sequence[int], rows: Sequence[int] | None = None) -> str:
    """The mark that the first telling cell shows. 1,234 alone tells nothing, and is refused."""
    doubtful = None
    for its_rows, block in _blocks(table, columns, rows):
        if not _has_a_mark(block.ravel().tolist()):
            continue
        for (row, column), cell in np.ndenumerate(block):
            marks = decimal_marks(cell) if "," in cell or "." in cell else []
            if len(marks) == 1:
                return marks[0]
            if marks and doubtful is None and ("," in cell or table.separator == ";"):
                doubtful = f"{table.place(its_rows[row], columns[column])}: {cell!r}"
    if doubtful:
        raise ChoiceError(
            f"{doubtful} may hold a decimal mark or a thousands separator.",
            "Save the table with plain numbers.",
            "--decimal",
        )
    return "."


def may_be_versions(table: Table, column: int) -> bool:
    """A version such as 12.4 recurs, and has its point in every country, so it shows no mark."""
    distinct = set(table.column(column))
    if 2 * len(distinct) > len(table) or any("," in cell for cell in distinct):
        return False
    return any(decimal_marks(cell) == ["."] for cell in distinct)


def read_numbers(
    table: Table,
    columns: Sequence[int],
    decimal: str | None = None,
    rows: Sequence[int] | None = None,
    *,
    compact: bool = False,
    missing: Collection[str] = (),
) -> NDArray[Any]:
    """`rows` by `columns` as float64, with NaN where a cell is empty or says that it is missing.

    With `compact`, a large table of counts comes as int32, in half the room. `missing` has further
    words for no value, in lower case.
    """
    shape = len(table if rows is None else rows), len(columns)
    is_large = shape[0] * shape[1] >= _BLOCK_CELLS
    values: Any = np.zeros(shape, np.int32 if compact and is_large else np.float64)
    start = 0
    for its_rows, block in _blocks(table, columns, rows):
        codes, distinct = pd.factorize(block.ravel())
        cells = distinct.tolist()
        if not decimal and _has_a_mark(cells):
            decimal = decimal_mark(table, columns, rows)
        numbers = _numbers(cells, mark := decimal or ".", missing)
        if None in numbers:
            row, column = divmod(int(np.argmax(codes == numbers.index(None))), len(columns))
            place = table.place(its_rows[row], columns[column])
            raise NotANumberError(place, block[row, column], mark)
        parsed = np.array(numbers)
        if values.dtype == np.int32 and not all((abs(parsed) < 2**31) & (parsed == parsed.round())):
            values = values.astype(np.float64)
        values[start : start + len(block)] = parsed[codes].reshape(block.shape)
        start += len(block)
    return values


def _blocks(
    table: Table, columns: Sequence[int], rows: Sequence[int] | None
) -> Iterator[tuple[Sequence[int], Any]]:
    """Some of the rows at a time, with their cells in those columns."""
    rows = range(len(table)) if rows is None else rows
    step = max(1, _BLOCK_CELLS // max(1, len(columns)))
    chosen = np.array(columns, int)
    for start in range(0, len(rows), step):
        part = rows[start : start + step]
        yield part, table.grid[np.ix_(np.array(part, int), chosen)]


def _has_a_mark(cells: list[str]) -> bool:
    text = "".join(cells)
    return "." in text or "," in text


def _numbers(cells: list[str], mark: str, missing: Collection[str]) -> list[float | None]:
    """Most tables hold only what `float` reads, which is ten times as quick as our patterns."""
    if _suit_float(cells, mark):
        with suppress(ValueError):
            return list(map(float, cells))
    if missing:
        cells = ["" if cell.lower() in missing else cell for cell in cells]
    if _suit_float(cells, mark):
        with suppress(ValueError):
            return [np.nan if x in _SPELT_MISSING else float(x.replace(mark, ".")) for x in cells]
    return [number_in(cell, mark) for cell in cells]


def _suit_float(cells: list[str], mark: str) -> bool:
    text = "".join(cells)
    return "_" not in text and THOUSANDS[mark] not in text  # float() would read 1_2 as 12
