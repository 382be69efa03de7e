"""An experiment's page: python -m breakeven.build.experiment_page --help

The cells tagged "result" are run here, on the saved samples. So the page of an archived run has its
plot too, and editing a plot measures nothing.
"""

import json
import os
import sys
from pathlib import Path
from typing import Any

import nbformat

from breakeven.build import render
from breakeven.build.execute import NotebookError, execute
from breakeven.data import run_folders
from breakeven.data.notebooks import RESULT, has_tag
from breakeven.data.root import typed
from helpers.errors import InputError
from helpers.system.processes import die_with


def results(notebook: Path, experiment: str, parameters: dict[str, Any], log: Path) -> Any:
    """The notebook with its result cells run."""
    executed = log.with_suffix(".ipynb")
    try:
        execute(notebook, executed, parameters, log=log, part="results")
    except NotebookError:
        # A plot may need the very cells that failed. The page then ends with the table of those.
        samples = run_folders.read(Path(parameters["run_folder"]), experiment).samples
        if (samples.status == "ok").all():
            raise
    return render.read(executed)


def main() -> None:
    parser = render.parser_for("Render an experiment's notebook, with the results of one run.")
    parser.add_argument("--results", nargs="?", help="JSON: the parameters that find the run")
    parser.add_argument("--log", type=Path, required=True)
    given = parser.parse_args()
    die_with(os.getppid())
    measured = render.read(given.executed) if given.executed else None
    notebook = render.as_run(render.read(given.source), measured)
    parameters = json.loads(given.results or "{}")
    if parameters and any(has_tag(cell, RESULT) for cell in notebook.cells):
        try:
            shown = results(Path(given.source), Path(given.page).stem, parameters, given.log)
        except (InputError, NotebookError) as error:
            sys.exit(str(error))
        notebook = render.with_outputs(notebook, shown)
    if measured is None:
        notebook.cells.insert(1, nbformat.v4.new_markdown_cell(_not_run(parameters)))
    _name_the_part(notebook.cells[0], parameters)
    render.write_page(notebook, given.source, given.page, given.links, folded=False)


def _not_run(parameters: dict[str, Any]) -> str:
    if not parameters:
        build = typed("snakemake --cores 8")
        return f"**Not measured:** no run holds this experiment. Run its notebook, or `{build}`."
    run = run_folders.label(Path(parameters["run_folder"]))
    return (
        "This build did not run the cells that measure, so they have no output here. The results "
        f"at the end are those of the run `{run}`."
    )


def _name_the_part(title: Any, parameters: dict[str, Any]) -> None:
    """Pages that share a notebook each get a title of their own."""
    parts = [value for name, value in parameters.items() if name != "run_folder"]
    if parts and title.cell_type == "markdown":
        heading, _, rest = title.source.partition("\n")
        title.source = f"{heading} ({', '.join(parts)})\n{rest}"


if __name__ == "__main__":
    main()
