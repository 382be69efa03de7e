"""A table's rows, each held as one string and cut into cells only when they are asked for.

A string for every cell would take twenty times the room of a file of small numbers. In a row's
string the quotes are gone, and a separator that was inside them is a stand-in character.
"""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from operator import itemgetter
from typing import Any

from helpers.errors import InputError

_STAND_IN = "\x1f"
_BLANKS = " \t\n\u00a0"

Line = tuple[int, str]  # where a row starts in the file, and its string


def joined(cells: Iterable[str], separator: str) -> str:
    return separator.join([cell.replace(separator, _STAND_IN) for cell in cells])


def cells_of(text: str, separator: str) -> list[str]:
    return [_restored(cell, separator) for cell in text.split(separator)]


def width(text: str, separator: str) -> int:
    return text.count(separator) + 1


def filled(text: str, separator: str) -> int:
    """Number of cells up to the last one that holds something."""
    held = text.rstrip(separator + _BLANKS)
    return width(held, separator) if held else 0


def may_hold(characters: str, text: str, separator: str) -> bool:
    """Whether any of `characters` is within a cell."""
    return any((_STAND_IN if each == separator else each) in text for each in characters)


def _restored(cell: str, separator: str) -> str:
    return cell.replace(_STAND_IN, separator).strip()


def from_text(name: str, lines: Iterable[str], separator: str) -> Iterator[Line]:
    """The rows that hold something, without comments."""
    numbered = enumerate(lines, start=1)
    for at, line in numbered:
        if separator == " " and ("  " in line or line.startswith(" ") or line.endswith(" ")):
            text = None
        else:
            text = _unquoted(line, separator) if '"' in line else line
        if text is None:
            text = _spread_row(name, at, chain([line], (more for _, more in numbered)), separator)
        comment = text.lstrip(_BLANKS).startswith("#") and filled(text, separator) == 1
        if text.strip(separator + _BLANKS) and not comment:
            yield at, text


def _unquoted(line: str, separator: str) -> str | None:
    """Only the cells from the first quote to the last are parsed. None if one is left open."""
    start = line.rfind(separator, 0, line.index('"')) + 1
    end = line.find(separator, line.rindex('"'))
    end = len(line) if end < 0 else end
    try:
        span = [line[start:end]]
        cells = next(csv.reader(span, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return None
    return line[:start] + joined(cells, separator) + line[end:]


def _spread_row(name: str, at: int, lines: Iterator[str], separator: str) -> str:
    """A row that is padded with spaces, or has a line break within quotes."""

    def ended() -> Iterator[str]:
        yield from (line + "\n" for line in lines)
        raise csv.Error("the file ends within quotes")  # the reader would take the rest as one cell

    try:
        cells = next(csv.reader(ended(), delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"{name}, line {at}: {error}. Look for an unclosed quote.") from None
    return joined(cells, separator)


@dataclass(frozen=True)
class Rows(Sequence[list[str]]):
    """Each string has `width` cells. `places` are those of the columns that the table shows."""

    texts: list[str]
    separator: str
    width: int
    places: Sequence[int]

    @classmethod
    def of(cls, rows: Sequence[Sequence[str]]) -> "Rows":
        count = len(rows[0])
        return cls([joined(cells, "\t") for cells in rows], "\t", count, range(count))

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, row: Any) -> Any:
        cells = self.texts[row].split(self.separator)
        return [_restored(cells[place], self.separator) for place in self.places]

    def cell(self, row: int, column: int) -> str:
        """The row is cut from its nearer end, and no further than is needed."""
        text, place = self.texts[row], self.places[column]
        if (after := self.width - place) < place:
            return _restored(text.rsplit(self.separator, after)[-after], self.separator)
        return _restored(text.split(self.separator, place + 1)[place], self.separator)

    def down(self, column: int) -> Iterator[str]:
        return (self.cell(row, column) for row in range(len(self)))

    def part(self, rows: Iterable[int], columns: Iterable[int]) -> "Rows":
        places = [self.places[column] for column in columns]
        return Rows([self.texts[row] for row in rows], self.separator, self.width, places)

    def cutter(self, columns: Sequence[int]) -> Callable[[str], str]:
        """From a row's string to a string of those columns alone."""
        separator, places = self.separator, [self.places[column] for column in columns]
        before, after = places[0], self.width - places[-1] - 1
        if places == list(range(before, places[-1] + 1)):
            return lambda text: text.split(separator, before)[-1].rsplit(separator, after)[0]
        pick = itemgetter(*places)
        return lambda text: separator.join(pick(text.split(separator)))
