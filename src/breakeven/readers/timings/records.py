"""What the readers of timings pass to each other, and what they give back."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from breakeven.readers.timings import headings
from helpers.errors import InputError
from helpers.formats.text import is_number

FILE = "file"  # the label that says which of several files a row came from
HEADING = "heading"  # and which column of a wide table a value came from
NO_VALUE, ZERO_TIME = "has no value", "has a time of zero"  # faults of the record, not of the run


def column_and_value(text: str) -> tuple[str, str | None]:
    """Of COLUMN=VALUE. Without the sign there is no value."""
    column, sign, value = text.partition("=")
    return column.strip(), value.strip() if sign else None


@dataclass(frozen=True)
class Choices:
    """What a file may leave open. Each is an option of `breakeven compare` or `scale`."""

    time: tuple[str, ...] = ()
    rate: tuple[str, ...] = ()
    unit: str | None = None
    device: tuple[str, ...] = ()
    count: str | None = None  # the column of nodes, which names the contenders of `scale`
    size: str | None = None
    case: tuple[str, ...] = ()
    only: tuple[str, ...] = ()  # each as COLUMN=VALUE
    pool: tuple[str, ...] = ()
    sum: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()  # each as COLUMN, or COLUMN=VALUE
    work: str | None = None
    price_column: str | None = None
    runs: int | None = None
    decimal: str | None = None
    sheet: str | None = None

    @property
    def labels(self) -> list[str]:
        """The columns that are given a role other than the measure."""
        single = [name for name in (self.count, self.size, self.work, self.price_column) if name]
        kept = [column_and_value(text)[0] for text in (*self.only, *self.failed)]
        return [*self.device, *self.case, *self.pool, *self.sum, *self.ignore, *single, *kept]

    @property
    def failure_columns(self) -> list[str]:
        return [column_and_value(text)[0] for text in self.failed]

    def plus(self, options: Mapping[str, Any]) -> "Choices":
        """An option that may be repeated is added to, and any other is set."""
        changes: dict[str, Any] = {
            name: tuple(dict.fromkeys(getattr(self, name) + value))
            if isinstance(value, tuple)
            else value
            for name, value in options.items()
        }
        return replace(self, **changes)


class Way(NamedTuple):
    """Options that settle something, and what must be so for them to be right."""

    condition: str
    options: Mapping[str, Any]


class UnsettledError(InputError):
    """More than one reading fits. With `may_agree`, the ways are measures that are each sure, so
    there is nothing to ask if they all give one answer."""

    def __init__(self, problem: str, ways: Sequence[Way], may_agree: bool = False) -> None:
        super().__init__(problem)
        self.ways, self.may_agree = ways, may_agree


class UnfitRolesError(InputError):
    """They leave nothing to compare, or too much. Other roles may do."""


class Label(NamedTuple):
    """A column of text, as its distinct values and each row's place among them."""

    codes: NDArray[np.intp]
    values: list[str]

    @classmethod
    def of(cls, cells: Any) -> "Label":
        codes, values = pd.factorize(np.array(cells, object) if isinstance(cells, list) else cells)
        return cls(codes, values.tolist())

    @classmethod
    def joined(cls, parts: Sequence["Label"]) -> "Label":
        """One below another."""
        every = cls.of([value for part in parts for value in part.values])
        starts = np.cumsum([0, *(len(part.values) for part in parts)])
        codes = [part.codes + start for part, start in zip(parts, starts, strict=False)]
        return every.at(np.concatenate(codes))

    @classmethod
    def constant(cls, value: str, rows: int) -> "Label":
        return cls(np.zeros(rows, np.intp), [value])

    def at(self, rows: Any) -> "Label":
        codes, used = pd.factorize(self.codes[rows])
        return Label(codes, [self.values[code] for code in used])

    def renamed(self, names: Iterable[str]) -> "Label":
        """With a new name for each value. Those that get the same one become one."""
        new = Label.of(list(names))
        return Label(new.codes[self.codes], new.values)

    def where(self, holds: Callable[[str], bool]) -> NDArray[np.bool_]:
        return np.array([holds(value) for value in self.values], bool)[self.codes]

    def follows(self, keys: NDArray[np.intp]) -> bool:
        """Whether rows with the same key always have the same value."""
        by_key = np.empty(keys.max() + 1, np.intp)
        by_key[keys] = self.codes
        return bool((by_key[keys] == self.codes).all())

    def counts_up(self) -> bool:
        """Whether its values are 0, 1, 2 or 1, 2, 3 and so on, as a count of repeats is."""
        held = set(self.values)
        return any(held == set(map(str, range(first, first + len(held)))) for first in (0, 1))

    def categorical(self) -> pd.Categorical:
        return pd.Categorical.from_codes(self.codes, pd.Index(self.values, dtype=object))


