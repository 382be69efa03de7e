"""The rows of one sheet of an .xlsx workbook."""

import io
import zipfile
from collections.abc import Callable
from typing import Any

from helpers.errors import ChoiceError, InputError, suggest
from helpers.formats.records import Limits, Record

MAX_BYTES = 256 * 2**20  # of the parts of a workbook, once unzipped
_MOST_SPANNED = 50_000_000  # cells from A1 to the end of each row, with the empty ones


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
    if sheet is not None:
        if sheet not in sheets:
            raise InputError(f"{name}: no sheet {sheet!r} with data. {suggest(sheet, sheets)}")
        return sheets[sheet]
    fitting = [title for title, rows in sheets.items() if fits(rows)] or list(sheets)
    if len(fitting) > 1:
        problem = f"{name}: sheets {fitting} all hold data."
        raise ChoiceError(problem, "Save one as a file of its own.", "--sheet")
    return sheets[fitting[0]] if fitting else []


def _sheets(name: str, content: bytes, limits: Limits) -> dict[str, list[Record]]:
    import openpyxl  # slow to import, and most tables are text

    sheets, spanned = {}, 0
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise InputError(f"{name}: over the limit of 256 MiB unzipped. Save it as CSV.")
        for page in openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True):
            page.reset_dimensions()  # some writers state the wrong size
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
    except InputError:
        raise
    except Exception as error:  # openpyxl lets zip, XML and key errors through alike
        raise InputError(f"{name}: cannot be read as .xlsx ({error}). Save it again.") from None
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
