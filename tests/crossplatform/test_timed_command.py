"""`breakeven forecast --timed`, as a user types it outside any compendium."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from typer.testing import CliRunner

import breakeven
from breakeven.advice.forecast import catalogue
from breakeven.commands.cli import app
from breakeven.data import published

SPEEDS = {"old box": 1, "Fast_1": 4, "=cmd": 2, "<b>big</b>": 8}
XZ = ["AMD_EPYC_7551=580", "Intel_Core_i9-14900K_P-Core=167", "Kunpeng_920=542"]


def runs(speeds=SPEEDS, programs=12):
    rng = np.random.default_rng(0)
    rows = [
        (machine, f"code{at}", 100 * (at + 1) / speed * rng.lognormal(0, 0.01))
        for at in range(programs)
        for machine, speed in speeds.items()
    ]
    return pd.DataFrame(rows, columns=["platform", "application", "runtime_s"])


@pytest.fixture
def forecast(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(*words, table=None):
        if table is not None:
            table.to_csv("runs.csv", index=False)
            words = ("--train", "runs.csv", *words)
        return CliRunner().invoke(app, ["forecast", *words], catch_exceptions=False)

    return call


def rows_of(done):
    return pd.read_csv(io.StringIO(done.stdout), index_col="machine")


def told(done):
    return " ".join(done.stderr.split())


def test_the_catalogue_gives_every_other_machine_and_says_what_it_is(breakeven, tmp_path):
    done = breakeven("forecast", "--timed", *XZ, cwd=tmp_path)
    rows = rows_of(done)
    assert (list(rows), len(rows)) == (["seconds", "low_s", "high_s"], 31)
    assert rows.eval("low_s < seconds < high_s").all()
    assert rows.seconds.is_monotonic_increasing
    for text in ("of single cores", "43 known programs left out", " next: ", "Constant ratios"):
        assert text in told(done)
    assert "warning" not in done.stderr


def test_the_catalogue_has_the_sources_times(shared):
    theirs = pd.read_csv(shared / "studies/crossplatform/many_machines/spec_cpu.csv")
    theirs = theirs.groupby(["platform", "application", "size"]).runtime_s.median()
    ours = published.load("crossplatform")["spec_cpu"].set_index(["machine", "application", "size"])
    assert ours.runtime_s.to_dict() == pytest.approx(theirs.to_dict(), rel=1e-6)


@pytest.mark.parametrize(
    "words",
    [
        ["--timed", "old box=120"],
        ["--timed=OLD-BOX=2min"],
        ["--timed", "old box=1m59.9s", "old box=0:02:00", "old box=2m"],
        ["--timed", "old_box=110", "old box=120000 ms", "--timed", "old box=1.3e2"],
    ],
)
def test_one_time_however_it_is_written_scales_by_the_known_ratios(forecast, words):
    rows = rows_of(forecast(*words, table=runs()))
    expected = {"<b>big</b>": 15, "Fast_1": 30, "'=cmd": 60}  # no name can run as a formula
    assert rows.seconds.to_dict() == pytest.approx(expected, rel=0.02)


def test_prices_rank_by_the_cost_of_a_run_with_the_timed_machine_among_them(forecast):
    words = ["--timed", "old box=3600", "--price", "old box=$1", "fast 1=2", "<b>big</b>=16"]
    done = forecast(*words, table=runs())
    rows = rows_of(done)
    assert list(rows.index) == ["Fast_1", "old box", "<b>big</b>", "'=cmd"]
    assert list(rows.cost[:3]) == pytest.approx([0.5, 1, 2], rel=0.02)
    assert list(rows.evidence[:2]) == ["modelled", "measured"]
    assert "Fast_1 should be the cheapest of the 3 machines with a price, at $0." in told(done)
    assert "No other comes within range" in told(done)


def test_json_and_the_page_say_the_same_and_names_stay_text(forecast, tmp_path):
    done = forecast("--timed", "old box=80", "--json", "--page", "a.html", table=runs())
    said = json.loads(done.stdout)
    assert (said["method"], said["left_out"]["programs"]) == ("constant", 12)
    assert said["rows"][0]["seconds"] == pytest.approx(10, rel=0.02)
    page = BeautifulSoup((tmp_path / "a.html").read_text(), "html.parser")
    assert page.select_one(".recommendation").text == said["recommendation"]
    assert ("<b>big</b>" in page.table.text, page.find("b")) == (True, None)


@pytest.mark.parametrize(
    ("times", "warning"),
    [
        (["Apple_M1_P-Core=100", "Apple_M2_P-Core=900"], "unlike any program in the catalogue"),
        (["Apple_M1_P-Core=2ms"], "far shorter than any"),
        (["Apple_M1_P-Core=100", "Apple_M1_P-Core=200"], "count as repeats"),
    ],
)
def test_doubtful_times_get_a_forecast_and_a_warning(forecast, times, warning):
    done = forecast("--timed", *times)
    assert (done.exit_code, warning in told(done)) == (0, True)


def test_a_table_with_gaps_forecasts_what_it_can_and_names_the_rest(forecast):
    table = runs().query("platform != '=cmd' or application == 'code1'")
    table.loc[0, "runtime_s"] = np.nan
    island = runs({"x": 1, "y": 2}, 3).assign(size="other")
    alone = runs({"old box": 1}, 1).assign(application="solo")
    done = forecast("--timed", "old box=80", table=pd.concat([table, island, alone]))
    rows = rows_of(done)
    assert rows.seconds["'=cmd"] == pytest.approx(40, rel=0.05)
    assert rows.seconds[["x", "y"]].isna().all()
    widths = np.log(rows.high_s / rows.low_s)
    assert widths["'=cmd"] > 3 * widths["Fast_1"]
    assert "no time, and are left out: line 2." in told(done)
    for text in ("rough: =cmd (1).", "have no forecast: x, y.", "are left out: solo."):
        assert text in told(done)


def test_whole_nodes_of_unlike_sizes_pair_up_and_counters_are_passed_over(forecast):
    table = runs().assign(cores=lambda rows: 8 * rows.platform.map(SPEEDS), cycles=-1, note="x")
    done = forecast("--timed", "old box=80", table=table)
    assert (rows_of(done).seconds["Fast_1"], "warning" in done.stderr) == (
        pytest.approx(20, rel=0.02),
        False,
    )


def test_only_a_machine_at_hand_or_with_a_price_is_suggested(forecast):
    def said(*words):
        return json.loads(forecast("--json", "--timed", "AMD_EPYC_9R45=212", *words).stdout)

    cloud = ["AWS_Graviton_5", "Google_Axion_C4A"]
    assert said()["time_next"] in catalogue.clouds()
    assert said("--among", "IBM_POWER8")["time_next"] == "IBM_POWER8"
    assert said("--among", *cloud)["time_next"] in cloud
    assert said("--among", "AMD_EPYC_9R45")["time_next"] is None
    advice = said("--price", "AMD_EPYC_9R45=0.06", "AWS_Graviton_5=0.05")["advice"]
    assert "AMD_EPYC_9R45 (timed). Time AWS_Graviton_5 next, to settle it." in advice
    assert told(forecast("--machines", "--among", *cloud)).endswith(f"{', '.join(cloud)}.")


def test_times_unlike_any_program_name_no_winner(forecast):
    done = forecast("--json", "--timed", "AMD_EPYC_9R45=212", "AWS_Graviton_5=240ms")
    assert json.loads(done.stdout)["recommendation"].startswith("Check your times")


def test_the_machines_are_listed_with_the_best_to_time(forecast):
    done = forecast("--machines")
    assert (len(rows_of(done)), rows_of(done).programs.max()) == (34, 43)
    best = told(done).rpartition(": ")[2].removesuffix(".").split(", ")
    assert rows_of(done).rented_from[best].count() == 4


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--timed", "graviton5=3"], "The nearest are 'AWS_Graviton_5'"),
        (["--timed", "ARCHER2=3"], "nearest is AMD_EPYC_7742, so give that name if you timed one"),
        (["--timed", "cirrus=3"], "use `breakeven scale"),
        (["--timed", "1=412", "2=215"], "use `breakeven scale`"),
        (["--timed", "Apple M1=3"], "'Apple_M1_P-Core'"),
        (["--timed", "IBM_POWER8"], "has no '='"),
        (["--timed", "IBM_POWER8=1,Kunpeng_920=2"], "put a space between each two"),
        *(
            (["--timed", f"IBM_POWER8={x}"], "is no time")
            for x in ("0", "-1", "nan", "1,5", "1e99")
        ),
        (["--timed", "IBM_POWER8=1", "--price", "IBM_POWER8=free"], "is no price"),
        (["--timed", "IBM_POWER8=1", "--price", "IBM_POWER8=1", "ibm power8=2"], "two prices"),
        (["perf.txt", "--timed", "IBM_POWER8=1"], "PROFILE does not go with --timed"),
        (["perf.txt", "--train", "runs.csv", "--among", "a"], "--among does not go with a profile"),
        ([], "Give your program's times"),
    ],
)
def test_a_bad_option_is_named_with_its_fix(forecast, words, message):
    done = forecast(*words)
    assert (done.exit_code, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.parametrize(
    ("table", "times", "message"),
    [
        (runs(programs=2), ["old box=1"], "Give at least 3"),
        (runs({"a": 1, "b": 2}), ["a=1", "b=1"], "timed every machine"),
        (runs({f"m{at}": 1 for at in range(101)}), ["m0=1"], "101 machines, and the limit is 100"),
        (runs({"a": 1, "b": 2}, 2001), ["a=1"], "2,001 jobs, and the limit is 2,000"),
        (pd.concat([runs(), runs({"x": 1}).assign(size=2)]), ["x=1"], "no job ran both on x"),
        (pd.concat([runs(), runs({"x": 1}, 1)]), ["x=1"], "too few programs ran both on x"),
        (runs().rename(columns={"runtime_s": "runtime"}), ["a=1"], "'runtime_s' among 'platform'"),
    ],
)
def test_a_table_that_cannot_answer_says_why(forecast, table, times, message):
    done = forecast("--timed", *times, table=table)
    assert (done.exit_code, done.stdout) == (2, "")
    assert "runs.csv" in done.stderr
    assert message in done.stderr


def test_the_machine_to_time_next_is_one_that_may_be_the_cheapest():
    timed = {"AMD_EPYC_9R45": 212, "AWS_Graviton_5": 240, "Intel_Xeon_Gold_6430": 395}
    prices = {"AWS_Graviton_5": 0.049, "Intel_Xeon_6975P-C": 0.106, "Google_Axion_C4A": 0.045}
    assert breakeven.forecast(timed, prices=prices).to_dict()["time_next"] == "Google_Axion_C4A"
