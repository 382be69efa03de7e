"""Which machine should be the fastest or the cheapest, and what is left in doubt."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from breakeven.advice.forecast.from_times import ENOUGH_PROGRAMS, Misses
from breakeven.advice.forecast.outlook import Outlook, Row, in_the_running
from breakeven.advice.result import Drawn, Result
from breakeven.readers.profiled_runs import REPEATS_AGREE
from breakeven.report.handout import Grid
from breakeven.words import money, short_duration

_MOSTLY_START_UP_S = 1  # a shorter run may be, if the known programs are all far longer
_SHORTLIST = 8  # machines on a page, beside those that were timed
_WORTH_SAYING = 0.01  # of a narrowing


@dataclass(frozen=True, repr=False)
class ForecastResult(Result):
    outlook: Outlook
    currency: str = ""

    template = "forecast/words.j2"

    @property
    def ranked(self) -> list[Row]:
        """By cost if any has a price, and else by time."""
        return self.outlook.priced() or self.outlook.rows

    @property
    def shortlist(self) -> list[Row]:
        return [row for at, row in enumerate(self.ranked) if at < _SHORTLIST or row.is_timed]

    @property
    def rivals(self) -> list[Row]:
        return in_the_running(self.ranked)[1:]

    @property
    def next_settles_it(self) -> bool:
        """Whether the machine to time next is the last one in doubt."""
        return bool(np.isnan(self.outlook.narrowing))

    @property
    def next_is_worthwhile(self) -> bool:
        return self.outlook.narrowing >= _WORTH_SAYING

    @property
    def shortest_known_s(self) -> float:
        return float(np.exp(np.nanmin(self.outlook.runtimes.log_s)))

    @property
    def may_be_start_up(self) -> bool:
        longest_s = max(map(np.median, self.outlook.repeats.values()))
        return bool(longest_s < min(_MOSTLY_START_UP_S, self.shortest_known_s / 10))

    @property
    def scattered(self) -> dict[str, Any]:
        """The repeats that are too far apart to be surely of the same work, by machine."""
        repeats = self.outlook.repeats
        return {x: times for x, times in repeats.items() if max(times) > REPEATS_AGREE * min(times)}

    @property
    def has_few_programs(self) -> bool:
        return self.outlook.forecast.trial.programs < ENOUGH_PROGRAMS

    @property
    def thinly_known(self) -> list[str]:
        """The machines on which few programs ran, each with their count."""
        runtimes = self.outlook.runtimes
        counts = zip(runtimes.machines, runtimes.programs_by_machine, strict=True)
        return [f"{machine} ({count})" for machine, count in counts if count < ENOUGH_PROGRAMS]

    def figures(self) -> dict[str, Any]:
        outlook, trial = self.outlook, self.outlook.forecast.trial
        rows = [
            {"machine": row.machine}
            | dict(zip(("seconds", "low_s", "high_s"), row.times, strict=True))
            | dict(zip(("cost", "low_cost", "high_cost"), row.costs or [None] * 3, strict=True))
            | {"evidence": "measured" if row.is_timed else "modelled"}
            for row in outlook.rows
        ]
        return {
            "rows": rows,
            "method": trial.method,
            "left_out": {"programs": trial.programs, **_scores(trial.used)},
            "constant_left_out": _scores(trial.constant),
            "most_similar_error_factor": trial.similar.factor(),
            "time_next": outlook.time_next,
            "narrowing": outlook.narrowing,
            "unlike": outlook.forecast.is_unlike,
        }

    def grids(self) -> list[Grid]:
        """The last has all of the times."""
        by_time = sorted(self.outlook.rows, key=lambda row: row.times.value)
        times = self._grid(by_time, "The time of one run, from the fastest.", with_costs=False)
        if not (priced := self.outlook.priced()):
            return [times]
        return [
            self._grid(priced, "The cost of one run, from the cheapest.", with_costs=True),
            times,
        ]

    def page_grids(self) -> list[Grid]:
        grids, shown, count = self.grids(), self.shortlist, len(self.ranked)
        if len(shown) == count:
            return super().page_grids()
        with_costs = bool(self.outlook.priced())
        best = "cheapest" if with_costs else "fastest"
        caption = f"One run on the {_SHORTLIST} {best} of {count} machines, and on those timed."
        return [
            self._grid(shown, caption, with_costs),
            *(x._replace(is_folded=True) for x in grids),
        ]

    def _grid(self, rows: list[Row], caption: str, with_costs: bool) -> Grid:
        lines = []
        for row in rows:
            line = {"machine": row.machine, "time": short_duration(row.times.value)}
            if with_costs:
                line["cost"], low, high = (money(each, self.currency) for each in row.costs or ())
            else:
                low, high = map(short_duration, row.times[1:])
            lines.append(line | {"90% range": "timed" if row.is_timed else f"{low} to {high}"})
        return Grid(caption, pd.DataFrame(lines), list(lines[0])[1:])

    def draw(self) -> Drawn:
        from breakeven.advice.forecast.figure import draw  # slow to import

        return draw(self.shortlist)


def _scores(misses: Misses) -> dict[str, float]:
    return {
        "error_factor": misses.factor(),
        "p90": misses.factor(0.9),
        "range_coverage": misses.coverage(),
        "range_factor": misses.range_factor(),
    }
