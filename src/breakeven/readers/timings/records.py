"""What the readers of timings pass to each other, and what they give back."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from breakeven.readers.timings.vocabulary import RESOURCE
from helpers.formats.text import is_number


@dataclass(frozen=True)
class Choices:
    """What a file may leave open. Each is an option of `breakeven compare`."""

    size: str | None = None
    device: tuple[str, ...] = ()
    time: tuple[str, ...] = ()
    unit: str | None = None
    only: tuple[tuple[str, str], ...] = ()  # a column, and a value of it to keep
    pool: tuple[str, ...] = ()
    sum: tuple[str, ...] = ()
    runs: int | None = None
    decimal: str | None = None
    sheet: str | None = None


class Times(NamedTuple):
    """Some repeats of one timing. Several tools keep no more of them than this."""

    repeats: int
    mean_s: float
    deviation_s: float = 0.0

    @classmethod
    def of(cls, seconds: Sequence[float]) -> "Times":
        return cls.pooled([cls(1, each) for each in seconds])

    @classmethod
    def pooled(cls, parts: Sequence["Times"]) -> "Times":
        """As if all their repeats had been in one list."""
        repeats = sum(part.repeats for part in parts)
        mean_s = math.fsum(part.repeats * part.mean_s for part in parts) / repeats
        squares = math.fsum(
            (part.repeats - 1) * part.deviation_s**2 + part.repeats * (part.mean_s - mean_s) ** 2
            for part in parts
        )
        return cls(repeats, mean_s, math.sqrt(squares / max(1, repeats - 1)))

    @classmethod
    def summed(cls, steps: Sequence["Times"]) -> "Times":
        """One step after another. Deviations add, as they would if all steps slowed together."""
        return cls(
            min(step.repeats for step in steps),
            math.fsum(step.mean_s for step in steps),
            math.fsum(step.deviation_s for step in steps),
        )


NO_TIME, ZERO_TIME = "has no time", "has a time of zero"  # faults of the record, and not of the run


class Entry(NamedTuple):
    """One timing in a file. One that cannot be used has no `times`, and a `fault` that says why."""

    labels: dict[str, str]
    place: str
    times: Times | None
    fault: str = ""


@dataclass
class Source:
    """One file's entries."""

    name: str
    entries: list[Entry]
    noun: str = "column"  # what the user would call a label
    results: set[str] = field(default_factory=set)  # labels that look measured, and not chosen
    cautions: list[str] = field(default_factory=list)
    decimal: str = "."


class Job(NamedTuple):
    """What the contenders were given to do: a size, or else a case with a name, or neither."""

    size: float | None = None
    case: str = ""


@dataclass(frozen=True)
class Timings:
    files: list[str]
    times: dict[str, dict[Job, Times]]  # by contender, in the order of the files
    size_name: str
    device_name: str
    assumed: list[str]
    cautions: list[str]
    failed: frozenset[tuple[str, Job]] = frozenset()  # a contender, and a job that it could not do

    @classmethod
    def of_repeats(cls, origin: str, rows: Iterable[tuple[float, str, float]]) -> "Timings":
        """From our own measurements, as a size, a device and the seconds of each repeat."""
        repeats: dict[str, dict[Job, list[float]]] = {}
        for size, device, seconds in rows:
            repeats.setdefault(device, {}).setdefault(Job(size), []).append(seconds)
        times = {x: {job: Times.of(s) for job, s in its.items()} for x, its in repeats.items()}
        return cls([origin], times, "size", "device", [], [])

    def spoken(self, contender: str) -> str:
        """In a sentence, a contender that is a bare number needs its column's name."""
        if not is_number(contender):
            return contender
        if self.device_name.casefold() not in RESOURCE:
            return f"{self.device_name} {contender}"
        singular = re.sub(r"(?<=ss)es$|s$", "", self.device_name)
        return f"{contender} {singular if contender == '1' else self.device_name}"
