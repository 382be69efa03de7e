"""What the whole build makes of the archived runs, which have a GPU and the peers."""

import json
import re
import shutil
from urllib.parse import unquote

import calculators
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from lab import text_of

from breakeven.data.root import project_root

STUDIES = ["scaleout", "permutation", "remote", "crossplatform"]


def test_every_archived_run_is_reported(built):
    findings = pd.read_csv(built.root / "data/derived/findings.csv").set_index(["name", "run"])
    assert {
        ("gpu_over_cpu_kernel", "h100-80gb-hbm3"),
        ("auto_regret_max", "h100-80gb-hbm3"),
        ("auto_regret_max", "reference"),
        ("real_link_error", "reference"),
        ("speedup_vs_mne", "reference"),
        ("bulk_speedup_vs_dask_task", "reference"),
    } <= set(findings.index)
    assert "n = 5,000" in findings.unit["speedup_vs_baseline", "reference"]  # the first shape


def test_what_an_earlier_release_measured_says_so(built):
    findings = pd.read_csv(built.root / "data/derived/findings.csv")
    assert findings.machine[findings.run == "h100-80gb-hbm3"].str.endswith("release 0.1").all()


def test_a_few_times_forecast_better_than_the_constant_and_their_ranges_hold(built):
    findings = pd.read_csv(built.root / "data/derived/findings.csv")
    findings = findings[findings.run == "smoke"].set_index("name")
    assert findings.value["timed_forecast_error_factor"] <= 1.07
    assert findings.value["timed_forecast_p90"] <= 1.26
    assert findings.value["timed_forecast_chosen_error_factor"] <= 1.06
    assert findings.low["timed_forecast_gain"] > 0
    assert 85 <= findings.value["timed_forecast_coverage"] <= 95
    sizes = pd.read_csv(built.root / "data/derived/models/suite/sizes.csv")
    assert set(zip(sizes.run, sizes.sample_s, strict=True)) == {("reference", 1)}


def test_three_counts_forecast_a_job_as_well_as_amdahl_and_their_ranges_hold(built):
    findings = pd.read_csv(built.root / "data/derived/findings.csv").set_index("name").value
    errors = pd.read_csv(built.root / "reports/tables/strongscaling/errors.csv", index_col="rule")
    assert errors["median error, %"]["ours"] == errors["median error, %"].min()
    assert 1 < findings["scaling_error_factor"] < 1.12
    assert 85 <= findings["scaling_range_coverage"] <= 95
    assert findings["scaling_range_width"] < 2.2


def test_each_experiment_page_opens_with_the_results_of_every_run_that_holds_it(built):
    titles, pages = set(), list(built.root.glob("reports/notebooks/*.html"))
    for page in pages:
        soup = BeautifulSoup(page.read_text(), "html.parser")
        titles.add(soup.h1.text)
        runs = [x.parent.name for x in built.root.glob(f"data/*/runs/*/{page.stem}.csv")]
        if page.stem == "permutation-talk":  # only a card's run has it, and none is archived yet
            assert "Run its notebook, or snakemake talk" in soup.text
        assert runs or page.stem.endswith(("-talk", "-matrix"))
        assert {x["id"] for x in soup.find_all("h2")[: len(runs)]} == {f"Run-{x}" for x in runs}
        for run in runs:
            section = soup.find(id=f"Run-{run}").find_parent("section")
            assert f"run {run}" in section.img.find_next("figcaption").text
            assert section.find(href=f"../tables/runs/{run}/{page.stem}.csv"), (page.name, run)
            assert section.img.find_next("table").find_parent("section") is section
    archived = {path.stem for path in built.root.glob("data/raw/runs/reference/*.csv")}
    assert {page.stem for page in pages} > archived
    assert len(titles) == len(pages)
    assert "This host was 0% idle" in built.read("reports/notebooks/scaleout-profile.html")


@pytest.mark.parametrize("study", STUDIES)
def test_this_builds_run_is_shown_and_changes_no_word_of_the_answer(built, study):
    ours, archived = (
        json.loads((folder / f"tables/{study}/summary.json").read_text())["answer"]
        for folder in (built.root / "reports", project_root() / "reports/reference")
    )
    assert ours == archived
    assert "It is shown beside the archived runs" in built.read(f"reports/{study}.html")


def test_every_link_of_every_page_stays_within_the_reports(built):
    site = (built.root / "reports").resolve()
    for page in site.rglob("*.html"):
        for link in re.findall(r'<a [^>]*?href="([^"]*)"', page.read_text()):
            target = unquote(link.partition("#")[0])
            if target and not target.startswith("https://"):
                path = (page.parent / target).resolve()
                assert path.is_file() and path.is_relative_to(site), (page.name, target)  # noqa: PT018


