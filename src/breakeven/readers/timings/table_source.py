"""A table as a source, once it is known which columns hold its measure."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from breakeven.readers.timings import cells, headings, measures
from breakeven.readers.timings.columns import Columns
from breakeven.readers.timings.measures import Measure
from breakeven.readers.timings.records import (
    HEADING,
    NO_VALUE,
    ZERO_TIME,
    Choices,
    Label,
    Source,
    UnsettledError,
    Way,
    column_and_value,
)
from helpers.errors import InputError, option
from helpers.formats.durations import LONGEST_S, UNITS_S
from helpers.formats.numerals import read_numbers
from helpers.formats.text import fold, matches

Numbers = NDArray[np.float64]
_SHORTEST_S = 1e-30  # a rate's item may be one floating-point operation
_FOR_NO_VALUE = "Leave the cell empty if it was not timed, or write a word such as failed."
UNKNOWN_UNIT = "?"  # before a cell of the column of units that names none


def of_plain_table(columns: Columns, choices: Choices) -> Source:
    """Its headings and the options say what each column is."""
    measure = measures.chosen(columns, choices)
    roles = list(map(headings.role_of, columns.header))
    beside = [at for at in columns.numeric if columns.meaning(at).kind == "deviation"]
    by_name = {fold(columns.meaning(at).name): at for at in beside}
    spreads = [by_name.get(fold(columns.meaning(at).name)) for at in measure.columns]
    if spreads == [None]:
        spreads = [by_name.get("")]
    counted = next((at for at in columns.numeric if roles[at] == "count"), None)
    runs = None if counted is None else read_numbers(columns.table, [counted])[:, 0]
    found = source(columns, choices, measure, spreads=spreads, runs=runs)
    found.aside |= {
        columns.header[at]
        for at in columns.numeric
        if at in beside or columns.meaning(at).is_statistic
        if not headings.counts_failures(columns.header[at])
    }
    return found


def source(
    columns: Columns,
    choices: Choices,
    measure: Measure,
    *,
    unit: str | None = None,
    spreads: Collection[int | None] = (),
    runs: Numbers | None = None,
) -> Source:
    """`unit` is the one that a tool's layout fixes. `spreads` has the column with the deviation of
    each of the measure's, and `runs` the number behind each row's mean."""
    table, width = columns.table, len(measure.parts)
    values, decimal = cells.values_in(table, measure.columns, choices.decimal)
    units = _units(columns, measure, values, choices, unit)
    seconds = _seconds(columns, measure.columns, values, units)
    shares = values.deviations / np.where(values.numbers > 0, values.numbers, np.nan)
    if spreads and None not in spreads:
        shares = _shares(columns, [at for at in spreads if at is not None], values, units, decimal)
    named = {at for name in choices.labels for at in matches(name, columns.header)}
    for text in choices.failed:
        if (at := table.find(column_and_value(text)[0])) in measure.columns:
            raise InputError(
                f"{option('failed', text)}: {table.header[at]!r} is the measure. {_FOR_NO_VALUE}"
            )
    faults = _faults(columns.faults(named, choices.failed), values, seconds, len(measure.columns))
    starts = np.cumsum([0, *map(len, measure.parts)])[:-1]
    firsts = (np.arange(len(table))[:, None] * len(measure.columns) + starts).ravel()
    mean_s, deviation_s = (np.add.reduceat(x, firsts) for x in (seconds, seconds * shares))
    counts = np.full(len(table), choices.runs or 1.0) if runs is None else runs
    repeats = np.where(np.isfinite(deviation_s), np.repeat(np.nan_to_num(counts), width), 1)
    names = measures.names_of(columns, measure)
    entries = pd.DataFrame(
        {
            "row": np.repeat(np.arange(len(table)), width),
            "mean_s": mean_s,
            "deviation_s": np.nan_to_num(deviation_s),
            "repeats": repeats.clip(1, 1e12).round(),
            "unit": units.at(firsts).categorical(),
            "fault": _of_sums(faults, firsts).categorical(),
            "heading": _headings(names, len(table)).categorical(),
            "threads": 1.0,
        },
        copy=False,
    )
    titles = measures.titles_of(columns, measure)
    found = Source(table.name, ", ".join(titles[:4]), {}, entries, table.row_place)
    found.measure += ", …" if width > 4 else ""
    found.labels, found.aside = _labels(columns, set(measure.columns), named)
    found.leading = set(columns.header[: min(measure.columns)])
    found.decimal, found.doubt = decimal, measure.doubt
    has_a_size = choices.size or "size" in map(headings.role_of, columns.header)
    found.heading_role = "size" if measures.are_sizes(names) and not has_a_size else "device"
    if np.isfinite(deviation_s).any() and runs is None and not choices.runs:
        found.cautions.append(
            f"{table.name} gives deviations, but not the number of runs behind them, so each row "
            f"counts as a single figure. Give it with {option('runs')}."
        )
    return found


def _headings(names: list[str], rows: int) -> Label:
    if len(names) == 1 or measures.are_runs(names):
        return Label.constant("", rows * len(names))
    return Label.of(names).at(np.tile(np.arange(len(names)), rows))


def _labels(
    columns: Columns, measured: set[int], named: set[int]
) -> tuple[dict[str, Label], set[str]]:
    """Every other column, and those among them that say nothing of what was timed."""
    labels, aside = {}, set()
    for at, title in enumerate(columns.header):
        if at in measured:
            continue
        title = f"{title} column" if title == HEADING else title
        if title in labels:
            columns.table.find(title)  # which refuses a name that is doubled
        labels[title] = columns.labels[at]
        is_told = at in columns.failures or at == columns.unit_column
        is_told |= bool(title) and headings.role_of(title) in ("repeat", "count", "remark")
        is_an_index = not title and at in columns.numeric
        is_a_name = headings.role_of(title) == "repeat" and at not in columns.numeric
        if is_a_name and not measures.are_runs(labels[title].values):
            continue  # as under `run`: baseline, tuned
        if at not in named and (is_told or is_an_index):
            aside.add(title)
    return labels, aside


def _units(
    columns: Columns, measure: Measure, values: cells.Values, choices: Choices, fixed: str | None
) -> Label:
    """Each value's: from its cell, or else its heading, the column of units, or the option."""
    table, width = columns.table, len(measure.columns)
    stated = [fixed or _stated(columns, at, measure.is_rate, choices) for at in measure.columns]
    by_column = Label.of(stated).at(np.tile(np.arange(width), len(table)))
    if columns.unit_column is None:
        given = f"items/{choices.unit or 's'}" if measure.is_rate else choices.unit or ""
        by_row = Label.constant(given, len(values.numbers))
    else:
        written = columns.labels[columns.unit_column]
        by_row = written.renamed(cells.unit_of(x) or UNKNOWN_UNIT + x for x in written.values)
        by_row = by_row.at(np.repeat(np.arange(len(table)), width))
    units = _or(_or(values.units, by_column), by_row)
    if (lacking := units.where(lambda unit: not unit) & ~np.isnan(values.numbers)).any():
        title = columns.header[measure.columns[int(lacking.argmax()) % width]]
        raise UnsettledError(
            f"{table.header_place()}: nothing says what unit {title!r} is in.",
            [Way(f"the unit is {unit}", {"unit": unit}) for unit in ("s", "ms")],
        )
    for unit in units.values:
        subject = f"{table.name}: {unit} is the unit of"
        if choices.time and headings.item_of(unit):
            raise measures.wrong_way_up(subject, "rate", choices.time[0])
        if choices.rate and unit in UNITS_S:
            raise measures.wrong_way_up(subject, "time", choices.rate[0])
    return units


