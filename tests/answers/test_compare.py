"""`breakeven compare`: its sums, its advice and its page."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from typer.testing import CliRunner

from breakeven.commands.cli import app

# The gain is 0.5, 2 and 4.
SWEEP = {("cpu", 10): 18, ("gpu", 10): 36, ("cpu", 100): 72, ("gpu", 100): 36}
SWEEP |= {("cpu", 1000): 360, ("gpu", 1000): 90}


@pytest.fixture
def compare(tmp_path):
    def call(means, *options, spread=(0.99, 1.01, 1)):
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
    assert "4.00× as fast as cpu. A run costs $0.250 on gpu and $0.100 on cpu" in found["advice"]
    assert "the same as cpu at $4.00 an hour; it is $10.0" in found["advice"]
    assert compare(SWEEP, "--json", "--price=cpu=1", "--price=gpu=3")["pays_from"] == {"gpu": 1000}
    assert compare(SWEEP, "--json", "--price=cpu=1", "--price=gpu=0")["pays_from"] == {"gpu": 10}
    assert compare(SWEEP, "--json", "--price=cpu=0", "--price=gpu=1")["pays_from"] == {"gpu": None}


def test_of_several_the_cheapest_is_chosen_and_the_fastest_is_named(compare):
    three = SWEEP | {("arm", 1000): 400}
    found = compare(three, "--json", "--price=cpu=1", "--price=gpu=3", "--price=arm=0.2")
    assert found["recommendation"].startswith("Choose arm from size 1,000 up")
    assert "The fastest is gpu" in found["advice"]


def test_cannot_tell_says_how_many_repeats_unless_it_is_a_tie(compare):
    found = compare({("cpu", 1): 1.2, ("gpu", 1): 1}, "--json", spread=(0.9, 1.1, 1))
    assert (found["recommendation"].startswith("Cannot tell yet"), found["choice"]) == (True, None)
    assert f"{found['rows'][0]['repeats_needed'] - 3} more repeats of each" in found["advice"]
    level = compare({("cpu", 1): 1.05, ("gpu", 1): 1}, "--json", spread=(0.999, 1.001, 1))
    assert level["recommendation"].startswith("Stay with cpu: gpu is too near")


@pytest.mark.parametrize(
    ("seconds", "verdict", "answer"),
    [
        (71, "pays", "Choose b at size 1, on single figures."),
        (420, "does not pay", "Stay with a at size 1, on single figures."),
        (380, "cannot tell", "On single figures, b is the fastest at size 1, though a lead"),
    ],
)
def test_single_figures_get_a_plain_answer(compare, seconds, verdict, answer):
    found = compare({("a", 1): 412, ("b", 1): seconds}, "--json", spread=(1,))
    (row,) = found["rows"]
    assert (row["verdict"], row["low"], row["repeats_needed"]) == (verdict, None, None)
    assert found["recommendation"].startswith(answer)


def test_a_size_that_is_open_is_no_win_for_the_baseline(compare):
    means = {("a", size): 2 for size in range(1, 5)}
    means |= {("b", 1): 1.8, ("b", 2): 1, ("b", 3): 1.8, ("b", 4): 1}
    found = compare(means, "--json", spread=(1,))
    assert found["recommendation"] == "Choose b from size 2 up, on single figures."


def test_prices_keep_the_margin_for_drift(compare):
    means, steady = {("a", 1): 2.06, ("b", 1): 1}, (0.999, 1.001, 1)
    priced = ["--json", "--price=a=1", "--price=b=2"]
    (row,) = compare(means, *priced, spread=steady)["rows"]
    assert (row["gain_needed"], row["verdict"]) == (pytest.approx(2.1), "does not pay")
    assert compare(means, *priced, "--gain=1", spread=steady)["choice"] == "b"


def test_equals_do_not_take_turns_by_size_and_both_are_named(compare):
    means = {
        ("base", 1): 9,
        ("a", 1): 1,
        ("b", 1): 1.01,
        ("base", 2): 9,
        ("a", 2): 1.01,
        ("b", 2): 1,
    }
    assert compare(means, "--json")["recommendation"] == (
        "Choose b at every size that was timed; a may be as good."
    )


def test_rates_are_ranked_by_the_cost_of_a_million_items(write):
    files = write("gpu,tokens/s,$/hour / small,1000,3.6 / medium,2000,14.4 / large,10000,18")
    reading, answer, table = CliRunner().invoke(app, ["compare", *files]).stdout.split("\n\n")
    assert reading == (
        "Read old.txt: contenders small, medium, large, by gpu; no size; rate 'tokens/s' in "
        "tokens/s, higher is better; hourly prices from $/hour."
    )
    assert (answer.startswith("Choose large"), "a million tokens" in table) == (True, True)
    assert [line.split()[:3] for line in table.splitlines()[-3:]] == [
        ["large", "10,000", "$0.500"],
        ["small", "1,000", "$1.00"],
        ["medium", "2,000", "$2.00"],
    ]


def test_each_interval_is_given_once(compare):
    (row,) = compare(SWEEP, "--json")["rows"][:1]
    assert compare(SWEEP).stdout.count(f"{row['low']:.3f}") == 1


def test_every_stretch_of_sizes_gets_its_choice_and_the_break_even_its_bounds(compare):
    found = compare(SWEEP | {("tpu", 1000): 9}, "--json")
    assert found["recommendation"] == (
        "Choose tpu from size 1,000 up, gpu from 100, and cpu below that."
    )
    assert "break-even lies between size 10 and 100." in compare(SWEEP, "--json")["advice"]


@pytest.mark.parametrize(
    ("last", "advice"),
    [
        ("9,900,OOM", "Choose cpu from n = 9 up, and gpu below that. At n = 9, gpu failed."),
        ("9,OOM,90", "Choose gpu at every size that was timed. At n = 9, cpu failed."),
        ("9,OOM,OOM", "Choose gpu at n = 1; but gpu has no time at n = 9."),
        ("9,900,90 / 9,900,>999 / 9,900,>999", "Choose cpu from n = 9 up"),
        ("9,100,80 / 9,100,80 / 9,100,crash", "Choose cpu from n = 9 up"),  # a third is run again
    ],
)
def test_failures_never_count_as_a_win(write, tmp_path, last, advice):
    files = write(f"n,cpu_ms,gpu_ms / 1,100,10 / 1,101,10.1 / {last}")
    done = CliRunner().invoke(app, ["compare", *files, "--json", "--page=page.html"])
    assert json.loads(done.stdout)["advice"].startswith(advice)
    assert advice[:20] in (tmp_path / "page.html").read_text()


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
    assert "Choose 2 cores from size 4,000,000 up, and 1 core below that." in done.stdout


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
    assert "part has no time for large, so it cannot be the choice" in " ".join(found["cautions"])


def test_a_choice_made_on_a_total_names_the_cases_that_it_loses(write):
    files = write("gpu,test,tok/s / a,prefill,4000 / a,decode,50 / b,prefill,1000 / b,decode,125")
    assert (
        json.loads(CliRunner().invoke(app, ["compare", *files, "--json"]).stdout)["recommendation"]
        == "Choose b for one item of each case, on single figures; a is better for prefill."
    )
