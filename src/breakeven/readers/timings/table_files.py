"""A table of timings as labelled entries, in long or wide form.

A long table has one column of times. A wide one has several, whose headings are contenders
(`cpu_ms, gpu_ms`), sizes (`1000, 2000`) or repeats (`run1, run2`).
"""

import math
from dataclasses import replace
from functools import cached_property

from breakeven.readers.timings import benchmark_files, vocabulary
from breakeven.readers.timings.records import NO_TIME, ZERO_TIME, Choices, Entry, Source, Times
from breakeven.readers.timings.vocabulary import UNITS_S, has, is_only
from helpers.errors import ChoiceError, InputError, listed, option
from helpers.formats.numerals import decimal_mark, may_be_versions, read_numbers
from helpers.formats.tables import Table
from helpers.formats.text import fold, is_missing, is_number, matches

HEADING = "heading"  # the label that says which column of a wide table a time came from


def from_table(table: Table, choices: Choices) -> Source:
    titles = {fold(title) for title in table.header}
    if {"command", "mean", "stddev", "user", "system"} <= titles:
        return benchmark_files.hyperfine(table.name, _hyperfine_results(table, choices), choices)
    if {"name", "iterations", "real_time", "cpu_time", "time_unit"} <= titles:
        return benchmark_files.google_benchmark(table.name, _google_records(table), choices)
    return _Reader(table, choices).source()


def _hyperfine_results(table: Table, choices: Choices) -> list[benchmark_files.Record]:
    columns = [table.find("mean"), table.find("stddev")]
    numbers = read_numbers(table, columns, choices.decimal or _mark(table, columns, []))
    parameters = {
        title.removeprefix("parameter_"): table.column(column)
        for column, title in enumerate(table.header)
        if title.startswith("parameter_")
    }
    return [
        {
            "command": command,
            "mean": numbers[row, 0],
            "stddev": 0 if math.isnan(numbers[row, 1]) else numbers[row, 1],
            "parameters": {name: values[row] for name, values in parameters.items()},
            "place": table.row_place(row),
        }
        for row, command in enumerate(table.column(table.find("command")))
    ]


def _google_records(table: Table) -> list[benchmark_files.Record]:
    titles = [fold(title) for title in table.header]
    records = [dict(zip(titles, cells, strict=True)) for cells in table.grid]
    return [
        record | {"place": table.row_place(row), "error_occurred": not record["real_time"]}
        for row, record in enumerate(records)
    ]


def _mark(table: Table, times: list[int], others: list[int]) -> str:
    """The decimal mark. The times tell it if they can, and else the other numbers."""
    try:
        if any(mark in cell for column in times for cell in table.column(column) for mark in ".,"):
            return decimal_mark(table, times)
    except ChoiceError:
        return decimal_mark(table, [*times, *(x for x in others if not may_be_versions(table, x))])
    return "." if table.separator == "," else decimal_mark(table, others)


def _is_numeric(cells: list[str]) -> bool:
    """Whether most of what the cells hold is numbers, with a unit of time or without."""
    held = [cell for cell in cells[:1000] if not is_missing(cell) and not _is_failure(cell)]
    return 2 * sum(is_number(vocabulary.split_unit(cell)[0]) for cell in held) > len(held)


def _counts_up(cells: list[str]) -> bool:
    held = set(cells)
    runs = ({str(first + step) for step in range(len(held))} for first in (0, 1))
    return len(held) > 1 and held in runs


def _is_failure(cell: str) -> bool:
    return fold(cell) in vocabulary.FAILURE | {"timed out", "out of memory"}


