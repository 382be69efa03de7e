"""The p99 against the count of nodes, or else against the share of lone requests."""

import math
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from breakeven.advice.result import Drawn
from breakeven.advice.size import counts
from breakeven.advice.size.purchase import Option, Purchase
from breakeven.report import style
from breakeven.words import counted, plain

_COUNTS_SHOWN = 7


def draw(purchase: Purchase) -> Drawn:
    ax, limit = style.panels(), f"{plain(purchase.limit_ms)} ms"
    if purchase.best:
        caption = _p99_by_count(ax, purchase)
    else:
        _lone_requests(ax, purchase)
        caption = f"Single requests on an idle node. At most 1% may take over {limit}."
        caption += " They were measured, and scaled for any kind whose speed was stated."
    ax.axhline(purchase.limit_ms, color=style.INK, linestyle="--", label=f"the limit, {limit}")
    ax.legend()
    return Drawn(ax, f"Latency against the limit of {limit}.", caption)


def _p99_by_count(ax: Any, purchase: Purchase) -> str:
    sized = [option for option in purchase.options if option.count.nodes]
    is_priced = len(sized) > 1 and all(option.monthly_cost for option in sized)
    colours = style.colours(option.offer.name for option in sized)
    for option in sized:
        points = _curve(option, purchase.rate_per_s)
        each = (option.offer.monthly_cost(1) or 1) if is_priced else 1
        colour, advised = colours[option.offer.name], option.count.nodes or 1
        x = [each * nodes for nodes in points]
        label = f"{style.short_label(option.offer.spoken)}: {counted(advised, 'node')}"
        ax.plot(x, list(points.values()), marker="o", color=colour, label=label)
        ax.plot(each * advised, option.p99_ms, "o", color=colour, markersize=13, fillstyle="none")
    ax.set(xlabel="cost a month" if is_priced else "nodes", ylabel="p99 (ms)")
    ax.set_ylim(0, 2.5 * purchase.limit_ms)
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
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
        ax.plot(percents, latencies_ms, label=style.short_label(option.offer.spoken))
    ax.set(xlabel="percentile", ylabel="latency (ms)", ylim=0)
