"""The rows of one sheet of an .xlsx workbook."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

from helpers.errors import ChoiceError, InputError, suggest
from helpers.formats.records import Limits, Record

MAX_BYTES = 256 * 2**20  # of the parts of a workbook, once unzipped
_MOST_SPANNED = 50_000_000  # cells from A1 to the end of each row, with the empty ones
_FORMULA = re.compile(rb"[<:]f[ >]")


def is_workbook(content: bytes) -> bool:
    """An .xlsx file is a zip archive."""
    return content.startswith(b"PK\x03\x04")


def sheet_rows(
    name: str,
    content: bytes,
    limits: Limits,
    sheet: str | None,
    fits: Callable[[list[Record]], bool],
) -> list[Record]:
    """Those of `sheet`, or else of the one sheet that `fits`, or else of the only one."""
    sheets = _sheets(name, content, limits)
    if sheet is None:
        fitting = [title for title, rows in sheets.items() if fits(rows)] or list(sheets)
        if len(fitting) > 1:
            problem = f"{name}: sheets {fitting} all hold data."
            raise ChoiceError(problem, "Save one as a file of its own.", "--sheet")
        if not fitting:
            return []
        sheet = fitting[0]
    if sheet not in sheets:
        raise InputError(f"{name}: no sheet {sheet!r} with data. {suggest(sheet, sheets)}")
    with _reading(name):
        cell = _formula_without_a_value(content, sheet)
    if cell:
        raise InputError(
            f"{name}, sheet {sheet!r}, cell {cell}: a formula that was never worked out. Open the "
            "file in a spreadsheet and save it, or write the number."
        )
    return sheets[sheet]


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # openpyxl lets zip, XML and key errors through alike
        raise InputError(f"{name}: cannot be read as .xlsx ({error}). Save it again.") from None


def _pages(content: bytes, *, formulas: bool = False) -> dict[str, Any]:
    import openpyxl  # slow to import, and most tables are text

    book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=not formulas)
    for page in book:
        page.reset_dimensions()  # some writers state the wrong size
    return {page.title: page for page in book}


def _formula_without_a_value(content: bytes, sheet: str) -> str | None:
    """A program that writes a formula may leave its value out, and the cell then reads as empty."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = (archive.read(part) for part in archive.namelist() if "worksheets/" in part)
        if not any(map(_FORMULA.search, parts)):  # which spares reading most workbooks twice more
            return None
    typed, saved = (chain.from_iterable(_pages(content, formulas=x)[sheet]) for x in (True, False))
    for formula, cell in zip(typed, saved, strict=True):
        if formula.data_type == "f" and cell.value is None and cell.data_type != "str":
            return str(formula.coordinate)
    return None


def _sheets(name: str, content: bytes, limits: Limits) -> dict[str, list[Record]]:
    sheets, spanned = {}, 0
    with _reading(name):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise InputError(f"{name}: over the limit of 256 MiB unzipped. Save it as CSV.")
        for page in _pages(content).values():
            rows = {}
            for line, values in enumerate(page.iter_rows(values_only=True), start=1):
                spanned += max(len(values), 10)  # an empty row takes time too
                if spanned > _MOST_SPANNED:
                    raise InputError(
                        f"{name}, sheet {page.title!r}, row {line}: over the limit of "
                        f"{_MOST_SPANNED:,} cells, with the empty ones. Delete what lies far to "
                        "the right of the table or far below it, or save it as CSV."
                    )
                if cells := _filled(values):
                    rows[line] = cells
                    limits.check(name, rows=len(rows))
            if rows:
                sheets[page.title] = _without_empty_columns(name, rows, limits)
    return sheets


def _filled(values: tuple[Any, ...]) -> dict[int, str]:
    """By column."""
    texts = {column: str(value).strip() for column, value in enumerate(values) if value is not None}
    return {column: text for column, text in texts.items() if text}


def _without_empty_columns(
    name: str, rows: dict[int, dict[int, str]], limits: Limits
) -> list[Record]:
    columns = sorted({column for cells in rows.values() for column in cells})
    limits.check(name, len(rows), len(columns))
    return [Record(line, [cells.get(x, "") for x in columns]) for line, cells in rows.items()]
