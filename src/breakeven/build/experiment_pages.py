"""The pages of one report's experiments: python -m breakeven.build.experiment_pages --help

A page opens with each run's results, and ends with the protocol. The cells tagged "result" are run
here, on each run's saved samples, so editing a plot measures nothing. The pages share a kernel,
since starting one and importing the plotting libraries takes several times as long as a plot does.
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
from breakeven.data.notebooks import RESULT, WITH_CODE, has_tag, heading_of, is_heading
from breakeven.data.root import typed
from helpers.system.processes import die_with


class Page:
    """`folders` hold the runs to show. `executed` is this build's notebook, if it has one."""

    def __init__(
        self,
        experiment: str,
        source: str,
        executed: list[str],
        folders: list[str],
        target: str,
        identity: dict[str, str],
        links: dict[str, str],
    ) -> None:
        self.experiment, self.source, self.folders = experiment, source, folders
        self._target, self._identity, self._links = target, identity, links
        stored = render.read(source)
        self._numbers = {cell.id: number for number, cell in enumerate(stored.cells, start=1)}
        self._notebook = render.as_run(stored, render.read(executed[0]) if executed else None)
        self._defaults = [x.source for x in self._notebook.cells if has_tag(x, "parameters")]
        self._opening, self._protocol, self._results = _parts(self._notebook.cells)
        self._sections: list[Any] = []  # the cells of each run's results

    def run_results(self, client: NotebookClient) -> None:
        for folder in self.folders:
            heading = heading_of(run_folders.label(Path(folder)))
            self._sections += [new_markdown_cell(f"## {heading}"), *self._of_run(client, folder)]

    def write(self) -> None:
        if self._identity and self._opening:  # so that it has a title of its own
            heading, _, rest = self._opening[0].source.partition("\n")
            self._opening[0].source = f"{heading} ({', '.join(self._identity.values())})\n{rest}"
        build = typed(f"snakemake {self._target or '--cores 8'}")
        absent = f"**Not measured:** no run shown here holds this. Run its notebook, or `{build}`."
        results = self._sections or [new_markdown_cell(absent)]
        self._notebook.cells = [*self._opening, *results, *self._protocol]
        page = f"notebooks/{self.experiment}.html"
        render.write_page(self._notebook, self.source, page, self._links)

    def _of_run(self, client: NotebookClient, folder: str) -> list[Any]:
        """From an empty namespace, so that the cells work as they would alone."""
        given = {"run_folder": folder, **self._identity}
        injected = [f"{name} = {value!r}" for name, value in given.items()]
        _run(client, "\n".join(["%reset -f", *self._defaults, *injected]))
        cells = []
        for cell in self._results:
            if cell.cell_type != "code":
                cells.append(new_markdown_cell(cell.source, metadata=cell.metadata))
                continue
            outputs = _run(client, cell.source)
            shown = [each for each in outputs if each.output_type != "error"]
            cells.append(new_code_cell(cell.source, outputs=shown))
            for error in (each for each in outputs if each.output_type == "error"):
                # A plot may need the very cells that failed. The run then ends with their table.
                if (run_folders.read(Path(folder), self.experiment).samples.status != "ok").any():
                    return cells
                place = f"{self.source}, cell {self._numbers[cell.id]}, on the run in {folder}"
                sys.exit(f"{place}: {error.ename}: {error.evalue}")
        return cells


def _parts(cells: list[Any]) -> tuple[list[Any], list[Any], list[Any]]:
    """The title with the set-up, the protocol, and the results without their heading.

    What the first two print is of this build's run alone, so it is hidden along with the code.
    """
    start = next((at for at, cell in enumerate(cells) if has_tag(cell, RESULT)), len(cells))
    results = [x for x in cells[start:] if has_tag(x, RESULT) or x.cell_type == "markdown"]
    others = [cell for cell in cells if cell not in results]
    if results and start > 1 and is_heading(cells[start - 1]):
        others.remove(cells[start - 1])
    headings = [at for at, cell in enumerate(others) if at and is_heading(cell)]
    end = next(iter(headings), len(others))
    for at, cell in enumerate(others):
        if cell.cell_type == "code" or 0 < at < end:
            cell.metadata["tags"] = sorted({*cell.metadata.get("tags", []), WITH_CODE})
    return others[:end], others[end:], [cell for cell in results if not is_heading(cell)]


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
    parser = argparse.ArgumentParser(
        description="Render experiments. Stdin has a list of each Page's arguments, as JSON."
    )
    parser.add_argument("--log", type=Path, required=True)
    parser.add_argument("--used", type=json.loads, required=True, help="JSON; see used.watching")
    given = parser.parse_args()
    die_with(os.getppid())
    pages = [Page(**each) for each in json.load(sys.stdin)]
    with used.watching(**given.used) as env:
        if held := [page for page in pages if page.folders]:
            _run_results(held, given.log, env)
        for page in pages:
            page.write()


if __name__ == "__main__":
    with without_traceback():
        main()
