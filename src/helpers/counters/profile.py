"""One profiled run, and the quantities that its events add up to."""

import math
import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Literal

from ruamel.yaml import YAML

from helpers.formats.html import as_table

Count = int | float | None  # None where an event was not counted


class LineError(ValueError):
    """A reader met damage. The file's name is added by whoever opened it."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")


@dataclass
class Profile:
    events: dict[str, Count] = field(default_factory=dict)  # by the file's own names
    scope: Literal["sum", "mean_per_rank"] = "sum"
    elapsed_s: float | None = None
    ranks: int | None = None
    threads: int | None = None
    running: dict[str, float] = field(default_factory=dict)  # % of the run that each was counted

    def totals(self) -> dict[str, float]:
        """The quantities of events.yaml that this run has, summed over ranks."""
        scale = 1 if self.scope == "sum" else self.ranks or 1
        counted = self._merged()
        found: dict[str, float] = {}
        for quantity, formulas in recipes().items():
            for formula in [{quantity: 1.0}, *formulas]:
                if all(event.lower() in counted for event in formula):
                    found[quantity] = scale * sum(
                        weight * counted[event.lower()] for event, weight in formula.items()
                    )
                    break
        return found

    def _repr_html_(self) -> str:
        own = {"elapsed_s": self.elapsed_s, "ranks": self.ranks, "threads": self.threads}
        values = {name: value for name, value in own.items() if value} | self.events
        return as_table([{"event": name, "value": value} for name, value in values.items()])

    def _merged(self) -> dict[str, float]:
        """On a hybrid CPU, perf scales each kind of core up to the whole run, so adding them
        would count it twice. They are averaged by the time that each was running."""
        parts: dict[str, list[tuple[float, float]]] = {}
        for event, value in self.events.items():
            if value is not None:
                name = re.sub(r"^cpu(?:_core|_atom)?/(.+)/\w*$", r"\1", event)
                name = re.sub(r":[ukhHGp]+$", "", name).lower()
                parts.setdefault(name, []).append((value, self.running.get(event) or 100))
        return {
            name: sum(value * share for value, share in its) / sum(share for _, share in its)
            for name, its in parts.items()
        }


@cache
def recipes() -> dict[str, list[dict[str, float]]]:
    return YAML(typ="safe").load(Path(__file__).with_name("events.yaml"))


def number(text: str, line: int) -> int | float:
    """A count with no separators. A whole one stays exact."""
    try:
        value = int(text) if text.isdigit() and len(text) < 30 else float(text)
    except ValueError:
        value = math.nan
    if not 0 <= value < 1e30:
        raise LineError(line, f"{text!r:.40} is not a count.")
    return value
