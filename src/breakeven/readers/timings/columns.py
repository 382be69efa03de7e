"""A table's columns, sorted once by what their cells hold, however many readings are tried."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from breakeven.readers.timings import cells, headings
from breakeven.readers.timings.headings import Meaning
from breakeven.readers.timings.records import Label, UnsettledError, Way, column_and_value
from helpers.errors import listed
from helpers.formats.tables import Table
from helpers.formats.text import fold, is_missing, is_number

_SAMPLE = 20  # distinct cells that show what a column holds
_SUCCESS = {"ok", "pass", "passed", "success", "succeeded", "completed"}
_FINISHED = _SUCCESS | {"cached", "done", "finished"}  # which elsewhere may name a contender
FAILURE = {"fail", "failed", "failure", "error", "timeout", "oom", "crash", "crashed", "killed"}
YES, NO = {"true", "yes", "1"}, {"false", "no", "0"}
_ASKS_IF_GOOD = {"ok", "verified", "passed", "success", "valid", "correct"}
_ASKS_IF_BAD = {"exit", "exitcode", "returncode", "rc", "failed", "timedout"}


class Columns:
    def __init__(self, table: Table) -> None:
        self.table, self.header = table, table.header
        self.labels = [Label.of(table.grid[:, at]) for at in range(len(self.header))]

    @cached_property
    def samples(self) -> list[list[cells.Cell]]:
        """Some of each column's cells, of those that hold digits."""
        found = ([cells.parsed(text) for text in label.values[:_SAMPLE]] for label in self.labels)
        return [[cell for cell in its if cell.number or cell.unit] for its in found]

    @cached_property
    def numeric(self) -> list[int]:
        """Those that hold mostly numbers, with a unit of time or of rate or without."""
        return [
            at
            for at, its in enumerate(self.samples)
            if 2 * sum(bool(cell.unit) or is_number(cell.number) for cell in its) > len(its)
        ]

    @cached_property
    def unit_column(self) -> int | None:
        titles = [" ".join(headings.words_of(title)).casefold() for title in self.header]
        named = (at for at, title in enumerate(titles) if title in ("unit", "units", "time unit"))
        return next((at for at in named if any(map(cells.unit_of, self.labels[at].values))), None)

    def meaning(self, at: int) -> Meaning:
        """By its heading, unless its cells have units, which tell more surely."""
        meaning = headings.meaning_of(self.header[at])
        units = [cell.unit for cell in self.samples[at] if cell.unit]
        if not units or meaning.kind == "deviation":
            return meaning
        return meaning._replace(kind="rate" if headings.item_of(units[0]) else "time")

    @cached_property
    def failures(self) -> dict[int, list[str]]:
        """The columns that say how each run ended, with the values that are no success."""
        found = {at: self._failures_in(at) for at in range(len(self.header))}
        return {at: values for at, values in found.items() if values is not None}

    def _failures_in(self, at: int) -> list[str] | None:
        """Tools have endless words for failure and few for success, so all others are failures."""
        title = "".join(headings.words_of(self.header[at])).casefold()
        held = [text for text in self.labels[at].values[:1000] if not is_missing(text)]
        words = {text.casefold() for text in held}
        has_numbers = any(x.unit or is_number(x.number.rstrip("%")) for x in self.samples[at])
        if title in _ASKS_IF_BAD or (title == "error" and not has_numbers):
            good = NO | {"0:0", "0.0"}
        elif title in _ASKS_IF_GOOD:
            good = YES | _FINISHED
        elif title == "status" and (len(words) > 1 or words & (FAILURE | NO - {"0"})):
            good = _FINISHED | (YES - {"1"}) | {"200"}
        elif has_numbers or headings.role_of(self.header[at]) in ("device", "case"):
            return None
        elif words & _SUCCESS:
            good = _FINISHED
        elif words & FAILURE:
            good = words - FAILURE
        else:
            return None
        return [text for text in self.labels[at].values if _is_failure(text, good)]

    def faults(self, but: set[int], failed: Sequence[str]) -> Label:
        """For each row, why it failed, or nothing. `failed` is the option."""
        found = {at: values for at, values in self.failures.items() if at not in but}
        for at, values in found.items():
            if len(values) == len(self.labels[at].values) > 1:
                title = self.header[at]
                raise UnsettledError(
                    f"{self.table.place(-1, at)}: none of {listed(values)} is a word for success.",
                    [
                        Way(
                            f"only {good} is a success",
                            {"failed": tuple(f"{title}={x}" for x in values if x != good)},
                        )
                        for good in values[:3]
                    ],
                )
        for text in failed:
            name, value = column_and_value(text)
            values = self.labels[at := self.table.find(name)].values
            if value is None:
                marks = [x for x in values if not is_nothing(x)]
            else:
                marks = [x for x in values if fold(x) == fold(value)]
            found[at] = [*found.get(at, []), *marks]
        faults = np.full(len(self.table), "", object)
        for at, values in found.items():
            label = self.labels[at]
            texts = [f"has {text} under {self.header[at]!r}" for text in label.values]
            rows = label.where(set(values).__contains__)
            faults[rows] = np.array(texts, object)[label.codes[rows]]
        return Label.of(faults)


def is_nothing(text: str) -> bool:
    """Whether it is blank, false or zero."""
    return is_missing(text) or text.casefold() in NO or not text.strip("0.,% ")


def _is_failure(text: str, good: set[str]) -> bool:
    return not is_missing(text) and text.casefold() not in good
