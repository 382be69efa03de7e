"""Each decision against cases that are worked by hand in the comments."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from lab import defined_in

from breakeven import words
from breakeven.report.decision import said

from cost_model import Cost
from gpu_rental import Device, GpuRental, Machine, Memory, least_cpu_s
from node_count import NodeCount

fit, break_even = defined_in("permutation/report", "fit", "break_even")
(same_cores_rule,) = defined_in("crossplatform/report", "same_cores_rule")

# Under 200 ms, one node sustains 75 a second. Four would take 100 each, but complete only 90.
BOARDS = NodeCount(
    counts=[1, 4],
    loads_per_s=[50, 100],
    p99_ms=[[100, 300], [80, 160]],
    capacity_per_s=[90, 90],
    p99_errors=(-0.1, 0.25),
    rate_error=0.1,
    checked_nodes=3,
    scheduler_per_s=1000,
)


@pytest.mark.parametrize(
    ("rate_per_s", "nodes"),
    # Two nodes do 80 each, and three 85, on the line from 75 to 90.
    [(75, 1), (76, 2), (160, 2), (161, 3), (255, 3), (360, 4), (361, 5), (9000, 100)],
)
def test_the_fewest_nodes_that_sustain_a_rate(rate_per_s, nodes):
    assert BOARDS.nodes(rate_per_s, 200) == nodes


def test_a_count_of_boards_comes_with_its_cost_its_margin_and_its_limits():
    # 1,800 / 90 = 20 boards, at 730 hours each. With 10% less from each: 2,000 / 90 = 22.2.
    told = said(BOARDS, rate_per_s=1800, p99_ms=200, price=0.5)
    assert told.recommendation.endswith("you need 20 boards.")
    assert "7,300 a month" in told.details
    assert "plan for 23 boards" in told.details
    assert "extrapolation" in told.cautions
    assert "2 hosts" in told.cautions
    assert said(BOARDS, rate_per_s=10, p99_ms=200, price=1).cautions == ""


@pytest.mark.parametrize(
    ("p99_ms", "recommendation"),
    # An idle board takes 100 ms. It may really be 100 / 1.25 = 80, or 100 / 0.9 = 111.
    [(79, "too slow"), (81, "borderline"), (99, "borderline"), (110, "tight"), (112, "count")],
)
def test_a_limit_near_what_one_request_takes(p99_ms, recommendation):
    assert BOARDS.advise(10, p99_ms, 1).recommendation == recommendation


def test_a_cost_is_the_sum_of_its_five_terms_and_a_fit_finds_them():
    cost = Cost(fixed_s=1, read_s=0.1, relabel_s=0.01, product_s=0.001, count_s=2)
    assert cost.seconds(10, 20, 30) == pytest.approx(1 + 20 + 3 + 6 + 1200)
    cells = pd.MultiIndex.from_product([[1, 9]] * 3, names=["n", "p", "resamples"]).to_frame()
    assert fit(cells, cost.for_cells(cells)).seconds(10, 20, 30) == pytest.approx(1230)


def test_the_break_even_is_where_two_costs_cross():
    # With n = R = 10, the card takes 6 + 0.01 p and the host 0.04 p.
    card, host = Cost(fixed_s=6, product_s=1e-4), Cost(product_s=4e-4)
    assert break_even(card, host, 10, 10) == pytest.approx(200)
    assert break_even(replace(card, product_s=5e-4), host, 10, 10) == np.inf
    assert break_even(replace(card, fixed_s=0), replace(host, fixed_s=1), 10, 10) == 0


@pytest.mark.parametrize("overlap", [0, 0.5, 1])
def test_the_relays_curve_recovers_planted_terms_and_inverts(overlap):
    curve, fit_curve = defined_in("remote/report", "Curve", "fit_curve")
    planted, speeds = curve(8, 0.001, 0.02, overlap), np.geomspace(50, 6400, 8)
    fitted = fit_curve(8, 0.001, pd.Series(planted.seconds(speeds), speeds))
    assert fitted == pytest.approx(planted, rel=0.02)
    assert planted.seconds(planted.mbit_per_s(0.025)) == pytest.approx(0.025)
    assert planted.mbit_per_s(0.02) == np.inf


# At 100 x 1,000 x 1,000, the CPU takes 100 s and the GPU 25 s.
TIMED = (100, 10, 100), (100, 1000, 1000), 1e8
RENTAL = GpuRental(
    [
        Machine(
            "one", Device(Cost(product_s=1e-6), *TIMED), Device(Cost(product_s=2.5e-7), *TIMED), 1.5
        )
    ]
)


@pytest.mark.parametrize(
    ("gpu_price", "recommendation"),
    # 12 tests take the CPU 1,200 s, and the GPU 60 + 300. So the costs are level at 3.33 times the
    # CPU's price, and in doubt from 3.33 / 1.5 to 3.33 x 1.5.
    [(2.2, "gpu"), (2.3, "likely gpu"), (4.9, "likely cpu"), (5.1, "cpu")],
)
def test_the_cheaper_side_must_win_by_more_than_the_doubt(gpu_price, recommendation):
    assert RENTAL.advise(0, 100, 1000, 1000, 12, 1, gpu_price).recommendation == recommendation


def test_the_times_and_costs_of_a_permutation_test():
    told = said(
        RENTAL, machine=0, n=100, p=1000, resamples=1000, tests=1000, cpu_price=3.6, gpu_price=7.2
    )
    assert (
        "100 seconds on the CPU and 25 seconds on the GPU, so the GPU is 4.0 times" in told.details
    )
    assert told.recommendation == "Use the GPU: it costs 50.1, against 100 on the CPU."
    # 1,000 tests of p features cost 0.1 p on the CPU, and 0.12 + 0.05 p on the GPU.
    assert "breaks even in cost at 2.4 features" in told.details
    assert "a GPU at 14.4 an hour would cost the same" in told.details


@pytest.mark.parametrize(
    ("shape", "recommendation", "caution"),
    [
        ((100, 100, 100), "brief", "outer break-even"),  # a second
        ((2, 100, 100), "brief", "extrapolated"),  # at most that second
        ((100, 9000, 1000), "gpu", "extrapolated"),
        ((100, 9000, 2000), "likely gpu", "extrapolated"),  # 18 times the work
        ((100, 11_000, 1000), "likely gpu", "extrapolated"),
        ((5000, 10, 100), "likely cpu", "extrapolated"),  # 5 s on paper, but 50 times the samples
    ],
)
def test_a_test_outside_the_sizes_that_were_timed(shape, recommendation, caution):
    advice = RENTAL.advise(0, *shape, tests=1, cpu_price=1, gpu_price=1)
    assert (advice.recommendation, advice.cautions) == (recommendation, [caution])


def test_a_test_below_the_sizes_that_were_timed_is_bounded_by_them():
    # With 100 samples a test takes 100 s, so 36 with fewer take at most an hour, times the doubt.
    told = said(RENTAL, machine=0, n=2, p=1000, resamples=1000, tests=36, cpu_price=2, gpu_price=6)
    assert "at most 90 minutes and cost at most 3.00" in told.details


def test_many_brief_tests_are_not_brief_and_a_gpu_that_failed_is_not_advised():
    # A second each, and 1.5 at worst: 39 are surely done within the minute.
    assert [RENTAL.advise(0, 100, 100, 100, x, 1, 1).recommendation for x in (39, 41, 400)] == [
        "brief",
        "cpu",
        "gpu",
    ]
    # The largest that ran held 1,000 features of 100 samples and of a batch of 500 sums.
    failing = GpuRental([replace(RENTAL.machines[0], memory=Memory(500, 600_000))])
    shapes = (100, 1000, 1000), (100, 1001, 1000), (100, 3000, 100), (101, 3000, 100)
    found = [failing.advise(0, *shape, 100, 1, 1).recommendation for shape in shapes]
    assert found == ["gpu", "too large", "gpu", "too large"]


def test_the_same_cores_rule_never_sees_its_own_application():
    rows = pd.DataFrame(
        {"application": list("aabbc"), "cores": [1, 2, 1, 4, 1], "ratio": [1, 9, 2, 6, 5]}
    )
    # Alone on its cores, a run gets the median of all the others: of 2, 6, 5 and of 1, 9, 5.
    assert list(pd.concat(same_cores_rule(rows)).sort_index()) == [3.5, 5, 3, 5, 1.5]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (words.about(5349), "5,300"),
        (words.about(9.96), "10"),
        (words.about(0.125), "0.13"),
        (words.plain(1e10), "10,000,000,000"),
        (words.duration(0.00065), "0.65 ms"),
        (words.duration(0.999), "1.0 seconds"),
        (words.duration(300), "5.0 minutes"),
        (words.short_duration(0.0009996), "1.00 ms"),
        (words.short_duration(4.2e-8), "42.0 ns"),
        (words.money(1460.4), "1,460"),
        (words.percent(0.0123), "1.2%"),
        (words.counted(1, "board"), "1 board"),
    ],
)
def test_numbers_in_words(text, expected):
    assert text == expected


def test_the_least_work_that_pays_is_where_the_calculators_costs_are_level():
    assert least_cpu_s(gain=4, price_ratio=10 / 3) == pytest.approx(1200)  # as in 12 tests, above
    values = RENTAL.advise(0, 100, 1000, 1000, 12, 1, 10 / 3).values
    assert values["cpu_cost"] == pytest.approx(values["gpu_cost"])
    assert least_cpu_s(gain=3, price_ratio=3) == np.inf