def test_the_index_links_to_every_notebook_and_table_from_jupyterlab(built):
    with built.open("index") as index:
        links = set(index.links(index.run_all()))
    assert [path for path in links if not path.is_file()] == []
    root = built.root.resolve()
    assert links >= {*root.glob("notebooks/*/*.ipynb"), *root.glob("reports/tables/**/*.csv")}


@pytest.mark.parametrize("study", STUDIES)
def test_a_reports_figures_depend_on_no_other_run_and_on_no_order_of_cells(copy_of_built, study):
    """The build had three runs. Here a copy of one comes first.

    The cells then run backwards, so that each runs after all that follow it.
    """
    built = copy_of_built
    run = "smoke" if study == "scaleout" else "h100-80gb-hbm3"
    shutil.copytree(built.root / "data/raw/runs/reference", built.root / "other")
    by_build, by_hand = (f"data/derived/{x}/{study}" for x in ("tables", "scratch/tables"))

    with built.open(f"{study}/report") as report:
        first = report.run_all(run_folders=["other", run])
        claims = built.read(f"{by_hand}/claims.csv")
        start = report.cells.index(report.cell_with("Report(")) + 1
        count = len(report.cells)
        for at in [*reversed(range(start, count)), *range(count - 4, count)]:
            assert report.run(report.cells[at]) == first[at], report.cells[at]
        assert [path for path in report.links(first) if not path.is_file()] == []

    assert built.read(f"{by_hand}/claims.csv") == claims
    assert built.read(f"{by_build}/claims.csv") == claims
    if study != "crossplatform":  # whose findings are those of its models
        before, after = (
            pd.read_csv(built.root / tables / "findings.csv").set_index(["run", "name"]).loc[run]
            for tables in (by_build, by_hand)
        )
        assert before.low.notna().sum() >= 3
        pd.testing.assert_frame_equal(before, after, check_like=True)


@pytest.mark.parametrize("study", [*STUDIES, "strongscaling"])
def test_a_calculator_says_what_its_notebooks_model_says(built, browser, study):
    calculators.hold_together(browser, built.root / f"reports/{study}.html")


def test_the_calculator_starts_from_the_count_that_the_notebook_found(built):
    findings = pd.read_csv(built.root / "data/derived/tables/scaleout/findings.csv")
    count = findings.set_index(["name", "run"]).value["nodes_needed", "reference"]
    soup = BeautifulSoup(built.read("reports/scaleout.html"), "html.parser")
    assert f"you need {count:.0f} boards" in soup.select_one(".recommendation").text
    assert f"{count:.0f} [" in soup.select_one(".key").text
    assert count in set(pd.read_csv(built.root / "reports/tables/scaleout/sizing.csv").boards)


def test_each_contradicted_claim_links_to_the_table_that_shows_why(built):
    claims = pd.read_csv(built.root / "data/derived/claims.csv").query("verdict == 'contradicted'")
    index = BeautifulSoup(built.read("reports/index.html"), "html.parser")
    assert len(claims) >= 5
    for study, rows in claims.groupby("study"):
        page = BeautifulSoup(built.read(f"reports/{study}.html"), "html.parser")
        for claim in rows.itertuples():
            assert index.find(href=f"{study}.html#{claim.anchor}"), claim.id
            assert page.find(href=f"#{claim.anchor}"), claim.id
            (shown,) = page.find_all(id=claim.anchor)
            assert claim.claim in shown.text
            evidence = shown.find_next("table")
            assert evidence.find_parent("section") is shown.find_parent("section"), claim.id
            assert not evidence.find_parent("details"), claim.id


def test_no_interval_is_impossible(built):
    findings = pd.read_csv(built.root / "data/derived/findings.csv").dropna(subset="low")
    findings = findings[~findings.name.str.endswith("_loss")]  # which may be a gain
    assert findings.eval("low <= value <= high").all()
    assert (findings.low[findings.unit.str.match("times|fraction|nodes|µs|of ")] >= 0).all()
    assert (findings.high[findings.unit.str.match("fraction|of CPU")] <= 1).all()


def test_result_cells_alone_show_the_archived_run(new_project):
    with new_project(archive=True).open("remote/links") as notebook:
        start = notebook.cells.index(notebook.cell_with("Results("))
        shown = [notebook.run(cell) for cell in [notebook.cells[0], *notebook.cells[start:]]]
    assert "Run reference , made by a build" in text_of(shown)
