"""`breakeven gpu`, as far as a machine without a card can check it."""

import json
import shutil
import subprocess
import time
from pathlib import Path

import pandas as pd
import psutil
from lab import BIN

from breakeven import published
from breakeven.build import gpu_run
from breakeven.data import run_folders
from breakeven.data.documents import parse
from breakeven.studies import config

SHORT = """
protocols:
  full: {permutation: {map: {}}, remote: {wires: {}}}
  smoke: {permutation: {map: {p: [64, 128, 256, 512, 1024], resamples: [64], numpy_up_to: 600000}}}
"""
CARD = "NVIDIA H100 80GB HBM3"


def test_a_killed_permutation_sweep_goes_on_and_measures_no_cell_twice(
    new_project, breakeven, monkeypatch
):
    monkeypatch.setattr(gpu_run, "card_name", lambda: None)
    monkeypatch.setenv("JAX_PLATFORMS", "cpu")
    project = new_project()
    project.write("config/gpu.yaml", SHORT)
    checkpoint = project.root / "data/derived/checkpoints/smoke-cpu/permutation-map.json"
    first = subprocess.Popen([BIN / "breakeven", "gpu", "--smoke"], cwd=project.root)
    while first.poll() is None and not checkpoint.exists():
        time.sleep(0.02)
    started = psutil.Process(first.pid).children(recursive=True)
    first.kill()
    first.wait()
    _, left = psutil.wait_procs(started, timeout=20)
    assert [each for each in left if each.status() != psutil.STATUS_ZOMBIE] == []
    _, kept, *_ = json.loads(checkpoint.read_text())

    late = breakeven("gpu", "--smoke", "--minutes", 0.001, cwd=project.root)
    assert late.returncode == 3
    assert f"2 of 2 experiments left:\n  permutation-map ({len(kept)} cell" in late.stdout

    done = breakeven("gpu", "--smoke", cwd=project.root)
    assert done.returncode == 0
    assert "on the CPU, with no GPU" in done.stdout
    assert done.stdout.index("permutation-map") < done.stdout.index("remote-wires")
    project.breakeven(*done.stdout.splitlines()[-1].split()[1:])
    run = run_folders.read(project.root / "data/raw/runs/smoke-cpu", "permutation-map")
    samples = run.samples
    assert run.record.accelerator is None
    assert (samples.cell.nunique(), set(samples.status)) == (5, {"ok"})
    for cell, rows in kept.items():
        assert list(samples.seconds[samples.cell == cell]) == [row["seconds"] for row in rows]

    # Beyond numpy_up_to, the baseline is left out, and no backend loses a timed call.
    warm = samples.query("repeat > 0").groupby(["path", "p"]).size()
    assert list(warm["numpy"].index) == [64, 128]
    assert list(warm["cpu"]) == list(warm["jax"]) == [2] * 5


def test_without_a_card_it_refuses(new_project, breakeven, monkeypatch):
    monkeypatch.setenv("JAX_PLATFORMS", "cpu")
    project = new_project()
    done = breakeven("gpu", cwd=project.root)
    assert (done.returncode, "no GPU" in done.stderr, "--smoke" in done.stderr) == (2, True, True)
    assert not (project.root / "data/derived").exists()


def test_a_run_is_named_after_its_card_and_never_after_an_archived_run(new_project, monkeypatch):
    project = new_project(archive=True)
    monkeypatch.chdir(project.root)
    monkeypatch.setattr(gpu_run, "card_name", lambda: CARD)
    project.write("config/gpu.yaml", SHORT)
    archived = Path("data/raw/runs/h100-80gb-hbm3")
    shutil.copytree(archived, "data/derived/runs/full-h100-80gb-hbm3")
    command = "breakeven archive full-h100-80gb-hbm3 h100-80gb-hbm3"
    assert f"{command}-20" in gpu_run.GpuRun(0, smoke=False).finished()
    shutil.rmtree(archived)
    assert gpu_run.GpuRun(0, smoke=False).finished().endswith(command)


def test_its_settings_cover_the_published_grid():
    settings = config.load(parse(Path("config/gpu.yaml"))).experiments()
    ours, talk = settings["permutation-map"], settings["permutation-talk"]
    grid = published("permutation")["grid"].set_index(["n", "p", "resamples"])
    assert set(pd.MultiIndex.from_product([ours.n, ours.p, ours.resamples])) == set(grid.index)
    too_large = set(grid.index[grid.status == "out_of_memory"])
    assert {(x.n, x.p, x.resamples) for x in talk.device_only} == too_large
