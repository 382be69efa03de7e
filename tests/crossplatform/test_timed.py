"""The forecast from a few times: its model, and its honesty about left-out programs."""

import numpy as np
import pytest

from breakeven.advice.forecast.from_times import Forecaster, Misses, next_machine
from breakeven.advice.forecast.machine_model import Model, fit, guesses
from breakeven.advice.forecast.runtimes import Runtimes
from notebooks.crossplatform import left_out
from notebooks.crossplatform.left_out import MEAN, OURS, at_random

FAMILY = np.repeat([0, 1, 2], 4)  # of twelve machines


def families(programs=30, missing=0.0, effect=0.3, seed=0):
    """Each program suits each family of machines more or less. Times have 2% of noise."""
    rng = np.random.default_rng(seed)
    suits = rng.normal(0, effect, (programs, 3))[:, FAMILY]
    log_s = rng.normal(5, 2, (programs, 1)) + np.linspace(-1, 1, 12) + suits
    log_s += rng.normal(0, 0.02, log_s.shape)
    log_s[rng.random(log_s.shape) < missing] = np.nan
    return Runtimes([f"m{at}" for at in range(12)], np.arange(programs), log_s)


def scored(runtimes, choice):
    return left_out.scores(runtimes, left_out.without_each(runtimes), choice)


def test_the_weights_and_the_spread_are_those_of_a_hand_sum():
    # Three machines with independent deviations, of variances 1, 3 and 2. From the first two, the
    # third gets weights of 3/4 and 1/4, and an error of variance 2 + 3/4.
    own = np.array([1.0, 3, 2])
    variances = (own[:, None] + own) * (1 - np.eye(3))
    model = Model.stacked([Model(np.array([0.0, 0, 10]), variances, np.zeros((3, 3)))])
    said = guesses(model, np.array([0]), np.array([[0, 1]]), np.array([[4.0, 8]]))
    assert said.model.log_s[0] == pytest.approx([4, 8, 15])
    assert said.oddness[0] ** 2 == pytest.approx((4 + 4**2 / 4) / (4 + 1))
    assert said.model.spread[0, 2] / said.oddness[0] == pytest.approx(2.75**0.5)


def test_the_constant_is_the_median_ratio_of_the_programs_that_ran_on_both():
    seconds = np.array([[1, 2, 1], [1, 3, np.nan], [1, 7, 4], [np.nan, 1, 1]])
    medians = np.exp(fit(np.log(seconds), 4).medians)
    assert medians[0] == pytest.approx([1, 3, 2])
    assert medians[1, 0] == pytest.approx(1 / 3)


@pytest.mark.parametrize("missing", [0, 0.3])
def test_a_time_from_each_family_forecasts_the_rest_and_the_ranges_hold(missing):
    one_of_each = at_random(5, *((1, np.flatnonzero(each == FAMILY)) for each in range(3)))
    rows = scored(families(missing=missing), one_of_each)
    assert rows[OURS].median() < 1.04 < 1.12 < rows[MEAN].median()
    assert 0.85 < (rows[OURS] <= rows[f"range of {OURS}"]).mean() < 0.95


def test_the_chosen_machines_are_one_of_each_family_and_the_next_is_of_the_missing_one():
    forecaster = Forecaster.of(families())
    assert list(FAMILY[forecaster.best_machines(3)]) == [0, 1, 2]
    following = next_machine(forecaster.models, [0, 9])
    assert (FAMILY[following.machine], following.narrowing > 0.4) == (1, True)
    assert next_machine(forecaster.models, [0, 9], choices=[1, 2]).machine in (1, 2)


def test_with_nothing_to_learn_it_is_the_constant():
    runtimes = families(effect=0)
    forecast = Forecaster.of(runtimes).forecast([0, 4, 8], [10, 20, 30])
    assert forecast.trial.method == "constant"
    np.testing.assert_array_equal(forecast.best, forecast.constant)
    rows = scored(runtimes, at_random(5, (4, range(12))))
    assert rows[OURS].median() - 1 < 1.03 * (rows[MEAN].median() - 1)


def test_where_the_model_adds_nothing_to_the_most_similar_machine_that_rule_is_used():
    runtimes = families(programs=8)
    forecaster = Forecaster.of(runtimes)
    forecast = forecaster.forecast([0, 4, 8], [10, 20, 30])
    assert forecast.trial.method == "similar"
    assert forecast.trial.used.factor() < 1.04 < 1.12 < forecast.trial.constant.factor()
    ratio = np.exp(np.median(runtimes.log_s[:, 5] - runtimes.log_s[:, 4]))
    assert forecast.best.seconds[5] == pytest.approx(20 * ratio)
    assert 1 < forecast.best.factor[5] < 1.1 < forecast.constant.factor[5]


def test_a_left_out_program_cannot_move_its_own_forecast_range_or_machines():
    runtimes = families(programs=12)
    changed = runtimes.log_s + np.where(runtimes.programs[:, None] == 3, np.arange(12), 0)
    first, second = (
        left_out.without_each(Runtimes(runtimes.machines, runtimes.programs, log_s))[3]
        for log_s in (runtimes.log_s, changed)
    )
    assert first.best_machines(3) == second.best_machines(3)
    np.testing.assert_array_equal(*(x.forecast([0, 5], [9, 8]).best for x in (first, second)))


def test_the_sizes_of_a_program_are_left_out_together():
    alone = families(programs=12, effect=0)
    twice = Runtimes(alone.machines, np.tile(alone.programs, 2), np.tile(alone.log_s, (2, 1)))
    first, second = (Forecaster.of(x).trial([0]).constant for x in (alone, twice))
    assert second.factor() == pytest.approx(first.factor())


def test_a_range_reaches_the_score_of_rank_nine_tenths_of_one_more():
    def reach(count):
        return Misses(np.arange(1.0, count + 1), np.ones(count), np.arange(count)).reach()

    assert (reach(19), reach(20), reach(5)) == (18, 19, 5)


def test_a_longer_run_scales_the_forecast_and_odd_times_widen_it():
    runtimes = families()
    forecaster, usual = Forecaster.of(runtimes), np.exp(runtimes.log_s[0, [0, 1, 5]])
    short, long, odd = (forecaster.forecast([0, 1, 5], usual * x) for x in (1, 1000, [1, 3, 1]))
    assert long.best.seconds == pytest.approx(1000 * short.best.seconds)
    assert (short.is_unlike, long.is_unlike, odd.is_unlike) == (False, False, True)
    assert odd.best.factor[8] > short.best.factor[8]


def test_one_wild_machine_does_not_blur_the_others():
    plain = families()
    gpu = plain.log_s[:, :1] + np.random.default_rng(1).normal(-4, 2, (30, 1))
    with_gpu = Runtimes([*plain.machines, "gpu"], plain.programs, np.hstack([plain.log_s, gpu]))
    rows = scored(with_gpu, lambda *_: [[0, 4, 8, 12]])
    assert rows[OURS].median() < 1.04


def test_machines_that_share_no_job_are_tied_through_a_third():
    seconds = [[1, 2, np.nan]] * 4 + [[np.nan, 5, 15]] * 4
    forecaster = Forecaster.of(Runtimes(list("abc"), np.arange(8), np.log(seconds)))
    assert forecaster.forecast([0], [10]).best.seconds == pytest.approx([10, 20, 60])


def test_very_many_programs_are_left_out_in_groups():
    forecaster = Forecaster.of(families(programs=200))
    assert len(forecaster.models.offsets) == 11
    assert forecaster.trial([0, 4, 8]).programs == 200
