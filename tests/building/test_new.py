"""`breakeven new`, in a folder that `init` wrote. Its other studies are removed, for speed."""

import shutil

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from lab import text_of


@pytest.fixture(scope="module")
def built(new_project):
    project = new_project()
    for study in project.root.glob("notebooks/*/"):
        if study.is_dir():
            shutil.rmtree(study)
    (project.root / "config/config.yaml").write_text("protocol: smoke\n")
    project.breakeven("new", "my-study")
    project.build("reports/my-study.html")
    page = BeautifulSoup(project.read("reports/my-study.html"), "html.parser")
    targets = {link["href"].partition("#")[0] for link in page.select("a[href]")}
    project.missing_when_alone = {x for x in targets if not (project.root / "reports" / x).exists()}
    project.build()
    return project


def test_built_alone_its_report_has_no_dead_link(built):
    assert built.missing_when_alone == set()


def test_it_builds_and_appears_in_the_index(built):
    index = BeautifulSoup(built.read("reports/index.html"), "html.parser")
    assert index.find(id="my-study").text == "my-study: from what size do more cores pay?"
    targets = {link["href"] for link in index.select("a[href]")}
    assert {"my-study.html", "notebooks/my-study-sweep.html"} <= targets
    assert "In run smoke" in built.read("reports/my-study.html").partition("</header>")[0]
    assert "<img" in built.read("reports/notebooks/my-study-sweep.html")
    finding = pd.read_csv(built.root / "data/derived/findings.csv").iloc[0]
    assert (finding.study, finding.evidence, finding.run) == ("my-study", "measured", "smoke")


def test_a_run_by_hand_leads_its_report_and_follows_in_the_next_build(built):
    with built.open("my-study/sweep") as sweep:
        sweep.run_all()
    with built.open("my-study/report") as report:
        answer = text_of(report.run_all()[-1:])
    assert answer.index("In run by-hand") < answer.index("In run smoke")
    assert "rule measure" not in built.build()
    answer = built.read("reports/my-study.html")
    assert answer.index("In run smoke") < answer.index("In run by-hand")


def test_a_parameter_that_the_build_does_not_set_counts_as_code(built):
    built.edit("notebooks/my-study/sweep.ipynb", "repeats = 5 ", "repeats = 6 ")
    assert "rule measure" not in built.build("--dry-run")
    built.edit("notebooks/my-study/sweep.ipynb", "repeats = 6 ", "scale = 2; repeats = 6 ")
    assert "rule measure" in built.build("--dry-run")


def test_a_copy_of_a_study_cannot_overwrite_its_original(built):
    good = built.read("data/derived/runs/smoke/my-study-sweep.csv")
    shutil.copytree(built.root / "notebooks/my-study", built.root / "notebooks/copy")
    said = built.build("data/derived/runs/smoke/copy-sweep.csv", fails=True)
    shutil.rmtree(built.root / "notebooks/copy")
    assert "but it names the study 'my-study'" in said
    assert built.read("data/derived/runs/smoke/my-study-sweep.csv") == good


def test_a_build_whose_sweep_fails_says_so_and_keeps_the_better_run(built):
    good = built.read("data/derived/runs/smoke/my-study-sweep.csv")
    built.edit("notebooks/my-study/sweep.ipynb", ".random(size)", ".random(size // 0)")
    built.build()
    assert built.read("data/derived/runs/smoke/earlier/my-study-sweep.csv") == good
    for page in ("my-study", "notebooks/my-study-sweep"):
        assert "ZeroDivisionError" in built.read(f"reports/{page}.html")


@pytest.mark.parametrize(
    ("name", "message"),
    [("my-study", "exists already"), ("../up", "small letters"), ("index", "the build uses it")],
)
def test_a_name_that_will_not_do_is_refused(built, name, message):
    before = sorted(built.root.rglob("*.ipynb"))
    assert message in built.breakeven("new", name, fails=True)
    assert sorted(built.root.rglob("*.ipynb")) == before


def test_a_fault_in_its_settings_names_the_file_and_the_line(built):
    built.edit("notebooks/my-study/settings.yaml", "repeats: 15", "repeats: many")
    assert "my-study/settings.yaml, line 10: 'full.sweep.repeats'" in built.build(fails=True)
    built.edit("notebooks/my-study/settings.py", "sizes: Counts", "sizes: Cuonts")
    assert "my-study/settings.py, line 10: NameError" in built.build(fails=True)
