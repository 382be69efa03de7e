"""The one notebook runner: python -m breakeven.build.execute --help"""

import argparse
import ast
import json
import logging
import os
import re
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nbformat
import papermill
from nbclient.exceptions import CellTimeoutError, DeadKernelError

from breakeven.build import used
from breakeven.build.exits import without_traceback
from breakeven.build.kernels import private_manager
from breakeven.data.notebooks import RESULT, SMALL_CASE, has_tag, tree_of
from helpers.errors import InputError
from helpers.system.processes import die_with


class NotebookError(RuntimeError):
    """The message names the notebook, the cell and the log."""


def execute(
    notebook: Path,
    output: Path,
    parameters: dict[str, Any],
    *,
    log: Path,
    env: Mapping[str, str],
    timeout_s: int,
    is_experiment: bool,
) -> None:
    """Run `notebook` in this interpreter and from its own folder, as JupyterLab would.

    An experiment's small case is left out, and so are the cells that only show its results.
    """
    source = nbformat.read(notebook, as_version=4)
    declared = _declared(notebook, source)
    # Papermill only warns of an unknown one. An experiment's are declared in its settings.py.
    if not is_experiment and (unknown := [name for name in parameters if name not in declared]):
        raise InputError(
            f"{notebook}: has no parameter {unknown[0]!r}. Add it to the cell that is tagged "
            f"'parameters', which now sets: {', '.join(sorted(declared)) or 'nothing'}."
        )
    numbers = {cell.id: number for number, cell in enumerate(source.cells, start=1)}
    if is_experiment:
        source.cells = [
            x for x in source.cells if not (has_tag(x, RESULT) or has_tag(x, SMALL_CASE))
        ]
    log.parent.mkdir(parents=True, exist_ok=True)
    attempt = log.with_suffix(".ipynb")  # outlives a failed job, unlike its outputs
    if certificate := os.environ.get("BREAKEVEN_CA"):  # the kernel starts in another folder
        os.environ["BREAKEVEN_CA"] = str(Path(certificate).absolute())
    with log.open("w", encoding="utf-8") as lines, tempfile.TemporaryDirectory() as private:
        logging.basicConfig(stream=lines, level=logging.INFO, format="%(message)s", force=True)
        logging.info("%s under Python %s", notebook, sys.version)
        try:
            papermill.execute_notebook(
                source,
                attempt,
                json.loads(json.dumps(parameters, allow_nan=False)),  # tuples would become text
                kernel_name="python3",
                kernel_manager_class=private_manager(private, lines, notebook.parent, env),
                execution_timeout=timeout_s,
                start_timeout=300,
                progress_bar=False,
                request_save_on_cell_execute=False,
                log_output=True,
                stdout_file=sys.stderr,
            )
        except (papermill.PapermillExecutionError, CellTimeoutError, DeadKernelError) as error:
            logging.error("%s", re.sub(r"\x1b\[[\d;]*m", "", str(error)))
            raise NotebookError(
                f"{notebook}, cell {numbers.get(_failed_cell(attempt), '?')}: "
                f"{_cause(error, timeout_s)}\nLog: {log}\nThe notebook as far as it ran: {attempt}"
            ) from None
    output.parent.mkdir(parents=True, exist_ok=True)
    attempt.replace(output)


def _declared(path: Path, notebook: Any) -> set[str]:
    nodes: list[ast.AST] = []
    for cell in (cell for cell in notebook.cells if has_tag(cell, "parameters")):
        if (tree := tree_of(cell.source)) is None:
            raise InputError(f"{path}: the cell that is tagged 'parameters' is no Python. Mend it.")
        nodes += ast.walk(tree)
    return {node.id for node in nodes if isinstance(node, ast.Name) and type(node.ctx) is ast.Store}


def _failed_cell(attempt: Path) -> str:
    cells = nbformat.read(attempt, as_version=4).cells
    states = [(cell.id, cell.metadata.get("papermill", {}).get("status")) for cell in cells]
    return next((key for key, state in states if state in ("failed", "running")), "") or next(
        (key for key, state in reversed(states) if state == "completed"), ""
    )


def _cause(error: Exception, timeout_s: int) -> str:
    if isinstance(error, papermill.PapermillExecutionError):
        return f"{error.ename}: {error.evalue}"
    if isinstance(error, CellTimeoutError):
        return f"still running after {timeout_s} s"
    return "the kernel died"


def main() -> None:
    parser = argparse.ArgumentParser(description="Execute a notebook through papermill.")
    parser.add_argument("notebook", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--parameters", type=json.loads, action="append", default=[], help="JSON")
    parser.add_argument("--log", type=Path, required=True)
    parser.add_argument("--timeout-s", type=int, default=1800, help="for one cell")
    parser.add_argument("--used", type=json.loads, required=True, help="JSON; see used.watching")
    parser.add_argument("--checkpoint", type=Path, help="of an experiment; no other has one")
    given = parser.parse_args()
    die_with(os.getppid())
    parameters = {name: value for group in given.parameters for name, value in group.items()}
    with (
        without_traceback(NotebookError),
        used.watching(**given.used, checkpoint=given.checkpoint) as env,
    ):
        execute(
            given.notebook,
            given.output,
            parameters,
            log=given.log,
            env=env,
            timeout_s=given.timeout_s,
            is_experiment=bool(given.checkpoint),
        )
    if given.checkpoint:  # last, so that a job that is killed after saving keeps its cells too
        given.checkpoint.unlink(missing_ok=True)


if __name__ == "__main__":
    main()
