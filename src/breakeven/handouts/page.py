"""An answer as one page that needs no other file."""

import os
from collections.abc import Sequence
from datetime import date
from importlib import metadata, resources
from pathlib import Path
from typing import NamedTuple

from breakeven.decisions.answer import Answer
from helpers.errors import InputError
from helpers.formats.files import shown, write_text

_MARK = b'<meta name="generator" content="Breakeven handout'


class Figure(NamedTuple):
    images: tuple[bytes, bytes]  # wide, and for a phone
    alt: str
    caption: str


def check_target(path: Path, inputs: Sequence[Path] = ()) -> None:
    """Before the work, so that none is wasted. Only a page of ours is ever written over."""
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise InputError(f"{shown(path)}: a page is one HTML file. Name one such as advice.html.")
    if path.exists():
        with path.open("rb") as file:
            is_ours = _MARK in file.read(1000)
        if not is_ours or path.resolve() in (each.resolve() for each in inputs):
            raise InputError(f"{shown(path)}: exists, and is no page of ours. Name another file.")
    folder = next(each for each in path.absolute().parents if each.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"{shown(path)}: cannot be written there. Name another folder.")


def write(path: Path, answer: Answer, figure: Figure, command: str) -> None:
    from jinja2 import Environment, StrictUndefined
    from markupsafe import Markup, escape

    from breakeven.report import markup

    files = resources.files("breakeven")
    template = Environment(autoescape=True, undefined=StrictUndefined).from_string(
        (files / "handouts/page.html.j2").read_text("utf-8")
    )
    html = template.render(
        answer=answer,
        style=Markup((files / "build/templates/page.css").read_text("utf-8")),
        figure=Markup(markup.figure(figure.images, figure.alt, escape(figure.caption))),
        command=command,
        release=metadata.version("breakeven"),
        today=date.today().isoformat(),
    )
    write_text(path, html)