def _stated(columns: Columns, at: int, is_rate: bool, choices: Choices) -> str:
    meaning = headings.meaning_of(columns.header[at])
    if meaning.unit and choices.unit and meaning.unit != choices.unit:
        kind = "a rate per" if is_rate else "a time in"
        raise InputError(
            f"{columns.table.place(-1, at)}: its name says {kind} {meaning.unit}, and "
            f"{option('unit')} says {choices.unit}. Change one of them."
        )
    if not is_rate:
        return meaning.unit or ""
    is_told = meaning.unit or (meaning.kind == "rate" and columns.unit_column is None)
    return f"{meaning.item}/{meaning.unit or choices.unit or 's'}" if is_told else ""


def _or(first: Label, second: Label) -> Label:
    """The first's value, or where that is empty the second's."""
    if first.values == [""] or "" not in first.values:
        return second if first.values == [""] else first
    codes = np.where(first.where(bool), first.codes, second.codes + len(first.values))
    return Label.of([*first.values, *second.values]).at(codes)


def _unit_seconds(units: Label) -> Numbers:
    scales = [UNITS_S.get(unit.rpartition("/")[2], np.nan) for unit in units.values]
    return np.array(scales)[units.codes]


def _seconds(columns: Columns, chosen: list[int], values: cells.Values, units: Label) -> Numbers:
    """Of one run, or for a rate of one item."""
    numbers, unit_s = values.numbers, _unit_seconds(units)
    with np.errstate(divide="ignore", over="ignore"):
        seconds = np.where(units.where(lambda x: "/" in x), unit_s / numbers, unit_s * numbers)
    is_absurd = (numbers != 0) & ((seconds < _SHORTEST_S) | (seconds > LONGEST_S))
    if is_absurd.any():
        row, at = divmod(int(is_absurd.argmax()), len(chosen))
        kind = "rate" if "/" in units.values[units.codes[is_absurd.argmax()]] else "time"
        cell = columns.table.grid[row, chosen[at]]
        raise columns.table.error(row, chosen[at], f"{cell!r} cannot be a {kind}. {_FOR_NO_VALUE}")
    return seconds


