"""A small diagram of a system: rows of boxes, joined by labelled arrows.

It is HTML with styles of its own, so it fits any width, and JupyterLab shows it as a page does.
"""

from collections.abc import Mapping
from html import escape

_BOX = (
    "flex:1;padding:.4em .5em;border:1.5px solid #59636e;border-radius:6px;"
    "background:#f5f7f9;color:#1c2128"
)
_ARROW = "padding:.15em 0;color:#59636e"
_WHOLE = "max-width:32em;margin:.5em auto;text-align:center;font-size:.9em;line-height:1.35"


def stacked(*parts: Mapping[str, str] | str) -> str:
    """A mapping is a row of boxes, each a name and a note. A text is the arrow between two rows."""
    rows = "".join(_arrow(part) if isinstance(part, str) else _boxes(part) for part in parts)
    return f'<div style="{_WHOLE}">{rows}</div>'


def _boxes(row: Mapping[str, str]) -> str:
    boxes = "".join(
        f'<div style="{_BOX}"><b>{escape(name)}</b><br>{escape(note)}</div>'
        for name, note in row.items()
    )
    return f'<div style="display:flex;gap:.5em">{boxes}</div>'


def _arrow(label: str) -> str:
    arrow = '<span aria-hidden="true" style="font-size:1.5em;vertical-align:middle">↕</span>'
    return f'<div style="{_ARROW}">{arrow} {escape(label)}</div>'
