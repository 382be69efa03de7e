"""What `compare`, `size`, `scale` and `forecast` give back."""

import math
import re
import warnings
from abc import ABC, abstractmethod
from functools import cache, cached_property
from html import escape
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from breakeven import words
from breakeven.report import handout, markup
from breakeven.report.handout import Grid, Words
from helpers.errors import listed


class Drawn(NamedTuple):
    ax: Any
    alt: str
    caption: str


class Result(ABC):
    """A subclass holds every decision as a field or a property. Its template only words them, with
    a macro for each field of `Words`. In a list, each item starts a line with a dash."""

    template: ClassVar[str]  # its path within this package
    frame_key: ClassVar[str] = "rows"  # the figures that `to_frame` gives

    @abstractmethod
    def figures(self) -> dict[str, Any]:
        """The numbers, under the keys that the manual lists."""

    @abstractmethod
    def grids(self) -> list[Grid]:
        """The tables for a reader, the main one first."""

    def page_grids(self) -> list[Grid]:
        """So that a page fits a sheet of paper, all but the main one are folded."""
        main, *others = self.grids()
        return [main, *(grid._replace(is_folded=True) for grid in others)]

    @abstractmethod
    def draw(self) -> Drawn:
        """On a new figure."""

    @cached_property
    def words(self) -> Words:
        (question,), (subject,), (recommendation,), (doubt,), *lists = map(self.said, Words._fields)
        return Words(question, subject, recommendation, doubt, *lists)

    def said(self, macro: str) -> list[str]:
        """The items of one part of its template. A part that it lacks has none."""
        module = _templates().get_template(self.template).make_module({"result": self})
        items = re.split(r"\n\s*- ", "\n" + getattr(module, macro, str)())
        return [re.sub(r"\s*\n\s*", " ", item).strip() for item in items if item.strip()]

    @property
    def recommendation(self) -> str:
        return self.words.recommendation

    @property
    def cautions(self) -> list[str]:
        return self.words.cautions

    def to_frame(self) -> pd.DataFrame:
        """The main table of `to_dict`, with NaN for what is not known."""
        rows = self.to_dict()[self.frame_key]
        return pd.DataFrame(
            {key: np.nan if x is None else x for key, x in row.items()} for row in rows
        )

    def to_dict(self) -> dict[str, Any]:
        """What the command prints with --json."""
        said = self.words
        sentences = {
            "advice": " ".join([said.recommendation, *said.details, *said.cost]),
            "recommendation": said.recommendation,
            "cautions": said.cautions,
            "assumed": said.assumed,
            "not_checked": said.not_checked,
        }
        return _for_json(sentences | self.figures())

    def plot(self) -> Any:
        """Draw its figure, and return the Matplotlib axes."""
        from breakeven.report import images, theme  # slow to import

        try:
            ax = self.draw().ax
            images.finish(ax.figure)
            ax.figure.draw_without_rendering()  # ticks take their look when they are first drawn
        finally:
            theme.end()
        return ax

    def to_html(self, path: str | Path, command: str = "", *, title: str = "") -> None:
        """Write one page, to hand to whoever pays. It replaces no file but such a page.

        `title` names the work in its heading, and its foot says that it was made with `command`.
        """
        from breakeven.report import images  # slow to import

        handout.check_target(target := Path(path).expanduser())
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # the tables have what the font lacks
            _, alt, caption = self.draw()
            figure = markup.figure(images.of_current_figure(for_a_page=True), alt, escape(caption))
        handout.write_page(target, self.words, self.page_grids(), figure, command, title)

    def __repr__(self) -> str:
        return handout.as_text(self.words, self.grids())

    def _repr_html_(self) -> str:
        return handout.in_a_notebook(self.words, self.grids()[0])


@cache
def _templates() -> Environment:
    templates = Environment(loader=PackageLoader("breakeven.advice", ""), undefined=StrictUndefined)
    templates.filters |= {
        "about": words.about,
        "counted": words.counted,
        "duration": words.short_duration,
        "listed": listed,
        "money": words.money,
        "ms": words.milliseconds,
        "percent": words.percent,
        "percent_down": words.percent_down,
        "plain": words.plain,
        "price": words.price,
        "quoted": repr,
        "rounded_up": words.rounded_up,
    }
    return templates


def _for_json(value: Any) -> Any:
    """JSON has no NaN or infinity, so those are null. A whole number has no decimal point."""
    if isinstance(value, dict):
        return {key: _for_json(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_for_json, value))
    if not isinstance(value, float):
        return value
    if not math.isfinite(value):
        return None
    return int(value) if value % 1 == 0 and value < 2**53 else float(value)
