import os
import time
from datetime import date

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from breakeven.data import run_folders
from breakeven.harness.experiment import Experiment
from breakeven.harness.timing import interleaved
from breakeven.stats import Estimate, bootstrap, speedup, too_noisy, verdict
from helpers.errors import InputError


def raced(seed, slower):
    """Two contenders on a fake clock with 3% noise, on a machine that slows by 2% a call."""
    rng, state = np.random.default_rng(seed), {"now": 0.0, "drift": 1.0}

    def spend(seconds):
        state["drift"] *= 1.02
        state["now"] += seconds * state["drift"] * rng.lognormal(0, 0.03)

    calls = {"a": lambda: spend(1), "b": lambda: spend(slower)}
    rows = pd.DataFrame(interleaved(calls, 8, clock=lambda: state["now"])).query("repeat > 0")
    return speedup(*(rows.seconds[rows.name == name] for name in "ba"), rng)


def test_a_against_a_finds_no_winner():
    verdicts = [verdict(raced(seed, 1)) for seed in range(100)]
    assert verdicts.count("cannot tell") >= 92


def test_a_planted_slowdown_of_a_fifth_is_recovered():
    found = [raced(seed, 1.2) for seed in range(100)]
    assert all(verdict(each) == "pays" for each in found)
    assert sum(each.low < 1.2 < each.high for each in found) >= 92


def test_the_interval_of_a_mean_is_students():
    values = [3.0, 4, 4.5, 7, 9]
    found = bootstrap(np.mean, values, rng=np.random.default_rng(0), draws=20_000)
    assert found[1:] == pytest.approx(stats.t.interval(0.95, 4, 5.5, stats.sem(values)), rel=0.02)
    assert verdict(bootstrap(np.mean, [5.0], rng=None)) == "cannot tell"
    assert verdict(Estimate(1.1, 1.05, 1.15), 1.2) == "does not pay"


def test_a_noisy_run_is_told_by_its_interval():
    steady, shaky = (
        pd.DataFrame({"cell": 0, "seconds": x}) for x in ([1, 1.01, 1.02], [1, 2, 1.4])
    )
    assert too_noisy(steady, ["cell"]) == ""
    assert "after 3 repeats" in too_noisy(shaky, ["cell"])


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "notebooks").mkdir()
    (tmp_path / "Snakefile").touch()
    monkeypatch.chdir(tmp_path)
    return tmp_path


def swept(harness, mended=False):
    def measure(kind):
        if kind == "slow" and not mended:
            time.sleep(600)
        if kind == "crash":
            os._exit(3)
        return [{"pid": os.getpid()}]

    experiment = Experiment("study-x", "run", 1, harness | {"fingerprint": "f"})
    cells = [{"kind": kind} for kind in ("fine", "slow", "crash", "huge")]
    experiment.sweep(measure, cells, needs_bytes=lambda kind: 2**60 * (kind == "huge"))
    experiment.save()


def test_failed_cells_are_rows_and_a_retry_redoes_only_them(project):
    swept({"limit_s": 8})
    first = run_folders.read(project / "run", "study-x").samples
    assert list(first.status) == ["ok", "timeout", "error", "cannot_fit"]
    swept({"retry": True}, mended=True)
    second = run_folders.read(project / "run", "study-x")
    assert list(second.samples.status) == ["ok", "ok", "error", "cannot_fit"]
    assert second.samples.pid[0] == first.pid[0]
    assert [(x["old"], x["new"]) for x in second.record.retries][:1] == [("timeout", "ok")]


def test_only_the_sweeps_that_are_given_are_saved(project):
    experiment = Experiment("study-x", "run", 1)
    experiment.sweep(lambda size: {"seconds": 1.0}, [{"size": 1}])
    again = experiment.sweep(lambda size: {"seconds": 2.0}, [{"size": 2}])
    experiment.save(again)
    assert list(run_folders.read(project / "run", "study-x").samples.seconds) == [2]


@pytest.mark.parametrize("counts", [(3, 0), (0,)])
def test_a_sweep_that_gives_only_none_leaves_a_column_of_numbers(project, counts):
    experiment = Experiment("study-x", "run", 1)
    sweeps = [experiment.sweep(lambda n: {"nodes": n or None}, [{"n": n}]) for n in counts]
    experiment.save(*sweeps)
    nodes = run_folders.read(project / "run", "study-x").samples.nodes
    np.testing.assert_array_equal(nodes, [n or np.nan for n in counts])


def test_a_worse_sweep_replaces_a_better_one_only_when_told_to(project):
    def statuses(folder):
        return list(run_folders.read(project / folder, "study-x").samples.status)

    experiment = Experiment("study-x", "run", 1)
    good = experiment.sweep(lambda size: {"seconds": 1 / size}, [{"size": 1}])
    worse = experiment.sweep(lambda size: {"seconds": 1 / size}, [{"size": 1}, {"size": 0}])
    experiment.save(good)
    experiment.save(worse)
    assert (statuses("run"), statuses("run/failed")) == (["ok"], ["ok", "error"])
    experiment.save(worse, replace=True)
    assert (statuses("run"), statuses("run/earlier")) == (["ok", "error"], ["ok"])
    assert run_folders.experiments_in(project / "run/failed") == []


def test_a_function_that_cannot_be_swept_is_told_why(project):
    experiment = Experiment("study-x", "run", 1)
    assert "a dict for each sample" in experiment.once(lambda: 0.5).detail.item()
    with pytest.raises(InputError, match="cannot use the experiment itself"):
        experiment.once(lambda: {"threads": experiment.threads})
    with pytest.raises(InputError, match="nothing under data/raw"):
        Experiment("study-x", "data/raw/runs/reference")


def test_two_sweeps_over_the_same_cells_are_both_measured_in_a_build(project):
    experiment, cells = Experiment("study-x", "run", 1, {"fingerprint": "f"}), [{"size": 1}]
    first = experiment.sweep(lambda size: {"by": "first", "on": date(2000, 1, 2)}, cells)
    experiment.save(first, experiment.sweep(lambda size: {"by": "second"}, cells))
    samples = run_folders.read(project / "run", "study-x").samples
    assert (list(samples.by), samples.on[0]) == (["first", "second"], "2000-01-02")


def test_a_notebook_must_measure_what_the_build_expects(project):
    with pytest.raises(InputError, match="is the experiment 'study-copy', but it names 'study-x'"):
        Experiment("study-x", "run", 1, {"experiment": "study-copy"})


def test_a_sweep_warns_of_a_parameter_that_changed_meanwhile(project, monkeypatch, capsys):
    sizes = [1]
    monkeypatch.setattr("__main__.sizes", sizes, raising=False)
    experiment = Experiment("study-x", "run", 1, sizes=sizes)
    monkeypatch.setattr("__main__.sizes", [2])
    experiment.sweep(lambda: {"seconds": 1}, [{}])
    assert "sizes changed after the Experiment was made" in capsys.readouterr().err


def test_a_time_of_zero_is_an_error_in_any_type(project):
    swept = Experiment("study-x", "run", 1).sweep(lambda: {"seconds": np.float32(0)}, [{}])
    assert list(swept.status) == ["error"]


def test_the_quick_way_to_resample_a_median_gives_what_the_general_one_does():
    values = [1.0, 4.0, 2.0, 8.0, 3.0]
    assert bootstrap(np.median, values) == bootstrap(lambda x: np.median(x), values)
