import json
import shutil
import subprocess
import time
from pathlib import Path
from urllib.parse import unquote

import psutil
from bs4 import BeautifulSoup
from lab import text_of
from models import tokens_model

from helpers.cluster import sleeper

TOYS = Path(__file__).parents[1] / "toys.py"


def dead_links(folder):
    return [
        (page.name, link["href"])
        for page in folder.rglob("*.html")
        for link in BeautifulSoup(page.read_text(), "html.parser").select("a[href]")
        if not (page.parent / unquote(link["href"].partition("#")[0])).exists()
    ]


def test_bad_input_stops_before_any_job(new_project):
    project = new_project()
    assert "Did you mean 'measure'" in project.build("--config", "mesure=false", fails=True)
    (project.root / "data/raw/published/scaleout/runs.csv").unlink()
    assert "runs.csv: the table is missing" in project.build(fails=True)
    assert not (project.root / "data/derived").exists()


def test_a_failure_names_the_notebook_the_cell_and_the_log(new_project):
    project = new_project()
    project.edit("notebooks/remote/report.ipynb", "import numpy as np", "1 / 0")
    said = project.build("reports/remote.html", "--config", "measure=false", fails=True)
    assert "notebooks/remote/report.ipynb, cell 5: ZeroDivisionError" in said
    assert "Log: data/derived/logs/remote.log" in said


def test_a_killed_build_leaves_no_process_and_resumes(new_project):
    project, target = new_project(), "data/derived/runs/smoke/remote-modes.csv"
    checkpoint = project.root / "data/derived/checkpoints/smoke/remote-modes.json"
    build = subprocess.Popen(project.command(target), cwd=project.root, stderr=subprocess.DEVNULL)
    while build.poll() is None and not checkpoint.exists():
        time.sleep(0.02)
    started = psutil.Process(build.pid).children(recursive=True)
    build.kill()
    build.wait()
    _, left = psutil.wait_procs(started, timeout=20)
    assert len(started) >= 4
    assert [each for each in left if each.status() != psutil.STATUS_ZOMBIE] == []
    assert "ok (kept)" in project.build(target)


def test_faulty_workloads_get_a_message_and_timings_alone_get_an_answer(new_project):
    project = new_project()
    shutil.copy(TOYS, project.root)
    (project.root / "broken.py").write_text("import <b>\n")
    rows = [
        f"{size};{device};{seconds + jitter}"
        for jitter in (0, 0.01, 0.02)
        for size, cpu in [(10, 1), (100, 9)]
        for device, seconds in [("cpu", cpu), ("<i>", 2)]
    ]
    (project.root / "t.csv").write_text("size;device;seconds\n" + "\n".join(rows))
    entries = (
        "wrong: {source: 'toys.py:Wrong', sizes: [2]}, broken: {source: 'broken.py:A', sizes: [2]}"
    )
    entries += ", had: {timings: t.csv, prices: {cpu: 1, <i>: 3}}"
    project.edit("config/config.yaml", "workloads: {}", f"workloads: {{{entries}}}")
    expected = {
        "wrong": "wrong result for tile 1 of 2, by its own check()",
        "broken": "broken.py:A, line 1: importing it raised SyntaxError",
        "had": "<b>Choose &lt;i&gt; from size 100 up, and cpu below that.</b>",
    }
    project.build(*(f"reports/workloads/{name}.html" for name in expected))
    for name, text in expected.items():
        assert text in (project.root / f"reports/workloads/{name}.html").read_text()
        findings = (project.root / f"data/derived/tables/workloads/{name}/findings.csv").read_text()
        assert ("gain_" in findings) == (name == "had")
        assert "quoted" not in findings
    assert "both faster and cheaper at size 100" in project.read("reports/workloads/had.html")
    assert dead_links(project.root / "reports") == []


