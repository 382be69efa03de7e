"""The look of our figures. It holds only while one of them is being drawn, so that the user's own
plots in the same kernel stay as they were."""

import sys
from contextlib import ExitStack
from typing import Any

import matplotlib
from matplotlib.rcsetup import cycler
from matplotlib.text import Text

# Okabe and Ito's palette, which stays distinct under colour blindness.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
SKY, PURPLE, GREY, INK = "#56B4E9", "#CC79A7", "#999999", "#333333"
PALETTE = [BLUE, ORANGE, GREEN, RED, SKY, PURPLE, GREY]

_SETTINGS: dict[Any, Any] = {
    "font.family": "DejaVu Sans",  # ships with Matplotlib, so figures match everywhere
    "font.size": 10.2,
    "figure.facecolor": "white",
    "axes.facecolor": "white",
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.axisbelow": True,
    "axes.edgecolor": ".8",
    "axes.linewidth": 1.25,
    "axes.grid": True,
    "grid.color": "#e6e6e6",
    "grid.linewidth": 1,
    "axes.titlesize": "medium",
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titley": 1,  # finding room for a title takes a fifth of the drawing
    "legend.frameon": False,
    "lines.solid_capstyle": "round",
    "patch.edgecolor": "white",
    "patch.force_edgecolor": True,
    "xtick.bottom": False,
    "ytick.left": False,
    **dict.fromkeys(["xtick.labelsize", "ytick.labelsize", "legend.fontsize"], 9.35),
    **dict.fromkeys(["xtick.major.size", "ytick.major.size"], 6),
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], ".15"),
}
_in_force = ExitStack()


def begin() -> None:
    """Until `end`, or the end of the notebook's cell. Seaborn and pandas read these settings as
    they draw, so they cannot be given to the figure alone."""
    end()
    _in_force.enter_context(matplotlib.rc_context(_SETTINGS))
    if "IPython" in sys.modules and (shell := sys.modules["IPython"].get_ipython()):
        shell.events.register("post_run_cell", end)
        _in_force.callback(shell.events.unregister, "post_run_cell", end)


def end(_: Any = None) -> None:
    _in_force.close()


def keep_dollars(figure: Any) -> None:
    """A dollar sign in a name or a price is only that. Matplotlib's own labels stay formulas."""
    for ax in figure.axes:
        ax.get_xticklabels(), ax.get_yticklabels()  # which fills them in
    for text in figure.findobj(Text):
        if "$" in text.get_text() and r"\mathdefault" not in text.get_text():
            text.set_parse_math(False)
