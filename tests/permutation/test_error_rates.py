"""The defaults on studies that mislead a plain shuffle. covariates.ipynb has the close rates."""

import numpy as np
import pytest
from oracles import in_float64
from scipy import stats

from helpers.permutation import _ratios, permutation_test

import designs
import methods

RNG = np.random.default_rng
NAMED = {name: design for kind in designs.DESIGNS.values() for name, design in kind.items()}


def default_test(study, seed=0, resamples=39):
    design = {"covariates": study.covariates, "paired": study.paired}
    return permutation_test(
        study.X, study.groups, n_resamples=resamples, seed=seed, threads=1, **design
    )


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "name",
    [
        "uneven batches, skewed",
        "a noisier batch",
        "noise rises with age",
        "5% and 60% missing, skewed",
        "10 to 40, the 10 3× as spread",
        "10 to 10, 3×",
        "10 to 40, 3×, and age",
        "10 to 40, 3×, skewed",
        "5 to 20, 3×",
        "8 to 30, 3× in a twentieth, and age",
        "8 to 30, 1.5×, correlated, and age",
        "8 to 30, 3× in a twentieth, skewed",
        "40 to 40, 3× in a twentieth, skewed",
        "12 to 24, 2×, proportions near 0 and 1",
    ],
)
def test_few_studies_make_a_false_call(name):
    rng = RNG(0)
    found = [default_test(NAMED[name](rng, 40, 500), seed) for seed in range(150)]
    assert np.mean([np.nanmin(each.pvalue_fwer) <= 0.05 for each in found]) < 0.1
    assert np.mean([each.pvalue <= 0.05 for each in found]) < 0.065


@pytest.mark.parametrize(("sizes", "spread"), [((3, 40), 3), ((2, 20), 5), ((8, 30), 100)])
def test_a_few_wide_values_that_lie_close_by_chance_are_not_called(sizes, spread):
    rng = RNG(10)
    found = [default_test(designs.two_groups(rng, 0, 2000, sizes, spread)) for _ in range(40)]
    assert sum(each.pvalue_fwer.min() <= 0.05 for each in found) <= 4


def test_skewed_values_with_unequal_spreads_are_told_to_take_logs():
    X, groups, *_ = designs.two_groups(RNG(11), 0, 200, (10, 40), spread=3, noise="skewed")
    assert "test their logs" in permutation_test(X, groups, n_resamples=99).notes[-1]


@pytest.mark.parametrize("p", [1, 60])
def test_a_few_features_with_a_spread_of_their_own_are_not_called_for_it(p):
    rng, called, is_wide = RNG(6), [], np.arange(p) % 12 == 0
    for seed in range(300):
        X, groups, *_ = designs.two_groups(rng, 0, p, (8, 30), spread=1 + 2 * is_wide)
        found = default_test(designs.Study(X, groups, rng.normal(size=38)), seed)
        called.append(found.pvalue[is_wide] <= 0.05)
    assert np.mean(called) < 0.12  # the pooled t calls a quarter


@pytest.mark.filterwarnings("ignore:The covariates explain")
@pytest.mark.parametrize("correlation", [0.3, 0.7, 0.95])
def test_power_is_freedman_and_lanes_however_well_age_tells_the_groups_apart(correlation):
    rng, ours, theirs = RNG(1), 0, 0
    for seed in range(25):
        study = designs.confounded(rng, 40, 200, "normal", correlation)
        study.X[:, :20] += 4.5 * methods.standard_error(study) * study.groups[:, None]
        ours += np.sum(default_test(study, seed, 399).pvalue_fwer[:20] <= 0.05)
        theirs += np.sum(methods.freedman_lane(study, 399, rng)[1][:20] <= 0.05)
    assert ours > 0.9 * theirs > 200


@pytest.mark.parametrize("noise", designs.NOISES)
def test_with_equal_spreads_uneven_groups_keep_the_pooled_power(noise):
    rng, ours, theirs = RNG(7), 0, 0
    for seed in range(25):
        study = designs.two_groups(rng, 0, 400, (10, 40), noise=noise)
        study.X[:, :40] += 5 * methods.standard_error(study) * study.groups[:, None]
        ours += np.sum(default_test(study, seed, 399).pvalue_fwer[:40] <= 0.05)
        theirs += np.sum(methods.freedman_lane(study, 399, rng)[1][:40] <= 0.05)
    assert ours > 0.85 * theirs > 300