class _Reader:
    """Sorts a table's columns into times, what describes those, and labels."""

    def __init__(self, table: Table, choices: Choices) -> None:
        self.table, self.choices, self.header = table, choices, table.header
        self.cells = [table.column(column) for column in range(len(table.header))]
        self.numeric = [column for column, cells in enumerate(self.cells) if _is_numeric(cells)]
        named = [choices.size or "", *choices.device, *choices.pool, *choices.sum]
        named += [name for name, _ in choices.only]
        self.named = {column for name in named if name for column in matches(name, self.header)}
        self.times = self._time_columns()
        self.unit_column = self._first(frozenset({"unit", "units", "time"}), numeric=False)
        self.count_column = self._first(vocabulary.COUNT, numeric=True)
        self.spreads = {column: self._spread_of(column) for column in self.times}

    def source(self) -> Source:
        source = Source(self.table.name, [], decimal=self._decimal())
        labels = {self.header[column]: self.table.labels(column) for column in self._labelling()}
        source.results = {self.header[c] for c in self._labelling() if self._looks_measured(c)}
        faults = self._row_faults()
        columns = {column: self._times_in(column, source) for column in self.times}
        headings = self._headings()
        for row in range(len(self.table)):
            of_row = {name: values[row] for name, values in labels.items()}
            for column, found in columns.items():
                if (times := faults[row] or found[row]) is not None:
                    both, place = of_row | headings[column], self.table.row_place(row)
                    entry = (None, times) if isinstance(times, str) else (times, "")
                    source.entries.append(Entry(both, place, *entry))
        return source

    def _time_columns(self) -> list[int]:
        if self.choices.time:
            chosen = list(dict.fromkeys(map(self.table.find, self.choices.time)))
            self._refuse_a_rate(chosen)
            return chosen
        free = [c for c in self.numeric if c not in self.named and self.header[c]]
        if exact := matches("seconds", self.header):
            return [self.table.find(self.header[exact[0]])]
        timed = [
            column
            for column in free
            if vocabulary.is_time(self.header[column])
            or any(vocabulary.split_unit(cell)[1] for cell in self.cells[column][:20])
        ]
        means = [column for column in timed if not has(self.header[column], frozenset({"median"}))]
        found = means or timed or [column for column in free if self._may_be_unnamed_time(column)]
        if not found:
            self._refuse_a_rate(free)
            raise InputError(
                f"{self.table.header_place()}: no column of times among {listed(self.header)}. "
                f"Name one `seconds`, or say which with {option('time')}."
            )
        has_devices = self.choices.device or any(
            has(title, vocabulary.DEVICE) and column not in found
            for column, title in enumerate(self.header)
        )
        has_a_role = matches(HEADING, [*self.choices.device, *self.choices.sum])
        may_be_long = has_devices or (not timed and self._has_unnamed_labels())
        if may_be_long and not has_a_role and self._headings_are(found) == HEADING:
            titles = [self.header[column] for column in found]
            example = option("time", titles[0 if timed else -1])
            wide = "" if has_devices else "; give more than one if each is a contender's"
            raise InputError(
                f"{self.table.header_place()}: the time may be any of {listed(map(repr, titles))}. "
                f"Say which, as in {example}{wide}."
            )
        if not timed and (counters := [x for x in found if _counts_up(self.cells[x])]):
            title = self.header[counters[0]]
            raise InputError(
                f"{self.table.place(-1, counters[0])}: its numbers count up, as those of repeats "
                f"do. If they are that, give {option('pool', title)}. If they are times, name "
                f"each column of times with {option('time')}."
            )
        return found

    def _has_unnamed_labels(self) -> bool:
        """Whether a column of text varies, and neither its name nor an option says what it is."""
        known = vocabulary.SIZE | vocabulary.REMARK | vocabulary.STATUS | vocabulary.REPEAT
        return any(
            column not in (*self.numeric, *self.named)
            and not has(self.header[column], known | {"unit", "units"})
            and len(set(cells)) > 1
            for column, cells in enumerate(self.cells)
        )

    def _refuse_a_rate(self, columns: list[int]) -> None:
        """Read as a time, it would give the opposite answer."""
        for column in columns:
            if vocabulary.is_rate(self.header[column]):
                raise InputError(
                    f"{self.table.place(-1, column)}: by its name this is a rate, where more is "
                    "faster, and only times can be compared. Add a column `seconds` with the time "
                    "of one item, which is 1 / rate."
                )

    def _may_be_unnamed_time(self, column: int) -> bool:
        """For a table such as `n, cpu, gpu`, where no heading says that it is a time."""
        title = self.header[column]
        others = vocabulary.SIZE | vocabulary.RESULT | vocabulary.RESOURCE | vocabulary.NOT_A_MEAN
        is_first = column == 0 and not self.choices.size and len(self.numeric) > 2
        counts_repeats = is_only(title, vocabulary.REPEAT) and not title[-1].isdigit()
        return not (has(title, others | vocabulary.COUNT) or is_first or counts_repeats)

    def _headings_are(self, columns: list[int]) -> str | None:
        """The label that the headings of these times give: the size, a contender, or none."""
        stems = [vocabulary.stem(self.header[column]) for column in columns]
        if len(columns) == 1 or all(is_only(stem, vocabulary.REPEAT | {"t"}) for stem in stems):
            return None
        if all(vocabulary.size_of(stem) is not None for stem in stems):
            has_size = self.choices.size or any(has(t, vocabulary.SIZE) for t in self.header)
            return HEADING if has_size else "size"
        return HEADING

    def _headings(self) -> dict[int, dict[str, str]]:
        if (label := self._headings_are(self.times)) is None:
            return {column: {} for column in self.times}
        titles = [self.header[column] for column in self.times]
        if len(set(titles)) < len(titles):
            self.table.find(max(titles, key=titles.count))  # which refuses a name that is doubled
        stems = [vocabulary.stem(title) for title in titles]
        names = stems if all(stems) and len(set(stems)) == len(stems) else titles
        return {column: {label: name} for column, name in zip(self.times, names, strict=True)}

    def _first(self, kind: frozenset[str], *, numeric: bool) -> int | None:
        for column, title in enumerate(self.header):
            is_free = column not in self.times and column not in self.named
            is_such = is_free and (column in self.numeric) == numeric and is_only(title, kind)
            if is_such and (numeric or vocabulary.unit_named(self.cells[column][0])):
                return column
        return None

    def _spread_of(self, time: int) -> int | None:
        """The column with the standard deviation of a column of means."""
        stem = fold(vocabulary.stem(self.header[time]))
        for column in self.numeric:
            title = self.header[column]
            if has(title, vocabulary.SPREAD) and fold(vocabulary.stem(title)) == stem:
                return column
        return None

    def _labelling(self) -> list[int]:
        """The columns that may say what was timed."""
        unsaid = vocabulary.REPEAT | vocabulary.REMARK | vocabulary.STATUS

        def labels(column: int, title: str) -> bool:
            if column in (*self.times, self.unit_column, self.count_column):
                return False
            is_statistic = has(title, vocabulary.NOT_A_MEAN | vocabulary.RESULT | {"min"})
            is_measured = column in self.numeric and (vocabulary.is_time(title) or is_statistic)
            is_aside = is_only(title, unsaid) or has(title, vocabulary.REMARK) or _is_exit(title)
            is_index = not title and column in self.numeric
            return column in self.named or not (is_measured or is_aside or is_index)

        columns = [column for column, title in enumerate(self.header) if labels(column, title)]
        for column in columns:
            self.table.find(self.header[column])  # which refuses a name that is doubled
        return columns

    def _looks_measured(self, column: int) -> bool:
        """Numbers that seldom recur were measured, unless they are small and whole, like counts."""
        distinct = set(self.cells[column])
        if column in self.named or 2 * len(distinct) <= len(self.table):
            return False
        if column not in self.numeric:
            is_an_identifier = len(distinct) == len(self.table) > 12
            return is_an_identifier and not has(self.header[column], vocabulary.DEVICE)
        return not all(cell.isdigit() and len(cell) <= 3 for cell in distinct)

    def _decimal(self) -> str:
        others = [column for column in self.numeric if column not in self.times]
        return self.choices.decimal or _mark(self._bare, self.times, others)

    @cached_property
    def _bare(self) -> Table:
        """The table with the times' units, and words such as OOM, taken out of their cells."""
        described = {*self.times, *self.spreads.values()}
        if not any(c[-1:].isalpha() for at in described if at is not None for c in self.cells[at]):
            return self.table

        def bare(cell: str) -> str:
            return "" if _is_failure(cell) else vocabulary.split_unit(cell)[0]

        cells = self.table.cells.copy()
        for column in described - {None}:
            cells.iloc[:, column] = cells.iloc[:, column].map(bare).astype(object)
        return replace(self.table, cells=cells)

    def _row_faults(self) -> list[str]:
        faults = [""] * len(self.table)
        for column, title in enumerate(self.header):
            is_status, is_exit = is_only(title, vocabulary.STATUS), _is_exit(title)
            if column not in self.named and (is_status or is_exit):
                for row, cell in enumerate(self.cells[column]):
                    if _is_failure(cell) if is_status else cell not in ("", "0"):
                        faults[row] = f"has {cell} under {title!r}"
        return faults

    def _times_in(self, column: int, source: Source) -> list[Times | str | None]:
        """For each row: its times, or why it has none, or None for a gap in a wide table."""
        means = self._seconds_in(column, column, source.decimal)
        repeats: list[float] = [self.choices.runs or 1] * len(means)
        deviations = [0.0] * len(means)
        if (spread := self.spreads[column]) is not None:
            deviations = self._seconds_in(spread, column, source.decimal)
            if self.count_column is not None:
                counts = read_numbers(self.table, [self.count_column], source.decimal)
                repeats = counts[:, 0].tolist()
            elif not self.choices.runs:
                source.cautions = [
                    f"{source.name} gives deviations, but not the number of runs behind them, so "
                    f"each row counts as one. Give it with {option('runs')}."
                ]
        found: list[Times | str | None] = []
        for cell, mean_s, count, deviation_s in zip(
            self.cells[column], means, repeats, deviations, strict=True
        ):
            if math.isnan(mean_s):
                gap = NO_TIME if len(self.times) == 1 else None
                found.append(gap if is_missing(cell) else f"has {cell} for a time")
            elif mean_s == 0:
                found.append(ZERO_TIME)
            elif spread is not None and 2 <= count < math.inf and not math.isnan(deviation_s):
                found.append(Times(int(count), mean_s, deviation_s))
            else:
                found.append(Times(1, mean_s))
        return found

    def _seconds_in(self, column: int, time: int, decimal: str) -> list[float]:
        """A column in seconds. One of deviations may take its unit from its column of `time`."""
        numbers = read_numbers(self._bare, [column], decimal)[:, 0].tolist()
        stated = vocabulary.unit_in(self.header[column]) or vocabulary.unit_in(self.header[time])
        if stated and self.choices.unit and stated != self.choices.unit:
            raise InputError(
                f"{self.table.place(-1, column)}: its name says {stated}, and "
                f"{option('unit')} says {self.choices.unit}. Change one of them."
            )
        seconds = []
        for row, (cell, number) in enumerate(zip(self.cells[column], numbers, strict=True)):
            if math.isnan(number):
                seconds.append(number)
                continue
            unit = vocabulary.split_unit(cell)[1] or stated or self._unit_of(row, column)
            if not 0 <= number * UNITS_S[unit] < benchmark_files.LONGEST_S:
                raise self.table.error(row, column, f"{cell!r} cannot be a time. Mend the row.")
            seconds.append(number * UNITS_S[unit])
        return seconds

    def _unit_of(self, row: int, column: int) -> str:
        if self.unit_column is not None:
            cell = self.cells[self.unit_column][row]
            if unit := vocabulary.unit_named(cell):
                return unit
            problem = f"{cell!r} is no unit of time. Use one of {listed(UNITS_S)}."
            raise self.table.error(row, self.unit_column, problem)
        if self.choices.unit:
            return self.choices.unit
        raise InputError(
            f"{self.table.place(row, column)}: the unit of this time may be any of "
            f"{listed(UNITS_S)}. Say which, as in {option('unit', 'ms')}."
        )


def _is_exit(title: str) -> bool:
    return "".join(vocabulary.words_of(title)) in ("exit", "exitcode", "returncode", "rc")
