"""`breakeven compare`: its sums, its advice and its page."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from bs4 import BeautifulSoup
from typer.testing import CliRunner

from breakeven.advice.compare.comparison import Row, gain_of
from breakeven.commands.cli import app
from breakeven.readers.timings import Job, Times

# The gain is 0.5, 2 and 4.
SWEEP = {("cpu", 10): 18, ("gpu", 10): 36, ("cpu", 100): 72, ("gpu", 100): 36}
SWEEP |= {("cpu", 1000): 360, ("gpu", 1000): 90}


@pytest.fixture
def compare(tmp_path):
    def call(means, *options, spread=(0.99, 1, 1.01)):
        rows = [f"{size},{name},{s * x}" for (name, size), s in means.items() for x in spread]
        (tmp_path / "t.csv").write_text("\n".join(["size,device,seconds", *rows]))
        done = CliRunner().invoke(app, ["compare", str(tmp_path / "t.csv"), *options])
        return json.loads(done.stdout) if "--json" in options else done

    return call


def test_without_prices_it_is_about_speed(compare):
    found = compare(SWEEP, "--json")
    assert [row["gain"] for row in found["rows"]] == pytest.approx([0.5, 2, 4])
    assert found["pays_from"] == {"gpu": 100}
    assert found["recommendation"] == "Choose gpu from size 100 up, and cpu below that."
    assert compare(SWEEP, "--json", "--gain=3")["pays_from"] == {"gpu": 1000}
    assert compare(SWEEP, "--json", "--baseline=GPU")["pays_from"] == {"cpu": None}


def test_the_faster_need_not_be_the_cheaper(compare):
    found = compare(SWEEP, "--json", "--price=cpu=1", "--price=gpu=$10")
    last = found["rows"][-1]
    assert (last["baseline_cost"], last["cost"]) == pytest.approx((0.1, 0.25))
    assert (last["faster"], last["cheaper"], found["pays_from"]) == ("gpu", "cpu", {"gpu": None})
    assert found["recommendation"] == "Stay with cpu at every size that was timed."
    assert "gpu is faster, but cpu is cheaper" in found["advice"]
    assert "the same if gpu were $4.00 an hour; it is $10.0" in found["advice"]
    assert compare(SWEEP, "--json", "--price=cpu=1", "--price=gpu=3")["pays_from"] == {"gpu": 1000}
    assert compare(SWEEP, "--json", "--price=cpu=1", "--price=gpu=0")["pays_from"] == {"gpu": 10}
    assert compare(SWEEP, "--json", "--price=cpu=0", "--price=gpu=1")["pays_from"] == {"gpu": None}


def test_of_several_the_cheapest_is_chosen_and_the_fastest_is_named(compare):
    three = SWEEP | {("arm", 1000): 400}
    found = compare(three, "--json", "--price=cpu=1", "--price=gpu=3", "--price=arm=0.2")
    assert found["recommendation"].startswith("Choose arm from size 1,000 up")
    assert "The fastest is gpu" in found["advice"]


def test_cannot_tell_says_why_and_how_many_repeats(compare):
    close = {("cpu", 1): 1.1, ("gpu", 1): 1}
    found = compare(close, "--json", spread=(0.9, 1, 1.1))
    assert found["recommendation"].startswith("Cannot tell yet")
    assert f"{found['rows'][0]['repeats_needed'] - 3} more repeats of each" in found["advice"]
    once = compare(close, "--json", spread=(1,))
    assert (once["rows"][0]["low"], "no spread" in once["advice"]) == (None, True)
    level = {("cpu", 1): 1.05, ("gpu", 1): 1}
    assert "call it a tie" in compare(level, "--json", spread=(0.999, 1, 1.001))["advice"]
    assert "tie" not in compare(level, "--json", spread=(0.5, 1, 1.5))["advice"]


def test_one_timing_each_names_the_likely_choice_but_gives_no_verdict(compare):
    found = compare(SWEEP, "--json", spread=(1,))
    assert found["recommendation"].startswith(
        "gpu looks the better choice from size 100 up, by one"
    )
    assert {row["verdict"] for row in found["rows"]} == {"cannot tell"}
    dear = compare(SWEEP, "--json", "--price=cpu=1", "--price=gpu=10", spread=(1,))
    assert dear["recommendation"].startswith("cpu looks the better choice at size 1,000")


def test_every_stretch_of_sizes_gets_its_choice_and_the_break_even_its_bounds(compare):
    found = compare(SWEEP | {("tpu", 1000): 9}, "--json")
    assert found["recommendation"] == (
        "Choose tpu from size 1,000 up, gpu from 100, and cpu below that."
    )
    assert "break-even lies between size 10 and 100." in compare(SWEEP, "--json")["advice"]


@pytest.mark.parametrize(
    ("last", "prices", "advice"),
    [
        ("900,OOM", [], "; but gpu failed at n = 9, where cpu ran."),
        (
            "OOM,90",
            ["--price=cpu=1", "--price=gpu=99"],
            "; but cpu failed at n = 9, where gpu ran.",
        ),
        ("OOM,90", [], "Choose gpu at n = 1."),
    ],
)
def test_the_recommendation_says_where_its_choice_failed(tmp_path, last, prices, advice):
    (tmp_path / "t.csv").write_text(f"n,cpu_ms,gpu_ms\n1,100,10\n1,101,10.1\n9,{last}\n")
    done = CliRunner().invoke(app, ["compare", str(tmp_path / "t.csv"), "--json", *prices])
    assert json.loads(done.stdout)["recommendation"].endswith(advice)


@pytest.mark.parametrize(
    ("header", "options", "message"),
    [
        ("n,device,tokens/s", [], "this is a rate"),
        ("n,device,items_per_second", ["--time=items_per_second", "--unit=s"], "this is a rate"),
        ("Größe,Rechner,Dauer", ["--unit=s"], "as in --time Dauer"),
    ],
)
def test_what_may_be_no_time_is_not_read_as_one(tmp_path, header, options, message):
    (tmp_path / "t.csv").write_text(f"{header}\n1,a,5\n1,b,9\n2,a,6\n2,b,12\n")
    done = CliRunner().invoke(app, ["compare", str(tmp_path / "t.csv"), *options])
    assert (done.exit_code, message in done.stderr) == (2, True), done.output


def test_costs_carry_their_currency_and_two_currencies_are_refused(compare):
    assert "€0.250 on gpu" in compare(SWEEP, "--json", "--price=cpu=€1", "--price=gpu=10")["advice"]
    named = compare(SWEEP, "--json", "--price=cpu=1", "--price=gpu=10", "--currency=CHF")
    assert "0.250 CHF on gpu" in named["advice"]
    assert "in one currency" in compare(SWEEP, "--price=cpu=€1", "--price=gpu=$10").stderr


def test_a_sure_but_tiny_gain_counts_only_if_asked_for(compare):
    tiny, steady = {("cpu", 1): 1.02, ("gpu", 1): 1}, (0.999, 1, 1.001)
    assert compare(tiny, "--json", spread=steady)["pays_from"] == {"gpu": None}
    assert compare(tiny, "--json", "--gain=1", spread=steady)["pays_from"] == {"gpu": 1}


def test_counts_of_cores_are_spoken_as_such_and_may_be_priced_so():
    example = str(Path(__file__).parents[2] / "examples/xz.json")
    done = CliRunner().invoke(app, ["compare", example, "--price=1 core=1", "--price=2=1.1"])
    assert done.stdout.startswith("Choose 2 cores from size 4,000,000 up, and 1 core below that.")


def test_the_interval_covers_and_the_repeats_that_are_asked_for_do_settle_it():
    rng = np.random.default_rng(0)

    def gains(count):
        draws = rng.normal(1, 0.1, (500, 2, count))
        return [gain_of(Times.of(1.1 * a), Times.of(b)) for a, b in draws]

    assert 0.93 < np.mean([x.low < 1.1 < x.high for x in gains(8)]) < 0.99
    needed = Row("b", Job(), Times(3, 1.1, 0.11), Times(3, 1, 0.1), 1).repeats_needed
    assert 0.72 < np.mean([x.low > 1 for x in gains(needed)]) < 0.88


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--price=cpu=1", "no price for 'gpu'"),
        ("--price=gpuu=1", "Did you mean 'gpu'"),
        ("--price=gpu=-1", "is no price"),
        ("--price=3", "a name is missing"),
        ("--gain=nan", "a gain is above zero"),
        ("--size=sise", "Did you mean 'size'"),
        ("--page=t.csv", "one HTML file"),
    ],
)
def test_a_bad_option_is_refused(compare, option, message):
    done = compare(SWEEP, option)
    assert (done.exit_code, done.stdout) == (2, "")
    assert message in done.stderr


def test_the_page_stands_alone_and_names_stay_text(compare, tmp_path):
    name, page = "<script>$x_$</script>", tmp_path / "out/advice.html"
    means = {(name if x == "gpu" else x, size): s for (x, size), s in SWEEP.items()}
    for _ in range(2):  # a page of ours may be replaced
        assert compare(means, f"--page={page}").exit_code == 0
    soup = BeautifulSoup(page.read_text(), "html.parser")
    assert not soup.select("script, a, link, [src]:not([src^='data:'])")
    assert soup.select_one(".recommendation").text.startswith(f"Choose {name} from")
    assert [x.text for x in soup.select("h2")][-2:] == ["What was assumed", "What was not checked"]
    assert len(soup.select("img")) == 1
    page.write_text("theirs")
    assert (compare(means, f"--page={page}").exit_code, page.read_text()) == (2, "theirs")


def test_it_loads_none_of_the_slow_libraries(compare, tmp_path):
    compare(SWEEP)
    program = "import sys; from breakeven.commands.cli import app; app(standalone_mode=False)"
    program += "; print({'IPython', 'matplotlib', 'jax', 'scipy.stats'} & set(sys.modules))"
    command = [sys.executable, "-c", program, "compare", tmp_path / "t.csv"]
    assert subprocess.check_output(command, text=True).endswith("set()\n")


def test_one_that_skipped_the_slow_case_has_no_total(compare):
    means = {("base", "small"): 1, ("base", "large"): 100, ("part", "small"): 0.1}
    means |= {("full", "small"): 0.5, ("full", "large"): 50}
    found = compare(means, "--size=size", "--json")
    assert found["recommendation"] == "Choose full."
    assert "part has no time for large, so it has no total" in " ".join(found["cautions"])
