"""Each machine's time or cost, with its range."""

import numpy as np

from breakeven.advice.forecast.outlook import Row
from breakeven.advice.result import Drawn
from breakeven.report import style


def draw(shown: list[Row]) -> Drawn:
    what = "cost of a run" if shown[0].costs else "seconds"
    ax = style.panels(height=1.2 + 0.22 * len(shown))
    for is_timed, label in ((True, "timed"), (False, "forecast")):
        its = {at: row for at, row in enumerate(shown) if row.is_timed == is_timed}
        if its:
            value, low, high = np.array([row.ranked_by for row in its.values()]).T
            colour = style.ORANGE if is_timed else style.BLUE
            reach = [value - low, high - value]
            ax.errorbar(value, list(its), xerr=reach, fmt="o", color=colour, label=label)
    ax.set_yticks(range(len(shown)), [style.short_label(row.machine) for row in shown])
    ax.set(xlabel=what, ylim=(len(shown) - 0.5, -0.5), xlim=0)
    ax.legend()
    return Drawn(
        ax,
        f"The {what} on each machine. The table below has the same numbers.",
        "Your own times, and the forecasts (modelled) with ranges that aim to hold 90%.",
    )