@pytest.mark.parametrize("tail", ["two-sided", "greater", "less"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_where_spreads_look_alike_max_t_is_the_pooled_ts(backend, tail, dtype, monkeypatch):
    X, groups, *_ = designs.two_groups(RNG(8), 0, 300, (12, 40))
    X[:, :20] += np.outer(groups, np.linspace(-1.5, 1.5, 20))
    X = X.astype(dtype)
    options = {"alternative": tail, "n_resamples": 499, "backend": backend}
    found = permutation_test(X, groups, **options)
    statistic, raw, _ = in_float64(X, groups, "welch", tail, 499, 0)
    pooled = np.maximum(raw, in_float64(X, groups, "t", tail, 499, 0)[2])
    assert "goes by the pooled t" in found.notes[0]
    np.testing.assert_allclose([found.statistic, found.pvalue], [statistic, raw], atol=1e-4)
    assert (found.pvalue_fwer >= pooled).all()
    # Where the two tests agree, nothing is shrunk.
    monkeypatch.setattr(_ratios, "students", lambda fits, ratios=1: 0 * fits.t(ratios))
    np.testing.assert_allclose(permutation_test(X, groups, **options).pvalue_fwer, pooled)


def test_one_of_several_wide_features_loses_its_call_and_a_note_says_so():
    X, groups, *_ = designs.two_groups(RNG(9), 0, 300, (8, 30))
    X[:8, 0] = 3.5 + np.linspace(-5, 5, 8)
    X[:8, 1] += 2.5
    X[:8, 2:8] = np.linspace(-5, 5, 8)[:, None]
    assert permutation_test(X, groups, "t").pvalue_fwer[0] < 0.01
    found = permutation_test(X, groups)
    assert found.pvalue_fwer[1] < 0.01 < 0.1 < found.pvalue_fwer[0]
    assert found.notes[1].endswith("raised pvalue_fwer past 0.05 for the feature 0.")


def test_effects_that_also_widen_their_features_are_found_where_the_rest_are_alike():
    rng, called = RNG(12), []
    for seed in range(20):
        X, groups = rng.negative_binomial(2, 0.05, (40, 1000)), np.arange(40) < 10
        X[groups, :100] *= 4
        called.append(default_test(designs.Study(X, groups), seed, 199).pvalue_fwer[:100] <= 0.05)
    assert np.mean(called) > 0.4  # Welch's own max-T finds under a tenth


def test_the_default_finds_effects_among_features_of_every_scale():
    X, groups, *_ = designs.two_groups(RNG(2), 40, 1000)
    X[:, :50] += 2 * groups[:, None]
    found = permutation_test(X * RNG(3).lognormal(0, 2, 1000), groups, n_resamples=999)
    assert np.sum(found.pvalue_fwer[:50] <= 0.05) >= 44


@pytest.mark.parametrize("tail", ["two-sided", "greater", "less"])
def test_unequal_spreads_raise_the_family_wise_p_values_and_leave_the_raw_ones(tail):
    X, groups, *_ = designs.two_groups(RNG(4), 0, 400, (10, 40), spread=3)
    X[:, :2] += np.outer(groups, [9, -9])
    found = permutation_test(X, groups, alternative=tail, n_resamples=499)
    _, raw, max_t = in_float64(X, groups, "welch", tail, 499, 0)
    assert found.spreads_differ
    np.testing.assert_allclose(found.pvalue, raw)
    assert (found.pvalue_fwer >= max_t).all()
    assert (found.pvalue_fdr >= stats.false_discovery_control(raw) - 1e-12).all()
    assert list(found.pvalue_fwer[:2] < 0.01) == [tail != "less", tail != "greater"]

    # With the true ratio of the spreads, this t follows Student's distribution exactly.
    a, b = X[groups == 0], X[groups == 1]
    variance = (39 * a.var(axis=0, ddof=1) + 9 * b.var(axis=0, ddof=1) / 9) / 48
    t = (b.mean(axis=0) - a.mean(axis=0)) / np.sqrt(variance * (1 / 40 + 9 / 10))
    told = {"two-sided": 2 * stats.t.sf(abs(t), 48), "greater": stats.t.sf(t, 48)}
    expected = np.maximum(max_t, 1 - (1 - told.get(tail, stats.t.cdf(t, 48))) ** 400)
    np.testing.assert_allclose(found.pvalue_fwer, expected, atol=0.1)


def test_equal_spreads_are_seldom_taken_for_unequal_ones():
    rng = RNG(5)
    studies = (designs.two_groups(rng, 0, 200, (8, 25), noise="skewed") for _ in range(200))
    assert sum(default_test(study, seed).spreads_differ for seed, study in enumerate(studies)) < 10


@pytest.mark.parametrize("zeros", [0, 0.7])
def test_neither_shifts_nor_ties_in_skewed_values_are_taken_for_spreads(zeros):
    rng, groups, taken = RNG(13), np.arange(38) < 8, 0
    for seed in range(60):
        X = rng.lognormal(size=(38, 1000)) * (rng.random((38, 1000)) > zeros)
        X[:, :100] += np.outer(groups, rng.choice([-4, 4], 100))
        taken += default_test(designs.Study(X, groups), seed).spreads_differ
    assert taken <= 6


def test_turning_some_features_over_changes_few_of_the_calls():
    X, groups, *_ = designs.two_groups(RNG(14), 0, 400, (20, 20), spread=2, noise="skewed")
    X[:, :100] -= 2 * groups[:, None]
    as_given, turned = (
        default_test(designs.Study(X * signs, groups), resamples=199).pvalue_fwer <= 0.05
        for signs in (1, np.resize([1, -1], 400))
    )
    assert 10 < as_given.sum() < 0.8 * np.sum(permutation_test(X, groups, "t").pvalue_fwer <= 0.05)
    assert np.sum(as_given != turned) <= 0.2 * as_given.sum()


@pytest.mark.parametrize("others_spread", [1, 3])
def test_a_feature_with_two_values_keeps_the_permutations_p_value(others_spread):
    X, groups, *_ = designs.two_groups(RNG(15), 0, 100, (8, 24), others_spread, "skewed")
    X[:, 0] = np.arange(32) < 7  # in 7 of the 8, and none of the 24
    found = permutation_test(X, groups, n_resamples=999)
    assert found.spreads_differ == (others_spread > 1)
    assert found.pvalue[0] == 0.001
    if found.spreads_differ:
        assert found.pvalue_fwer[0] == in_float64(X, groups, "welch", "two-sided", 999, 0)[2][0]
    else:
        assert (
            found.pvalue_fwer[0] == permutation_test(X, groups, "t", n_resamples=999).pvalue_fwer[0]
        )
