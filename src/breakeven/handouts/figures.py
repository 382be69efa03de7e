"""The one figure of each page."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from textwrap import shorten
from typing import Any

import matplotlib
import numpy as np

from breakeven.decisions.comparison import Comparison
from breakeven.decisions.purchase import Option, Purchase
from breakeven.decisions.sizing import counts
from breakeven.decisions.timed.outlook import Outlook
from breakeven.handouts.page import Figure
from breakeven.report import images, style
from breakeven.words import counted, plain

_MOST_LINES, _MOST_BARS, _COUNTS_SHOWN = 7, 24, 7
_MOST_MACHINES = 40


@contextmanager
def _drawing() -> Iterator[None]:
    matplotlib.use("agg")
    style.use()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the tables have any name that the font lacks
        yield


def _label(name: str) -> str:
    """Short enough for a legend, which would hide a name that starts with an underscore."""
    short = shorten(name, 40, placeholder="…")
    return (name[:39] + "…" if short == "…" else short).lstrip("_")


def of_comparison(comparison: Comparison) -> Figure:
    with _drawing():
        is_sweep = comparison.has_sizes and len(comparison.jobs) > 1
        shown = _gains_by_size(comparison) if is_sweep else _gains_by_name(comparison)
        drawn = images.of_current_figure()
    baseline = comparison.timings.spoken(comparison.baseline)
    side = "above" if is_sweep else "to the right of"
    return Figure(
        drawn,
        f"The gain of each contender over {baseline}. The table below has the same numbers.",
        f"How many times as fast as {baseline}, measured, with 95% intervals. A contender pays "
        f"where its whole interval is {side} its dashed line.{shown}",
    )


def _gains_by_size(comparison: Comparison) -> str:
    ax, last = style.panels(), comparison.jobs[-1]
    ranked = dict.fromkeys(row.device for row in (*comparison.rows_at(last), *comparison.rows))
    names = list(ranked)[:_MOST_LINES]
    is_shared = len({comparison.rows_of(name)[0].needed for name in names}) == 1
    for name, colour in style.colours(names).items():
        rows, label = comparison.rows_of(name), _label(comparison.timings.spoken(name))
        sizes, gains = [row.job.size for row in rows], [row.gain for row in rows]
        style.with_intervals(ax, sizes, gains, color=colour, label=label)
        if 0 < rows[0].needed < math.inf:
            ax.axhline(rows[0].needed, color=style.INK if is_shared else colour, linestyle="--")
    least, most = (comparison.jobs[at].size or 0 for at in (0, -1))
    if least and most / least >= 20:
        style.log_axis(ax, "x")
    _hold_range(ax.set_ylim, [row for row in comparison.rows if row.device in names])
    style.log_axis(ax)
    ax.set(xlabel=comparison.timings.size_name, ylabel="gain (times as fast)")
    ax.legend()
    return f" The best {len(names)} are shown." if len(names) < len(ranked) else ""


def _gains_by_name(comparison: Comparison) -> str:
    rows = comparison.rows
    if len(rows) > _MOST_BARS:
        rows = comparison.rows_at(comparison.jobs[-1])[:_MOST_BARS]
    ax, names = style.panels(height=1.2 + 0.4 * len(rows)), []
    for place, row in enumerate(rows):
        value, low, high = row.gain
        reach = np.nan_to_num([[value - low], [high - value]])
        ax.errorbar(value, place, xerr=reach, marker="o", capsize=3, color=style.BLUE)
        if 0 < row.needed < math.inf:
            ax.vlines(row.needed, place - 0.5, place + 0.5, color=style.INK, linestyle="--")
        parts = comparison.timings.spoken(row.device), row.job.case
        names.append("\n".join(_label(part)[:28] for part in parts if part))
    ax.set_yticks(range(len(rows)), names)
    ax.set(xlabel="gain (times as fast)", ylim=(len(rows) - 0.5, -0.5))
    _hold_range(ax.set_xlim, rows)
    style.log_axis(ax, "x")
    return " The table has the rest." if len(rows) < len(comparison.rows) else ""


def _hold_range(set_limits: Any, rows: list[Any]) -> None:
    """So that one wide interval does not squeeze all the rest into a line."""
    points = [x for row in rows for x in (row.gain.value, row.needed) if 0 < x < math.inf]
    ends = [x for row in rows for x in row.gain if not math.isnan(x)] + points
    set_limits(max(min(ends), min(points) / 4) / 1.1, min(max(ends), max(points) * 4) * 1.1)


def of_purchase(purchase: Purchase) -> Figure:
    with _drawing():
        ax, limit = style.panels(), f"{plain(purchase.limit_ms)} ms"
        if purchase.best:
            caption = _p99_by_count(ax, purchase)
        else:
            _lone_requests(ax, purchase)
            caption = f"Single requests on an idle node. At most 1% may take over {limit}."
            caption += " They were measured, and scaled for any kind whose speed was stated."
        ax.axhline(purchase.limit_ms, color=style.INK, linestyle="--", label=f"the limit, {limit}")
        ax.legend()
        drawn = images.of_current_figure()
    return Figure(drawn, f"Latency against the limit of {limit}.", caption)


def _p99_by_count(ax: Any, purchase: Purchase) -> str:
    sized = [option for option in purchase.options if option.count.nodes]
    is_priced = len(sized) > 1 and all(option.monthly_cost for option in sized)
    colours = style.colours(option.offer.name for option in sized)
    for option in sized:
        points = _curve(option, purchase.rate_per_s)
        each = (option.offer.monthly_cost(1) or 1) if is_priced else 1
        colour, advised = colours[option.offer.name], option.count.nodes or 1
        x = [each * nodes for nodes in points]
        label = f"{_label(option.offer.spoken)}: {counted(advised, 'node')}"
        ax.plot(x, list(points.values()), marker="o", color=colour, label=label)
        ax.plot(each * advised, option.p99_ms, "o", color=colour, markersize=13, fillstyle="none")
    ax.set(xlabel="cost a month" if is_priced else "nodes", ylabel="p99 (ms)")
    ax.set_ylim(0, 2.5 * purchase.limit_ms)
    ax.xaxis.set_major_locator(matplotlib.ticker.MaxNLocator(6, integer=True))
    ax.xaxis.set_major_formatter("{x:,.0f}")
    return (
        f"The p99 at {plain(purchase.rate_per_s)} requests a second, modelled. Each point is a "
        "count of nodes. The advised count is ringed. It keeps the limit even if the nodes are "
        "somewhat slower, which a point to its left may not. Before a line starts, the queues grow "
        "for ever."
    )


def _curve(option: Option, rate_per_s: float) -> dict[int, float]:
    model, advised = option.offer.fit.model, option.count.nodes or 1
    least = math.floor(rate_per_s / model.capacity_per_s) + 1
    spread = np.linspace(least, max(advised + 3, 1.2 * advised), _COUNTS_SHOWN)
    return {
        nodes: counts.p99_ms(
            model, nodes, rate_per_s, counts.FINE if nodes <= advised else counts.ROUGH
        )
        for nodes in sorted({advised, *map(round, spread.tolist())})
    }


def _lone_requests(ax: Any, purchase: Purchase) -> None:
    percents = range(1, 101)
    for option in purchase.options:
        latencies_ms = [option.offer.fit.model.alone_ms(each) for each in percents]
        ax.plot(percents, latencies_ms, label=_label(option.offer.spoken))
    ax.set(xlabel="percentile", ylabel="latency (ms)", ylim=0)


def of_outlook(outlook: Outlook) -> Figure:
    rows = outlook.priced() or outlook.rows
    shown, what = rows[:_MOST_MACHINES], "cost of a run" if outlook.priced() else "seconds"
    with _drawing():
        ax = style.panels(height=1.2 + 0.22 * len(shown))
        for is_timed, label in ((True, "timed"), (False, "forecast")):
            its = {at: row for at, row in enumerate(shown) if row.is_timed == is_timed}
            if its:
                value, low, high = np.array([row.costs or row.times for row in its.values()]).T
                colour = style.ORANGE if is_timed else style.BLUE
                reach = [value - low, high - value]
                ax.errorbar(value, list(its), xerr=reach, fmt="o", color=colour, label=label)
        ax.set_yticks(range(len(shown)), [_label(row.machine) for row in shown])
        ax.set(xlabel=what, ylim=(len(shown) - 0.5, -0.5), xlim=0)
        ax.legend()
        drawn = images.of_current_figure()
    rest = " The table has the rest." if len(shown) < len(rows) else ""
    return Figure(
        drawn,
        f"The {what} on each machine. The table below has the same numbers.",
        f"Your own times, and the forecasts (modelled) with ranges that aim to hold 90%.{rest}",
    )