def test_a_model_shows_its_shapes_and_a_workload_past_a_limit_says_so(new_project):
    project = new_project()
    shutil.copy(TOYS, project.root)
    tokens_model(project.root / "m.onnx")
    entries = {
        "model": {"source": "m.onnx", "shape": {"ids": "1x32"}, "repeats": 2},
        "greedy": {"source": "toys.py:Greedy", "sizes": [2]},
        "hangs": {"source": "toys.py:Hangs", "sizes": [2]},
    }
    project.edit("config/config.yaml", "workloads: {}", f"workloads: {json.dumps(entries)}")
    project.edit("config/config.yaml", "cell_limit_gib: auto", "cell_limit_gib: 1")
    pages = ["reports/workloads/model.html", "reports/workloads/greedy.html"]
    project.build(*pages, "--config", "cell_limit_s=60")
    assert not list(project.root.glob("data/derived/runs/*/workloads-hangs.csv"))  # not needed yet
    project.build("reports/workloads/hangs.html", "--config", "cell_limit_s=1")
    expected = {
        "model": "At size 64, the model was sent <code>ids=64x32 mask=64x32</code>",
        "greedy": "It ran out of memory at size 2 (over 1 GiB)",
        "hangs": "It ran out of time at size 2 (over the limit of 1 s)",
    }
    for name, text in expected.items():
        page = project.read(f"reports/workloads/{name}.html")
        assert text in page.partition('class="answer"')[2].partition("</section>")[0]


def test_a_plain_function_gets_a_priced_page_that_says_it_was_not_checked(new_project):
    project = new_project()
    code = "from numpy import arange as inputs\ndef total(x):\n    return x.sum()\n"
    (project.root / "plain.py").write_text(code)
    entry = {"source": "plain.py:total", "sizes": [64], "prices": {"baseline": 1, "other": 50}}
    project.edit("config/config.yaml", "workloads: {}", f"workloads: {json.dumps({'a': entry})}")
    project.build("reports/workloads/a.html")
    answer = project.read("data/derived/tables/workloads/a/summary.json")
    assert "The results were not checked" in answer
    assert "at 730 a month" in answer
    assert dead_links(project.root / "reports") == []


def test_real_nodes_are_what_the_scale_out_report_sizes_and_prices(new_project, servers):
    project, url = new_project(), servers.module(sleeper.__name__, 20, 0.05, 1, 0).url
    with project.open("scaleout/sizing") as notebook:
        notebook.run_all(cluster={"nodes": [url], "model": "sleeper"}, loads=[0.5], real_probe_s=3)
    with project.open("scaleout/report") as report:
        answer = text_of(report.run_all(rate_per_s=1, p99_ms=5000, price_per_node_hour=2)[-1:])
    assert "Use 1 node for 1 request a second with a p99 of at most 5,000 ms, at 1,460" in answer
    assert "you need" not in answer


def test_the_estimate_for_a_cluster_is_for_a_compute_node(new_project):
    project = new_project()
    words = ["--workflow-profile", "profiles/slurm", "--cores", "288", "--config", "protocol=full"]
    assert "hours on 288 threads" in project.build("--dry-run", "--quiet", "all", *words)


def test_external_fetches_the_pinned_commit(new_project, tmp_path):
    log = tmp_path / "Output_tiny_ClusterA/MEM_DP/lbm-1.txt"
    log.parent.mkdir(parents=True)

    def git(*words):
        who = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        return subprocess.check_output(["git", "-C", tmp_path, *who, *words], text=True).strip()

    git("init", "-q")
    for text in ("pinned", "later"):
        log.write_text(text)
        git("add", ".")
        git("commit", "-qm", text)
    project = new_project()
    given = f"external={{url: '{tmp_path.as_uri()}', commit: '{git('rev-parse', 'HEAD~')}'}}"
    project.build("external", "--config", given)
    fetched = project.root / "data/raw/external/PMBS23-AD" / log.relative_to(tmp_path)
    assert fetched.read_text() == "pinned"
