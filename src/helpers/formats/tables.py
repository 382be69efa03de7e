"""The one table reader: CSV, TSV and xlsx as people save them, to a DataFrame of text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from helpers.errors import InputError
from helpers.formats import records, workbooks
from helpers.formats.files import read_unzipped, shown
from helpers.formats.records import HEAD_ROWS, Limits, Record, Records
from helpers.formats.text import find, fold, is_missing, is_number, matches

MAX_BYTES = 256 * 2**20
OF_RUNS = Limits(rows=250_000, columns=1_000, cells=5_000_000)  # for a table with a run a row


@dataclass(frozen=True)
class Table:
    """`cells` holds trimmed text. Its columns are the header, and its index the file's lines."""

    name: str
    cells: pd.DataFrame
    header_line: int
    separator: str  # empty for a workbook
    flipped: "Table | None" = None  # the table in the file, where this is its transpose

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def header(self) -> list[str]:
        return self.cells.columns.tolist()

    @cached_property
    def grid(self) -> Any:
        """The cells by position. It is no copy, and far quicker than `iloc`."""
        return self.cells.to_numpy()

    @property
    def across(self) -> str:
        """What the user would call one of `header`."""
        return "row" if self.flipped else "column"

    def find(self, column: str) -> int:
        return find(column, self.header, self.header_place(), self.across)

    def column(self, column: int) -> list[str]:
        return self.grid[:, column].tolist()

    def labels(self, column: int) -> list[str]:
        """A column's cells, where those that fold alike all take the first one's spelling."""
        cells, first = self.column(column), dict[str, str]()
        spelling = {cell: first.setdefault(fold(cell), cell) for cell in dict.fromkeys(cells)}
        return [spelling[cell] for cell in cells]

    def line(self, row: int) -> int:
        return int(self.cells.index[row])

    def header_place(self) -> str:
        return f"{self.name}, first column" if self.flipped else self.row_place(-1)

    def row_place(self, row: int) -> str:
        """The header is row -1. A user's own DataFrame has rows, and no lines."""
        if row < 0:
            return f"{self.name}, line {self.header_line}" if self.header_line else self.name
        return f"{self.name}, {self.cells.index.name} {self.line(row)}"

    def place(self, row: int, column: int) -> str:
        if self.flipped:
            return self.flipped.place(column - 1, row + 1)
        name = repr(self.header[column]) if self.header[column] else column + 1
        return f"{self.row_place(row)}, column {name}"

    def error(self, row: int, column: int, problem: str) -> InputError:
        return InputError(f"{self.place(row, column)}: {problem}")

    def with_columns(self, columns: Sequence[int]) -> "Table":
        if len(columns) == len(self.header):  # a large table is not copied for nothing
            return self
        return replace(self, cells=self.cells.iloc[:, list(columns)])

    def transposed(self, rows: Sequence[int], columns: Sequence[int]) -> "Table":
        """That part, with rows for columns. Errors still name the place in the file."""
        part = replace(self, cells=self.cells.iloc[list(rows)].iloc[:, list(columns)])
        if len(columns) < 2:
            raise InputError(f"{self.header_place()}: only one column. Add one for each sample.")
        grid = np.vstack([np.array(part.header, object), part.grid]).T
        return replace(self, cells=_frame(grid[1:], grid[0], range(len(grid) - 1)), flipped=part)


def read_table(path: Path, limits: Limits = OF_RUNS, *, expect: str | None = None) -> Table:
    """Read a table, gzipped or not, passing over title rows, comments, blank rows and columns.

    `expect` names a column, which helps to find the header and a workbook's sheet.
    """
    found = records_of(shown(path), read_unzipped(path, MAX_BYTES, limits.fix), limits, expect)
    return tabulated(found, limits, expect)


def records_of(
    name: str, content: bytes, limits: Limits, expect: str | None, sheet: str | None = None
) -> Records:
    if not workbooks.is_workbook(content):
        return records.of_text(name, content, limits)
    rows = workbooks.sheet_rows(name, content, limits, sheet, lambda rows: _names(rows, expect))
    return Records(name, "", iter(rows))