@dataclass
class Source:
    """One file. It has rows, which its `labels` describe, and each row has one entry or more.

    | column of `entries` | holds |
    | `row` | the row's position |
    | `mean_s`, `deviation_s`, `repeats` | of one run or item; a raw value is one repeat |
    | `unit` | as the file gave it: `ms`, or for a rate `tokens/s` |
    | `fault` | why it cannot be used, or nothing |
    | `heading` | its column, in a wide table |
    | `threads` | that each did the work within that time; NaN where the file cannot tell |
    """

    name: str
    measure: str  # as the file names it
    labels: dict[str, Label]
    entries: pd.DataFrame
    place: Callable[[int], str]  # of a row
    tool: str = ""  # that wrote it, where its layout is known
    has_parameters: bool = False  # every label was set by the benchmark, so it never marks repeats
    heading_role: str = ""  # "device" or "size", where the headings have one without an option
    aside: set[str] = field(default_factory=set)  # labels with no role, unless an option gives one
    cases: set[str] = field(default_factory=set)  # labels that name no contender, likewise
    leading: set[str] = field(default_factory=set)  # labels to the left of the measure
    doubt: UnsettledError | None = None  # to raise if the rows turn out to hold contenders too
    cautions: list[str] = field(default_factory=list)
    decimal: str = "."

    @property
    def rows(self) -> int:
        return int(self.entries.row.iloc[-1]) + 1


class Job(NamedTuple):
    """What the contenders were given to do: a size, a case with a name, both or neither."""

    size: float | None = None
    case: str = ""


class Repeats(NamedTuple):
    """The runs of one step. Several tools keep no more of them than the first three fields."""

    good: int
    mean_s: float
    deviation_s: float = 0.0
    failed: int = 0
    in_order: NDArray[np.float64] | None = None

    @classmethod
    def of(cls, seconds: Sequence[float]) -> "Repeats":
        values = np.asarray(seconds, float)
        deviation_s = values.std(ddof=1) if len(values) > 1 else 0
        return cls(len(values), float(values.mean()), float(deviation_s), in_order=values)


@dataclass(frozen=True)
class Timings:
    files: list[str]
    steps: dict[str, dict[Job, list[Repeats]]]  # by contender; one step, unless some are summed
    size_name: str = "size"
    device_name: str = "device"
    case_name: str = ""
    measure: str = "seconds"
    units: tuple[str, ...] = ("s",)
    tool: str = ""
    treated: Mapping[str, Sequence[str]] = field(default_factory=dict)  # other columns, by role
    threads_count: bool = False  # times were divided by the threads that each did the work
    prices: Mapping[str, str] = field(default_factory=dict)  # from a column, with any sign
    cautions: Sequence[str] = ()

    @property
    def item(self) -> str:
        """What a rate counts. Empty where the measure is a time."""
        return headings.item_of(self.units[0])

    @property
    def has_node_counts(self) -> bool:
        """Whether each contender is a number under a heading for nodes, or is like `4 nodes`."""
        form = r"\d+K?" if headings.counts_nodes(self.device_name) else r"(?i)\d+[ _-]?nodes?"
        return all(re.fullmatch(form, name) for name in self.steps)

    @property
    def has_jobs_by_nodes(self) -> bool:
        return any(map(headings.counts_nodes, [self.size_name, *self.case_name.split(", ")]))

    def spoken(self, contender: str) -> str:
        """In a sentence, a contender that is a bare number needs its column's name."""
        if not is_number(contender):
            return contender
        if headings.counts_nodes(self.device_name):
            return f"{contender} node{'s' if contender != '1' else ''}"
        if self.device_name.casefold() not in headings.RESOURCES:
            return f"{self.device_name} {contender}"
        singular = re.sub(r"(?<=ss)es$|s$", "", self.device_name)
        return f"{contender} {singular if contender == '1' else self.device_name}"
