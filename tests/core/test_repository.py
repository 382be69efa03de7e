import json
import os
import re
import shutil
import subprocess
import tomllib
from urllib.parse import unquote

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from ruamel.yaml import YAML

from breakeven.compendium.shipped import PARTS, TEMPLATES
from breakeven.data.root import project_root
from breakeven.report import answers

ROOT = project_root()
NOTEBOOKS = sorted(x for x in ROOT.glob("[ns]*/**/*.ipynb") if ".ipynb_checkpoints" not in x.parts)
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


def name_of(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace(".", "-").replace("_", "-")


def test_the_environment_and_the_lock_hold_what_pyproject_names():
    wanted = set(map(name_of, PROJECT["project"]["dependencies"]))
    *conda, pip = YAML().load(ROOT / "environment.yml")["dependencies"]
    named = {
        name_of(x).removesuffix("-base") for x in [*conda, *pip["pip"]] if not x.startswith("-e")
    }
    assert named - {"python", "pip"} == wanted
    assert wanted <= set(map(name_of, (ROOT / "requirements.lock").read_text().splitlines()))


def test_the_wheel_carries_what_init_writes():
    assert set(PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]) == set(PARTS)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda x: f"{x.parent.name}-{x.stem}")
def test_notebooks_are_stored_without_outputs_and_say_what_can_be_set(path):
    cells = json.loads(path.read_text())["cells"]
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in cells)
    (parameters,) = [cell for cell in cells if "parameters" in cell["metadata"].get("tags", [])]
    lines = "".join(parameters["source"]).splitlines()
    for above, line in zip(["", *lines], lines, strict=False):
        assert not re.match(r"\w", line) or "#" in line or above.startswith("#"), line


def test_every_published_claim_is_a_sentence():
    for path in ROOT.glob("data/raw/published/*/claims.csv"):
        for claim in pd.read_csv(path).claim:
            assert re.fullmatch(r"[A-Z]\S*( \S+){3,}\.", claim), claim


def test_the_readme_gives_the_answers_of_the_reference():
    readme = " ".join((ROOT / "README.md").read_text().split())
    summaries = list(ROOT.glob("reports/reference/tables/*/summary.json"))
    assert len(summaries) == 5
    for path in summaries:
        assert answers.headline(json.loads(path.read_text())) in readme


def test_every_link_in_the_reference_resolves_and_nothing_is_loaded():
    folder = ROOT / "reports/reference"
    pages = {x: BeautifulSoup(x.read_text(), "html.parser") for x in folder.rglob("*.html")}
    ids = {page: {each["id"] for each in soup.select("[id]")} for page, soup in pages.items()}
    assert len(pages) > len(list(ROOT.glob("data/raw/runs/reference/*.csv")))
    for page, soup in pages.items():
        assert not soup.select("[src]:not([src^='data:']), img:not([alt])"), page
        for link in soup.select("a[href]:not([href^='https://'])"):
            target, _, anchor = link["href"].partition("#")
            path = (page.parent / unquote(target)).resolve()
            path = path if target else page
            assert path.is_file() and path.is_relative_to(folder), (page.name, target)  # noqa: PT018
            assert not anchor or {anchor, unquote(anchor)} & ids[path], (page.name, target, anchor)
    both = [*folder.rglob("*"), *(ROOT / "figures/reference").rglob("*")]
    assert sum(path.stat().st_size for path in both) < 12e6


def test_every_figure_in_the_reference_links_to_its_csv():
    pages = (ROOT / "reports/reference").rglob("*.html")
    figures = [
        x
        for page in pages
        for x in BeautifulSoup(page.read_text(), "html.parser").select("figure:has(img)")
    ]
    assert len(figures) > 50
    assert [x.figcaption.text for x in figures if not x.select("a[href$='.csv']")] == []


def test_both_readmes_list_the_whole_manual_alike():
    main, written = (
        (x / "README.md").read_text().partition("## Manual")[2] for x in (ROOT, TEMPLATES)
    )
    assert main == written
    assert set(re.findall(r"docs/(\w+\.md)", main)) == {x.name for x in ROOT.glob("docs/*.md")}


def anchors_in(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_in_the_manual_resolves():
    for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md")]:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), (page.name, target)
            assert not anchor or anchor in anchors_in(path), (page.name, target, anchor)
    code = "".join(path.read_text() for path in ROOT.glob("src/**/*.py"))
    for doc in set(re.findall(r"docs/\w+\.md", code + (ROOT / "config/config.yaml").read_text())):
        assert (ROOT / doc).is_file()


def test_the_slurm_check_refuses_a_set_up_that_it_did_not_make():
    env = {"PATH": os.environ["PATH"], "SLURM_CONF": "theirs.conf"}
    done = subprocess.run([ROOT / ".ci/slurm"], env=env, capture_output=True, text=True)
    assert (done.returncode, "not ours" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("minors", "chosen", "said"),
    [
        ({"python3": 14, "python3.12": 12}, "python3.12", "the platforms that work"),
        ({"python3": 9, "python3.14": 14}, "python3.14", "needs a C compiler"),
        ({"python3": 9}, "", "found no Python 3.11 or newer"),
    ],
)
def test_run_prefers_a_python_that_has_wheels_and_says_what_others_need(
    tmp_path, minors, chosen, said
):
    for name in ("run", "requirements.lock", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    for tool in ("cat", "cksum", "dirname"):
        (tmp_path / tool).symlink_to(shutil.which(tool))
    for name, minor in minors.items():  # each gives its version, and makes no environment
        (tmp_path / name).write_text(f'#!/bin/sh\n[ "$1" = -c ] && echo {minor} || echo "by $0"\n')
        (tmp_path / name).chmod(0o755)
    done = subprocess.run(
        [tmp_path / "run", "true"], env={"PATH": str(tmp_path)}, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert said in done.stderr
    assert "".join(re.findall(r"^by .*/(.+)", done.stderr, re.MULTILINE)) == chosen