def _shares(
    columns: Columns, spreads: list[int], means: cells.Values, units: Label, decimal: str
) -> Numbers:
    """Each deviation over its mean. It has the mean's unit, unless it states its own."""
    values, _ = cells.values_in(columns.table, spreads, decimal)
    stated = [headings.meaning_of(columns.header[at]).unit or "" for at in spreads]
    by_column = Label.of(stated).at(np.tile(np.arange(len(spreads)), len(columns.table)))
    own_s = _unit_seconds(_or(_or(values.units, by_column), units))
    scale = np.where(units.where(lambda unit: "/" in unit), 1, own_s / _unit_seconds(units))
    return np.abs(values.numbers) * scale / np.where(means.numbers > 0, means.numbers, np.nan)


def _faults(of_rows: Label, values: cells.Values, seconds: Numbers, width: int) -> Label:
    words = values.failures.renamed(x and f"has {x} for its value" for x in values.failures.values)
    kinds = ["", NO_VALUE, ZERO_TIME, "has a rate of zero"]
    tests = [np.isnan(values.numbers), seconds == 0, np.isinf(seconds)]
    by_value = Label(np.select(tests, [1, 2, 3], 0), kinds)
    return _or(_or(of_rows.at(np.repeat(np.arange(len(of_rows.codes)), width)), words), by_value)


def _of_sums(faults: Label, firsts: Any) -> Label:
    """A sum has the fault of any of its parts, but one of them may take no time."""
    if len(firsts) == len(faults.codes):
        return faults
    ranked = sorted(
        {"", *faults.values}, key=lambda fault: (fault != ZERO_TIME, fault != "", fault)
    )
    ranks = np.array([ranked.index(fault) for fault in faults.values])[faults.codes]
    return Label(np.maximum.reduceat(ranks, firsts), ranked)
