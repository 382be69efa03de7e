"""Time and cost against nodes, with ideal scaling and the range."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from breakeven.advice.result import Drawn
from breakeven.advice.scale.table import Scales
from breakeven.report import style
from breakeven.scaling import Count

_MOST_TICKS = 9


def draw(
    rows: Sequence[Count],
    choice: Count | None,
    scales: Scales,
    efficiency: float,
    deadline_s: float | None,
) -> Drawn:
    """The axes are those of the time. The cost's are beside them."""
    of_time, of_cost = style.panels(2, height=3.4)
    per_hour, nouns = scales.price or 1, f"{scales.noun}s"
    cost = "cost" if scales.price else f"{scales.noun}-hours"
    _panel(of_time, rows, choice, lambda _, seconds: scales.value(seconds))
    _panel(of_cost, rows, choice, lambda nodes, seconds: per_hour * nodes * seconds / 3600)
    limit = {"color": style.RED, "linestyle": "--", "linewidth": 1.2}
    if deadline_s is None:
        most = per_hour * rows[0].node_hours / efficiency
        of_cost.axhline(most, label=f"{100 * efficiency:g}% efficiency", **limit)
    else:
        of_time.axhline(scales.value(deadline_s), label="deadline", **limit)
    measure = "rate" if scales.item else "time"
    of_time.set(xlabel=nouns, ylabel=f"{measure}, {scales.unit}")
    in_currency = f", {scales.currency}" if scales.price and scales.currency else ""
    of_cost.set(xlabel=nouns, ylabel=f"{cost} of one {scales.item or 'run'}{in_currency}")
    for ax in (of_time, of_cost):
        style.log_axis(ax, "x", [row.nodes for row in rows] if len(rows) <= _MOST_TICKS else None)
        style.log_axis(ax)
    style.one_legend()
    return Drawn(
        of_time,
        f"The {measure} and the {cost} against {nouns}. The table below has the same numbers.",
        f"The {measure} and the {cost} against {nouns}. Filled points are your own, measured; open "
        "ones are modelled, with a band that aims to hold 90%. Any ring marks the advice.",
    )


def _panel(
    ax: Any, rows: Sequence[Count], choice: Count | None, y: Callable[[Any, Any], Any]
) -> None:
    nodes, seconds, low_s, high_s, _, is_timed = map(np.array, zip(*rows, strict=True))
    ideal_s = seconds[0] * nodes[0] / nodes
    ax.plot(nodes, y(nodes, ideal_s), ":", color=style.INK, linewidth=1.2, label="ideal scaling")
    band = {"color": style.BLUE, "alpha": 0.15, "linewidth": 0, "label": "90% range"}
    ax.fill_between(nodes, y(nodes, low_s), y(nodes, high_s), **band)
    ax.plot(nodes, y(nodes, seconds), color=style.BLUE, linewidth=1.2)
    for its, label, face in ((is_timed, "measured", style.BLUE), (~is_timed, "modelled", "white")):
        if its.any():
            points = nodes[its], y(nodes[its], seconds[its])
            ax.plot(*points, "o", color=style.BLUE, markerfacecolor=face, label=label)
    if choice:
        style.mark(ax, choice.nodes, y(choice.nodes, choice.seconds), "")
