"""The pages of one report's experiments: python -m breakeven.build.experiment_pages --help

The cells tagged "result" are run here, on the saved samples. So the page of an archived run has its
plot too, and editing a plot measures nothing. The pages share a kernel, since starting one and
importing the plotting libraries takes several times as long as a plot does.
"""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from breakeven.build import render, used
from breakeven.build.exits import without_traceback
from breakeven.build.kernels import private_manager
from breakeven.data import run_folders
from breakeven.data.notebooks import RESULT, SMALL_CASE, has_tag
from breakeven.data.root import typed
from helpers.system.processes import die_with

_SKIPPED = "*A build skips this case. Run the notebook to see it.*"


class Page:
    """`run_folder` holds the run to show, if any does. `executed` is this build's notebook."""

    def __init__(
        self,
        experiment: str,
        source: str,
        executed: list[str],
        run_folder: str | None,
        identity: dict[str, str],
        links: dict[str, str],
    ) -> None:
        self.experiment, self.source, self.run_folder = experiment, source, run_folder
        self._identity, self._links, self._measured = identity, links, bool(executed)
        stored = render.read(source)
        self._numbers = {cell.id: number for number, cell in enumerate(stored.cells, start=1)}
        self._notebook = render.as_run(stored, render.read(executed[0]) if executed else None)
        code = [cell for cell in self._notebook.cells if cell.cell_type == "code"]
        self._defaults = [cell.source for cell in code if has_tag(cell, "parameters")]
        self._results = [cell for cell in code if has_tag(cell, RESULT)] if run_folder else []

    def run_results(self, client: NotebookClient) -> None:
        """From an empty namespace, so that they work as they would alone."""
        given = {"run_folder": self.run_folder, **self._identity}
        injected = [f"{name} = {value!r}" for name, value in given.items()]
        _run(client, "\n".join(["%reset -f", *self._defaults, *injected]))
        for cell in self._results:
            outputs = _run(client, cell.source)
            cell.outputs = [each for each in outputs if each.output_type != "error"]
            for error in (each for each in outputs if each.output_type == "error"):
                # A plot may need the very cells that failed. The page then ends with their table.
                if self._has_failed_cells():
                    return
                place = f"{self.source}, cell {self._numbers[cell.id]}"
                sys.exit(f"{place}: {error.ename}: {error.evalue}")

    def write(self) -> None:
        cells = self._notebook.cells
        if not self._measured:
            cells.insert(1, new_markdown_cell(self._why_no_outputs()))
        elif small := [at for at, cell in enumerate(cells) if has_tag(cell, SMALL_CASE)]:
            cells.insert(small[-1] + 1, new_markdown_cell(_SKIPPED))
        if self._identity and cells[0].cell_type == "markdown":  # so that it has a title of its own
            heading, _, rest = cells[0].source.partition("\n")
            cells[0].source = f"{heading} ({', '.join(self._identity.values())})\n{rest}"
        page = f"notebooks/{self.experiment}.html"
        render.write_page(self._notebook, self.source, page, self._links, folded=False)

    def _has_failed_cells(self) -> bool:
        samples = run_folders.read(Path(str(self.run_folder)), self.experiment).samples
        return bool((samples.status != "ok").any())

    def _why_no_outputs(self) -> str:
        if not self.run_folder:
            build = typed("snakemake --cores 8")
            return (
                f"**Not measured:** no run shown here holds this. Run its notebook, or `{build}`."
            )
        run = run_folders.label(Path(self.run_folder))
        return (
            "This build did not run the cells that measure, so they have no output here. The "
            f"results at the end are those of the run `{run}`, which had its own settings and "
            "not the defaults in the next cell."
        )


def _run_results(pages: list[Page], log: Path, env: dict[str, str]) -> None:
    with log.open("w", encoding="utf-8") as lines, tempfile.TemporaryDirectory() as private:
        manager = private_manager(private, lines, Path(pages[0].source).parent, env)
        client = NotebookClient(
            new_notebook(), kernel_manager_class=manager, allow_errors=True, timeout=1800
        )
        with client.setup_kernel():
            for page in pages:
                page.run_results(client)


def _run(client: NotebookClient, source: str) -> list[Any]:
    client.nb.cells = [new_code_cell(source)]
    return client.execute_cell(client.nb.cells[0], 0).outputs


def main() -> None:
    parser = argparse.ArgumentParser(description="Render experiments, each with one run's results.")
    parser.add_argument("pages", type=json.loads, help="JSON: a list of each Page's arguments")
    parser.add_argument("--log", type=Path, required=True)
    parser.add_argument("--used", type=json.loads, required=True, help="JSON; see used.watching")
    given = parser.parse_args()
    die_with(os.getppid())
    pages = [Page(**each) for each in given.pages]
    with used.watching(**given.used) as env:
        if held := [page for page in pages if page.run_folder]:
            _run_results(held, given.log, env)
        for page in pages:
            page.write()


if __name__ == "__main__":
    with without_traceback():
        main()
