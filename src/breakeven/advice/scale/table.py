"""A job's counts as a reader sees them: in one unit, and side by side."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from breakeven.readers.timings.headings import item_of
from breakeven.report.handout import Grid
from breakeven.scaling import Count
from breakeven.words import about, money, percent_down
from helpers.formats.durations import UNITS_S

_FROM_S = {"h": 7200, "min": 1000, "s": 0.1, "ms": 1e-4, "us": 1e-7, "ns": 0}


class Scales(NamedTuple):
    """What a job's figures are given in."""

    unit: str  # of time, or of the user's rates
    noun: str  # that is counted
    price: float | None  # of one of those for an hour
    currency: str

    @staticmethod
    def unit_for(seconds: float) -> str:
        return next(unit for unit, least_s in _FROM_S.items() if seconds >= least_s)

    @property
    def item(self) -> str:
        """What a rate counts. Empty for times."""
        return item_of(self.unit)

    def value(self, seconds: float) -> float:
        unit_s = UNITS_S[self.unit.rpartition("/")[2]]
        return unit_s / seconds if self.item else seconds / unit_s

    def told(self, seconds: float) -> str:
        return f"{about(self.value(seconds), 3)} {self.unit}"

    def as_time(self, seconds: float) -> str:
        """Even where the figures are rates."""
        return self._replace(unit=self.unit_for(seconds)).told(seconds)

    def range_of(self, count: Count) -> str:
        low, high = sorted(map(self.value, (count.low_s, count.high_s)))
        return f"{about(low, 3)} to {about(high, 3)}" if low < high else ""

    def cost(self, count: Count) -> float | None:
        return None if self.price is None else self.price * count.node_hours


def grid(rows: Sequence[Count], choice: Count | None, scales: Scales, caption: str) -> Grid:
    measure = scales.unit if scales.item else f"time, {scales.unit}"
    lines = [
        {
            f"{scales.noun}s": f"{row.nodes:,}",
            measure: about(scales.value(row.seconds), 3),
            "90% range": scales.range_of(row),
            "speedup": about(rows[0].seconds / row.seconds, 3),
            "efficiency": percent_down(row.efficiency(rows[0])),
            f"{scales.noun}-hours": about(row.node_hours, 3),
            "cost": "" if (cost := scales.cost(row)) is None else money(cost, scales.currency),
            "evidence": ("measured" if row.is_timed else "modelled")
            + (", advised" if row == choice else ""),
        }
        for row in rows
    ]
    cells = pd.DataFrame(lines)
    cells = cells.loc[:, (cells != "").any()]
    return Grid(caption, cells, list(cells.columns.drop("evidence")))
