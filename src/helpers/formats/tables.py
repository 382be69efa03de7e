"""The one table reader: CSV, TSV and xlsx as people save them, with line numbers kept."""

import codecs
import csv
import io
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from helpers.errors import InputError, suggest
from helpers.formats.files import shown

MAX_BYTES = 256 * 2**20  # cells are held as text, which takes about eight times the file's size
_SEPARATORS = "\t;|, "  # a tie goes to the earlier one, since a comma may be a decimal mark
_SAMPLE_ROWS = 60

_Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Table:
    """Cells as trimmed text. `lines[i]` is where `rows[i]` stands in the file."""

    name: str
    header: list[str]
    rows: list[list[str]]
    lines: list[int]
    header_line: int
    separator: str  # empty for a workbook
    flipped: "Table | None" = None  # the table in the file, where this is its transpose

    @property
    def across(self) -> str:
        """What the user would call one of `header`."""
        return "row" if self.flipped else "column"

    def header_place(self) -> str:
        return f"{self.name}, " + ("first column" if self.flipped else f"line {self.header_line}")

    def find(self, column: str) -> int:
        """Position of a column; case matters only where it tells two apart."""
        found = [i for i, name in enumerate(self.header) if name == column] or [
            i for i, name in enumerate(self.header) if fold(name) == fold(column)
        ]
        place, kind = self.header_place(), self.across
        if not found:
            raise InputError(f"{place}: no {kind} {column!r}. {suggest(column, self.header)}")
        if len(found) > 1:
            raise InputError(f"{place}: {len(found)} {kind}s are named {column!r}. Rename one.")
        return found[0]

    def labels(self, column: int) -> list[str]:
        """A column's cells, where those that fold alike all take the first one's spelling."""
        first: dict[str, str] = {}
        return [first.setdefault(fold(row[column]), row[column]) for row in self.rows]

    def error(self, row: int, column: int, problem: str) -> InputError:
        if self.flipped:
            return self.flipped.error(column - 1, row + 1, problem)
        name = repr(self.header[column]) if self.header[column] else column + 1
        line = self.lines[row] if row >= 0 else self.header_line
        return InputError(f"{self.name}, line {line}, column {name}: {problem}")

    def transposed(self) -> "Table":
        """Rows for columns. Errors still name the place in the file."""
        header, *rows = map(list, zip(self.header, *self.rows, strict=True))
        if not rows:
            raise InputError(f"{self.header_place()}: only one column. Add one for each sample.")
        return Table(self.name, header, rows, [], self.header_line, self.separator, self)


def fold(text: str) -> str:
    """`text` without the differences that a reader would not notice."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def read_table(path: Path, *, expect: str | None = None, sheet: str | None = None) -> Table:
    """Read a table, passing over title rows, comments, blank rows and blank columns.

    `expect` names a column, which helps to find the header and a workbook's sheet.
    """
    name, content = shown(path), _content(path)
    if content.startswith(b"PK\x03\x04"):
        separator, rows = "", _workbook_rows(name, content, expect, sheet)
    else:
        text = decode(name, content)
        separator = _separator(text)
        rows = list(_text_rows(name, text, separator))
    if len(rows) < 2:
        raise InputError(f"{name}: no data. Give a header row and at least one row below it.")

    start = _header_position(rows, expect)
    (header_line, header), body = rows[start], rows[start + 1 :]
    if not body:
        raise InputError(f"{name}, line {header_line}: no rows follow the header. Add the data.")
    if all(len(cells) == len(header) + 1 and cells[-1] for _, cells in body):
        header = ["", *header]  # R's write.table gives its row names no heading
    for line, cells in body:
        if len(cells) < _filled(header) or any(cells[len(header) :]):
            raise InputError(
                f"{name}, line {line}: {len(cells)} cells, but the header on line {header_line} "
                f"has {len(header)}. Complete or remove the row, and quote any cell that holds "
                "the separator."
            )
        cells += [""] * (len(header) - len(cells))
    used = [i for i, title in enumerate(header) if title or any(cells[i] for _, cells in body)]
    return Table(
        name,
        header=[header[i] for i in used],
        rows=[cells if len(cells) == len(used) else [cells[i] for i in used] for _, cells in body],
        lines=[line for line, _ in body],
        header_line=header_line,
        separator=separator,
    )


def decode(name: str, content: bytes) -> str:
    """Text from UTF-8, UTF-16 with its mark, or else Windows-1252."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", errors="replace")
    if b"\0" in content:
        raise InputError(f"{name}: not a text file or an .xlsx workbook. Save it as UTF-8 text.")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        return content.decode("cp1252", errors="replace")


