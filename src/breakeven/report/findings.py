"""A report's headline numbers, for findings.csv and for the wording of its answer."""

from typing import Any, NamedTuple

import pandas as pd

from breakeven.report._evidence import Origin
from breakeven.stats import Estimate
from helpers.errors import InputError

COLUMNS = ["study", "name", "value", "low", "high", "unit", "evidence", "machine", "run"]


class Finding(NamedTuple):
    name: str
    estimate: Estimate
    unit: str
    origin: Origin
    precedence: Any  # among those of its name, the greatest words the answer; None never does


class Findings:
    """`found.name` is the value that the answer may give, and `found["name"]` has its interval."""

    def __init__(self) -> None:
        self._all: dict[tuple[str, str], Finding] = {}

    def __getitem__(self, name: str) -> Estimate:
        return self.standing(name).estimate

    def __getattr__(self, name: str) -> float:
        if name.startswith("_"):  # as IPython asks, to see how to show it
            raise AttributeError(name)
        return self[name].value

    def add(self, finding: Finding) -> None:
        self._all[finding.name, finding.origin.run] = finding

    def standing(self, name: str) -> Finding:
        named = [x for x in self._all.values() if x.name == name and x.precedence is not None]
        if not named:
            raise InputError(f"The finding {name!r} is not worked out yet. Run the cells above.")
        return max(named, key=lambda finding: finding.precedence)

    def frame(self, study: str) -> pd.DataFrame:
        rows = [
            [study, x.name, *(float(f"{end:.6g}") for end in x.estimate), x.unit, *x.origin[:3]]
            for x in self._all.values()
        ]
        return pd.DataFrame(rows, columns=COLUMNS)
