"""`breakeven.compare` and its kin, called from a folder that is no compendium."""

import ast
import json
import re
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from typer.testing import CliRunner

import breakeven
from breakeven.commands.cli import app
from breakeven.report import Report, style
from helpers.errors import InputError

ROOT = Path(__file__).parents[2]
XZ = ROOT / "examples/xz.json"
TIMINGS = pd.DataFrame(
    {"n": [1, 1, 9, 9], "cpu_s": [1.001, 1.002, 9.001, 9.002], "gpu_s": [2, 2.01, 3, 3.01]}
)


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


def printed(*words):
    return json.loads(CliRunner().invoke(app, [*map(str, words), "--json"]).stdout)


def test_a_function_gives_what_its_command_prints():
    compared = breakeven.compare(XZ, prices={"1 core": 0.04, "2 cores": "€0.06"})
    assert compared.to_dict() == printed("compare", XZ, "--price=1 core=0.04", "--price=2=€0.06")
    forecast = breakeven.forecast({"AMD_EPYC_9R45": [211, 213], "AWS_Graviton_5": "4min"})
    expected = printed("forecast", "--timed", "AMD_EPYC_9R45=212", "AWS_Graviton_5=240")
    assert forecast.to_dict() == expected
    assert forecast.to_frame().machine.tolist() == [row["machine"] for row in expected["rows"]]


@pytest.mark.parametrize(
    "frame",
    [
        TIMINGS,
        TIMINGS.set_index("n"),
        TIMINGS.melt("n", var_name="device", value_name="seconds").replace("_s", "", regex=True),
        TIMINGS.assign(cpu_s=pd.to_timedelta(TIMINGS.cpu_s, unit="s")),
    ],
    ids=["wide", "indexed", "long", "durations"],
)
def test_a_dataframe_is_read_as_its_file_would_be(frame):
    before, result = frame.copy(), breakeven.compare(frame)
    assert result.recommendation == "Choose gpu from n = 9 up, and cpu below that."
    assert result.to_frame().baseline_s.tolist() == pytest.approx([1.0015, 9.0015])
    pd.testing.assert_frame_equal(frame, before)


def test_dataframes_may_be_named_by_their_contenders():
    named = {x: TIMINGS[["n"]].assign(seconds=TIMINGS[f"{x}_s"]) for x in ("cpu", "gpu")}
    result = breakeven.compare(named)
    assert result.recommendation == breakeven.compare(TIMINGS).recommendation
    assert result.to_frame().cost.dtype == float


def test_a_counter_of_repeats_is_never_a_contender():
    counted = TIMINGS.set_axis(["n", "cpu", "gpu"], axis=1).assign(i=[0, 1, 0, 1])
    with pytest.raises(InputError, match=r"compare\(…, time=\['cpu', 'gpu'\], pool='i'\)"):
        breakeven.compare(counted, unit="s")
    assert breakeven.compare(counted, unit="s", pool="i").recommendation.startswith("Choose gpu")


def test_the_choice_is_not_stretched_to_a_size_where_it_has_no_time():
    longer = pd.concat([TIMINGS, pd.DataFrame({"n": [99], "cpu_s": [99.0]})])
    assert breakeven.compare(longer).recommendation.endswith("; but gpu has no time at n = 99.")


def test_a_table_to_learn_from_may_be_a_dataframe():
    timed, table = {"AMD_EPYC_9R45": 212}, breakeven.published("crossplatform")["spec_cpu"]
    own, usual = breakeven.forecast(timed, train=table), breakeven.forecast(timed)
    pd.testing.assert_frame_equal(own.to_frame(), usual.to_frame())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: breakeven.compare(TIMINGS.set_axis(["n", "a", "b"], axis=1)), "unit='ms'"),
        (lambda: breakeven.compare(TIMINGS.replace(3, -3)), "DataFrame, row 2, column 'gpu_s'"),
        (lambda: breakeven.compare(TIMINGS, prices=[1, 2]), "`prices` is .* Give a dict"),
        (lambda: breakeven.compare({"cpu": 1}), "Give a DataFrame"),
        (lambda: breakeven.size("onnx", rate=1, p99_ms=0), "p99_ms=0: give a number"),
        (lambda: breakeven.forecast({}), "Give your program's time"),
        (lambda: breakeven.published("remot"), "Did you mean 'remote'"),
        (lambda: breakeven.samples("remote-wire"), "Did you mean 'remote-wires'"),
        (lambda: breakeven.samples("remote-wires", run="referenc"), "Did you mean 'reference'"),
    ],
)
def test_an_error_speaks_in_the_callers_terms(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_a_result_shows_itself_and_its_names_stay_text():
    long = TIMINGS.melt("n", var_name="device", value_name="seconds")
    result = breakeven.compare(long.replace("gpu_s", "<i>$^$"))
    shown = BeautifulSoup(result._repr_html_(), "html.parser")
    assert (shown.b.text, shown.i) == (result.recommendation, None)
    assert len(shown.select("tbody tr")) == len(result.to_frame())
    assert "<i>$^$" in [key.get_text() for key in result.plot().figure.legends[0].get_texts()]
    result.to_html("page.html")
    assert "&lt;i&gt;$^$" in Path("page.html").read_text()


def test_the_users_own_plots_stay_as_they_were(monkeypatch, tmp_path):
    plt.figure()  # which settles the backend
    before, result = dict(matplotlib.rcParams), breakeven.compare(TIMINGS)
    result.to_html("page.html")
    assert len(plt.get_fignums()) == 1
    result.plot()
    monkeypatch.chdir(ROOT)
    report = Report("remote", run_folders=[], figures_to=str(tmp_path))
    assert dict(matplotlib.rcParams) == before
    (ax := style.panels()).semilogy([1, 1000])
    report.figure("own", "A caption.", alt="A line.")
    assert dict(matplotlib.rcParams) == before
    assert all(label.get_parse_math() for label in ax.get_yticklabels())


def test_samples_have_their_types_and_their_label():
    samples = breakeven.samples("scaleout-policies", run="reference")
    assert 0 < len(samples[samples.stale]) < len(samples)
    assert (samples.nodes.dtype.kind, samples.attrs["evidence"]) == ("i", "emulated")


@pytest.mark.filterwarnings("always")
def test_the_manuals_examples_run():
    manual = (ROOT / "docs/notebooks.md").read_text().partition("## An experiment")[0]
    cells, variables = re.findall(r"(?s)```python\n(.*?)```", manual), {}
    for cell in cells:
        plt.figure()
        shorter = cell.replace("seconds=10", "seconds=2").replace("rate=400", "rate=40")
        *steps, last = ast.parse(shorter).body
        exec(ast.unparse(steps), variables)
        shown = eval(ast.unparse(last), variables)
        assert shown.collections if isinstance(shown, plt.Axes) else "<table" in shown._repr_html_()
    assert len(cells) == 6