def tabulated(
    found: Records, limits: Limits, expect: str | None, starts_at_header: bool = False
) -> Table:
    name, rows = found.name, within(limits, found)
    if len(head := list(islice(rows, HEAD_ROWS))) < 2:
        raise InputError(f"{name}: no data. Give a header row and at least one row below it.")
    (header_line, header), *below = head if starts_at_header else from_header(head, expect)
    if not below:
        raise InputError(f"{name}, line {header_line}: no rows follow the header. Add the data.")
    # R gives its row names no heading, so its rows are all one longer than its header.
    is_one_short = all(len(row.cells) == len(header) + 1 for row in below)
    width = len(header) + is_one_short
    needed = max(at for at, title in enumerate(header, start=1) if title)
    needed += is_one_short and any(row.cells[-1] for row in below)
    lines: list[int] = []

    def checked(row: Record) -> list[str]:
        if len(row.cells) < needed or any(row.cells[width:]):
            raise InputError(
                f"{name}, line {row.line}: {len(row.cells)} cells, but the header on line "
                f"{header_line} has {len(header)}. Complete or remove the row, and quote any cell "
                "that holds the separator."
            )
        lines.append(row.line)
        limits.check(name, len(lines), width)
        return row.cells[:width] + [""] * (width - len(row.cells))

    every_cell = chain.from_iterable(map(checked, chain(below, rows)))
    grid = np.fromiter(every_cell, object).reshape(-1, width)
    if is_one_short:
        header = ["", *header] if any(grid[:, -1]) else [*header, ""]
    table = Table(name, _frame(grid, header, lines), header_line, found.separator)
    return table.with_columns([at for at, title in enumerate(header) if title or any(grid[:, at])])


def of_frame(name: str, frame: pd.DataFrame, limits: Limits) -> Table:
    """A user's DataFrame as the table that they would have saved it as."""
    limits.check(name, *frame.shape)
    if frame.empty:
        raise InputError(f"{name}: no data. Give it at least one row.")
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    header = [" ".join(map(str, x)) if isinstance(x, tuple) else str(x) for x in frame.columns]
    grid = frame.astype(object).map(_as_cell).to_numpy(object)
    cells = _frame(grid, list(map(str.strip, header)), range(len(grid))).rename_axis("row")
    return Table(name, cells, header_line=0, separator=",")


def _as_cell(value: Any) -> str:
    if isinstance(value, pd.Timedelta):
        return f"{value / pd.Timedelta(seconds=1)} s"
    return "" if pd.isna(value) is True else str(value).strip()


def _frame(grid: Any, header: Sequence[str], lines: Sequence[int]) -> pd.DataFrame:
    index, columns = pd.Index(lines, name="line"), pd.Index(header, dtype=object)
    return pd.DataFrame(grid, index, columns, dtype=object, copy=False)


def within(limits: Limits, found: Records) -> Iterator[Record]:
    """The rows that are no comments. One that is too wide is refused before the next is read."""
    for row in found.rows:
        limits.check(found.name, columns=len(row.cells))
        if not row.is_comment():
            yield row


def from_header(head: list[Record], expect: str | None) -> list[Record]:
    """It is the first row about as wide as the data; among those, the one that names `expect`."""
    counts = [len(row.cells) - row.cells.count("") for row in head]
    usual = sorted(counts)[len(counts) // 2]
    wide = [at for at, count in enumerate(counts) if count >= max(min(usual, 2), usual - 1)]
    full = next(at for at in wide if counts[at] >= usual)
    first = full if _are_titles(head[:full], head[full : full + 2]) else wide[0]
    return head[next((at for at in wide if _names([head[at]], expect)), first) :]


def _are_titles(above: list[Record], below: list[Record]) -> bool:
    """Rows such as `Host;box1;` end in an empty cell. Words follow them, and then numbers."""
    are_data = [any(is_number(x) or (x and is_missing(x)) for x in row.cells) for row in below]
    return are_data == [False, True] and not any(row.cells[-1] for row in above)


def _names(rows: list[Record], expect: str | None) -> bool:
    """Whether one of the first rows has `expect` as a cell."""
    return expect is not None and any(
        matches(expect, row.cells)
        for row in rows[:HEAD_ROWS]
        if fold(expect) in fold(" ".join(row.cells))  # which is far quicker on a wide row
    )
