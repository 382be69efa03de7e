"""The rows of all the files as one table of labels, with the entries that belong to them."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import PurePath

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from breakeven.readers.timings import cells, headings
from breakeven.readers.timings.records import (
    FILE,
    HEADING,
    Choices,
    Label,
    Source,
    UnfitRolesError,
    UnsettledError,
    Way,
    column_and_value,
)
from breakeven.readers.timings.table_source import UNKNOWN_UNIT
from helpers.errors import InputError, listed, option, suggest
from helpers.formats.text import find, fold, matches

_MOST_SIZES = 20_000  # distinct cells that are read as sizes


def keys_of(labels: Iterable[Label], rows: int) -> NDArray[np.intp]:
    """A number for each row, which rows share if they agree in every one of `labels`."""
    keys = np.zeros(rows, np.intp)
    for label in labels:
        keys = pd.factorize(keys * len(label.values) + label.codes)[0]
    return keys


class Sheet:
    def __init__(self, sources: Sequence[Source], choices: Choices) -> None:
        self.sources, self.files = sources, [source.name for source in sources]
        self.where = listed(self.files, 3)
        self.has_parameters = all(source.has_parameters for source in sources)
        self.aside = {name for source in sources for name in source.aside}
        counts = [source.rows for source in sources]
        self._starts = np.cumsum([0, *counts])
        self._origins = np.arange(self._starts[-1])  # each row's place among all that were read
        self.labels, self.entries = dict(sources[0].labels), sources[0].entries
        if len(sources) > 1:
            self._join(counts)
        self._keep_only(choices)
        self._refuse_unlike_units()
        if choices.work:
            self._divide_by(self.find(choices.work))

    def __len__(self) -> int:
        return len(self._origins)

    @property
    def noun(self) -> str:
        return "parameter" if self.has_parameters else "column"

    @cached_property
    def usable(self) -> NDArray[np.bool_]:
        """Of each entry."""
        return ~Label.of(self.entries.fault).where(bool)

    @property
    def is_rate(self) -> bool:
        return bool(headings.item_of(self.units[0]))

    @cached_property
    def is_wide(self) -> bool:
        return len(self.of_entries(HEADING).values) > 1

    def find(self, name: str) -> str:
        names = [*self.labels, *([HEADING] if self.sources[0].entries.heading.iloc[0] else [])]
        return names[find(name, names, self.where, self.noun)]

    def values(self, name: str) -> list[str]:
        return (self.of_entries(name) if name == HEADING else self.labels[name]).values

    def of_entries(self, name: str) -> Label:
        """A label, with a code for each entry."""
        if name == HEADING:
            return Label.of(self.entries.heading)
        codes, values = self.labels[name]
        return Label(codes[self.entries.row.to_numpy()], values)

    def keys(self, names: Iterable[str]) -> NDArray[np.intp]:
        """Of the rows. Every heading is in every row, so headings tell none apart."""
        return keys_of((self.labels[name] for name in names if name != HEADING), len(self))

    def source_of(self, row: int) -> tuple[Source, int]:
        at = int(np.searchsorted(self._starts, self._origins[row], "right")) - 1
        return self.sources[at], int(self._origins[row] - self._starts[at])

    def place(self, row: int) -> str:
        source, its_row = self.source_of(row)
        return source.place(its_row)

    def sizes(self, name: str) -> list[float | None]:
        """Of each of its values, by the decimal mark of the file that first has it."""
        values = self.values(name)
        if len(values) > _MOST_SIZES:
            return [None] * len(values)
        if name == HEADING or len({source.decimal for source in self.sources}) == 1:
            return [cells.size_of(value, self.sources[0].decimal) for value in values]
        firsts = np.unique(self.labels[name].codes, return_index=True)[1]
        marks = (self.source_of(row)[0].decimal for row in firsts)
        return list(map(cells.size_of, values, marks))

    def _join(self, counts: list[int]) -> None:
        spelling: dict[str, str] = {}
        by_source = [
            {spelling.setdefault(fold(name), name): label for name, label in x.labels.items()}
            for x in self.sources
        ]
        self.labels = {
            f"{name} column" if name == FILE else name: Label.joined(
                [
                    its.get(name) or Label.constant("", count)
                    for its, count in zip(by_source, counts, strict=True)
                ]
            )
            for name in spelling.values()
        }
        files = np.repeat(np.arange(len(counts)), counts)
        self.labels[FILE] = Label(files, _short_names(self.files))
        parts = zip(self.sources, self._starts, strict=False)
        shifted = [x.entries.assign(row=x.entries.row + start) for x, start in parts]
        self.entries = pd.concat(shifted, ignore_index=True)

    def _keep_only(self, choices: Choices) -> None:
        wanted: dict[str, set[str]] = {}
        for text in choices.only:
            name, value = column_and_value(text)
            if not name or value is None:
                example = option("only", "step=train")
                raise InputError(
                    f"{option('only', text)}: a name is missing. Write it as {example}"
                )
            values = self.values(name := self.find(name))
            if not (found := matches(value, values)):
                raise InputError(f"{self.where}: no {name} is {value!r}. {suggest(value, values)}")
            spellings = (x for x in values if not self.has_parameters and fold(x) == fold(value))
            wanted.setdefault(name, set()).update((values[at] for at in found), spellings)
        if not wanted:
            return
        kept = np.all([self.of_entries(x).where(its.__contains__) for x, its in wanted.items()], 0)
        if not kept.any():
            raise InputError(f"{self.where}: no timing fits every {option('only')}. Leave one out.")
        rows, renumbered = np.unique(self.entries.row.to_numpy()[kept], return_inverse=True)
        self.entries = self.entries[kept].assign(row=renumbered)
        self.labels = {name: label.at(rows) for name, label in self.labels.items()}
        self._origins = self._origins[rows]

    def _divide_by(self, name: str) -> None:
        """From times for unequal amounts of work to rates."""
        if self.is_rate:
            raise InputError(f"{self.where}: it holds rates already. Leave out {option('work')}.")
        values = self.values(name)
        amounts = np.array([cells.size_of(x, self.sources[0].decimal) for x in values], float)
        amounts = amounts[self.of_entries(name).codes]
        is_unread = ~(amounts > 0) & self.usable
        if is_unread.any():
            place = self.place(self.entries.row.iloc[int(is_unread.argmax())])
            raise UnfitRolesError(f"{place}, {self.noun} {name!r}: give an amount above zero.")
        times = self.entries[["mean_s", "deviation_s"]].div(amounts, axis=0)
        self.entries = self.entries.assign(mean_s=times.mean_s, deviation_s=times.deviation_s)
        self.units = [f"{name.replace('/', ' ')}/s"]

    def _refuse_unlike_units(self) -> None:
        """A time cannot be set against a rate, nor MB/s against GB/s."""
        usable = self.entries[self.usable]
        units = Label.of(usable.unit)
        self.units = units.values or ["s"]
        kinds = [x if x.startswith(UNKNOWN_UNIT) else headings.item_of(x) for x in units.values]
        if len(set(kinds)) < 2 and not any(x.startswith(UNKNOWN_UNIT) for x in kinds):
            return
        of_kind, rows = units.renamed(kinds), usable.row.to_numpy()
        telling = (
            name
            for name, label in self.labels.items()
            if name != FILE and len(label.values) > 1 and of_kind.follows(label.codes[rows])
        )
        name = min(telling, key=lambda name: len(self.labels[name].values), default=None)
        values = self.labels[name].values[:4] if name else []
        shown = listed(unit.removeprefix(UNKNOWN_UNIT) for unit in units.values)
        raise UnsettledError(
            f"{self.where}: the values are in {shown}. Give only times, or only one kind of rate.",
            [Way(f"you ask about {name} {x}", {"only": (f"{name}={x}",)}) for x in values],
        )


def _short_names(files: list[str]) -> list[str]:
    """As little of each path as tells them apart."""
    stems = [PurePath(file.removesuffix(".gz")).stem for file in files]
    folders = [PurePath(file).parent.name for file in files]
    distinct = (names for names in (stems, folders) if all(names) and len(set(names)) == len(files))
    return next(distinct, files)
