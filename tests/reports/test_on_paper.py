"""Reports and handouts as PDFs."""

import io
import re
import unicodedata
from pathlib import Path

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from pypdf import PdfReader

import breakeven
from breakeven.data.root import project_root

ROOT = project_root()
A4_TEXT_PX = 688  # 210 mm, less the margins
TOO_WIDE = """() => [...document.querySelectorAll("table")]
    .filter((each) => each.getBoundingClientRect().x + each.scrollWidth > innerWidth + 1)
    .map((each) => each.textContent.slice(0, 80))"""
TIMED = {"AMD_EPYC_9R45": 212, "AWS_Graviton_5": 240, "Intel_Xeon_Gold_6430": 395}
LONG_NAMES = pd.DataFrame(
    {"device": name, "size": size, "seconds": size * each * (1 + run / 100)}
    for name, each in {"./solve --backend=cpu_reference_build": 3, "/opt/" + "x" * 34: 1}.items()
    for size in (1e6, 1e8)
    for run in range(4)
)
HANDOUTS = {
    "compare": lambda: breakeven.compare(ROOT / "examples/xz.json"),
    "compare, priced": lambda: breakeven.compare(LONG_NAMES, prices={"solve": 0.1, "opt": "$0.2"}),
    "size": lambda: breakeven.size(Path(__file__).parents[1] / "formats/size-1.json"),
    "scale": lambda: breakeven.scale({1: 412, 2: 215, 4: 118, 8: 71}),
    "forecast": lambda: breakeven.forecast(TIMED),
    "forecast, priced": lambda: breakeven.forecast(TIMED, prices=dict.fromkeys(TIMED, 0.05)),
}


def squeezed(text):
    return re.sub(r"\s", "", unicodedata.normalize("NFKC", text))  # which also parts ligatures


def printed(browser, path):
    """The text of each sheet, without its white space."""
    page = browser.new_page(viewport={"width": A4_TEXT_PX, "height": 1000})
    page.goto(path.as_uri())
    page.emulate_media(media="print")
    assert page.evaluate(TOO_WIDE) == []
    sheets = PdfReader(io.BytesIO(page.pdf(format="A4"))).pages
    return [squeezed(sheet.extract_text()) for sheet in sheets]


@pytest.mark.parametrize(
    "name", ["scaleout", "permutation", "remote", "crossplatform", "strongscaling"]
)
def test_a_report_prints_without_its_bar_and_with_its_folded_tables(browser, name):
    path = ROOT / f"reports/reference/{name}.html"
    text = "".join(printed(browser, path))
    assert "Showallcode" not in text
    folded = BeautifulSoup(path.read_text(), "html.parser").select("details tbody tr:last-child")
    assert len(folded) > 1
    assert [row.text for row in folded if squeezed(row.text) not in text] == []


@pytest.mark.parametrize("kind", HANDOUTS)
def test_a_handout_is_one_sheet_with_its_whole_table_its_cost_and_its_doubt(
    browser, tmp_path, kind
):
    result, path = HANDOUTS[kind](), tmp_path / "page.html"
    result.to_html(path, title="Nightly <b>backups</b>")
    (sheet,), page = printed(browser, path), BeautifulSoup(path.read_text(), "html.parser")
    assert sheet.startswith("Nightly<b>backups</b>:")
    for row in page.select_one("table").select("tr"):
        assert squeezed(row.text) in sheet
    answer = " ".join(page.select_one(".answer").text.split())
    assert ("No price was given" in answer) != bool(
        re.search(r"costs? \$?\d|a month|\d a run", answer)
    )
    assert re.fullmatch(r"([^.]|\.\S)+\.", page.select_one(".doubt").text)
    assert page.select_one("img").find_previous(class_="warning") is None
