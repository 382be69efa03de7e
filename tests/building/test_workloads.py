"""What a workload's report answers, for workloads that are faulty, limited or far away."""

import json
import shutil
from pathlib import Path

import pytest
from lab import text_of
from models import tokens_model

from breakeven.build.plan import Plan


@pytest.fixture
def project(new_project):
    project = new_project()
    shutil.copy(Path(__file__).parents[1] / "toys.py", project.root)
    return project


def measure(project, **settings):
    with project.open("workloads/measure") as notebook:
        notebook.run_all(until="Results(", repeats=2, **settings)


def answer(project, **questions):
    with project.open("workloads/report") as report:
        return text_of(report.run_all(**questions)[-1:])


@pytest.mark.parametrize(
    ("source", "limits", "message"),
    [
        ("toys.py:Wrong", {}, "wrong result for tile 1 of 2, by its own check()"),
        ("broken.py:A", {}, "broken.py:A, line 1: importing it raised SyntaxError"),
        ("toys.py:Greedy", {"limit_gib": 1}, "It ran out of memory at size 2 (over 1 GiB)"),
        ("toys.py:Hangs", {"limit_s": 1}, "It ran out of time at size 2 (over the limit of 1 s)"),
    ],
)
def test_a_faulty_workload_gets_a_message_and_no_gain(project, source, limits, message):
    project.write("broken.py", "import <b>\n")
    measure(project, source=source, sizes=[2], harness=limits)
    assert message in answer(project)
    findings = project.read("data/derived/scratch/tables/workloads/options/findings.csv")
    assert ("gain_" in findings, "quoted" in findings) == (False, False)


def test_the_configs_limits_reach_the_harness(project, monkeypatch):
    monkeypatch.chdir(project.root)
    plan = Plan({"cell_limit_s": 3, "cell_limit_gib": 1}, 2, [], on_cluster=False)
    given = json.loads(plan.harness("remote-wires"))["harness"]
    assert (given["limit_s"], given["limit_gib"]) == (3, 1)


def test_a_model_shows_its_shapes(project):
    tokens_model(project.root / "m.onnx")
    measure(
        project, source="m.onnx", shape={"ids": "1x32"}, sizes=[1, 64], mbit_per_s=[400, 800, 1600]
    )
    assert "At size 64, the model was sent ids=64x32 mask=64x32" in answer(project)


def test_a_real_worker_and_then_a_stated_speed_lead_the_page(project, servers):
    worker = servers.worker("--tcp=127.0.0.1:0", f"--workload={project.root}/toys.py:Squares")
    measure(project, source="toys.py:Squares", sizes=[8, 16], workers=[worker.url])
    said = answer(project, link_mbit_per_s=200, remote={"round_trip_ms": 15})
    assert "over 200 Mbit/s with a round trip of 15 ms, your worker" in said.partition("named")[0]
    assert ("Nodes for" in said, "over 1 core" in said) == (False, False)  # which were not asked
    assert "Timed on your worker" in said
    said = answer(project, link_mbit_per_s=200, remote={"round_trip_ms": 5000, "speed": 5})
    assert "a device 5 times as fast does not pay at size 16" in said.partition("named")[0]