def _content(path: Path) -> bytes:
    try:
        too_large = path.stat().st_size > MAX_BYTES
        with path.open("rb") as file:
            content = b"" if too_large else file.read(MAX_BYTES + 1)  # a pipe has no size
    except OSError as error:
        raise InputError(f"{shown(path)}: {error.strerror}. Check the path.") from None
    if too_large or len(content) > MAX_BYTES:
        raise _too_large(shown(path))
    return content


def _too_large(name: str) -> InputError:
    return InputError(
        f"{name}: over the limit of {MAX_BYTES // 2**20} MiB for a table. "
        "Save the numbers as .npy, which has no limit."
    )


def _filled(cells: Sequence[str]) -> int:
    """Number of cells up to the last one that holds something."""
    return next((i for i in range(len(cells), 0, -1) if cells[i - 1]), 0)


def _text_rows(name: str, text: str, separator: str) -> Iterator[_Row]:
    source = io.StringIO(text.rstrip("\x1a"), newline=None)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            comment = bool(cells) and cells[0].startswith("#") and _filled(cells) == 1
            if any(cells) and not comment:
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}, line {line}: {error}. Look for an unclosed quote.") from None


def _separator(text: str) -> str:
    """The separator that cuts the most rows into the same number of cells."""
    if text[:4].lower() == "sep=" and text[4:5].strip("\r\n"):
        return text[4]

    def agreement(separator: str) -> int:
        try:
            sample = list(islice(_text_rows("", text[: 2**23], separator), _SAMPLE_ROWS))
        except InputError:
            return 0
        widths = Counter(len(cells) for _, cells in sample if len(cells) > 1)
        return max(widths.values(), default=0)

    scores = {separator: agreement(separator) for separator in _SEPARATORS}
    if max(scores[separator] for separator in _SEPARATORS[:-1]) > 1:
        del scores[" "]  # spaces inside cells are too common to outvote a real separator
    return max(scores, key=lambda separator: scores[separator])


def _header_position(rows: list[_Row], expect: str | None) -> int:
    """The first row about as wide as the data; among those, the one that names `expect`."""
    sample = [cells for _, cells in rows[:_SAMPLE_ROWS]]
    counts = [sum(map(bool, cells)) for cells in sample]
    usual = sorted(counts)[len(counts) // 2]
    wide = [i for i, count in enumerate(counts) if count >= max(min(usual, 2), usual - 1)]
    if expect is not None:
        for i in wide:
            if fold(expect) in map(fold, sample[i]):
                return i
    return wide[0]


def _workbook_rows(name: str, content: bytes, expect: str | None, sheet: str | None) -> list[_Row]:
    sheets = _sheets(name, content)
    if sheet is not None:
        if sheet not in sheets:
            raise InputError(f"{name}: no sheet {sheet!r} with data. {suggest(sheet, sheets)}")
        return sheets[sheet]
    fitting = [
        title
        for title, rows in sheets.items()
        if expect and any(fold(expect) in map(fold, cells) for _, cells in rows[:_SAMPLE_ROWS])
    ] or list(sheets)
    if len(fitting) > 1:
        raise InputError(f"{name}: sheets {fitting} all hold data. Choose one with --sheet.")
    return sheets[fitting[0]] if fitting else []


def _sheets(name: str, content: bytes) -> dict[str, list[_Row]]:
    import openpyxl  # slow to import, and most tables are text

    sheets = {}
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise _too_large(name)
        for page in openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True):
            page.reset_dimensions()  # some writers state the wrong size
            rows = [
                (line, ["" if value is None else str(value).strip() for value in values])
                for line, values in enumerate(page.iter_rows(values_only=True), start=1)
                if any(value is not None and str(value).strip() for value in values)
            ]
            width = max((_filled(cells) for _, cells in rows), default=0)
            if rows:
                sheets[page.title] = [(n, (cells + [""] * width)[:width]) for n, cells in rows]
    except InputError:
        raise
    except Exception as error:  # openpyxl lets zip, XML and key errors through alike
        raise InputError(f"{name}: cannot be read as .xlsx ({error}). Save it again.") from None
    return sheets
