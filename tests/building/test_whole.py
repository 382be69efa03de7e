"""One smoke build of everything, and what an edit then builds again."""

import json
import re

import pandas as pd
import pytest


def test_the_claims_that_must_be_found(built):
    claims = pd.read_csv(built.root / "data/derived/claims.csv").set_index("id")
    assert len(claims) >= 50
    reproduced = [f"{name}-{nodes}" for name in ("s2", "s38") for nodes in (1, 2, 3)] + ["clock"]
    assert set(claims.verdict[reproduced]) == {"reproduced"}
    assert set(claims.verdict[["total-runs", "md5-faster", "reach-125"]]) == {"contradicted"}
    assert set(claims.verdict[["best-p", "ledger-entries", "md5-candidates"]]) == {"re-read"}
    assert "-2% (base) or +9% (boost)" in claims.note["clock"]


def test_every_study_measures_and_labels_its_findings(built):
    findings = pd.read_csv(built.root / "data/derived/findings.csv")
    assert set(findings.name[findings.run == "smoke"]) >= {
        "live_speedup",
        "nodes_needed",
        "onnx_throughput",
        "extra_memory",
        "pays_from_link_this",
        "speedup_vs_baseline",
        "cost_model_error",
        "wire_share_of_socket",
        "auto_regret_max",
        "grpc_over_bare_grpc",
        "link_model_error",
        "herding_throughput_loss",
        "simulator_error_median",
        "simulator_error_max",
        "simulator_p99_error_max",
        "forecast_error_factor",
    }
    assert set(findings.evidence) == {"quoted", "measured", "emulated", "modelled"}
    assert findings[["value", "machine"]].notna().all().all()
    held = list((built.root / "data/derived/runs/smoke").glob("*.csv"))
    notebooks = {f"{x.parent.name}-{x.stem}" for x in built.root.glob("notebooks/*/*.ipynb")}
    untimed = ("-report", "-peers", "-real_model", "-real_links", "-matrix", "-measure")
    untimed += ("-covariates", "-talk", "-backtest")
    timed = {name for name in notebooks if not name.endswith(untimed)}
    assert {path.stem for path in held} == timed | {"workloads-options", "workloads-plain"}
    assert set(pd.concat(pd.read_csv(path).status for path in held)) == {"ok"}


def test_the_worked_example_gets_its_three_answers(built):
    page = (built.root / "reports/workloads/options.html").read_text()
    answer = page.partition('class="answer"')[2].partition("</section>")[0]
    assert all(text in answer for text in (" on 1 core", "a device 10 times as fast", "Nodes for"))
    assert (answer.count("<b>", 0, answer.index("<details")), answer.count("<tr>")) == (1, 4)
    assert "times slower" not in answer


@pytest.mark.parametrize("width", [390, 1400])
def test_the_pages_open_in_a_browser(built, browser, width):
    page, asked = browser.new_page(viewport={"width": width, "height": 900}), []
    page.on("request", lambda request: asked.append(request.url))
    studies = "scaleout", "permutation", "remote", "crossplatform", "strongscaling"
    for name in (*studies, "workloads/options"):
        page.goto((built.root / "reports/index.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        page.locator(f"a[href='{name}.html']").first.click()
        page.wait_for_url(f"**/{name}.html")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.evaluate("Math.max(...[...document.images].map(x => x.width))") <= width
        text = page.inner_text("body")
        assert re.findall(r"Warning:|np\.float|Estimate\(|\bnan\b|∞", text) == [], name
    assert all(url.startswith(("file:", "data:")) for url in asked)


def test_timings_alone_get_an_answer(built):
    page = built.read("reports/workloads/had.html")
    assert "<b>Choose &lt;i&gt; from size 100 up, and cpu below that.</b>" in page
    assert re.search(r"costs? [\d.]+ on &lt;i&gt; and [\d.]+ on cpu", page)
    findings = built.read("data/derived/tables/workloads/had/findings.csv")
    assert ("gain_" in findings, "quoted" in findings) == (True, False)


def test_a_plain_function_gets_a_priced_page_that_says_it_was_not_checked(built):
    answer = built.read("reports/workloads/plain.html").partition("</section>")[0]
    assert "The results were not checked" in answer
    assert ("A million runs cost" in answer, "Nodes for" in answer) == (True, False)
    assert pd.read_csv(built.root / "reports/tables/workloads/plain/nodes.csv")["a month"][0] == 730


def test_an_experiment_is_tied_only_to_the_code_that_it_used(built):
    def users(file):
        records = built.root.glob(".snakemake/used/runs/smoke/*.json")
        return {
            x.stem for x in records if any(y.endswith(file) for y in json.loads(x.read_text())[1])
        }

    every = users("harness/experiment.py")
    assert len(every) == len(list(built.root.glob("data/derived/runs/smoke/*.csv")))
    assert users("permutation/_cpu/screen.py") == {x for x in every if x.startswith("permutation")}
    assert users("advice/size/search.py") == {"scaleout-sizing"}
    assert users("formats/tables.py") - users("counters/_perf.py") == {
        "scaleout-simulator",
    }
    assert users("report/results.py") == users("settings.py") == set()


def test_an_edit_measures_its_own_experiment_alone(copy_of_built):
    assert "Nothing to be done" in copy_of_built.build()
    copy_of_built.edit("notebooks/remote/settings.yaml", "wires: {mib: 1,", "wires: {mib: 2,")
    copy_of_built.edit("lib/kernel.py", "x.sum()", "x.max()")
    copy_of_built.edit("notebooks/scaleout/node_count.js", "\n", "\n\n")
    planned = copy_of_built.build("--dry-run")
    assert set(re.findall(r"experiment=(\S+)", planned)) == {"remote-wires", "workloads-plain"}
    assert set(re.findall(r"report=(\S+)", planned)) == {"remote", "workloads/plain", "scaleout"}


def test_prose_a_plot_and_a_published_figure_measure_nothing_and_the_verdict_flips(copy_of_built):
    built = copy_of_built
    built.edit("notebooks/remote/report.ipynb", "The published set-up.", "Some set-up.")
    built.edit("notebooks/remote/modes.ipynb", "Each kernel runs in", "Every kernel runs in")
    built.edit("notebooks/remote/modes.ipynb", "Time of a pass in each", "Time in every")
    built.edit("data/raw/published/remote/timings.csv", "md5,remote,71449", "md5,remote,1449")
    assert "rule measure" not in built.build("reports/remote.html", "data/derived/claims.csv")
    assert "Time in every placement" in built.read("reports/notebooks/remote-modes.html")
    assert "Some set-up." in (built.root / "reports/remote.html").read_text()
    claims = pd.read_csv(built.root / "data/derived/claims.csv").set_index("id")
    assert claims.verdict["md5-faster"] == "reproduced"
