"""Experiments and their reports as a person runs them, in a folder that was never built."""

from pathlib import Path

import pandas as pd
import pytest
from lab import CellError, text_of

from helpers.errors import InputError

import kernel_link

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
SCRATCH = "data/derived/scratch"
FINDINGS = {  # that its report can give only from a run of ours
    "scaleout": {"live_speedup", "herding_throughput_loss", "nodes_needed", "onnx_throughput"}
    | {"sizing_p99_error"},
    "permutation": {"speedup_vs_baseline", "cost_model_error", "speedup_vs_scipy", "extra_memory"},
    "remote": {"auto_regret_max", "wire_share_of_socket", "link_model_error"},
    "crossplatform": {"forecast_error_factor"},
    "workloads": {"nodes_needed", "pays_from_link_this"},
}


@pytest.mark.parametrize("study", FINDINGS)
def test_each_experiment_with_its_defaults_and_then_the_report(new_project, study):
    project = new_project()
    names = [path.stem for path in NOTEBOOKS.glob(f"{study}/*.ipynb") if path.stem != "report"]
    try:
        kernel_link.require()
    except InputError:
        names = [name for name in names if name != "real_links"]
    for name in sorted(names, key=lambda name: name == "matrix"):  # it reads the suite
        with project.open(f"{study}/{name}") as notebook:
            outputs = notebook.run_all(**({"draws": 5} if name == "many_machines" else {}))
            assert all(tag in "".join(outputs[-2:]) for tag in ("<img", "<table")), name
            assert [path for path in notebook.links(outputs) if not path.is_file()] == []
            assert notebook.processes() == []
    with project.open(f"{study}/report") as report:
        outputs = report.run_all()
        assert [path for path in report.links(outputs) if not path.is_file()] == []
    assert "Run by-hand, made by hand" in text_of(outputs[-1:])
    findings = pd.read_csv(next(project.root.glob(f"{SCRATCH}/tables/**/findings.csv")))
    assert set(findings.name[findings.run == "by-hand"]) >= FINDINGS[study]
    assert not (project.root / "data/derived/runs").exists()


@pytest.mark.parametrize(
    ("name", "edits"),
    [
        ("remote/wires", {"mib": 1, "repeats": 1}),
        ("remote/links", {"sizes": {"saxpy": 8192}, "repeats": 1}),
        ("remote/modes", {"sizes": {"saxpy": 8192}, "passes": 2}),
        ("scaleout/scaling", {"sweeps": [{"nodes": [1]}], "run_s": 0.3, "repeats": 1}),
    ],
)
def test_a_cell_can_be_run_twice_and_leaves_no_process(new_project, name, edits):
    project = new_project()
    saved = project.root / SCRATCH / f"{name.replace('/', '-')}.csv"
    with project.open(name) as notebook:
        notebook.run_all(**edits)
        first = pd.read_csv(saved)
        for text in (".sweep(", "Experiment(", ".once(", "Experiment("):
            notebook.run(notebook.cell_with(text))
        assert notebook.processes() == []
    second = pd.read_csv(saved)
    assert (len(second), set(second.status)) == (len(first), {"ok"})
    assert not second.equals(first)


def test_a_sweep_that_fails_leaves_the_good_one_and_both_notebooks_say_so(new_project, servers):
    project, gone = new_project(), servers.worker("--tcp=127.0.0.1:0", "--board=fan=true")
    url = gone.url
    gone.process.kill()
    with project.open("remote/wires") as notebook:
        notebook.run_all(mib=1)
        good = project.read(f"{SCRATCH}/remote-wires.csv")
        assert "so this earlier one is shown" in text_of(notebook.run_all(workers=[url]))
    assert project.read(f"{SCRATCH}/remote-wires.csv") == good
    with project.open("remote/report") as report:
        assert "so this earlier one is shown" in text_of(report.run_all(run_folders=[SCRATCH]))
        with pytest.raises(CellError, match=f"no such run folder.*Did you mean '{SCRATCH}'"):
            report.run_all(run_folders=["data/derived/scrach"])


@pytest.mark.parametrize(
    ("name", "edits", "message"),
    [
        ("scaleout/policies", {"sweeps": [{"policies": ["ect"]}]}, "Did you mean 'policy'"),
        ("permutation/map", {"n": 500}, r"'n' is 500. Give a list, such as \[500\]"),
        ("scaleout/report", {"rate_per_s": -1}, "'rate_per_s' is -1"),
    ],
)
def test_parameters_are_checked_as_in_the_build(new_project, name, edits, message):
    with (
        new_project().open(name) as notebook,
        pytest.raises(CellError, match=f"InputError: The parameters cell: .*{message}"),
    ):
        notebook.run_all(**edits)


def test_the_index_opens_before_any_build(new_project):
    project = new_project()
    with project.open("index") as index:
        links = set(index.links(index.run_all()))
    assert links == set(project.root.resolve().glob("notebooks/*/*.ipynb"))


def test_the_manuals_workload_in_a_cell_goes_to_a_local_worker(new_project):
    project = new_project()
    cell = project.read("docs/notebooks.md").partition("```python")[2].partition("```")[0]
    with project.open("index") as notebook:
        table = [notebook.run(cell) for _ in range(2)][-1]
        assert table.count("<td>remote</td>") == 2
        assert "8 on tcp://127.0.0.1" in table
        assert notebook.processes() == []
