"""The current figure as two images: one as it was drawn, and one laid out again for a phone."""

import io
import os
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from breakeven.data.notebooks import IN_BUILD
from breakeven.report import theme

_NARROW_INCHES = 4.3
# Letters of a legend that fit across each image, and the room that a key takes, in letters.
_WIDE_LETTERS, _NARROW_LETTERS, _KEY_LETTERS = 120, 56, 8


class Images(NamedTuple):
    wide: bytes
    narrow: bytes


def of_current_figure(for_a_page: bool = False) -> Images:
    """The figure is then closed. Only a page has a use for the narrow image, so a notebook that is
    run by hand does not wait for it."""
    figure: Any = plt.gcf()
    try:
        finish(figure)
        wide = _png(figure, dpi=140)
        can_stack = figure.get_constrained_layout() and all(
            x.get_subplotspec() for x in figure.axes
        )
        if not (can_stack and (for_a_page or os.environ.get(IN_BUILD))):
            return Images(wide, wide)
        _stack(figure)
        _fit_legends(figure, _NARROW_LETTERS)
        theme.keep_dollars(figure)
        return Images(wide, _png(figure, dpi=160))
    finally:
        plt.close(figure)
        theme.end()


def finish(figure: Any) -> None:
    _lift_legend(figure)
    _fit_legends(figure, _WIDE_LETTERS)
    theme.keep_dollars(figure)


def _lift_legend(figure: Any) -> None:
    """Move the only legend out of its axes, where it could pass for data, or frame several."""
    legends = [legend for ax in figure.axes if (legend := ax.get_legend())]
    if len(legends) == 1 and not figure.legends and figure.get_constrained_layout():
        labels = [text.get_text() for text in legends[0].get_texts()]
        only_numbers = all(label.replace(".", "").isdigit() for label in labels)
        title = legends[0].get_title().get_text() if only_numbers else None
        figure.legend(legends[0].legend_handles, labels, title=title)
        legends[0].remove()
    else:
        for legend in legends:
            legend.set_frame_on(True)


def _fit_legends(figure: Any, letters: int) -> None:
    """Above the panels, in as many columns as there is room for."""
    # A legend's own keys lose the markers of error bars, so what was drawn is used where it can be.
    pairs = (zip(*ax.get_legend_handles_labels(), strict=True) for ax in figure.axes)
    drawn = {label: artist for its in pairs for artist, label in its}
    for legend in list(figure.legends) if figure.get_constrained_layout() else []:
        labels = [text.get_text() for text in legend.get_texts()]
        room = letters // (max(map(len, labels), default=0) + _KEY_LETTERS)
        legend.remove()
        figure.legend(
            [
                drawn.get(label, key)
                for label, key in zip(labels, legend.legend_handles, strict=True)
            ],
            labels,
            title=legend.get_title().get_text(),
            loc="outside upper center",
            ncols=max(1, min(len(labels), room)),
        )


def _stack(figure: Any) -> None:
    """One panel above another, each as tall as it was."""
    axes = figure.axes
    panel_inches = figure.get_figheight() / axes[0].get_subplotspec().get_gridspec().nrows
    column = figure.add_gridspec(len(axes), 1)
    for place, ax in enumerate(axes):
        ax.set_subplotspec(column[place])
        ax.tick_params(labelleft=True, labelbottom=True)
        if title := ax.get_title("left"):
            ax.set_title(title, loc="left", wrap=True)
    legend_inches = 0.4 if figure.legends else 0
    figure.set_size_inches(_NARROW_INCHES, panel_inches * len(axes) + legend_inches)


def _png(figure: Any, dpi: int) -> bytes:
    """With a palette, which is a third of the size. A plot has few colours."""
    figure.set_dpi(dpi)
    pixels, size = FigureCanvasAgg(figure).print_to_buffer()  # savefig would draw it twice
    whole, png = Image.frombytes("RGBA", size, pixels).convert("RGB"), io.BytesIO()
    whole.quantize(method=Image.Quantize.MAXCOVERAGE).save(png, "png")
    return png.getvalue()
