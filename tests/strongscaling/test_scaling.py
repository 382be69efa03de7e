"""The strong-scaling model against hand sums, and its trial against what it may see."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import breakeven
from breakeven import scaling
from breakeven.scaling import Count, Curve, Doubt

import trials
from job_size import JobSize

KNOWN = breakeven.published("strongscaling")["curves"]
DOUBTS = {
    scaling.BETWEEN: Doubt(1.05, 1.01),
    2: Doubt(2, 1.5),
    3: Doubt(1.2, 1.1),
    4: Doubt(1.5, 1.25),
}


def curve(times, doubts=DOUBTS):
    return Curve([Count.timed(n, *np.atleast_1d(its)) for n, its in times.items()], doubts)


@pytest.mark.parametrize(
    ("times", "nodes", "seconds"),
    [
        ({1: 999, 2: 60, 4: 40}, 16, 25),  # 20 + 80 / n; the first count plays no part
        ({2: 60, 7: 1, 8: 30}, 16, 25),  # nor does one that is too near the last
        ({2: 60, 3: 20 + 80 / 3}, 8, 30),
        ({2: 60, 8: 30, 16: 99}, 4, 40),  # between its neighbours
        ({1: 100, 2: 30}, 4, 15),  # superlinear
        ({1: 100, 2: 120}, 8, 120),  # slower
    ],
)
def test_amdahls_law_through_two_counts(times, nodes, seconds):
    assert scaling.amdahl(times, nodes) == pytest.approx(seconds)


def test_a_range_widens_with_each_doubling_and_its_fast_end_stops_near_ideal_scaling():
    at_16 = curve({1: 100, 2: 60, 4: 40}).at([16])[-1]
    assert at_16[1:5] == pytest.approx((25, 25 / 1.2**2, 25 * 1.2**2, 25 * 1.1**2))
    ideal = curve({1: 100, 2: 50}).at([8])[-1]
    assert (ideal.low_s, ideal.high_s) == pytest.approx((50 / 2.2**2, 12.5 * 2**2))


def test_a_job_timed_past_eight_nodes_gets_the_range_of_long_curves():
    small, large = (curve({n: 100, 2 * n: 60, 4 * n: 40}).at([8 * n])[-1] for n in (2, 4))
    assert (small.high_s, large.high_s) == pytest.approx((30 * 1.2, 30 * 1.5))


def test_a_range_is_no_narrower_than_the_repeats_that_it_starts_from():
    *_, last, forecast = curve({1: 100, 2: 60, 4: [20, 40, 80]}).at([8])
    assert (last.seconds, last.low_s, last.high_s) == pytest.approx((40, 22, 76))
    assert (forecast.low_s, forecast.high_s) == pytest.approx((30 * 22 / 40, 30 * 76 / 40))
    assert forecast.cautious_s == forecast.high_s


def test_only_counts_from_the_smallest_to_eight_times_the_largest_are_forecast():
    job = curve({2: 100, 16: 20})
    assert job.doublings() == [4, 8, 32, 64, 128]
    assert [count.nodes for count in job.at([1, 3, 128, 129])] == [2, 3, 16, 128]
    between = job.at([4])[1]
    assert between.high_s == pytest.approx(1.05 * between.seconds)
    assert curve({10: 100, 11: 80}).doublings() == []


def test_what_is_learnt_is_each_cases_miss_for_a_doubling_with_builds_sharing_one_weight():
    def ideal_but(code, build, factor):  # its third count, two doublings on, is off by factor²
        times = {1: 80, 2: 40, 8: 10 * factor**2}
        return [(code, "x", "m", build, *each) for each in times.items()]

    rows = [row for at in range(20) for row in ideal_but(f"c{at}", "b", 1 + at / 100)]
    rows += [row for at in range(50) for row in ideal_but("wild", f"b{at}", 1 / 3)]
    learnt = scaling.learn(pd.DataFrame(rows, columns=[*trials.CURVE, "nodes", "seconds"]))
    # Of 21 cases, the 19th smallest miss is 1.18, and the 17th from the fastest is 1.15.
    assert (set(learnt), learnt[2]) == ({scaling.BETWEEN, 2}, pytest.approx((1.18, 1.15)))
    # From 1 and 8 nodes, 2 should have used a seventh of the way from 80 node-seconds to theirs.
    assert learnt[scaling.BETWEEN].reach == pytest.approx(1 + (1.18**2 - 1) / 7)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.dictionaries(st.integers(1, 300), st.floats(0.01, 1e6), min_size=2, max_size=6),
    st.floats(0.05, 1),
)
def test_any_advice_keeps_its_efficiency_and_is_faster_than_the_smallest_count(times, efficiency):
    job = curve(times)
    counts = job.at(job.doublings())
    chosen = scaling.most_nodes(counts, efficiency)
    assert all(0 < x.low_s <= x.seconds * (1 + 1e-9) <= x.high_s * (1 + 2e-9) for x in counts)
    assert chosen.nodes <= 8 * max(times)
    assert chosen.efficiency(counts[0]) >= efficiency * (1 - 1e-6)
    assert chosen == counts[0] or chosen.seconds < counts[0].seconds


def test_a_left_out_code_cannot_move_its_own_range():
    is_vasp = KNOWN.code == "VASP"
    changed = KNOWN.assign(seconds=KNOWN.seconds.mask(is_vasp, KNOWN.seconds * KNOWN.nodes**2))
    before, after = (trials.without_each_code(x, ["VASP", "CP2K"]) for x in (KNOWN, changed))
    assert (before["VASP"] == after["VASP"], before["CP2K"] == after["CP2K"]) == (True, False)


def test_a_trial_sees_three_counts_and_prices_too_many_nodes():
    times = {1: 80, 2: 40, 4: 20, 8: 10, 16: 10, 64: 1}  # 64 is too far to be asked
    rows = pd.DataFrame(times.items(), columns=["nodes", "seconds"])
    rows = rows.assign(code="a", case="b", machine="c", build="d")
    scores = trials.summary(*trials.score(rows, {"a": DOUBTS})).loc[trials.OURS]
    assert (scores.forecasts, scores.p90, scores.held, scores.too_many) == (2, 2, 0.5, 1)
    assert (scores.extra_node_hours, scores.time_ratio) == (1, 1)


def test_amdahl_through_all_counts_has_no_term_below_zero():
    assert trials.amdahl_through_all({1: 100, 2: 60, 4: 40}, 8) == pytest.approx(30)
    superlinear = [trials.amdahl_through_all({1: 100, 2: 40, 4: 15}, n) for n in (8, 16)]
    assert superlinear[0] == pytest.approx(2 * superlinear[1])


def test_the_calculator_advises_what_the_command_does():
    calculator = JobSize(scaling.learn(KNOWN))
    for _, rows in list(KNOWN.groupby(trials.CURVE))[::6]:
        times = dict(zip(rows.nodes[:4], rows.seconds[:4], strict=True))
        inputs = {f"nodes_{at}": nodes for at, nodes in enumerate(times, 1)}
        inputs |= {f"seconds_{at}": seconds for at, seconds in enumerate(times.values(), 1)}
        advice = calculator.advise(70, 0, 0, **inputs)
        assert advice.values["nodes"] == breakeven.scale(times).to_dict()["nodes"]


def test_the_curves_have_the_sources_times(shared):
    theirs = pd.read_csv(shared / "studies/strongscaling/curves.csv")
    assert sorted(zip(KNOWN.code, KNOWN.case, KNOWN.nodes, KNOWN.seconds, strict=True)) == sorted(
        zip(theirs.application, theirs["size"], theirs.nodes, theirs.runtime_s, strict=True)
    )


def assert_archived(name, curves):
    """If one fails, the model has changed since the backtest was archived."""
    scores = trials.summary(
        *trials.score(curves, trials.without_each_code(KNOWN, set(curves.code)))
    )
    archived = breakeven.samples("strongscaling-backtest").set_index(["curves", "rule"]).loc[name]
    pd.testing.assert_frame_equal(archived.loc[scores.index, scores.columns], scores, rtol=1e-5)


def test_the_archived_backtest_is_of_todays_model():
    assert_archived("published", KNOWN)


def test_the_archived_spechpc_scores_follow_from_its_runs(shared):
    runs = pd.read_csv(shared / "studies/crossplatform/spechpc_fritz/runs.csv")
    cores = runs.machine.map({"icelake": 72, "sapphirerapids": 104})
    runs = runs[
        (runs["size"] == "small") & (runs.suspect == 0) & (runs.ranks == runs.nodes * cores)
    ]
    runs = runs.assign(code=runs.application, case="", build="", seconds=runs.runtime_s)
    assert_archived("SPEChpc", trials.as_curves(runs))
