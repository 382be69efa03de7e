"""The cells of a table of timings: sizes, and values with or without their unit."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from breakeven.readers.timings import headings
from breakeven.readers.timings.records import Label, UnsettledError, Way
from helpers.errors import ChoiceError
from helpers.formats import durations
from helpers.formats.numerals import NotANumberError, decimal_mark, may_be_versions, read_numbers
from helpers.formats.tables import Table
from helpers.formats.text import CURRENCY_SIGNS, decimal_marks, is_missing, is_number

_MULTIPLES = {"": 0, "k": 1, "m": 2, "g": 3, "t": 4}
_SIZE = re.compile(r"(\d+\.?\d*(?:e[+-]?\d+)?|\.\d+)(?:([kmgt])(i?))?b?", re.ASCII)
_POWER = re.compile(r"(\d{1,2})(?:\^|\*\*)(\d{1,2})", re.ASCII)
_WITH_UNIT = re.compile(r"(.*[\d.]) ?([^\W\d][^\d]*)")
_IN_HOURS = re.compile(r"(?i)h:mm?(?![m:])|\bhours\b")  # a heading, under which 1:30 is no m:s
_LONGEST, _HEAD_ROWS = 80, 20


class Cell(NamedTuple):
    number: str = ""
    unit: str = ""
    deviation: str = ""  # as in 12.3 ± 0.4
    clock_s: float = np.nan  # of a duration such as 12m 5s, which has no one number
    failure: str = ""  # words that stand in place of a value, such as OOM or >600


class Values(NamedTuple):
    """Of some columns, row after row."""

    numbers: NDArray[np.float64]
    deviations: NDArray[np.float64]
    units: Label
    failures: Label


@cache
def unit_of(text: str) -> str:
    """`ms` for a time such as `ms/op`, and `ops/s` for a rate. Empty for any other text."""
    if unit := durations.unit_named(text):
        return unit
    meaning = headings.meaning_of(text)
    if meaning.kind == "rate":
        return f"{meaning.item}/{meaning.unit or 's'}"
    return meaning.unit or "" if meaning.kind == "time" else ""


def parsed(text: str) -> Cell:
    if is_missing(text := text.lstrip("~≈ ")):
        return Cell()
    if is_number(text) or len(text) > _LONGEST:
        return Cell(text)
    if text.startswith(">") or not any(map(str.isdigit, text)):
        return Cell(failure=text)
    value, sign, deviation = (part.strip() for part in text.partition("±"))
    if sign:
        mean, spread = parsed(value), parsed(deviation)
        if mean.unit in ("", spread.unit):
            return Cell(mean.number, spread.unit, spread.number)
        return mean
    if (found := _WITH_UNIT.fullmatch(text)) and is_number(found[1]) and unit_of(found[2]):
        return Cell(found[1], unit_of(found[2]))
    seconds = durations.seconds_in(text.replace(",", "."))
    return Cell(text) if seconds is None else Cell(unit="s", clock_s=seconds)


def values_in(table: Table, columns: Sequence[int], mark: str | None) -> tuple[Values, str]:
    """With the decimal mark that they have."""
    count = len(table) * len(columns)
    blank = Label.constant("", count)
    if not any(parsed(cell).unit for cell in table.grid[0, list(columns)]):
        with suppress(NotANumberError):  # plain numbers are the rule, and are read far sooner
            plain_mark = mark or _mark(table, columns, table)
            numbers = read_numbers(table, columns, plain_mark).ravel()
            return Values(numbers, np.full(count, np.nan), blank, blank), plain_mark
    texts = Label.of(table.grid[:, list(columns)].ravel())
    if all(_IN_HOURS.search(table.header[column]) for column in columns):
        texts = texts.renamed(f"{x}:00" if x.count(":") == 1 else x for x in texts.values)
    numerals, units, deviations, clocks_s, failures = zip(*map(parsed, texts.values), strict=True)

    def with_cells(cells: Sequence[str]) -> Table:
        grid = np.array(cells, object)[texts.codes].reshape(len(table), -1)
        titles = [table.header[column] for column in columns]
        return replace(table, cells=pd.DataFrame(grid, table.cells.index, titles, dtype=object))

    bare, every = with_cells(numerals), range(len(columns))
    mark = mark or _mark(bare, every, table)
    numbers = np.fmax(read_numbers(bare, every, mark).ravel(), np.array(clocks_s)[texts.codes])
    spreads = read_numbers(with_cells(deviations), every, mark).ravel()
    return Values(numbers, spreads, texts.renamed(units), texts.renamed(failures)), mark


def _mark(table: Table, columns: Sequence[int], whole: Table) -> str:
    """The values tell it if they can, and else the other numbers of the `whole` table."""
    try:
        mark = decimal_mark(table, columns)
    except ChoiceError as doubt:
        if told := _mark_elsewhere(whole):
            return told
        ways = [Way(f"the decimal mark is {x!r}", {"decimal": x}) for x in ".,"]
        raise UnsettledError(doubt.problem, ways) from None
    cells = table.grid[:, list(columns)].ravel().tolist()
    if mark == "," or table.separator == "," or "." in "".join(cells):
        return mark
    return _mark_elsewhere(whole) or ("," if table.separator == ";" else ".")


def _mark_elsewhere(table: Table) -> str | None:
    for column in range(len(table.header)):
        numbers = (
            parsed(text.strip(CURRENCY_SIGNS + " ")).number
            for text in table.grid[:_HEAD_ROWS, column]
        )
        marks = next((its for its in map(decimal_marks, numbers) if len(its) == 1), None)
        if marks and not may_be_versions(table, column):
            return marks[0]
    return None


def size_of(text: str, decimal: str = ".") -> float | None:
    """1000, 1e3, 1,000, 1k, 4KiB or 2^10, as a number. None for anything else."""
    tidy = re.sub(r"[\s'’]", "", text[:_LONGEST].casefold())
    thousands = "," if decimal == "." else "."
    if re.fullmatch(rf"[1-9]\d{{0,2}}([{thousands}]\d{{3}})+", tidy):
        tidy = tidy.replace(thousands, "")
    if power := _POWER.fullmatch(tidy):
        return float(int(power[1]) ** int(power[2]))
    if not (match := _SIZE.fullmatch(tidy.replace(decimal, "."))):
        return None
    size: float = float(match[1]) * (1024 if match[3] else 1000) ** _MULTIPLES[match[2] or ""]
    return size if size < 1e300 else None
