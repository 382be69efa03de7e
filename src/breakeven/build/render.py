"""A notebook as one page that loads nothing: python -m breakeven.build.render --help"""

import argparse
import json
import re
import sys
from collections.abc import Mapping
from html import unescape
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import nbformat
from nbconvert import HTMLExporter
from nbconvert.filters import markdown2html
from pygments.formatters import HtmlFormatter

from breakeven.build import links
from breakeven.build.exits import without_traceback
from breakeven.data.notebooks import WITH_CODE, has_tag, is_heading
from helpers.errors import InputError, suggest
from helpers.formats.files import write_text

TEMPLATES = Path(__file__).parent / "templates"
STYLE = Path(__file__).parents[1] / "report/templates/page.css"  # which handouts share


def render(notebook: Any, *, home: str, source: str, reports: Mapping[str, str] = {}) -> str:
    """The opening cell is the title and subtitle. The answer and the decision come next, wherever
    they ran. The code is hidden until the reader asks for it.

    `reports` gives the title of each other report, by the way to its page. `home` is the way to
    the index, if there is one.
    """
    title, subtitle, body = Path(source).stem, "", notebook.cells
    if body and is_heading(body[0]):
        title, _, subtitle = body[0].source.partition("\n")
        body = body[1:]
    # A heading over the answer is for the notebook alone, where that comes last.
    answers = [x for x in body if has_tag(x, "answer") and x.cell_type == "code"]
    others = [cell for cell in body if not has_tag(cell, "answer")]
    cells = [*answers, *sorted(others, key=lambda cell: not has_tag(cell, "decision"))]
    page = {
        "title": title.lstrip("# "),
        "subtitle": markdown2html(subtitle),
        "answers": len(answers),
        "sections": _sections(cells, first=len(answers)),
        "contents": re.findall(r'<h2 id="([^"]+)">(.*?)(?:<a class|</h2>)', _text_of(cells)),
        "style": STYLE.read_text(encoding="utf-8")
        + HtmlFormatter(style="xcode").get_style_defs(".highlight"),
        "home": home,
        "reports": reports,
        "source": source,
        "has_own_results": Path(source).stem != "index",  # which only gathers those of others
    }
    exporter = HTMLExporter(template_file=str(TEMPLATES / "page.html.j2"), template_name="base")
    ordered = nbformat.v4.new_notebook(cells=cells, metadata=notebook.metadata)
    return exporter.from_notebook_node(ordered, resources={"page": page})[0]


def _sections(cells: list[Any], first: int) -> list[list[int]]:
    """The places of the cells under each heading. A result's link opens its section's code."""
    sections: list[list[int]] = [[]]
    for place, cell in enumerate(cells[first:], start=first):
        if is_heading(cell):
            sections.append([])
        sections[-1].append(place)
    return sections


def _text_of(cells: list[Any]) -> str:
    """Their prose and their outputs, as HTML."""
    parts = []
    for cell in (cell for cell in cells if not has_tag(cell, WITH_CODE)):
        if cell.cell_type == "markdown":
            parts.append(markdown2html(cell.source))
        parts += [out.get("data", {}).get("text/html", "") for out in cell.get("outputs", [])]
    return "".join(parts)


def as_run(source: Any, executed: Any | None) -> Any:
    """`source` with the outputs of `executed` alone, and with the values that papermill put in.
    The prose is today's, so that editing it needs no run."""
    for cell in source.cells:
        if cell.cell_type == "code":
            cell.outputs = []  # those that were saved from JupyterLab are of another run
    if executed is None:
        return source
    injected = [cell for cell in executed.cells if has_tag(cell, "injected-parameters")]
    after = [at + 1 for at, cell in enumerate(source.cells) if has_tag(cell, "parameters")]
    for at in after[:1]:
        source.cells[at:at] = injected
    ran = {cell.id: cell.outputs for cell in executed.cells if cell.cell_type == "code"}
    for cell in source.cells:
        if cell.id in ran:
            cell.outputs = ran[cell.id]
    return source


def write_page(
    notebook: Any,
    source: str,
    page: str,
    places: Mapping[str, str],
    reports: Mapping[str, str] = {},
) -> None:
    """`source` is the notebook's path, and `page` its place under reports/."""
    html = render(
        notebook,
        home=links.from_page("index.html", page) if "index.html" in places.values() else "",
        source=source,
        reports={links.from_page(x, page): title for x, title in reports.items() if x != page},
    )
    _check_key_results(html, source)
    write_text(Path("reports", page), links.relinked(html, source, page, places))


def _check_key_results(html: str, source: str) -> None:
    """Each must link to a section that is there."""
    table = html.partition('<table class="key">')[2].partition("</table>")[0]
    headings = [unquote(unescape(x)) for x in re.findall(r'<h\d id="([^"]+)"', html)]
    for anchor in map(unquote, re.findall(r'href="#([^"]*)"', table)):
        if anchor not in headings:
            fix = suggest(anchor, headings)
            raise InputError(
                f"{source}: a key result links to {anchor!r}, which is no heading. {fix}"
            )


def read(path: str | Path) -> Any:
    return nbformat.read(path, as_version=4)


def main() -> None:
    parser = argparse.ArgumentParser(
        description="Render a notebook. Stdin has the places of links.py, as JSON."
    )
    parser.add_argument("source", help="the notebook as it is stored")
    parser.add_argument("page", help="its place under reports/")
    parser.add_argument("--executed", required=True, help="the notebook as it was run")
    parser.add_argument("--reports", type=json.loads, default={}, help="JSON: titles by page")
    given = parser.parse_args()
    notebook = as_run(read(given.source), read(given.executed))
    write_page(notebook, given.source, given.page, json.load(sys.stdin), reports=given.reports)


if __name__ == "__main__":
    with without_traceback():
        main()
