"""What a notebook's own code means, apart from its prose, comments and layout."""

import ast
import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any

from breakeven.data.notebooks import RESULT, SMALL_CASE, cells_of, has_tag, tree_of
from breakeven.data.root import from_root, project_root


def digest(*texts: str) -> str:
    return hashlib.sha256(json.dumps(texts).encode()).hexdigest()[:16]


def measured_digest(notebook: str, injected: frozenset[str] = frozenset()) -> str:
    """Of the cells that an experiment's samples come from. The defaults of the `injected`
    parameters do not count, since the build replaces them."""
    cells = [
        _without(cell["source"], injected) if has_tag(cell, "parameters") else cell["source"]
        for cell in _code_cells(notebook)
        if not (has_tag(cell, RESULT) or has_tag(cell, SMALL_CASE))
    ]
    return digest(*map(meaning, cells))


def code_digest(notebook: str) -> str:
    return digest(*(meaning(cell["source"]) for cell in _code_cells(notebook)))


def renderer() -> list[str]:
    """The files that turn a notebook into a page."""
    here = Path(__file__).parent
    templates = [here / "templates/page.html.j2", here.parent / "report/templates/page.css"]
    return [from_root(path) for path in (here / "render.py", here / "links.py", *templates)]


def _code_cells(notebook: str) -> list[dict[str, Any]]:
    return [cell for cell in cells_of(project_root() / notebook) if cell["cell_type"] == "code"]


def _without(source: str, names: frozenset[str]) -> str:
    """The code less its plain assignments to those names."""
    if not (tree := tree_of(source)):
        return source
    tree.body = [
        line
        for line in tree.body
        if not (isinstance(line, ast.Assign) and {*map(ast.unparse, line.targets)} <= names)
    ]
    return ast.unparse(tree)


@cache
def meaning(source: str) -> str:
    """The code without its comments, docstrings and layout."""
    if not (tree := tree_of(source)):
        return source
    for node in ast.walk(tree):
        if (
            isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
            and ast.get_docstring(node) is not None
        ):
            del node.body[0]
    return ast.dump(tree)
