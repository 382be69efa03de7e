"""`breakeven new`, in a folder that `init` wrote. Its other studies are removed, for speed."""

import shutil

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from lab import text_of

from breakeven.build.plan import Plan
from breakeven.studies import config
from helpers.errors import InputError


@pytest.fixture(scope="module")
def mine(new_project):
    project = new_project()
    for study in project.root.glob("notebooks/*/"):
        if study.is_dir():
            shutil.rmtree(study)
    (project.root / "config/config.yaml").write_text("protocol: smoke\n")
    project.breakeven("new", "my-study")
    declared = "    repeats: Count\n    declared_once: Count = 7\n"
    project.edit("notebooks/my-study/settings.py", "    repeats: Count\n", declared)
    project.build("reports/my-study.html")
    page = BeautifulSoup(project.read("reports/my-study.html"), "html.parser")
    targets = {link["href"].partition("#")[0] for link in page.select("a[href]")}
    project.missing_when_alone = {x for x in targets if not (project.root / "reports" / x).exists()}
    project.build()
    return project


def test_built_alone_its_report_has_no_dead_link(mine):
    assert mine.missing_when_alone == set()


def test_it_builds_and_appears_in_the_index(mine):
    index = BeautifulSoup(mine.read("reports/index.html"), "html.parser")
    assert index.find(id="my-study").text == "my-study: from what size do more cores pay?"
    targets = {link["href"] for link in index.select("a[href]")}
    assert {"my-study.html", "notebooks/my-study-sweep.html"} <= targets
    assert "In run smoke" in mine.read("reports/my-study.html").partition("</header>")[0]
    assert "<img" in mine.read("reports/notebooks/my-study-sweep.html")
    finding = pd.read_csv(mine.root / "data/derived/findings.csv").iloc[0]
    assert (finding.study, finding.evidence, finding.run) == ("my-study", "measured", "smoke")
    assert '"declared_once": 7' in mine.read("data/derived/runs/smoke/my-study-sweep.json")


def test_a_run_by_hand_leads_its_report_and_follows_in_the_next_build(mine):
    with mine.open("my-study/sweep") as sweep:
        sweep.run_all()
    with mine.open("my-study/report") as report:
        answer = text_of(report.run_all()[-1:])
    assert answer.index("In run by-hand") < answer.index("In run smoke")
    assert "rule measure" not in mine.build("reports/my-study.html")
    answer = mine.read("reports/my-study.html")
    assert answer.index("In run smoke") < answer.index("In run by-hand")


def test_a_key_result_must_link_to_a_heading(mine):
    report, good = "notebooks/my-study/report.ipynb", '"The speedup at each size'
    mine.edit(report, good, '"The speedup at each sise')
    said = mine.build("reports/my-study.html", fails=True)
    mine.edit(report, "each sise", "each size")
    assert "which is no heading. Did you mean 'The-speedup-at-each-size'" in said


def test_a_parameter_that_the_build_does_not_set_counts_as_code(mine, monkeypatch):
    def code():
        return Plan({}, 2, [], on_cluster=False).code("my-study-sweep")

    monkeypatch.chdir(mine.root)
    before = code()
    mine.edit("notebooks/my-study/sweep.ipynb", "repeats = 5 ", "repeats = 6 ")
    assert code() == before
    mine.edit("notebooks/my-study/sweep.ipynb", "repeats = 6 ", "scale = 2; repeats = 6 ")
    assert code() != before


def test_a_copy_of_a_study_cannot_overwrite_its_original(mine):
    good = mine.read("data/derived/runs/smoke/my-study-sweep.csv")
    shutil.copytree(mine.root / "notebooks/my-study", mine.root / "notebooks/copy")
    said = mine.build("data/derived/runs/smoke/copy-sweep.csv", fails=True)
    shutil.rmtree(mine.root / "notebooks/copy")
    assert "but it names the study 'my-study'" in said
    assert mine.read("data/derived/runs/smoke/my-study-sweep.csv") == good


def test_a_build_whose_sweep_fails_says_so_and_keeps_the_better_run(mine):
    good = mine.read("data/derived/runs/smoke/my-study-sweep.csv")
    mine.edit("notebooks/my-study/sweep.ipynb", ".random(size)", ".random(size // 0)")
    mine.build("reports/my-study.html")
    assert mine.read("data/derived/runs/smoke/earlier/my-study-sweep.csv") == good
    for page in ("my-study", "notebooks/my-study-sweep"):
        assert "ZeroDivisionError" in mine.read(f"reports/{page}.html")


@pytest.mark.parametrize(
    ("name", "message"),
    [("my-study", "exists already"), ("../up", "small letters"), ("index", "the build uses it")],
)
def test_a_name_that_will_not_do_is_refused(mine, breakeven, name, message):
    before = sorted(mine.root.rglob("*.ipynb"))
    assert message in breakeven("new", name, cwd=mine.root).stderr
    assert sorted(mine.root.rglob("*.ipynb")) == before


def test_a_fault_in_its_settings_names_the_file_and_the_line(mine, monkeypatch):
    monkeypatch.chdir(mine.root)
    mine.edit("notebooks/my-study/settings.yaml", "repeats: 15", "repeats: many")
    with pytest.raises(InputError, match=r"my-study/settings.yaml, line 10: 'full.sweep.repeats'"):
        config.load()
    mine.edit("notebooks/my-study/settings.py", "sizes: Counts", "sizes: Cuonts")
    with pytest.raises(InputError, match=r"my-study/settings.py, line 10: NameError"):
        config.load()
