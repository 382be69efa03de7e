"""`breakeven scale`, from what is typed and from files."""

import json
import shlex
from datetime import timedelta

import matplotlib.pyplot as plt
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from typer.testing import CliRunner

import breakeven
from breakeven.commands.cli import app
from helpers.errors import InputError

TIMES = {1: 412, 2: 215, 4: 118, 8: 71}
TYPED = "--timed 1=412 2=215 4=118 8=71"


def command(words):
    return CliRunner().invoke(app, shlex.split(words), catch_exceptions=False)


def answer(words):
    done = command(f"scale {words} --json")
    assert done.exit_code == 0, done.stderr
    return json.loads(done.stdout)


def measured(said):
    return {row["nodes"]: row["seconds"] for row in said["rows"] if row["evidence"] == "measured"}


def test_each_count_gets_its_time_efficiency_and_cost():
    said = answer(f"{TYPED} --price £3.6 --nodes 6 100")
    rows = {row.pop("nodes"): row for row in said["rows"]}
    assert (said["nodes"], said["time_next"]) == (8, 16)
    assert list(rows) == [1, 2, 4, 6, 8, 16, 32, 64, 100]
    assert rows[8] == {
        **dict.fromkeys(["seconds", "low_s", "high_s"], 71),
        "speedup": pytest.approx(412 / 71),
        "efficiency": pytest.approx(412 / 568),
        "node_hours": pytest.approx(568 / 3600),
        "cost": pytest.approx(0.568),
        "evidence": "measured",
    }
    assert rows[16]["low_s"] < rows[16]["seconds"] == 24 + 376 / 16 < rows[16]["high_s"]
    assert (rows[100]["seconds"], rows[100]["evidence"]) == (None, "not modelled")
    assert "No forecast for 100 nodes" in said["cautions"][0]
    assert "£0.568" in said["advice"]
    assert "multi-node MPI codes" in " ".join(command(f"scale {TYPED}").stdout.split())


@pytest.mark.parametrize(
    ("words", "nodes", "time_next", "text"),
    [
        (f"{TYPED} --efficiency 0.9", 2, 3, "the most to keep 90%"),
        (f"{TYPED} --efficiency 50%", 8, 16, "real codes too often fall short"),
        (f"{TYPED} --efficiency 40", 16, 16, "should keep 40%"),
        ("--timed 1=70 2=50", 2, None, "at 70% efficiency"),
        ("--timed 1=69.9 2=50", 1, None, "at 69% efficiency"),
        ("--timed 1=400 2=200 4=100", 32, 32, "time that count before you commit"),
        ("--timed 1=400 1=520 2=210 2=330 4=110 4=200 4=125", 4, 32, "too often fall short"),
        ("--timed 1=3600 64=100", 16, 32, "On 32 nodes it should give"),
        ("--timed 1=1000 2=200 4=100 8=99", 4, 16, "superlinear"),
        ("--timed 1=100 2=100 4=100", 1, None, "more would not make it faster"),
        ("--timed 16=100 32=98", 16, 8, "Ask for 16 nodes at most"),
        ("--timed 1=100 2=120", 1, None, "which is slower"),
        ("--timed 1=100 2=60 4=55 8=70", 2, None, "made it slower: 70.0 s on 8"),
        ("--timed 1=100 2=55 4=56 8=30", 2, None, "the most to keep 70%"),
        ("--timed 4=100 5=85", 5, 10, "too close together"),
        (f"{TYPED} --deadline 2min", 4, None, "cheapest count here that meets"),
        (f"{TYPED} --deadline 110", 8, 6, "meets the deadline of 110 s"),
        (f"{TYPED} --deadline 110 --nodes 6", 6, 6, "should meet"),
        (f"{TYPED} --deadline 60", None, 16, "No count is sure to meet"),
        (f"{TYPED} --deadline 5", None, None, "No count up to 64 nodes"),
        ("--timed 1=1000 2=200 4=150 --deadline 1h", 2, None, "superlinear"),
        ("--timed 1=12ns/day 2=22ns/day 4=35ns/day --deadline 20ns/day", 2, None, "22.0 ns/day"),
    ],
)
def test_the_advice(words, nodes, time_next, text):
    said = answer(words)
    assert (said["nodes"], said["time_next"]) == (nodes, time_next)
    assert text in said["advice"]


def test_repeats_count_by_their_median_and_a_deadline_must_hold_for_the_slow_ones():
    words = "--timed 1=200 2=98 2=99 2=1:50 4=60"
    assert measured(answer(words)) == {1: 200, 2: 99, 4: 60}
    assert answer(f"{words} --deadline 100")["nodes"] == 4
    assert "lie far apart" in answer("--timed 1=200 2=98 2=180")["cautions"][0]


