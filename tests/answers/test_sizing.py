"""The test of a p99, the search and the purchase, on nodes in virtual time whose truth is known."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binom
from virtual_nodes import searched, true_late_share

import breakeven
from breakeven.advice.size import model, trials
from breakeven.advice.size.counts import Count
from breakeven.advice.size.live import plan
from breakeven.advice.size.purchase import Purchase
from breakeven.advice.size.record import (
    Limits,
    Load,
    Origin,
    Question,
    Step,
    Tried,
    completed_per_s,
)
from breakeven.advice.size.result import SizeResult
from breakeven.advice.size.saved import Kind as Offered
from breakeven.advice.size.verdict import Verdict
from helpers.cluster.simulator import replay
from helpers.cluster.slots import NodeModel
from helpers.errors import InputError
from notebooks.scaleout import simple_rules

from sleeper import Kind

EXPONENTIAL = NodeModel(tuple(-10 * np.log(1 - (np.arange(4000) + 0.5) / 4000)))
SAVED = Path(__file__).parents[1] / "formats/size-1.json"


def asked(rate_per_s, p99_ms, balancer="round-robin"):
    return Question(rate_per_s, Limits(p99_ms), balancer)


def step(load, latency_ms, seconds=100, **rest):
    rest = {"held_ms": [0] * len(latency_ms)} | rest
    return Step(load=load, seconds=seconds, latency_ms=list(latency_ms), **rest)


def node(*steps, **rest):
    """It takes 100 ms alone, and so completes 10 a second."""
    survey = [step(1, [100] * 100, completed_per_s=10), step(2, [200] * 20, completed_per_s=10)]
    about = {"origin": Origin(node="http://a/b"), "budget_s": 300, "most_at_once": 512}
    return Tried(steps=[*survey, *steps], **about, **rest)


def said(question, *kinds):
    return SizeResult(Purchase.of(kinds, question))


def test_one_node_with_exponential_times_has_the_textbook_p99():
    # M/M/1: the latency is exponential, with a mean of 1 / (100 - 50) seconds.
    textbook_ms = 20 * np.log(100)
    assert model.p99_ms(EXPONENTIAL, Load(50), 1, 60_000) == pytest.approx(textbook_ms, rel=0.08)
    assert simple_rules.mmc_p99_ms(EXPONENTIAL, 1, 50) == pytest.approx(textbook_ms, rel=0.01)


@pytest.mark.parametrize(
    ("slotted", "latencies_ms"),
    [
        (NodeModel((10,)), [10, 20, 30]),
        (NodeModel((10,), slots=2), [10, 10, 20]),
        (NodeModel((10,), slots=2, contention=1), [20, 20, 30]),
    ],
)
def test_three_requests_at_once_queue_or_share(slotted, latencies_ms):
    assert sorted(replay(slotted, 1, np.zeros(3), np.full(3, 10))) == pytest.approx(latencies_ms)


@pytest.mark.parametrize(("balancer", "spread"), [("round-robin", 1 / 3), ("random", 1)])
def test_a_share_has_the_arrivals_that_the_balancer_gives(balancer, spread):
    gaps_s = np.diff(plan(asked(900, 1, balancer).share(9), seconds=200, seed=0))
    assert (gaps_s.mean(), gaps_s.std()) == pytest.approx((0.01, 0.01 * spread), rel=0.03)


def test_the_capacity_is_not_lowered_by_a_straggler():
    assert completed_per_s([*np.arange(1, 41) / 10, 9], clients=4) == pytest.approx(10)


def test_without_runs_it_is_the_binomial_test():
    assert trials.chance_of_so_few(0, 299) == pytest.approx(0.05, abs=0.001)
    assert trials.chance_of_so_few(7, 1500) == pytest.approx(binom.cdf(7, 1500, 0.01))


def test_late_requests_that_came_together_prove_less():
    apart, together = np.full(3000, 0.2), np.full(3000, 0.2)
    apart[::300], together[50:60] = 2, 2
    assert [trials.Tally(x).is_surely_kept for x in (apart, together)] == [True, False]


@pytest.mark.parametrize(
    ("trial", "outcome"),
    [
        ({}, "passed"),
        ({"seconds": 20}, "too short"),
        ({"errors": dict.fromkeys(range(0, 800, 50), "internal")}, "missed"),
        ({"latency_ms": np.linspace(100, 490, 800)}, "overloaded"),
        ({"latency_ms": [110, 900] * 400, "held_ms": [0, 800] * 400}, "held up"),
        ({"latency_ms": [110, 900] * 400, "generator_cores": 1}, "held up"),
    ],
)
def test_a_count_is_confirmed_only_by_a_long_trial_that_passed(trial, outcome):
    count = Count(node(step(Load(8, 10), **{"latency_ms": [110] * 800} | trial)), asked(80, 500))
    assert [each.outcome for each in count.trials] == [outcome]
    assert count.nodes == (10 if outcome == "passed" else None)


@pytest.mark.parametrize(("last_share", "has_passed"), [(0.9, False), (0.05, True)])
def test_load_fails_a_queue_that_grows_towards_the_limit(last_share, has_passed):
    tally = trials.Tally(np.linspace(0.01, last_share, 1000))
    assert Verdict(tally, tally).has_passed == has_passed


def test_a_stalled_host_is_named_and_rules_out_no_count():
    stalled = step(Load(8, 10), [110, 900] * 400, held_ms=[0, 800] * 400)
    result = said(asked(80, 500), Offered(name="a", tried=node(stalled)))
    assert "host stalled" in result.recommendation
    assert result.to_dict()["options"][0]["low"] == 9


@pytest.mark.parametrize(
    ("kind", "question"),
    [
        (Kind(mean_ms=20, sigma=0.05), asked(400, 60)),
        (Kind(mean_ms=20, sigma=0.05), asked(400, 150, "random")),
        (Kind(mean_ms=15, sigma=0.7), asked(500, 250)),
        (Kind(mean_ms=100, sigma=0.3, slots=8), asked(600, 300)),
        (Kind(mean_ms=60, spread=0.8, batch=16), asked(400, 550)),
        (Kind(mean_ms=15, spell_every_s=14, spell_s=2, spell_slowdown=2), asked(400, 200)),
    ],
)
def test_the_count_holds_and_is_near_the_fewest(kind, question):
    counts = [searched(kind, question, seed) for seed in range(3)]
    assert {(x.status, x.tried.spent_s <= 305) for x in counts} == {("confirmed", True)}
    fewest, usual, _ = sorted(count.nodes for count in counts)
    assert true_late_share(kind, question, fewest) <= 0.01
    too_far_below = int(np.ceil((usual - 1) / 1.25)) - 1
    assert true_late_share(kind, question, too_far_below) > 0.01


@pytest.mark.parametrize("seed", range(5))
def test_no_count_is_advised_where_over_one_in_a_hundred_is_slow(seed):
    kind = Kind(mean_ms=10, slots=8, rare_share=0.015, rare_ms=1000)
    assert searched(kind, asked(1000, 500), seed).nodes is None


def test_more_nodes_cannot_help_a_slow_node_and_that_is_soon_known():
    count = searched(Kind(mean_ms=100), asked(10, 51))
    result = said(count.asked, Offered(name="a", tried=count.tried))
    assert result.recommendation.endswith("a node must be at least 1.97 times as fast.")
    assert (count.status, count.tried.spent_s < 30) == ("impossible", True)


def test_the_time_that_it_asks_for_is_enough():
    kind, question = Kind(mean_ms=400, sigma=0.1), asked(20, 2000)
    short = searched(kind, question, budget_s=100)
    result = said(question, Offered(name="a", tried=short.tried))
    assert (short.nodes, 8 <= short.low <= 9) == (None, True)
    assert "the time ran out" in result.recommendation
    assert searched(kind, question, budget_s=short.seconds_needed).status == "confirmed"


def test_the_cheapest_kind_is_advised_with_its_cost_and_a_spare():
    tried = node(step(Load(8, 10), [110] * 800))
    small = Offered(name="small", tried=tried, price_per_hour=1)
    result = said(asked(80, 500), small, Offered(name="big", speed=4, price_per_hour=3))
    found = result.to_frame()[["status", "nodes", "monthly_cost", "monthly_cost_with_spare"]]
    assert found.to_numpy().tolist() == [["confirmed", 10, 7300, 8030], ["modelled", 3, 6570, 8760]]
    assert result.recommendation.startswith("Use 3 nodes of big for 80 requests a second")
    assert result.recommendation.endswith("at 6,570 a month, if it really is 4 times as fast.")
    assert "If you keep a spare node, small is the cheaper." in result.cautions


def test_a_stated_speed_gives_the_count_of_a_node_that_has_it():
    question = asked(600, 120)
    tried = searched(Kind(mean_ms=30, sigma=0.3), question, speeds=[2]).tried
    nodes = Count(tried, question, speed=2).nodes
    assert true_late_share(Kind(mean_ms=15, sigma=0.3), question, nodes) <= 0.01
    assert nodes <= Count(tried, question).nodes / 2 + 1


@pytest.mark.parametrize(
    ("question", "nodes"),
    [
        (asked(160, 500), 20),
        (asked(80_000, 500), 10_000),
        (asked(40, 500), 10),  # one of 5 would get burstier arrivals than were tried
        (asked(80, 105), None),
        (asked(80, 500, "random"), None),
    ],
)
def test_trials_answer_another_question_only_where_they_settle_it(question, nodes):
    assert Count(node(step(Load(8, 10), [110] * 800)), question).nodes == nodes


def test_format_1_of_saved_trials_opens_and_takes_a_new_price(tmp_path):
    before = breakeven.size(SAVED).to_frame()
    assert before[["name", "status"]].to_numpy().tolist() == [
        ["small", "confirmed"],
        ["big", "modelled"],
    ]
    after = breakeven.size(SAVED, price=0.16, save=tmp_path / "again.json").to_frame()
    assert after.monthly_cost.tolist() == pytest.approx(before.monthly_cost * [2, 1])
    stored, again = (json.loads(x.read_text()) for x in (SAVED, tmp_path / "again.json"))
    assert again["kinds"][0]["tried"] == stored["kinds"][0]["tried"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:-200], "not a whole file of trials"),
        (lambda text: text.replace('"format":1', '"format":2'), "its format is 2"),
        (lambda text: text.replace('"held_ms":[', '"held_ms":[0,', 1), "damaged at kinds.0"),
    ],
)
def test_saved_trials_that_cannot_be_read_are_refused_by_name(tmp_path, change, message):
    (path := tmp_path / "trials.json").write_text(change(SAVED.read_text()))
    with pytest.raises(InputError, match=f"trials.json: {message}"):
        breakeven.size(path)
