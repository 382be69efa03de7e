"""What a notebook's results depend on: its code cells, and the modules that they import."""

import ast
import hashlib
import json
import re
from functools import cache
from pathlib import Path
from typing import Any

import helpers
from breakeven.data.notebooks import RESULT, cells_of, has_tag, tree_of
from breakeven.data.root import from_root, project_root

# An installed copy has no src/, so the packages are found where they were imported from.
_PACKAGES = {"breakeven": Path(__file__).parents[1], "helpers": Path(helpers.__file__).parent}
# These read, check, store and show. No sample depends on them, so editing one measures nothing.
_NOT_MEASURED = (
    "breakeven.data",
    "breakeven.decisions",
    "breakeven.report",
    "breakeven.stats",
    "breakeven.studies",
    "breakeven.words",
    "helpers._moved",
    "helpers.counters",
    "helpers.errors",
    "helpers.formats",
)
# Its predictions are stored as samples, so that they are fixed before what they predict is run.
_MEASURED_EVEN_SO = "breakeven.decisions.sizing"


def digest(*texts: str) -> str:
    return hashlib.sha256(json.dumps(texts).encode()).hexdigest()[:16]


def file_digest(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def measured_digest(notebook: str, injected: frozenset[str] = frozenset()) -> str:
    """Of the code that an experiment's samples come from.

    Prose, comments, docstrings, layout and the cells that show results do not count. Nor do the
    defaults of the `injected` parameters, which the build replaces.
    """
    cells = [
        _without(cell["source"], injected) if has_tag(cell, "parameters") else cell["source"]
        for cell in _code_cells(notebook)
        if not has_tag(cell, RESULT)
    ]
    files = _files(cells, (project_root() / notebook).parent, skipping=_NOT_MEASURED)
    modules = sorted(_meaning(path.read_text(encoding="utf-8")) for path in files)
    return digest(*map(_meaning, cells), *modules)


def code_digest(notebook: str) -> str:
    """Of all of its code cells. Prose, comments and layout do not count."""
    return digest(*map(_meaning, _code(notebook)))


def modules_of(notebook: str) -> list[str]:
    """The files of every module of ours that it imports, and that those import in turn."""
    return _listed(_files(_code(notebook), (project_root() / notebook).parent))


def renderer() -> list[str]:
    """The files that turn a notebook into a page."""
    templates = (Path(__file__).parent / "templates").iterdir()
    return _listed({*_files(["import breakeven.build.experiment_pages"], None), *templates})


def _listed(files: set[Path]) -> list[str]:
    """With the tables and scripts that lie beside those modules."""
    beside = {file for folder in {path.parent for path in files} for file in folder.iterdir()}
    data = {file for file in beside if file.suffix in (".yaml", ".js")}
    return sorted(from_root(path) for path in files | data if path.name != "settings.yaml")


def _code_cells(notebook: str) -> list[dict[str, Any]]:
    return [cell for cell in cells_of(project_root() / notebook) if cell["cell_type"] == "code"]


def _code(notebook: str) -> list[str]:
    return [cell["source"] for cell in _code_cells(notebook)]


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


def _files(sources: list[str], study: Path | None, skipping: tuple[str, ...] = ()) -> set[Path]:
    waiting = {name for source in sources for name in _imports(source)}
    tried: set[str] = set()
    found = set()
    while waiting:
        tried.add(name := waiting.pop())
        is_skipped = name.startswith(skipping) and not name.startswith(_MEASURED_EVEN_SO)
        if not is_skipped and (path := _file(name, study)):
            found.add(path)
            if name == "helpers._moved":
                continue  # it names nearly every module, and imports none
            package = name.rpartition(".")[0]
            waiting |= {package, *_imports(path.read_text(encoding="utf-8"))} - tried
    return found


@cache
def _file(module: str, study: Path | None) -> Path | None:
    top, *inner = module.split(".")
    if top in _PACKAGES:
        stem = _PACKAGES[top].joinpath(*inner)
    elif study and top:
        stem = study.joinpath(top, *inner)
    else:
        return None
    candidates = (stem / "__init__.py", stem.with_suffix(".py"))
    return next((path for path in candidates if path.is_file()), None)


@cache
def _imports(source: str) -> list[str]:
    """A module that is named in a string counts too: that is how processes are started."""
    names = []
    for node in ast.walk(tree_of(source) or ast.Pass()):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Constant) and _names_a_module(node.value):
            names.append(str(node.value))
    return names


def _names_a_module(value: object) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"(helpers|breakeven)\.[\w.]+", value))


@cache
def _meaning(source: str) -> str:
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