@pytest.mark.parametrize(
    "text",
    [
        "nodes,seconds / 8,71 / 1,412 / 2,215 / 4,118",
        "Node count;Time (min) / 1;6,8666667 / 2;3,5833333 / 4;1,9666667 / 8;1,1833333",
        "nodes,ranks,run,time_s / 1,9,1,411 / 1,9,2,413 / 2,18,1,215 / 4,36,1,118 / 8.0,72,1,71",
        "nodes,runtime_s,speedup,node_hours / 1,412,1,.1 / 2,215,2,.2 / 4,118,3,.3 / 8,71,6,.4",
        "nodes,seconds / 1 node,412 / 2 nodes,215 / 4 nodes,118 / 8 nodes,71 / Total,816",
        "JobID|JobName|NNodes|AllocCPUS|Elapsed|State / 7|a1|1|128|00:06:52|COMPLETED / "
        "7.batch|batch|1|128|00:06:53|COMPLETED / 8|a2|2|256|00:03:35|COMPLETED / "
        "9|a4|4|512|00:01:58|COMPLETED / 10|a8|8|1024|00:01:11|COMPLETED / "
        "11|a16|16|2048|00:00:02|RUNNING",
    ],
)
def test_a_file_gives_what_its_times_give(write, text):
    said = answer(write(text)[0])
    assert measured(said) == pytest.approx(TIMES)
    assert (said["nodes"], said["read_as"][:12]) == (8, "Read old.txt")


def test_a_rate_is_the_time_of_one_item(write):
    said = answer(write("nodes,ns/day,hour/ns / 1,12,2 / 2,24,1 / 4,30,0.8")[0])
    assert (measured(said), said["nodes"]) == ({1: 7200, 2: 3600, 4: 2880}, 2)
    assert "One ns on 2 nodes uses 2.00 node-hours" in said["advice"]


def test_slurms_thousands_are_of_1024_and_nothing_is_advised_from_a_failed_count_up(write):
    (name,) = write(
        "NNodes|Elapsed|State / 256|00:06:40|COMPLETED / 512|00:03:20|COMPLETED / "
        "1K|00:01:40|COMPLETED / 2K|00:00:03|FAILED"
    )
    said = answer(f"--nodes 4096 {name}")
    assert (said["nodes"], [row["nodes"] for row in said["rows"] if row["seconds"]]) == (
        1024,
        [256, 512, 1024],
    )
    assert "Every run failed on 2,048 nodes" in " ".join(said["cautions"])
    assert said["time_next"] == 2048


def test_a_run_that_completed_counts_however_many_attempts_failed(write):
    text = "NNodes|Elapsed|State / 1|09:00|COMPLETED / 2|00:03|FAILED / 2|00:04|CANCELLED by 7"
    assert measured(answer(write(f"{text} / 2|05:00|COMPLETED")[0])) == {1: 540, 2: 300}


def test_rising_numbers_may_be_rates():
    assert "If they are rates" in answer("--timed 1=10.2 2=19.1 4=34")["cautions"][0]


def test_a_mean_with_its_deviation_keeps_its_spread(write):
    said = answer(write("nodes,mean_s,stddev,runs / 1,100,10,5 / 2,55,0,5")[0])
    assert (said["rows"][0]["low_s"], said["rows"][0]["high_s"]) == pytest.approx(
        (85, 118), abs=0.5
    )


@pytest.mark.parametrize(
    ("text", "options", "times"),
    [
        ("app,nodes,time_s / a,1,9 / a,2,5 / b,1,4 / b,2,3", "--only app=a", {1: 9, 2: 5}),
        ("app,nodes,time_s / a,1,9 / a,2,5 / b,4,4 / b,8,3", "--only app=a", {1: 9, 2: 5}),
        ("nodes,atoms,time_s / 1,10,9 / 2,20,8", "--work atoms", {1: 0.9, 2: 0.4}),
        ("nodes,size,time_s / 1,10,9 / 2,80,8", "--work size", {1: 0.9, 2: 0.1}),
        ("ranks,time_s / 64,9 / 128,5", "--count ranks", {64: 9, 128: 5}),
        ("nodes,cpu_s,gpu_s / 1,9,4 / 2,5,3", "--only heading=cpu", {1: 9, 2: 5}),
        ("code,1,2,4 / x,9 s,5 s,3 s", "--count heading", {1: 9, 2: 5, 4: 3}),
    ],
)
def test_a_table_that_may_be_of_several_jobs_stops_with_a_command_that_works(
    write, text, options, times
):
    done = command(f"scale {write(text)[0]}")
    first = next(line for line in done.stderr.splitlines() if line.startswith("  breakeven"))
    assert (done.exit_code, first.strip()) == (2, f"breakeven scale old.txt {options}")
    assert measured(answer(f"old.txt {options}")) == pytest.approx(times)


