from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import enumerated, in_float64
from scipy import stats

from helpers.permutation import _api, _pvalues, permutation_test
from helpers.permutation._spreads import Spreads

STATISTICS, TAILS = ["mean_diff", "t", "welch"], ["two-sided", "greater", "less"]
seeded = settings(deadline=None, derandomize=True, database=None, max_examples=120)


@pytest.fixture(autouse=True, scope="module")
def without_the_second_test():
    """The oracles only relabel. test_error_rates.py has the allowance for unequal spreads."""
    with patch.object(_api, "examine", return_value=Spreads()):
        yield


def unshrunk(_samples, live, counts, *_):
    return counts.raw(live), counts.familywise(live)


def assert_equals(result, *expected):
    found = [result.statistic, result.pvalue, result.pvalue_fwer]
    np.testing.assert_allclose(found, expected, rtol=1e-8)


@seeded
@given(
    tenths=st.lists(st.integers(-9, 9), min_size=5, max_size=8),
    size=st.sampled_from([None, 2, 3]),
    statistic=st.sampled_from(STATISTICS),
    tail=st.sampled_from(TAILS),
    backend=st.sampled_from(["cpu", "numpy"]),
    dtype=st.sampled_from([np.float32, np.float64]),
)
def test_small_cases_equal_rational_enumeration(tenths, size, statistic, tail, backend, dtype):
    column, later = np.array(tenths) / 10, size and np.arange(len(tenths)) < size
    result = permutation_test(column.astype(dtype), later, statistic, tail, backend=backend)
    assert result.exact
    assert result.pvalue[0] == pytest.approx(enumerated(column, later, statistic, tail))


@seeded
@given(
    n=st.integers(24, 200),
    p=st.integers(1, 70),
    share=st.sampled_from([None, 0.2, 0.5, 0.7]),
    shape=st.sampled_from(["standard_normal", "standard_cauchy", "standard_exponential"]),
    statistic=st.sampled_from(STATISTICS),
    tail=st.sampled_from(TAILS),
    seed=st.integers(0, 99),
)
def test_the_table_kernel_equals_float64(n, p, share, shape, statistic, tail, seed):
    rng = np.random.default_rng(seed)
    X = getattr(rng, shape)((n, p)) * rng.lognormal(size=p)
    groups = share and rng.permutation(np.arange(n) < share * n)
    result = permutation_test(X, groups, statistic, tail, 60, seed, "cpu")
    expected = in_float64(X, groups, statistic, tail, 60, seed)
    assert_equals(result, *expected)
    if share and statistic == "welch":
        with (
            patch.object(_api, "examine", return_value=Spreads(pooled=True)),
            patch.object(_pvalues, "_where_some_may", unshrunk),
        ):
            result = permutation_test(X, groups, statistic, tail, 60, seed, "cpu")
        pooled = np.maximum(expected[1], in_float64(X, groups, "t", tail, 60, seed)[2])
        assert_equals(result, *expected[:2], pooled)


@pytest.mark.parametrize("statistic", STATISTICS)
@pytest.mark.parametrize("signs", [False, True])
def test_every_backend_equals_float64_with_blocks(backend, statistic, signs):
    rng = np.random.default_rng(1)
    X, blocks = rng.normal(size=(130, 45)), rng.integers(0, 14, 130)
    groups = None if signs else rng.random(130) < 0.7
    result = permutation_test(X, groups, statistic, "less", 150, 3, backend, blocks=blocks)
    expected = in_float64(X, groups, statistic, "less", 150, 3, blocks)
    assert_equals(result, *expected)


def test_float32_differs_from_float64_only_by_near_ties(backend):
    X, groups = (
        np.random.default_rng(2).standard_normal((3000, 40), np.float32),
        np.arange(3000) % 2,
    )
    result = permutation_test(X, groups, "mean_diff", n_resamples=500, backend=backend)
    _, raw, _ = in_float64(X, groups, "mean_diff", "two-sided", 500, 0)
    assert np.abs(result.pvalue - raw).max() < 1.5 / 501
    assert (result.pvalue == raw).mean() > 0.85


def test_exact_within_blocks(backend):
    column, later = [1, 4, 2, 9, 12, 10, 11, 0.5], np.array([0, 1, 0, 0, 1, 1, 0, 1])
    blocks = list("aaabbbbc")
    result = permutation_test(column, later, "mean_diff", blocks=blocks, backend=backend)
    assert result.n_resamples == 3 * 6
    assert result.pvalue[0] == pytest.approx(enumerated(column, later, blocks=blocks))


def test_paired_data_flips_the_signs_of_differences(backend):
    before, after = [10.1, 20.2, 30.3, 40.0, 5.5], [10.3, 20.1, 30.6, 40.4, 5.6]
    expected = enumerated([0.2, -0.1, 0.3, 0.4, 0.1], None, "t")
    labels = ["1 before"] * 5 + ["2 after"] * 5
    by_order = permutation_test(before + after, labels, "t", paired=True, backend=backend)
    by_name = permutation_test(
        before + after[::-1], labels, "t", paired=True, blocks=list("abcdeedcba"), backend=backend
    )
    assert by_order.pvalue[0] == by_name.pvalue[0] == expected
    assert by_name.statistic[0] == pytest.approx(stats.ttest_rel(after, before).statistic)


def test_each_design_has_its_default_statistic_beside_the_difference():
    X, later = np.random.default_rng(5).normal(size=(20, 3)), np.arange(20) >= 10
    a, b = X[:10], X[10:]
    for found, statistic, difference in [
        (
            permutation_test(X[3:], later[3:]),
            stats.ttest_ind(b, a[3:], equal_var=False)[0],
            b.mean(0) - a[3:].mean(0),
        ),
        (permutation_test(X, later, paired=True), stats.ttest_rel(b, a)[0], (b - a).mean(0)),
        (permutation_test(X), X.mean(0), X.mean(0)),
    ]:
        np.testing.assert_allclose(found.to_frame().iloc[:, [0, -1]].T, [statistic, difference])


def test_fdr_is_benjamini_hochberg():
    X = np.random.default_rng(3).normal(np.linspace(0, 1, 30), size=(25, 30))
    result = permutation_test(X, n_resamples=999)
    np.testing.assert_allclose(result.pvalue_fdr, stats.false_discovery_control(result.pvalue))


@pytest.mark.parametrize("groups", [None, np.arange(45) < 10])
def test_null_p_values_are_uniform(groups):
    rng = np.random.default_rng(4)
    results = [
        permutation_test(rng.laplace(size=(45, 8)), groups, "welch", n_resamples=19, seed=seed)
        for seed in range(400)
    ]
    raw = np.rint([20 * result.pvalue[0] for result in results]).astype(int)
    least = np.rint([20 * result.pvalue_fwer.min() for result in results]).astype(int)
    for ranks in (raw, least):
        assert stats.chisquare(np.bincount(ranks, minlength=21)[1:]).pvalue > 0.001
