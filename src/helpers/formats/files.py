"""Naming files in messages, and writing files that are whole or absent."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def shown(path: Path) -> str:
    """`path` as a user in this folder would type it."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def write_text(path: Path, text: str) -> None:
    """Replace `path` in one step, so that a kill never leaves half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    draft.write_text(text, encoding="utf-8", newline="\n")
    draft.replace(path)


def csv_text(frame: "pd.DataFrame") -> str:
    """CSV in which no text cell can run as a spreadsheet formula."""

    def as_text(cell: object) -> object:
        risky = isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS)
        return f"'{cell}" if risky else cell

    safe = frame.copy()
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        safe[name] = frame[name].astype(object).map(as_text)
    return safe.rename(columns=as_text).to_csv(index=False, lineterminator="\n")


def write_csv(path: Path, frame: "pd.DataFrame") -> None:
    write_text(path, csv_text(frame))
