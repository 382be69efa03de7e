"""What a notebook's results depend on: its code cells, and the helpers that they import."""

import ast
import hashlib
import json
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from helpers.errors import InputError
from helpers.files import shown


def code_cells(notebook: str) -> list[str]:
    try:
        cells = json.loads(Path(notebook).read_text(encoding="utf-8"))["cells"]
        return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{notebook}: not a readable notebook ({error}). Restore it: git restore {notebook}"
        ) from None


def code_digest(notebook: str) -> str:
    """Prose, comments and layout do not count, so editing them measures nothing again."""
    return digest(
        *(ast.dump(tree) if (tree := _tree(cell)) else cell for cell in code_cells(notebook))
    )


def digest(*texts: str) -> str:
    return hashlib.sha256(json.dumps(texts).encode()).hexdigest()[:16]


def modules_of(notebook: str) -> list[str]:
    return modules(*(name for cell in code_cells(notebook) for name in _imports(cell)))


def modules(*names: str) -> list[str]:
    """The files of those modules, and of every helper that they import in turn."""
    waiting, found = list(names), set()
    while waiting:
        name = waiting.pop()
        if (path := _file(name)) and path not in found:
            found.add(path)
            waiting += [name.rpartition(".")[0], *_imports(path.read_text(encoding="utf-8"))]
    data = {file for path in found for file in path.parent.glob("*.yaml")}
    return sorted(map(shown, found | data))


def templates() -> list[str]:
    return sorted(map(shown, (package_folder() / "workflow/templates").iterdir()))


def package_folder() -> Path:
    spec = find_spec("helpers")  # an installed copy has no src/helpers
    assert spec is not None
    return Path(str(spec.origin)).parent


def _file(module: str) -> Path | None:
    top, *inner = module.split(".")
    stem = package_folder().joinpath(*inner)
    candidates = [stem / "__init__.py", stem.with_suffix(".py")] if top == "helpers" else []
    return next((path for path in candidates if path.is_file()), None)


@cache
def _imports(source: str) -> list[str]:
    """A module that is named in a string counts too: that is how processes are started."""
    names = []
    for node in ast.walk(_tree(source) or ast.Pass()):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Constant) and str(node.value).startswith("helpers."):
            names += [str(node.value)] * bool(re.fullmatch(r"[\w.]+", str(node.value)))
    return names


def _tree(source: str) -> ast.Module | None:
    """None for a cell with IPython syntax, or an error that its run will report."""
    try:
        return ast.parse(source)
    except SyntaxError:
        return None
