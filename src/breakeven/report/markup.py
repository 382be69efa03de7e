"""HTML for reports. All text is escaped here, so data and settings can never become markup."""

import base64
import os
import re
from collections.abc import Collection, Iterable, Mapping
from html import escape
from numbers import Real
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd

from breakeven.stats import Estimate

_COLOURED = {"holds", "differs", "pays", "does not pay", "cannot tell"}


def show(*fragments: str) -> None:
    from IPython.display import HTML, display  # slow to import, and no command needs it

    display(HTML("\n".join(fragments)))


def inline(text: str) -> str:
    """Only **bold** and `code` are understood; there is no way to write a link or an image."""
    # A minus sign for each hyphen before a number, but not in code, which may be copied.
    text = re.sub(r"(`.+?`)|(?<![\w.-])-(?=\d)", lambda x: x[1] or "−", " ".join(text.split()))
    text = escape(text)
    return re.sub(r"`(.+?)`", r"<code>\1</code>", re.sub(r"\*\*(.+?)\*\*", r"<b>\1</b>", text))


def paragraph(text: str, style: str = "") -> str:
    return f'<p class="{style}">{inline(text)}</p>' if style else f"<p>{inline(text)}</p>"


def with_code(text: str) -> str:
    """For whoever runs the notebook. A page hides it along with the code."""
    return f'<span class="code">{inline(text)}</span>' if text else ""


def warning(text: str, remedy: str = "") -> str:
    return f'<p class="warning">{inline(text)} {with_code(remedy)}</p>'


def target(anchor: str, content: str) -> str:
    return f'<div id="{escape(anchor)}">{content}</div>'


def within_page(anchor: str, text: str) -> str:
    fragment = quote(anchor, safe="'")  # JupyterLab finds no heading from an escaped apostrophe
    return f'<a href="#{fragment}">{inline(text)}</a>'


def link(target: Path, text: str, anchor: str = "") -> str:
    """The link works from the notebook's folder, as JupyterLab needs. A page has it rewritten."""
    fragment = f"#{quote(anchor)}" if anchor else ""
    return f'<a href="{quote(os.path.relpath(target))}{fragment}">{escape(text)}</a>'


def folded(summary: str, content: str, is_open: bool = False) -> str:
    tag = "<details open>" if is_open else "<details>"
    return f"{tag}<summary>{escape(summary)}</summary>{content}</details>"


def listed(words: Iterable[Any]) -> str:
    """As in "a, b and c"."""
    *others, last = [str(word) for word in words] or ["none"]
    return f"{', '.join(others)} and {last}" if others else last


def figure(png: bytes | tuple[bytes, bytes], alt: str, caption: str) -> str:
    """`png` may be a pair: a wide image, and one for phones. `caption` is HTML already."""
    pair = (png, png) if isinstance(png, bytes) else png
    wide, narrow = (f"data:image/png;base64,{base64.b64encode(x).decode()}" for x in pair)
    alt = escape(" ".join(alt.split()))
    on_a_phone = f'<source media="(max-width: 40rem)" srcset="{narrow}">' if narrow != wide else ""
    picture = f'<picture>{on_a_phone}<img alt="{alt}" src="{wide}"></picture>'
    return f"<figure>{picture}<figcaption>{caption}</figcaption></figure>"


def table(
    frame: pd.DataFrame,
    caption: str,
    formats: Mapping[str, str] = {},
    figures: Collection[str] = (),
) -> str:
    """`formats` gives format specs by column; other numbers get three significant digits. The
    columns `figures` hold numbers that are written out already."""
    numeric = [
        name in figures or all(map(_is_figure, column.dropna())) for name, column in frame.items()
    ]
    head = "".join(map(_heading, frame.columns, numeric))
    specs = [formats.get(name, "") for name in frame.columns]
    body = "\n".join(
        f"<tr>{''.join(map(_cell, row, specs, numeric))}</tr>"
        for row in frame.itertuples(index=False, name=None)
    )
    grid = f"<table><thead><tr>{head}</tr></thead><tbody>\n{body}</tbody></table>"
    scrolling = f'<div class="scroll">{grid}</div>'
    return f"<figure><figcaption>{caption}</figcaption>{scrolling}</figure>"


def number(value: Any, spec: str = "") -> str:
    if isinstance(value, Estimate) and not spec and not pd.isna([*value]).any():
        return "{} [{}, {}]".format(*map(number, value))
    if isinstance(value, Estimate) and not spec:
        return number(value.value)
    if not spec:
        plain = abs(value) >= 99.95 or float(value).is_integer()
        spec = ",.0f" if plain else "#.3g"
    return format(value, spec).replace("-", "−").replace("inf", "∞")


def _is_figure(value: Any) -> bool:
    return isinstance(value, Real | Estimate)


def _heading(name: Any, right: bool) -> str:
    style = " class=number" if right else ""
    return f'<th scope="col"{style}>{escape(str(name))}</th>'


def _cell(value: Any, spec: str, right: bool) -> str:
    if pd.isna(value.value if isinstance(value, Estimate) else value) or value == "":
        return "<td class=number>–</td>" if right else "<td>–</td>"
    text = number(value, spec) if _is_figure(value) else str(value)
    style = "number" if right else "long" if len(text) > 40 else "short" if " " not in text else ""
    if text in _COLOURED:
        style += " " + text.replace(" ", "-")
    text = escape(text)
    if isinstance(value, Estimate):  # an interval may drop to the next line, but only whole
        text = re.sub(r"\[.*\]", r"<span>\g<0></span>", text)
    return f'<td class="{style}">{text}</td>' if style else f"<td>{text}</td>"
