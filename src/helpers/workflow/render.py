"""A notebook as one page that loads nothing: python -m helpers.workflow.render --help"""

import argparse
import re
from pathlib import Path
from typing import Any

import nbformat
from nbconvert import HTMLExporter
from nbconvert.filters import markdown2html
from pygments.formatters import HtmlFormatter

from helpers.files import write_text

TEMPLATES = Path(__file__).parent / "templates"


def render(notebook: Any, *, home: str, source: str, folded: bool) -> str:
    """The first cell is the title, and the output of the cell tagged "answer" follows it."""
    title, *body = notebook.cells
    answers = [cell for cell in body if "answer" in cell.metadata.get("tags", [])]
    cells = [*answers, *(cell for cell in body if cell not in answers)]
    heading, _, introduction = title.source.partition("\n")
    prose = "".join(markdown2html(cell.source) for cell in cells if cell.cell_type == "markdown")
    page = {
        "title": heading.lstrip("# "),
        "introduction": introduction,
        "answers": len(answers),
        "contents": re.findall(r'<h2 id="([^"]+)">(.*?)<a class="anchor-link"', prose),
        "style": (TEMPLATES / "page.css").read_text(encoding="utf-8")
        + HtmlFormatter(style="xcode").get_style_defs(".highlight"),
        "home": home,
        "source": source,
        "folded": folded,
    }
    exporter = HTMLExporter(template_file=str(TEMPLATES / "page.html.j2"), template_name="base")
    ordered = nbformat.v4.new_notebook(cells=cells, metadata=notebook.metadata)
    return exporter.from_notebook_node(ordered, resources={"page": page})[0]


def with_outputs(source: Any, executed: Any) -> Any:
    """Today's prose around the code cells as they were run, so that prose edits need no run."""
    ran = [cell for cell in executed.cells if cell.cell_type == "code"]
    cells = []
    for cell in source.cells:
        if cell.cell_type == "code" and ran:
            cell.outputs = ran.pop(0).outputs
        cells.append(cell)
        if "parameters" in cell.metadata.get("tags", []) and ran:
            cells.append(ran.pop(0))  # the values that papermill put in
    source.cells = cells
    return source


def main() -> None:
    parser = argparse.ArgumentParser(description="Render a notebook through nbconvert.")
    parser.add_argument("source", help="the notebook as it is stored")
    parser.add_argument("page", type=Path)
    parser.add_argument("--report", help="an executed report, shown with its code folded")
    parser.add_argument("--outputs", nargs="?", help="an executed experiment to take outputs from")
    parser.add_argument("--home", default="index.html", help="link to the index")
    given = parser.parse_args()
    notebook = nbformat.read(given.report or given.source, as_version=4)
    if given.outputs:
        notebook = with_outputs(notebook, nbformat.read(given.outputs, as_version=4))
    page = render(notebook, home=given.home, source=given.source, folded=bool(given.report))
    write_text(given.page, page)


if __name__ == "__main__":
    main()
