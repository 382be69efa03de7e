"""Experiments and their reports as a person runs them, in a folder that was never built."""

import json
from pathlib import Path

import pandas as pd
import pytest
from lab import CellError, text_of

from breakeven.data.statuses import STATUSES
from breakeven.report import markup
from helpers.errors import InputError

import kernel_link

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
REFERENCE = Path(__file__).parents[2] / "reports/reference"
TOYS = Path(__file__).parents[1] / "toys.py"
SCRATCH = "data/derived/scratch"
# No build of the tests runs these, or their report's part on a run that was made by hand.
UNBUILT = {
    # Whether `real_model` confirms a count, and so gives a finding, is down to the machine's speed.
    # The finding of `scaling` is not.
    "scaleout": (["scaling", "real_model"], "live_speedup"),
    "permutation": (["peers", "covariates"], "speedup_vs_scipy"),
    "remote": (["peers", "real_links"], "real_link_error"),
    "crossplatform": (["suite", "matrix"], "forecast_error_factor"),
    "strongscaling": (["backtest"], None),  # its findings are of SPEChpc, which a clone lacks
    "workloads": (["measure"], "pays_from_link_this"),
}
SMALLER = {
    "scaling": {"sweeps": [{"nodes": [1, 2]}], "run_s": 0.5, "warm_up_s": 0.1},
    "covariates": {"p": 10, "resamples": 39, "wide": {"n": 40, "p": 20, "resamples": 39}},
    "real_links": {"repeats": 2, "sizes": {"saxpy": 65536}, "raced": {"saxpy": 65536}},
}
RUN_TWICE = {
    "remote/wires": {"mib": 1, "repeats": 1},
    "remote/links": {"sizes": {f"{TOYS}:Squares": 4}, "repeats": 1},
    "remote/modes": {"sizes": {f"{TOYS}:Squares": 4}, "passes": 2},
    "scaleout/scaling": {"sweeps": [{"nodes": [1]}], "run_s": 0.3, "repeats": 1},
}
BUILT = sorted(
    f"{path.parent.name}/{path.stem}"
    for path in NOTEBOOKS.glob("*/*.ipynb")
    if path.stem not in ("report", "many_machines", *UNBUILT[path.parent.name][0])
)


@pytest.mark.parametrize("name", BUILT)
def test_an_experiments_defaults_are_settings_that_it_accepts(new_project, name):
    with new_project().open(name) as notebook:
        notebook.run(notebook.cells[0])
        notebook.run(notebook.cell_with("Experiment("))
        assert name.replace("/", "-") in notebook.run("experiment.name")


@pytest.mark.parametrize("name", [name for name in BUILT if name not in RUN_TWICE])
def test_an_experiments_defaults_run_its_small_case(new_project, name):
    """The whole build runs the rest of it."""
    with new_project().open(name) as notebook:
        outputs = notebook.run_all(until=".sweep(")
        (small,) = [x for x, cell in zip(outputs, notebook.cells, strict=False) if is_small(cell)]
    assert went_well(small)


def archived_answer(study):
    summary = json.loads((REFERENCE / f"tables/{study}/summary.json").read_text())
    return text_of(map(markup.paragraph, summary["answer"]))


def went_well(shown):
    return 'class="dataframe"' in shown and not any(f"<td>{x}</td>" in shown for x in STATUSES[1:])


def is_small(cell):
    return ".once(" in cell or "DataFrame([simulate(" in cell


@pytest.mark.parametrize("study", UNBUILT)
def test_the_other_experiments_with_their_defaults_and_then_the_report(new_project, study):
    project, (names, finding) = new_project(archive=True), UNBUILT[study]
    try:
        kernel_link.require()
    except InputError:
        if study == "remote":
            names, finding = ["peers", "wires"], "wire_share_of_socket"
    for name in names:
        with project.open(f"{study}/{name}") as notebook:
            outputs = notebook.run_all(**SMALLER.get(name, {}))
            assert all(tag in "".join(outputs[-2:]) for tag in ("<img", "<table")), name
            assert [path for path in notebook.links(outputs) if not path.is_file()] == []
            assert notebook.processes() == []
    with project.open(f"{study}/report") as report:
        outputs = report.run_all()
        assert [path for path in report.links(outputs) if not path.is_file()] == []
    answer = text_of(outputs[-1:])
    assert "Run by-hand, made by hand" in answer
    if study != "workloads":  # whose answer is about the user's own run
        assert answer.startswith(archived_answer(study))
        assert all(name in answer.partition("is shown beside")[2] for name in names[:1])
    findings = pd.read_csv(next(project.root.glob(f"{SCRATCH}/tables/**/findings.csv")))
    assert not finding or finding in set(findings.name[findings.run == "by-hand"])
    assert not (project.root / "data/derived/runs").exists()


