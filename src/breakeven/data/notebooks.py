"""Reading a stored notebook. nbformat would do this too, but is slow to import."""

import ast
import json
import re
from pathlib import Path
from typing import Any

from breakeven.data.documents import RESTORE
from breakeven.data.root import from_root
from helpers.errors import InputError

RESULT = "result"  # the tag of an experiment's cells that only show what it saved
SMALL_CASE = "small-case"  # and of those that try one case before the sweep, which a build skips
WITH_CODE = "with-code"  # of what a page hides along with the code
IN_BUILD = "BREAKEVEN_IN_BUILD"  # a variable that is set in a build's kernels


def cells_of(notebook: Path) -> list[dict[str, Any]]:
    """Each with its `source` as one text."""
    try:
        cells = json.loads(notebook.read_text(encoding="utf-8"))["cells"]
        return [cell | {"source": "".join(cell["source"])} for cell in cells]
    except (OSError, ValueError, KeyError, TypeError) as error:
        reason = getattr(error, "strerror", None) or error
        name = from_root(notebook)
        raise InputError(
            f"{name}: not a readable notebook ({reason}). "
            f"If it is yours, write or mend it. If not: {RESTORE}"
        ) from None


def title_of(notebook: Path) -> str:
    """Its opening heading, or else its name."""
    return _opening(notebook)[0] or notebook.stem


def subtitle_of(notebook: Path) -> str:
    """The first paragraph under that heading, in the same cell."""
    return _opening(notebook)[1]


def _opening(notebook: Path) -> tuple[str, str]:
    first = next(iter(cells_of(notebook)), {})
    if not is_heading(first):
        return "", ""
    title, _, rest = first["source"].partition("\n")
    return title.lstrip("# "), rest.strip().partition("\n\n")[0]


def is_heading(cell: Any) -> bool:
    return cell.get("cell_type") == "markdown" and cell["source"].startswith("#")


def anchor_of(heading: str) -> str:
    """As JupyterLab and nbconvert make it."""
    return heading.replace(" ", "-")


def heading_of(run: str) -> str:
    """On an experiment's page, which has a section for each run."""
    return f"Run {run}"


def has_tag(cell: Any, tag: str) -> bool:
    return tag in cell.get("metadata", {}).get("tags", [])


def tree_of(source: str) -> ast.Module | None:
    """None for code with an error that its run will report. A line for IPython counts as text."""
    try:
        return ast.parse(re.sub(r"(?m)^[%!].*$", lambda line: f"print({line[0]!r})", source))
    except SyntaxError:
        return None
