"""From a run's events to the quantities of events.yaml, whose head explains the formulas."""

import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from ruamel.yaml import YAML

from helpers.counters._event_names import Count, part_of
from helpers.errors import listed

# What is not counted by a core has no privilege level that matters.
_NOT_OF_A_CORE = re.compile(r"_?memory_.*|.*_j|cpu_s|page_faults|context_switches")


class _Term(NamedTuple):
    name: str  # a common name; one that ends in * stands for all that go on with a number
    weight: float
    optional: bool

    def among(self, counts: Mapping[str, Count]) -> list[str]:
        if not self.name.endswith("*"):
            return [self.name] if self.name in counts else []
        stem = self.name[:-1]
        return [name for name in counts if name.startswith(stem) and name[len(stem) :].isdigit()]


class _Formula(NamedTuple):
    terms: list[_Term]
    caveat: str


@dataclass
class Derived:
    values: dict[str, float] = field(default_factory=dict)
    caveats: list[str] = field(default_factory=list)
    used: set[str] = field(default_factory=set)  # the common names in any formula that was whole

    def announced(self) -> dict[str, float]:
        """The values, after a warning for each that rests on an assumption."""
        for caveat in self.caveats:
            warnings.warn(caveat, stacklevel=1)
        return self.values

    def uses(self, event: str) -> bool:
        return part_of(event).name in self.used


def names() -> list[str]:
    return [name for name in _formulas() if not name.startswith("_")]


def knows(event: str) -> bool:
    """Whether it is a quantity, or a part of any formula for one."""
    counts = {part_of(event).name: None}
    formulas = (formula for its in _formulas().values() for formula in its)
    return any(term.among(counts) for formula in formulas for term in formula.terms)


def derive(counted: Mapping[str, Count], privileges: Mapping[str, str]) -> Derived:
    """Both are by common name. `privileges` says whose code each event counted."""
    counts, derived = dict(counted), Derived()
    behind: dict[str, list[str]] = {}  # the events of each quantity
    for quantity, formulas in _formulas().items():
        chosen = None
        for formula in formulas:
            if (found := _evaluated(formula, counts)) is not None:
                derived.used.update(found[1])
                chosen = chosen or (*found, formula.caveat)
        if chosen:
            value, names_used, caveat = chosen
            behind[quantity] = [event for x in names_used for event in behind.get(x, [x])]
            counts[quantity] = value
            if caveat:
                derived.caveats.append(caveat)
            if not quantity.startswith("_"):
                derived.values[quantity] = value
        elif any(term.among(counts) for formula in formulas for term in formula.terms):
            counts[quantity] = None  # it was counted in part, so a sum that needs it is unknown
    derived.caveats += _unlike_levels({x: behind[x] for x in derived.values}, privileges)
    return derived


def _unlike_levels(behind: Mapping[str, list[str]], privileges: Mapping[str, str]) -> list[str]:
    """A caveat where, say, instructions in user code would be divided by all cycles."""
    by_level: dict[str, list[str]] = {}
    for quantity, events in behind.items():
        if not _NOT_OF_A_CORE.fullmatch(quantity):
            for level in sorted({privileges[event] for event in events}):
                by_level.setdefault(level, []).append(quantity)
    if len(by_level) < 2:
        return []
    each = "; ".join(f"{listed(its)} in {level} code" for level, its in by_level.items())
    return [
        f"A run counts {each}. Ratios between those are off; give every event the same :u or :k."
    ]


def _evaluated(formula: _Formula, counts: Mapping[str, Count]) -> tuple[float, list[str]] | None:
    """The value and the events behind it. One that was asked for and not counted is never zero."""
    total, used = 0.0, []
    for term in formula.terms:
        present = term.among(counts)
        if not (present or term.optional):
            return None
        for name in present:
            if (count := counts[name]) is None:
                return None
            total += term.weight * count
        used += present
    return (total, used) if used else None


@cache
def _formulas() -> dict[str, list[_Formula]]:
    listed = YAML(typ="safe").load(Path(__file__).with_name("events.yaml"))
    return {name: list(map(_formula, [{name: 1}, *its])) for name, its in listed.items()}


def _formula(weights: dict[str, Any]) -> _Formula:
    terms = [
        _Term(part_of(event.removesuffix("?")).name, weight, optional=event.endswith("?"))
        for event, weight in weights.items()
        if event != "caveat"
    ]
    return _Formula(terms, weights.get("caveat", ""))