@pytest.mark.parametrize(("name", "edits"), RUN_TWICE.items())
def test_a_cell_can_be_run_twice_and_leaves_no_process(new_project, name, edits):
    project = new_project()
    saved = project.root / SCRATCH / f"{name.replace('/', '-')}.csv"
    with project.open(name) as notebook:
        notebook.run_all(until="Results(", **edits)
        first = pd.read_csv(saved)
        again = (".sweep(", "Experiment(", ".once(", "Experiment(")
        shown = {text: notebook.run(notebook.cell_with(text)) for text in again}
        assert went_well(shown[".once("])
        assert notebook.processes() == []
    second = pd.read_csv(saved)
    assert (len(second), set(second.status)) == (len(first), {"ok"})
    assert not second.equals(first)


def test_a_changed_size_shows_in_the_plot_and_then_in_the_report_as_the_users_own(new_project):
    project = new_project(archive=True)
    with project.open("permutation/map") as notebook:
        notebook.run_all(p=[111], resamples=[64], repeats=2)
        notebook.run_all(until="Results(", p=[777], resamples=[64], repeats=2)
        assert " 777 " in text_of([notebook.run(notebook.cells[-1])])
    with project.open("permutation/report") as report:
        outputs = report.run_all()
        report.run(report.cell_with("Report("))
        again = [report.run(report.cell_with(text)) for text in (".ledger()", "report.answer(")]
    assert again == [outputs[report.cells.index(report.cell_with(".ledger()"))], outputs[-1]]
    plotted = pd.read_csv(project.root / SCRATCH / "tables/permutation/figure_times.csv")
    assert set(plotted.p[plotted.run == "by-hand"]) == {777}
    answer = text_of(outputs[-1:])
    assert answer.startswith(archived_answer("permutation"))
    assert "is shown beside the archived runs, for map" in answer


def test_a_missing_peer_gets_one_line_and_no_traceback(new_project):
    project = new_project()
    project.edit("notebooks/permutation/settings.py", '("mne", "nilearn")', '("absent-peer",)')
    project.edit("notebooks/permutation/peers.ipynb", "from scipy.stats", "from absent_peer")
    with project.open("permutation/peers") as notebook:
        shown = "".join(notebook.run_all(until=".sweep("))
        assert "left out: absent-peer. To add: pip install absent-peer" in shown
        assert "not_installed" in shown
        assert "Traceback" not in notebook.complaints


def test_a_sweep_that_fails_leaves_the_good_one_and_both_notebooks_say_so(new_project, servers):
    project = new_project(archive=True)
    gone = servers.worker("--tcp=127.0.0.1:0", "--board=fan=true")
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


def test_a_cell_that_ends_before_its_figure_is_shown_leaves_the_users_look(new_project):
    with new_project().open("remote/report") as notebook:
        notebook.run("import matplotlib as mpl; from breakeven.report.style import panels")
        before = notebook.run("mpl.rcParams['axes.grid']")
        assert notebook.run("panels(); print(mpl.rcParams['axes.grid'])").startswith("True")
        assert notebook.run("mpl.rcParams['axes.grid']") == before == "False"


def test_the_index_opens_before_any_build(new_project):
    project = new_project()
    with project.open("index") as index:
        links = set(index.links(index.run_all()))
    assert links == set(project.root.resolve().glob("notebooks/*/*.ipynb"))


def test_the_manuals_workload_in_a_cell_goes_to_a_local_worker(new_project):
    project = new_project()
    cell = project.read("docs/notebooks.md").rpartition("```python")[2].partition("```")[0]
    with project.open("index") as notebook:
        table = [notebook.run(cell) for _ in range(2)][-1]
        assert table.count("<td>remote</td>") == 2
        assert "8 on tcp://127.0.0.1" in table
        assert notebook.processes() == []
