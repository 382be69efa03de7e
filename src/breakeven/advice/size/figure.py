"""Each trial's p99 against the count of nodes, or else the latencies of an unloaded node."""

from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from breakeven.advice.result import Drawn
from breakeven.advice.size.purchase import Option, Purchase
from breakeven.report import style
from breakeven.words import counted, plain

_TOP = 2.5  # of the axis, as a multiple of the limit


def draw(purchase: Purchase) -> Drawn:
    p99_ms, ttft_ms = purchase.asked.limits
    limits = {"latency": p99_ms} | ({"time to first token": ttft_ms} if ttft_ms else {})
    loaded = [x for x in purchase.options if x.count.trials and x.count.status != "impossible"]
    colours = style.colours(option.name for option in purchase.options)
    axes = np.atleast_1d(style.panels(len(limits)))
    for ax, (what, limit_ms) in zip(axes, limits.items(), strict=True):
        for option in loaded:
            _trials(ax, option, colours[option.name], limit_ms, what != "latency")
        for option in [] if loaded else purchase.options:
            _unloaded(ax, option, colours[option.name], what != "latency")
        ax.axhline(limit_ms, color=style.INK, linestyle="--", label="the limit")
        ax.set(ylabel=f"{'p99 ' if loaded else ''}{what}, ms", ylim=0)
    axes[0].legend()
    caption = "Latency with one request at a time, measured. At most 1% may be over the limit."
    if loaded:
        caption = (
            "Each point is one node's measured p99 under its share of "
            f"{plain(purchase.asked.rate_per_s)} requests a second. A filled point passed the "
            "test, and a triangle is off the scale."
        )
    if any(option.count.speed for option in purchase.options):
        caption += " For a stated speed, the same measurements are scaled in time."
    return Drawn(axes[0], f"Latency against the limit of {plain(p99_ms)} ms.", caption)


def _trials(ax: Any, option: Option, colour: str, limit_ms: float, of_first_token: bool) -> None:
    count, top_ms = option.count, _TOP * limit_ms
    nodes = [count.share_of(trial) for trial in count.trials]
    p99s_ms = [min(top_ms, option.latency_ms(x, 99, of_first_token) or 0) for x in count.trials]
    verdict = counted(count.nodes, "node") if count.nodes else count.status
    ax.plot(nodes, p99s_ms, color=colour, label=f"{style.short_label(option.name)}: {verdict}")
    for trial, x, y in zip(count.trials, nodes, p99s_ms, strict=True):
        face = colour if trial.outcome == "passed" else "white"
        ax.plot(x, y, "^" if y == top_ms else "o", color=colour, markerfacecolor=face, markersize=8)
    ax.set(xlabel="nodes in the cluster")
    ax.update_datalim([(max(0, min(nodes) - 1), 1.15 * limit_ms), (max(nodes) + 1, 0)])
    ax.autoscale_view()
    ax.xaxis.set_major_locator(MaxNLocator(8, integer=True))
    ax.xaxis.set_major_formatter("{x:,.0f}")


def _unloaded(ax: Any, option: Option, colour: str, of_first_token: bool) -> None:
    percents = np.linspace(0.5, 100, 200)
    times_ms = [option.latency_ms(option.count.alone, x, of_first_token) for x in percents]
    ax.plot(percents, times_ms, color=colour, label=style.short_label(option.name))
    ax.set(xlabel="percentile")