def test_a_layout_is_not_first_offered_as_a_repeat(write):
    done = command(f"scale {write('nodes,threads,time_s / 1,1,9 / 1,2,8 / 2,1,5 / 2,2,4')[0]}")
    assert done.stderr.index("--only threads=1") < done.stderr.index("--pool threads")


def test_ranks_are_not_called_nodes(write):
    advice = answer(f"{write('ranks,time_s / 64,9 / 128,6')[0]} --count ranks")["advice"]
    assert ("128 ranks" in advice, "rank-hours" in advice, "node" in advice) == (True, True, False)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "Give a FILE"),
        ("--timed 4=10 4=11", "2 to 50 counts"),
        ("--timed 1=412,2=215", "put a space"),
        *((f"--timed 1=9 {x}=5", "no count of nodes") for x in ("0", "2.5", "x", "1e99", "1k")),
        *((f"--timed 1=9 2={x}", "is no time") for x in ("0", "-1", "nan", "inf", "1,5")),
        ("--timed 1=9 2=0ns/day", "no rate above zero"),
        ("--timed 1=9 2=5ns/day", "only times, or one kind of rate"),
        *((f"{TYPED} --efficiency {x}", "a share up to 1") for x in ("0", "1.2", "120", "nan")),
        (f"{TYPED} --efficiency 0.5 --deadline 9", "Keep one"),
        (f"{TYPED} --deadline 5ns/day", "the job is in seconds"),
        (f"{TYPED} --unit min", "--unit is for a table"),
        (f"{TYPED} --price free", "is no price"),
    ],
)
def test_bad_input_is_named(words, message):
    done = command(f"scale {words}")
    assert (done.exit_code, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,100 / 2,55 / 4,30", "has no header"),
        ("nodes,seconds / 1,100 / 1,55", "every time has 1 under 'nodes'"),
        ("nodes,seconds / 1,100 / 2.5,55", "line 3, column 'nodes': '2.5' is no count"),
        ("nodes,seconds / 1,9 / Total,14 / 2,5", "'Total' is no count of nodes"),
        ("nodes,seconds / 1,OOM / 2,55", "every run failed on 1"),
        ("nodes,seconds / 1,4000 / 2,2100 / 4,6", "350 times as fast on 4 nodes as on 2"),
        ("JobID|AllocCPUS|State|ExitCode / 1|128|COMPLETED|0:0", "Run sacct -X -P -o"),
    ],
)
def test_a_bad_table_is_named(write, text, message):
    done = command(f"scale {write(text)[0]}")
    assert (done.exit_code, message in done.stderr) == (2, True), done.stderr


def test_the_function_gives_what_the_command_prints_and_spells_its_hints_as_python():
    result = breakeven.scale({**TIMES, 8: [timedelta(seconds=70), "72 s"]}, price=0.2, nodes=6)
    assert result.to_dict() == answer("--timed 1=412 2=215 4=118 8=70 8=72 --price 0.2 --nodes 6")
    frame = pd.DataFrame(TIMES.items(), columns=["nodes", "seconds"])
    for given in (frame, frame.set_index("nodes").seconds):
        pd.testing.assert_frame_equal(*(breakeven.scale(x).to_frame() for x in (given, TIMES)))
    with pytest.raises(InputError, match=r"breakeven\.scale\(…, count='cores'\)"):
        breakeven.scale(frame.rename(columns={"nodes": "cores"}))


def test_the_plot_and_the_page_show_time_and_cost_with_ideal_scaling(write, tmp_path):
    of_time, of_cost = breakeven.scale(TIMES, price="$2").plot().figure.axes
    ideal = next(line for line in of_time.lines if line.get_label() == "ideal scaling")
    assert ideal.get_ydata()[-1] == 412 / 64
    assert of_cost.get_ylabel() == "cost of one run, $"
    plt.close("all")
    (name,) = write("nodes,<b>x</b> (s) / 1,9 / 2,5")
    assert command(f"scale {name} --page p.html").exit_code == 0
    page = BeautifulSoup((tmp_path / "p.html").read_text(), "html.parser")
    assert (len(page.select("img")), page.select("b")) == (1, [])
    assert "multi-node MPI codes" in page.text


@pytest.mark.parametrize(
    ("text", "points"),
    [
        ("nodes,seconds / 1,412 / 2,215", True),
        ("machine,seconds / 1 node,412 / 2 nodes,215", True),
        ("threads,seconds / 1,412 / 2,215", False),
    ],
)
def test_compare_points_here_for_counts_of_nodes(write, text, points):
    assert (
        "`breakeven scale`" in " ".join(command(f"compare {write(text)[0]}").stdout.split())
    ) == points
