"""The speedup of each contender, with its interval."""

import math
from typing import Any

import numpy as np

from breakeven.advice.compare.comparison import Comparison
from breakeven.advice.result import Drawn
from breakeven.report import style
from breakeven.words import money, plain

_MOST_LINES, _MOST_BARS = 7, 24


def draw(comparison: Comparison) -> Drawn:
    is_sweep = comparison.has_sizes and len(comparison.jobs) > 1
    ax, shown = _gains_by_size(comparison) if is_sweep else _gains_by_name(comparison)
    baseline = comparison.timings.spoken(comparison.baseline)
    side = "above" if is_sweep else "to the right of"
    how = f"A contender pays where its whole interval is {side} its dashed line."
    if all(row.repeats < 2 for row in comparison.rows):
        how = "These are single figures. A dashed line is the required speedup."
    return Drawn(
        ax,
        f"The speedup of each contender over {baseline}. The table below has the same numbers.",
        f"The speedup over {baseline}, measured. {how}{shown}",
    )


def draw_costs(comparison: Comparison, batch: tuple[float, str], currency: str) -> Drawn:
    """For one job with prices, where the ranking is the answer."""
    costs = {}
    for name, mean in list(comparison.ranking(comparison.jobs[0]).items())[:_MOST_BARS]:
        if not mean.mostly_fails:
            costs[comparison.timings.spoken(name)] = batch[0] * (comparison.cost(name, mean) or 0)
    ax = style.panels(height=1.2 + 0.4 * len(costs))
    bars = ax.barh(range(len(costs)), costs.values(), height=0.6, color=style.BLUE)
    ax.bar_label(bars, [money(cost, currency) for cost in costs.values()], padding=4)
    ax.set_yticks(range(len(costs)), map(style.short_label, costs))
    ax.set(xlabel=f"cost of {batch[1]}", ylim=(len(costs) - 0.5, -0.5))
    ax.margins(x=0.15)
    ax.grid(visible=False, axis="y")
    return Drawn(
        ax,
        f"The cost of {batch[1]} on each contender. The table below has the same numbers.",
        f"The cost of {batch[1]}, from the measured means and the hourly prices.",
    )


def _gains_by_size(comparison: Comparison) -> tuple[Any, str]:
    ax, last = style.panels(), comparison.jobs[-1]
    in_order = dict.fromkeys(row.device for row in (*comparison.rows_at(last), *comparison.rows))
    names = list(in_order)[:_MOST_LINES]
    is_shared = len({comparison.rows_of(name)[0].needed for name in names}) == 1
    for name, colour in style.colours(names).items():
        rows, label = comparison.rows_of(name), style.short_label(comparison.timings.spoken(name))
        sizes, gains = [row.job.size for row in rows], [row.gain for row in rows]
        style.with_intervals(ax, sizes, gains, color=colour, label=label)
        if 0 < rows[0].needed < math.inf:
            key = "required speedup" if name == names[-1] else ""
            ink = style.INK if is_shared else colour
            ax.axhline(rows[0].needed, color=ink, linestyle="--", label=key)
    least, most = (comparison.jobs[at].size or 0 for at in (0, -1))
    if least and most / least >= 20:
        style.log_axis(ax, "x")
    _hold_range(ax.set_ylim, [row for row in comparison.rows if row.device in names])
    style.log_axis(ax)
    ax.set(xlabel=comparison.timings.size_name, ylabel="speedup")
    ax.legend()
    return ax, f" The best {len(names)} are shown." if len(names) < len(in_order) else ""


def _gains_by_name(comparison: Comparison) -> tuple[Any, str]:
    rows = [row for job in comparison.jobs for row in comparison.rows_at(job)]
    if len(rows) > _MOST_BARS:
        rows = comparison.rows_at(comparison.jobs[-1])[:_MOST_BARS]
    ax, names = style.panels(height=1.2 + 0.4 * len(rows)), []
    for place, row in enumerate(rows):
        value, low, high = row.gain
        reach = np.nan_to_num([[value - low], [high - value]])
        ax.errorbar(value, place, xerr=reach, marker="o", capsize=3, color=style.BLUE)
        if 0 < row.needed < math.inf:
            ax.vlines(row.needed, place - 0.5, place + 0.5, color=style.INK, linestyle="--")
        size = plain(row.job.size) if row.job.case and row.job.size is not None else ""
        case = f"{row.job.case} {size}".strip()
        is_the_only = case and len(comparison.contenders) == 1
        parts = "" if is_the_only else comparison.timings.spoken(row.device), case
        names.append("\n".join(style.short_label(part) for part in parts if part))
        if row.has_a_failure:
            names[-1] += " (failures)"
    ax.set_yticks(range(len(rows)), names)
    ax.set(xlabel="speedup", ylim=(len(rows) - 0.5, -0.5))
    _hold_range(ax.set_xlim, rows)
    style.log_axis(ax, "x")
    return ax, " The table has the rest." if len(rows) < len(comparison.rows) else ""


def _hold_range(set_limits: Any, rows: list[Any]) -> None:
    """So that one wide interval does not squeeze all the rest into a line."""
    points = [x for row in rows for x in (row.gain.value, row.needed) if 0 < x < math.inf]
    ends = [x for row in rows for x in row.gain if not math.isnan(x)] + points
    if points:
        set_limits(max(min(ends), min(points) / 4) / 1.1, min(max(ends), max(points) * 4) * 1.1)
