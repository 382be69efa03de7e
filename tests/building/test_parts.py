import re
import subprocess
import time

import psutil
import pytest
from lab import CellError, text_of

import sleeper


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
    assert "notebooks/remote/report.ipynb, cell 4: ZeroDivisionError" in said
    assert "Log: data/derived/logs/remote.log" in said


def test_a_report_without_its_archived_run_says_how_to_get_it_back(new_project):
    with (
        new_project().open("remote/report") as report,
        pytest.raises(CellError, match=r"data/raw/runs: holds no run.*breakeven upgrade"),
    ):
        report.run_all()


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


def test_only_what_a_target_needs_is_measured(new_project):
    project = new_project(archive=True)
    entries = "workloads: {a: {source: md5}, b: {source: md5}}"
    project.edit("config/config.yaml", "workloads: {}", entries)
    planned = project.build("--dry-run", "reports/workloads/a.html")
    assert re.findall(r"experiment=(\S+)", planned) == ["workloads-a"]
    planned = project.build("--dry-run", "--config", "measure=false")
    assert ("rule measure" in planned, planned.count("rule report:")) == (False, 7)


def test_real_nodes_are_what_the_scale_out_report_sizes_and_prices(new_project, servers):
    kind = '{"mean_ms": 50, "slots": 32}'  # beside which a busy host's delays are small
    project, url = new_project(archive=True), servers.module(sleeper.__file__, kind, 1, 0).url
    cluster = {"nodes": [servers.scheduler(f"--node={url}").url], "model": "sleeper"}
    with project.open("scaleout/sizing") as notebook:
        notebook.run_all(cluster=cluster, sizing={"rate_per_s": 1, "p99_ms": 5000}, real_seconds=20)
    assert "127.0.0.1" not in project.read("data/derived/scratch/scaleout-sizing.csv")
    with project.open("scaleout/report") as report:
        answer = text_of(report.run_all(rate_per_s=1, p99_ms=5000, price_per_node_hour=2)[-1:])
    assert "Use 1 node for 1 request a second with a p99 of at most 5,000 ms, at 1,460" in answer
    assert answer.startswith("Use 1 node")


def test_a_real_node_that_gets_no_count_is_still_shown(new_project, servers):
    kind = '{"mean_ms": 50, "slots": 32}'
    project, url = new_project(archive=True), servers.module(sleeper.__file__, kind, 1, 0).url
    cluster = {"nodes": [servers.scheduler(f"--node={url}").url], "model": "sleeper"}
    with project.open("scaleout/sizing") as notebook:
        shown = notebook.run_all(
            cluster=cluster, sizing={"rate_per_s": 1, "p99_ms": 5}, real_seconds=3
        )
    assert "advised a count for 0 of 1 questions" in text_of(shown)
    with project.open("scaleout/report") as report:
        answer = text_of(report.run_all(rate_per_s=1, p99_ms=5)[-1:])
    assert answer.startswith("More nodes cannot help")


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


def test_a_page_is_made_however_many_runs_are_archived(new_project):
    """Its links name every run's files, which together pass what one argument may hold."""
    project = new_project(archive=True)
    runs = project.root / "data/raw/runs"
    for number in range(40):
        (folder := runs / f"{number}-{'long' * 15}").mkdir()
        for path in runs.glob("reference/[pr]*"):
            (folder / path.name).symlink_to(path)
    project.build("experiment_pages_strongscaling", "--config", "measure=false")
    assert "Run reference" in project.read("reports/notebooks/strongscaling-backtest.html")
