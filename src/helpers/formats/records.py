"""A file's rows as lists of trimmed cells, before anything is known of its header."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

from helpers.errors import InputError
from helpers.formats import ruled
from helpers.formats.text import decode

HEAD_ROWS = 60  # that show the separator, and among which the header stands
_HEAD_CHARACTERS, _LONGEST_LINE = 2**21, 2**24
_MOST_SHARED = 2**15
_SEPARATORS = "\t;|, "  # a tie goes to the earlier one, since a comma may be a decimal mark
_LINE = re.compile(r".*\n|.+")
_END = "\0"  # as a last line, it is a row of its own unless a quote was left open


class Record(NamedTuple):
    line: int  # on which it starts
    cells: list[str]

    def is_comment(self) -> bool:
        return self.cells[0].startswith("#") and not any(self.cells[1:])


class Limits(NamedTuple):
    """How large a table a command takes. docs/data.md lists them."""

    rows: int
    columns: int
    cells: int
    fix: str = "Keep only the rows and columns that are needed."

    def check(self, name: str, rows: int = 0, columns: int = 0) -> None:
        """`rows` may count the header and the titles above it."""
        rows = max(0, rows - HEAD_ROWS)
        if rows > self.rows:
            raise InputError(f"{name}: over the limit of {self.rows:,} rows. {self.fix}")
        if columns > self.columns:
            raise InputError(f"{name}: over the limit of {self.columns:,} columns. {self.fix}")
        if rows * columns > self.cells:
            raise InputError(f"{name}: over the limit of {self.cells:,} cells. {self.fix}")


class Records(NamedTuple):
    name: str
    separator: str  # empty for a workbook
    rows: Iterator[Record]  # none is blank


def of_text(name: str, content: bytes, limits: Limits) -> Records:
    limits.check(name, rows=max(content.count(b"\n"), content.count(b"\r")))
    text = decode(name, content).rstrip("\x1a")  # DOS's end of file
    if "\0" in text:
        raise InputError(f"{name}: not a text file or an .xlsx workbook. Save it as UTF-8 text.")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if rows := ruled.rows_of(name, text):
        return Records(name, "|", (Record(line, cells) for line, cells in rows if any(cells)))
    separator = _separator(name, text)
    return Records(name, separator, _parsed(name, _lines(name, text), separator))


def _lines(name: str, text: str) -> Iterator[str]:
    for number, line in enumerate(_LINE.finditer(text), start=1):
        if line.end() - line.start() > _LONGEST_LINE:
            raise InputError(f"{name}, line {number}: over the limit of 16 MiB for a line.")
        yield line[0]


def _parsed(name: str, lines: Iterable[str], separator: str) -> Iterator[Record]:
    reader = csv.reader(chain(lines, [_END]), delimiter=separator, skipinitialspace=True)
    shared: dict[str, str] = {}  # equal cells are one string, or counts would take 8 times the room
    line = 1
    try:
        for cells in reader:
            if cells == [_END]:
                return
            if cells and cells[-1].endswith(_END):
                raise csv.Error("the file ends within quotes")
            if any(cells := list(map(str.strip, cells))):
                yield Record(line, list(map(shared.setdefault, cells, cells)))
            if len(shared) > _MOST_SHARED:
                shared.clear()
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}, line {line}: {error}. Look for an unclosed quote.") from None


def _separator(name: str, text: str) -> str:
    """The one that cuts the most rows into the same number of cells."""
    if stated := re.match(r"(?i)sep=([^\r\n\"])", text):
        return stated[1]
    if re.match(r'"[^"]*+"( "[^"]*+")++[\r\n]', text):  # R's header; its numbers may hold commas
        return " "
    longest = max(map(len, islice(_lines(name, text), 10)), default=1)
    count = min(HEAD_ROWS, max(4, _HEAD_CHARACTERS // longest))

    def agreement(separator: str) -> int:
        widths: Counter[int] = Counter()
        rows = (row for row in _parsed(name, _lines(name, text), separator) if not row.is_comment())
        with suppress(InputError):  # the rows before an unclosed quote still tell
            widths.update(len(row.cells) for row in islice(rows, count) if len(row.cells) > 1)
        return max(widths.values(), default=0)

    scores = {separator: agreement(separator) for separator in _SEPARATORS}
    if max(scores[separator] for separator in _SEPARATORS[:-1]) > 1:
        del scores[" "]  # spaces inside cells are too common to outvote a real separator
    return max(scores, key=lambda separator: scores[separator])
