"""What the readers of tools share: a list of results that becomes a source."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from breakeven.readers.timings.records import ZERO_TIME, Choices, Label, Source
from helpers.errors import InputError, listed, option
from helpers.formats.durations import LONGEST_S

Record = dict[str, Any]
_COLUMNS = ["row", "mean_s", "deviation_s", "repeats", "fault", "threads"]
_MOST_PARAMETERS = 100


class Results:
    """`begin` starts a result, and the other methods add to it."""

    def __init__(self, name: str, tool: str) -> None:
        self.name, self.tool, self.cautions = name, tool, list[str]()
        self._labels: list[Mapping[str, Any]] = []
        self._places: list[str] = []
        self._entries: list[tuple[int, float, float, int, str, float]] = []
        self._threads = 1.0

    def begin(self, labels: Mapping[str, Any], place: str, threads: float = 1) -> None:
        self._labels.append(labels)
        self._places.append(place)
        self._threads = threads

    def add_runs(self, seconds: Sequence[float]) -> None:
        for each in seconds:
            self.add_summary(1, each, 0)

    def add_summary(self, repeats: int, mean_s: float, deviation_s: float) -> None:
        if not (0 <= mean_s < LONGEST_S and 0 <= deviation_s < LONGEST_S and 1 <= repeats < 1e12):
            raise InputError(
                f"{self._places[-1]}: {mean_s:g} s cannot be a time. Run the benchmark again."
            )
        self._add(mean_s, deviation_s, repeats, "" if mean_s else ZERO_TIME)

    def add_fault(self, fault: str) -> None:
        self._add(math.nan, 0, 1, fault)

    def _add(self, mean_s: float, deviation_s: float, repeats: int, fault: str) -> None:
        row = len(self._places) - 1
        self._entries.append((row, mean_s, deviation_s, repeats, fault, self._threads))

    def source(self, measure: str, unit: str = "s") -> Source:
        if not self._entries:
            why = " ".join(self.cautions[:1]) or "Time it again."
            raise InputError(f"{self.name}: no timing can be used. {why}")
        names = dict.fromkeys(name for labels in self._labels for name in labels)
        if len(names) > _MOST_PARAMETERS:
            raise InputError(f"{self.name}: over the limit of {_MOST_PARAMETERS} parameters.")
        labels = {x: Label.of([str(its.get(x, "")) for its in self._labels]) for x in names}
        entries = pd.DataFrame(self._entries, columns=_COLUMNS).assign(unit=unit, heading="")
        place = self._places.__getitem__
        return Source(
            self.name, measure, labels, entries, place, self.tool, True, cautions=self.cautions
        )


def clock_of(name: str, choices: Choices, clocks: Collection[str]) -> str:
    """The one that was asked for among a layout's, or else the first."""
    if not (asked := choices.time + choices.rate):
        return next(iter(clocks))
    if choices.rate or len(asked) > 1 or asked[0] not in clocks:
        given = option("rate" if choices.rate else "time", asked[-1])
        raise InputError(f"{name}: its time is {listed(clocks)}. Leave out {given}.")
    return asked[0]


def margin_in_deviations(repeats: ArrayLike) -> Any:
    """Half of a mean's 99.9% interval, which JMH and BenchmarkDotNet give as its error."""
    from scipy.special import stdtrit  # slow to import

    return stdtrit(np.subtract(repeats, 1), 0.9995) / np.sqrt(repeats)
