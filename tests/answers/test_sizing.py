"""The node model, the counts and the purchase, against cases whose answers are known."""

import numpy as np
import pytest
from breakeven.advice.size.checks import Probed

from breakeven.advice.size import checks, counts, fit
from breakeven.advice.size.purchase import Offer, Purchase
from breakeven.advice.size.result import SizeResult
from helpers.cluster.load import Request
from helpers.cluster.simulator import replay
from helpers.cluster.slots import NodeModel
from notebooks.scaleout import simple_rules

EXPONENTIAL = NodeModel(tuple(-10 * np.log(1 - (np.arange(4000) + 0.5) / 4000)))


def steady(ms=100, samples=300):
    return Probed(fit=fit.of_samples(np.full(samples, ms)))


def test_one_node_with_exponential_times_has_the_textbook_p99():
    # M/M/1: the latency is exponential, with a mean of 1 / (100 - 50) seconds.
    assert counts.p99_ms(EXPONENTIAL, 1, 50) == pytest.approx(20 * np.log(100), rel=0.06)
    assert simple_rules.mmc_p99_ms(EXPONENTIAL, 1, 50) == pytest.approx(20 * np.log(100), rel=0.01)


@pytest.mark.parametrize(
    ("model", "latencies_ms"),
    [
        (NodeModel((10,)), [10, 20, 30]),
        (NodeModel((10,), slots=2, transit_ms=1), [11, 11, 21]),
        (NodeModel((10,), slots=2, contention=1), [20, 20, 30]),
    ],
)
def test_three_requests_at_once_queue_or_share(model, latencies_ms):
    assert sorted(replay(model, 1, np.zeros(3), np.full(3, 10))) == pytest.approx(latencies_ms)


@pytest.mark.parametrize("slots", [1, 3, 4])
def test_the_fit_finds_the_slots(slots):
    rng = np.random.default_rng(0)
    steps = [
        fit.Step(at_once, 20 * max(1, at_once / slots) * rng.normal(1, 0.03, 100), 20)
        for at_once in (1, 2, 4, 8)
    ]
    found = fit.of_steps(steps, empty_ms=0.1)
    assert (found.model.slots, found.is_full) == (slots, True)
    assert found.model.capacity_per_s == pytest.approx(50 * slots, rel=0.02)


@pytest.mark.parametrize("shares", [False, True])
def test_the_first_reply_to_a_burst_tells_shared_cores_from_a_host_that_sped_up(shares):
    rng = np.random.default_rng(0)
    means_ms = {n: 70 * (1 + 0.8 * (n - 1)) for n in (1, 2, 4, 8)}
    steps = [
        fit.Step(n, mean_ms * rng.normal(1, 0.03, 30), mean_ms if shares else 70)
        for n, mean_ms in means_ms.items()
    ]
    model = fit.of_steps(steps, empty_ms=0.1).model
    assert (model.slots, round(model.contention, 1)) == ((8, 0.8) if shares else (1, 0))


def test_one_step_is_trusted_no_further_than_the_speed_holds_from_step_to_step():
    rng = np.random.default_rng(0)
    steps = [fit.Step(1, rng.normal(ms, 1, 30), ms) for ms in (50, 60, 52, 62, 48, 58)]
    steps.append(fit.Step(2, rng.normal(2 * 47, 1, 30), 47))
    found = fit.of_steps(steps, empty_ms=0.1)
    assert (found.model.slots, found.misfit) == (1, 0)
    assert found.model.mean_ms == pytest.approx(54, abs=1)


def test_the_cheapest_kind_is_advised_with_its_cost_and_a_spare():
    # 95 a second keeps 9.5 nodes busy, and 9.975 with the margin. At four times the speed, 2.5.
    node = steady()
    purchase = Purchase.of([Offer("small", node, 1), Offer("big", node, 3, speed=4)], 95, 5000)
    assert [(x.count.nodes, x.monthly_cost) for x in purchase.options] == [(11, 8030), (3, 6570)]
    said = SizeResult(purchase)
    assert said.recommendation.startswith("Use 3 nodes of big for 95 requests a second")
    assert said.recommendation.endswith("at 6,570 a month, if it really is 4 times as fast.")
    assert "With 3 nodes of big, each is 79% busy" in said.to_dict()["advice"]
    assert "the rest cannot keep up; with a spare, 4 nodes cost 8,760" in said.to_dict()["advice"]
    assert "big was not measured" in said.words.cautions[0]


def doubts(node):
    return SizeResult(Purchase.of([Offer("a", node)], 1, 5000)).words.cautions


def test_there_is_no_ceiling():
    assert 10_000 < counts.fewest(steady().fit.model, 100_000, 5000) < 10_500


def test_more_nodes_cannot_help_a_slow_node_but_one_slow_sample_does_not_decide():
    said = SizeResult(Purchase.of([Offer("a", steady())], 1, 51.5))
    assert said.recommendation == "More nodes cannot help: a node must be at least 2 times as fast."
    stalled = Probed(fit=fit.of_samples([10] * 30 + [900]))
    assert counts.planned(stalled.fit, 1, 200) == 1
    assert "One stall of 900 ms" in " ".join(doubts(stalled))
    near = Probed(fit=fit.of_samples([10] * 30 + [14]))
    assert SizeResult(Purchase.of([Offer("a", near)], 1, 12)).recommendation.startswith(
        "Cannot tell"
    )


def test_the_check_tells_a_node_that_batches_from_one_that_does_not():
    node, planned_s = steady(10), np.sort(np.random.default_rng(0).uniform(0, 8, 400))
    prediction = checks.predicted(node.fit, [planned_s], 10)

    def told(latencies_ms, lag_ms=0):
        blank = Request(*[None] * len(Request._fields))._replace(error="", lag_ms=lag_ms)
        pairs = zip(planned_s, latencies_ms, strict=True)
        requests = [blank._replace(planned_s=at, latency_ms=ms) for at, ms in pairs]
        check = checks.checked(node.fit, 0.5, prediction, requests)
        return " ".join(doubts(node.model_copy(update={"checks": [check]})))

    queued_ms = replay(node.fit.model, 1, 1000 * planned_s, np.full(400, 10))
    assert told(queued_ms) == ""
    assert "load generator" in told(queued_ms, lag_ms=5)
    batched = told(110 - 1000 * planned_s % 100)
    assert "dynamic batching" in batched
    assert "does not behave as the model assumes" in batched


def test_a_node_that_slowed_gets_a_higher_count_and_one_that_stalled_only_a_wider_range():
    node, planned_s = steady(10), np.sort(np.random.default_rng(0).uniform(0, 8, 400))
    prediction = checks.predicted(node.fit, [planned_s], 10)

    def count(work_ms):
        requests = [
            Request(at, 0, ms, "", "")
            for at, ms in zip(
                planned_s, replay(node.fit.model, 1, 1000 * planned_s, work_ms), strict=True
            )
        ]
        checked = Probed(fit=node.fit, checks=[checks.checked(node.fit, 0.5, prediction, requests)])
        return checked.slowdown, Purchase.of([Offer("a", checked)], 1000, 200).options[0].count

    assert count(np.full(400, 10)) == (1, (11, 11, 12))
    slowdown, slowed = count(np.full(400, 15))
    assert (slowdown, slowed.nodes) == (pytest.approx(1.5, abs=0.01), 16)
    _, stalled = count(np.where(np.arange(400) == 200, 120, 10))
    assert stalled.nodes <= 12 < 15 < stalled.high
