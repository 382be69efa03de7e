"""Identical programs have no winner, and a real speedup is still found."""

import numpy as np
import pytest
from false_winners import Design, shares
from scipy import stats

from breakeven.advice.compare.comparison import Comparison
from breakeven.readers.timings import Job, Repeats, Timings


@pytest.mark.parametrize("contenders", [2, 10, 50])
@pytest.mark.parametrize("is_priced", [False, True])
@pytest.mark.parametrize(("design", "most"), [(Design(5, 0.3), 0.05), (Design(30, 0.2, 0.8), 0.08)])
def test_false_winners_are_rare(design, most, is_priced, contenders):
    assert shares(design._replace(is_priced=is_priced), contenders, 250)[0] <= most


@pytest.mark.parametrize("contenders", [2, 10])
def test_a_real_speedup_is_found_nine_times_in_ten(contenders):
    assert shares(Design(10, 0.1, speedup=1.3), contenders, 400)[1] >= 0.9


def test_the_interval_holds_with_drift_and_without():
    assert 0.93 < shares(Design(8, 0.1), 2, 500)[2] < 0.99
    assert shares(Design(30, 0.1, 0.8), 2, 500)[2] > 0.87


def row_of(baseline, contender):
    steps = {"a": {Job(): [baseline]}, "b": {Job(): [contender]}}
    return Comparison.of(Timings(["t"], steps), least_gain=1).rows[0]


def test_without_an_order_the_interval_is_welchs():
    row = row_of(Repeats(5, 2.0, 0.2), Repeats(9, 1.0, 0.3))
    gap = np.log(row.gain.high / row.gain.value)
    assert stats.ttest_ind_from_stats(gap, 0.1, 5, 0, 0.3, 9, False).pvalue == pytest.approx(0.05)


def test_the_repeats_that_are_asked_for_do_settle_it():
    needed = row_of(Repeats(3, 1.1, 0.11), Repeats(3, 1, 0.1)).repeats_needed
    draws = np.random.default_rng(0).normal(1, 0.1, (300, 2, needed))
    verdicts = [row_of(Repeats.of(1.1 * a), Repeats.of(b)).verdict for a, b in draws]
    assert 0.7 < verdicts.count("pays") / len(verdicts) < 0.88


def test_one_that_drifts_among_steady_ones_keeps_its_own_doubt():
    rng = np.random.default_rng(0)
    steps = {str(x): {Job(): [Repeats.of(rng.normal(1, 0.05, 30))]} for x in range(20)}
    ramp = np.linspace(1, 0.7, 30) * rng.normal(1, 0.01, 30)
    shuffled = {"ramp": ramp, "shuffled": rng.permutation(ramp)}
    steps |= {name: {Job(): [Repeats.of(its)]} for name, its in shuffled.items()}
    rows = Comparison.of(Timings(["t"], steps)).rows
    assert [row.verdict for row in rows[-2:]] == ["cannot tell", "pays"]
