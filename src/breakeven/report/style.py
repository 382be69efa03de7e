"""Colours and plot style. A thing keeps its colour in every figure."""

from collections.abc import Iterable
from textwrap import fill, shorten
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap, LogNorm
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator, StrMethodFormatter

from breakeven.report import theme
from breakeven.report.theme import BLUE, GREEN, GREY, INK, ORANGE, PALETTE, PURPLE, RED, SKY
from breakeven.stats import Estimate, typical
from breakeven.words import about

__all__ = [
    "BLUE",
    "GREY",
    "INK",
    "MEDIANS",
    "MEDIAN_LINE",
    "ORANGE",
    "RED",
    "colours",
    "log_axis",
    "mark",
    "one_legend",
    "panels",
    "panels_by",
    "with_intervals",
]

# Options for seaborn: the median of the samples, with a bar from the least to the greatest.
MEDIANS = {"estimator": "median", "errorbar": ("pi", 100)}
MEDIAN_LINE = MEDIANS | {"err_style": "bars", "marker": "o"}
# The same with the averages that our reports use: geometric for times, and plain for a cluster.
TYPICAL, TYPICAL_LINE = (each | {"estimator": typical} for each in (MEDIANS, MEDIAN_LINE))
MEANS, MEAN_LINE = (each | {"estimator": "mean"} for each in (MEDIANS, MEDIAN_LINE))

_NAMED = {
    # Backends of the permutation test.
    "cpu": GREEN,
    "numpy": ORANGE,
    "jax": BLUE,
    "study, numpy": RED,
    "study, jax": PURPLE,
    "cpu, two covariates": SKY,
    # Ways to adjust for covariates.
    "ours": GREEN,
    "Freedman-Lane": BLUE,
    "t table": GREY,
    # Placements.
    "local": ORANGE,
    "remote": BLUE,
    "all": GREEN,
    "auto": RED,
    "learned": PURPLE,
    # Wires.
    "tcp": BLUE,
    "grpc": ORANGE,
    "socket": GREY,
    # The scheduler's policies.
    "round-robin": GREY,
    "least-queue": BLUE,
    "ect": ORANGE,
    # Runs, where they share a panel.
    "published": INK,
    "reference": BLUE,
    "by-hand": RED,
    # Machines, and what a model is set against.
    "M4 Max": BLUE,
    "Ryzen 9": ORANGE,
    "GPU": BLUE,
    "SSE4.2": ORANGE,
    "ARCHER2": ORANGE,
    "Cirrus": BLUE,
    "constant": GREY,
    "same-cores rule": ORANGE,
    "our forecast": BLUE,
    "chosen": GREEN,
    "constant, on the most similar": ORANGE,
    "constant, on their geometric mean": GREY,
    "constant, from one machine": PURPLE,
    # Stages of a permutation test.
    "permuting": ORANGE,
    "copying": SKY,
    "product": GREEN,
    "other": GREY,
    "table look-ups": GREEN,
    "counting": BLUE,
    "rounding": PURPLE,
    "real labels": RED,
}
_LOSS_TO_GAIN = LinearSegmentedColormap.from_list("gain", [RED, "#ffffff", BLUE])
_FULL_COLOUR = 12  # times the gain that is needed, either way


def colours(names: Iterable[Any]) -> dict[Any, str]:
    """Each name's own colour, or else the next that is free."""
    names = list(dict.fromkeys(names))
    free = [colour for colour in PALETTE if colour not in map(_NAMED.get, names)] or PALETTE
    others = iter(free * len(names))
    return {name: _NAMED.get(name) or next(others) for name in names}


