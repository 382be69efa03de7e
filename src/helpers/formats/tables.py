"""The one table reader: CSV, TSV and xlsx as people save them, with line numbers kept."""

import codecs
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from helpers.errors import InputError, suggest
from helpers.formats import expression, workbooks
from helpers.formats.files import read_unzipped, shown
from helpers.formats.rows import Line, Rows, cells_of, filled, from_text, width

MAX_BYTES = 256 * 2**20
_SEPARATORS = "\t;|, "  # a tie goes to the earlier one, since a comma may be a decimal mark
_SAMPLE_ROWS = 60
_SAMPLE_CHARACTERS = 2**21


@dataclass(frozen=True)
class Table:
    """Cells as trimmed text. `lines[i]` is where `rows[i]` stands in the file."""

    name: str
    header: list[str]
    rows: Rows
    lines: list[int]
    header_line: int
    separator: str  # empty for a workbook
    flipped: "Table | None" = None  # the table in the file, where this is its transpose
    annotations: expression.Annotations | None = None  # of a format that has a gene a row

    @property
    def across(self) -> str:
        """What the user would call one of `header`."""
        return "row" if self.flipped else "column"

    def header_place(self) -> str:
        return f"{self.name}, " + ("first column" if self.flipped else f"line {self.header_line}")

    def find(self, column: str) -> int:
        return find(column, self.header, self.header_place(), self.across)

    def column(self, column: int) -> list[str]:
        return list(self.rows.down(column))

    def labels(self, column: int) -> list[str]:
        """A column's cells, where those that fold alike all take the first one's spelling."""
        first: dict[str, str] = {}
        return [first.setdefault(fold(cell), cell) for cell in self.column(column)]

    def place(self, row: int, column: int) -> str:
        if self.flipped:
            return self.flipped.place(column - 1, row + 1)
        name = repr(self.header[column]) if self.header[column] else column + 1
        line = self.lines[row] if row >= 0 else self.header_line
        return f"{self.name}, line {line}, column {name}"

    def error(self, row: int, column: int, problem: str) -> InputError:
        return InputError(f"{self.place(row, column)}: {problem}")

    def part(self, rows: Sequence[int], columns: Sequence[int]) -> "Table":
        """Of a table that is not transposed. No cell is copied."""
        return replace(
            self,
            header=[self.header[column] for column in columns],
            rows=self.rows.part(rows, columns),
            lines=[self.lines[row] for row in rows],
        )

    def transposed(self) -> "Table":
        """Rows for columns. Errors still name the place in the file."""
        header, *rows = map(list, zip(self.header, *self.rows, strict=True))
        if not rows:
            raise InputError(f"{self.header_place()}: only one column. Add one for each sample.")
        return Table(self.name, header, Rows.of(rows), [], self.header_line, self.separator, self)


