"""A piece of advice laid out for its reader: in a terminal, in a notebook, or as one page."""

from collections.abc import Sequence
from datetime import date
from html import escape
from importlib import metadata
from pathlib import Path
from textwrap import fill
from typing import NamedTuple

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from tabulate import tabulate

from breakeven.report import markup
from helpers.errors import InputError
from helpers.formats.files import check_writable, shown, write_text
from helpers.formats.text import harmless

_MARK = b'<meta name="generator" content="Breakeven handout'
_WIDTH = 96


class Words(NamedTuple):
    """All of it is plain text, and may hold a user's own words."""

    question: str
    subject: str  # the work and the machines, by the user's names for them
    recommendation: str
    doubt: str  # one sentence, for whoever pays
    details: list[str]
    cost: list[str]
    no_cost: list[str]  # in its place on a page, where no price was given
    cautions: list[str]
    assumed: list[str]
    not_checked: list[str]
    reading: list[str]  # how the user's file was read


class Grid(NamedTuple):
    """A table with its cells written out. The columns `figures` hold numbers."""

    caption: str
    cells: pd.DataFrame
    figures: Sequence[str]
    is_folded: bool = False  # on a page, and left out on paper

    def as_html(self) -> str:
        return markup.table(self.cells, escape(self.caption), figures=self.figures)

    def as_text(self) -> str:
        sides = ["right" if name in self.figures else "left" for name in self.cells]
        rows, header = self.cells.to_numpy().tolist(), list(self.cells)
        table = tabulate(rows, header, "plain", colalign=sides, disable_numparse=True)
        return f"{wrapped(self.caption)}\n{table}"


def wrapped(text: str) -> str:
    return fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False)


def as_text(words: Words, grids: Sequence[Grid], caution: str = "Caution") -> str:
    paragraphs = [words.recommendation, " ".join(words.details), " ".join(words.cost)]
    blocks = [wrapped(text) for text in paragraphs if text] + [grid.as_text() for grid in grids]
    blocks += [wrapped(f"{caution}: {text}") for text in words.cautions]
    return "\n\n".join(blocks) + "\n"


def in_brief(words: Words, grid: Grid) -> str:
    """The reading is one line, however long, so that a program can take it."""
    answer = wrapped(" ".join([words.recommendation, *words.details, *words.cost]))
    after = "\n".join(wrapped(f"Caution: {text}") for text in words.cautions)
    return "\n\n".join(filter(None, [*words.reading, answer, grid.as_text(), after])) + "\n"


def in_a_notebook(words: Words, grid: Grid) -> str:
    cautions = "".join(f"<p>Caution: {escape(text)}</p>" for text in words.cautions)
    reading = "".join(f"<p>{escape(text)}</p>" for text in words.reading)
    parts = f"{reading}<p><b>{escape(words.recommendation)}</b></p>{grid.as_html()}{cautions}"
    # Or JupyterLab would take the text between two prices in dollars for a formula.
    return f'<div class="mathjax_ignore tex2jax_ignore">{parts}</div>'


def check_target(path: Path) -> None:
    """Only a page of ours is ever written over."""
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise InputError(f"{shown(path)}: a page is one HTML file. Name one such as advice.html.")
    if path.exists():
        with path.open("rb") as file:
            if _MARK not in file.read(1000):
                raise InputError(f"{shown(path)}: exists, and is no page of ours. Name another.")
    check_writable(path)


def write_page(
    path: Path, words: Words, grids: Sequence[Grid], figure: str, command: str, title: str
) -> None:
    """A page that needs no other file. `figure` is HTML already."""
    loader = PackageLoader("breakeven.report")
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    html = templates.get_template("handout.html.j2").render(
        words=words,
        grids=grids,
        style=loader.get_source(templates, "page.css")[0],
        figure=figure,
        command=command,
        title=harmless(title).strip(),
        release=metadata.version("breakeven"),
        today=date.today().isoformat(),
    )
    write_text(path, html)
