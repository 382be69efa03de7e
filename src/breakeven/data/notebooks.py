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
    first = next((cell for cell in cells_of(notebook)), {})
    is_title = first.get("cell_type") == "markdown" and first["source"].startswith("#")
    return first["source"].partition("\n")[0].lstrip("# ") if is_title else notebook.stem


def has_tag(cell: Any, tag: str) -> bool:
    return tag in cell.get("metadata", {}).get("tags", [])


def tree_of(source: str) -> ast.Module | None:
    """None for code with an error that its run will report. A line for IPython counts as text."""
    try:
        return ast.parse(re.sub(r"(?m)^[%!].*$", lambda line: f"print({line[0]!r})", source))
    except SyntaxError:
        return None