def fold(text: str) -> str:
    """`text` without the differences that a reader would not notice."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def matches(name: str, names: Sequence[str]) -> list[int]:
    """Case matters only where it tells two apart."""
    folded = fold(name)
    return [i for i, each in enumerate(names) if each == name] or [
        i for i, each in enumerate(names) if fold(each) == folded
    ]


def find(name: str, names: Sequence[str], place: str, kind: str) -> int:
    """The position of the one row or column of that name."""
    if not (found := matches(name, names)):
        raise InputError(f"{place}: no {kind} {name!r}. {suggest(name, names)}")
    if len(found) > 1:
        raise InputError(f"{place}: {len(found)} {kind}s are named {name!r}. Rename one.")
    return found[0]


def read_table(
    path: Path,
    *,
    expect: str | None = None,
    sheet: str | None = None,
    if_too_large: str = "Keep only the rows and columns that are needed.",
) -> Table:
    """Read a table, gzipped or not, passing over title rows, comments, blank rows and columns.

    `expect` names a column, which helps to find the header and a workbook's sheet.
    """
    return table_of(shown(path), read_unzipped(path, MAX_BYTES, if_too_large), expect, sheet)


def table_of(name: str, content: bytes, expect: str | None, sheet: str | None) -> Table:
    """`read_table`, for a file that has been read already."""
    annotations = None
    if workbook := workbooks.is_workbook(content):
        separator = workbooks.SEPARATOR
        rows = workbooks.sheet_rows(
            name, content, sheet, lambda rows: _naming(rows, separator, expect), MAX_BYTES
        )
    else:
        text = decode(name, content).rstrip("\x1a")
        del content  # each of the three forms is as large as the file
        lines = _lines(text)
        del text
        separator = _separator(lines)
        rows = list(from_text(name, lines, separator))
        if expression.is_framed(lines[0]):
            rows, annotations = expression.unframed(name, rows, separator)
    if len(rows) < 2:
        raise InputError(f"{name}: no data. Give a header row and at least one row below it.")
    start = 0 if annotations else _header_position(rows, separator, expect)
    table = _table(name, rows[start], rows[start + 1 :], separator)
    return replace(table, separator="" if workbook else separator, annotations=annotations)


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


def _lines(text: str) -> list[str]:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.split("\n")


def _table(name: str, head: Line, body: list[Line], separator: str) -> Table:
    header_line, header = head[0], cells_of(head[1], separator)
    if not body:
        raise InputError(f"{name}, line {header_line}: no rows follow the header. Add the data.")
    widths, needed = [width(text, separator) for _, text in body], filled(head[1], separator)
    one_more = set(widths) == {len(header) + 1}
    if one_more and any(filled(text, separator) > len(header) for _, text in body):
        header, needed = ["", *header], needed + 1  # R gives its row names no heading
    texts = []
    for (line, text), count in zip(body, widths, strict=True):
        if count < needed or (count > len(header) and filled(text, separator) > len(header)):
            raise InputError(
                f"{name}, line {line}: {count} cells, but the header on line {header_line} "
                f"has {len(header)}. Complete or remove the row, and quote any cell that holds "
                "the separator."
            )
        if count > len(header):
            text = text.rsplit(separator, count - len(header))[0]
        texts.append(text + separator * (len(header) - count))
    rows = Rows(texts, separator, len(header), range(len(header)))
    whole = Table(name, header, rows, [line for line, _ in body], header_line, separator)
    used = [i for i, title in enumerate(header) if title or any(rows.down(i))]
    return whole.part(range(len(rows)), used)


def _separator(lines: list[str]) -> str:
    """The separator that cuts the most rows into the same number of cells."""
    if lines[0][:4].lower() == "sep=" and lines[0][4:5]:
        return lines[0][4]
    if lines[0].startswith("!Series_"):  # its first rows are prose
        return "\t"
    if re.fullmatch(r'"[^"]*+"( "[^"]*+")++', lines[0]):  # R's, whose numbers may hold commas
        return " "
    count = min(_SAMPLE_ROWS, max(4, _SAMPLE_CHARACTERS // max(1, *map(len, lines[:10]))))

    def agreement(separator: str) -> int:
        widths: Counter[int] = Counter()
        with suppress(InputError):  # the rows before an unclosed quote still tell
            sample = islice(from_text("", lines, separator), count)
            widths.update(width(text, separator) for _, text in sample if separator in text)
        return max(widths.values(), default=0)

    scores = {separator: agreement(separator) for separator in _SEPARATORS}
    if max(scores[separator] for separator in _SEPARATORS[:-1]) > 1:
        del scores[" "]  # spaces inside cells are too common to outvote a real separator
    return max(scores, key=lambda separator: scores[separator])


def _header_position(rows: list[Line], separator: str, expect: str | None) -> int:
    """The first row about as wide as the data; among those, the one that names `expect`."""
    counts = [_count_held(text, separator) for _, text in rows[:_SAMPLE_ROWS]]
    usual = sorted(counts)[len(counts) // 2]
    wide = [i for i, count in enumerate(counts) if count >= max(min(usual, 2), usual - 1)]
    return next((i for i in wide if _naming([rows[i]], separator, expect)), wide[0])


def _count_held(text: str, separator: str) -> int:
    cells = text.replace(" ", "").split(separator) if separator != " " else text.split(" ")
    return len(cells) - cells.count("")


def _naming(rows: list[Line], separator: str, expect: str | None) -> bool:
    """Whether one of the first rows has `expect` as a cell."""
    return expect is not None and any(
        fold(expect) in fold(text) and matches(expect, cells_of(text, separator))
        for _, text in rows[:_SAMPLE_ROWS]
    )