def panels(count: int = 1, *, across: int = 0, height: float = 3.3, **options: Any) -> Any:
    """A figure as wide as the page, and its axes: one, or a list of `count`."""
    theme.begin()
    across = min(across or count, count)
    down = -(-count // across)
    size = (9, height * down)
    _, axes = plt.subplots(
        down, across, figsize=size, layout="constrained", squeeze=False, **options
    )
    for spine in (spine for ax in axes.flat for spine in ax.spines.values()):
        spine.set_in_layout(False)  # they need no room, and measuring them is slow
    for unused in axes.flat[count:]:
        unused.remove()
    return axes[0, 0] if count == 1 else list(axes.flat[:count])


def panels_by(table: pd.DataFrame, column: str = "run", **options: Any) -> list[tuple[Any, Any]]:
    """A titled panel for each value of a column, with its rows. They share their y axis."""
    groups = list(table.groupby(column, sort=False))
    options = {"across": 3, "sharey": True} | options
    axes = np.atleast_1d(panels(len(groups), **options))
    for ax, (value, _) in zip(axes, groups, strict=True):
        is_ours = column == "run" and value != "published"
        ax.set_title(f"run {value}" if is_ours else str(value))
    return [(ax, rows) for ax, (_, rows) in zip(axes, groups, strict=True)]


def one_legend() -> None:
    """For the current figure, with each label that any of its panels has."""
    figure = plt.gcf()
    keys: dict[str, Any] = {}
    for ax in figure.axes:
        keys |= {label: key for key, label in zip(*ax.get_legend_handles_labels(), strict=True)}
        if legend := ax.get_legend():
            legend.remove()
    figure.legends.clear()
    figure.legend(list(keys.values()), list(keys))


def mark(ax: Any, x: float, y: float, text: str, offset: tuple[float, float] = (9, -9)) -> None:
    """Ring the point that matters. `offset` is where its text starts, in points."""
    ax.plot(x, y, "o", markersize=11, markerfacecolor="none", color=INK, zorder=5)
    side = {"ha": "left" if offset[0] >= 0 else "right", "va": "bottom" if offset[1] > 0 else "top"}
    ax.annotate(text, (x, y), offset, textcoords="offset points", size=9.35, weight="bold", **side)


def log_axis(ax: Any, which: str = "y", ticks: Iterable[float] | None = None) -> None:
    """A logarithmic axis with plain numbers."""
    ax.set(**{f"{which}scale": "log"})
    axis = getattr(ax, f"{which}axis")
    low, high = sorted(axis.get_view_interval())
    if ticks is not None:
        axis.set_ticks(list(ticks))
    elif high / low > (30 if which == "x" else 300):
        axis.set_major_locator(LogLocator())
    elif high / low > 6:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    else:
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    axis.set_minor_locator(NullLocator())


def gain_map(ax: Any, gains: pd.DataFrame, notes: pd.DataFrame, needed: float = 1) -> None:
    """Ratios as a grid, blue above `needed` and red below. A cell's note follows its ratio, or says
    why it has none."""
    scale = LogNorm(needed / _FULL_COLOUR, needed * _FULL_COLOUR, clip=True)
    ax.imshow(gains.to_numpy(float), cmap=_LOSS_TO_GAIN, norm=scale, aspect="auto", origin="lower")
    for (row, column), gain in np.ndenumerate(gains.to_numpy(float)):
        note = str(notes.iat[row, column]).replace("_", " ")
        text = note.replace(" of ", " of\n") if np.isnan(gain) else f"{about(gain)}× {note}"
        dark = abs(np.log(gain / needed)) > 0.7 * np.log(_FULL_COLOUR)
        ax.text(
            column,
            row,
            text.strip(),
            ha="center",
            va="center",
            color="white" if dark else INK,
            size=9,
        )
    ax.set_xticks(range(gains.shape[1]), [_tick(label) for label in gains.columns])
    ax.set_yticks(range(gains.shape[0]), [_tick(label) for label in gains.index])
    ax.grid(False)


def with_intervals(ax: Any, x: Iterable[Any], estimates: Iterable[Any], **options: Any) -> None:
    """Points with error bars, from an `Estimate` for each x."""
    value, low, high = np.array(list(estimates), float).reshape(-1, 3).T
    options = {"marker": "o", "capsize": 3, "markersize": 5} | options
    ax.errorbar(list(x), value, np.nan_to_num([value - low, high - value]).clip(0), **options)


def bars(ax: Any, estimates: pd.Series) -> None:
    """Bars with their intervals. The index's first level gives the groups, and its second the
    colours. The name of the series labels the axis."""
    groups = estimates.index.unique(0)
    palette = colours(estimates.index.unique(1))
    width = 0.8 / len(palette)
    for place, (name, colour) in enumerate(palette.items()):
        its = estimates.xs(name, level=1)
        x = groups.get_indexer(its.index) + (place - (len(palette) - 1) / 2) * width
        heights = [each if isinstance(each, Estimate) else Estimate(each) for each in its]
        ax.bar(x, [each.value for each in heights], 0.92 * width, color=colour, label=name)
        with_intervals(ax, x, heights, color=INK, marker="", linestyle="", capsize=0)
    ax.set(ylabel=estimates.name, ylim=0)
    ax.set_xticks(range(len(groups)), [fill(_tick(group), 14) for group in groups])
    ax.grid(False, axis="x")
    if not ax.figure.legends:
        ax.figure.legend(*ax.get_legend_handles_labels())


def short_label(name: str) -> str:
    """Short enough for a legend, which would hide a name that starts with an underscore."""
    short = shorten(name, 40, placeholder="…")
    return (name[:39] + "…" if short == "…" else short).lstrip("_")


def _tick(label: Any) -> str:
    return label if isinstance(label, str) else f"{label:,.10g}"
