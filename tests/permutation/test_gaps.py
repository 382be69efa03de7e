"""A column with missing values is tested on the samples that have it."""

from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import enumerated
from scipy import stats

from helpers.permutation import _spread_check, permutation_test
from helpers.permutation.permutations import permutations

RNG = np.random.default_rng
TURNS = {"two-sided": np.abs, "greater": np.positive, "less": np.negative}


def holed(n, p, share=0.4, missing=(0.05, 0.3), seed=0):
    """The first column is whole."""
    rng = RNG(seed)
    groups = rng.permutation(np.arange(n) < share * n).astype(int)
    X = rng.exponential(size=(n, p)) * rng.lognormal(size=p) + 3 * (np.arange(p) % 2)
    X[:, 1:][rng.random((n, p - 1)) < np.array(missing)[groups, None]] = np.nan
    return X, groups


def scores(x, rows, statistic):
    a, b = (np.array([x[row == label] for row in rows]) for label in (0, 1))
    if statistic == "mean_diff":
        return b.mean(1) - a.mean(1)
    return stats.ttest_ind(b, a, axis=1, equal_var=statistic == "t").statistic


@settings(deadline=None, derandomize=True, database=None, max_examples=40)
@given(
    n=st.integers(40, 150),
    share=st.sampled_from([0.3, 0.5]),
    statistic=st.sampled_from(["mean_diff", "t", "welch"]),
    tail=st.sampled_from(list(TURNS)),
    blocks=st.sampled_from([None, 2, 11]),
    whole=st.booleans(),
    seed=st.integers(0, 99),
)
def test_counts_are_those_of_each_columns_own_permutations(
    n, share, statistic, tail, blocks, whole, seed
):
    X, groups = holed(n - n % 2, 35, share, seed=seed)
    X, blocks = np.rint(4 * X) if whole else X, blocks and RNG(seed).integers(blocks, size=len(X))
    options = {"blocks": blocks, "batch_size": 50}
    with patch.object(_spread_check, "_stands_out", return_value=False):  # by chance, spreads may
        kernel, product = (
            permutation_test(X, groups, statistic, tail, 80, seed, name, **options)
            for name in ("cpu", "numpy")
        )
    pd.testing.assert_frame_equal(kernel.to_frame(), product.to_frame())
    for j in (0, 1, 18, 34):
        present = ~np.isnan(X[:, j])
        if np.ptp(X[present, j]) == 0:
            continue
        (rows,) = permutations(groups, 80, seed, 80, blocks=blocks, present=present)
        assert (rows.sum(axis=1) == groups[present].sum()).all()
        observed, *null = scores(X[present, j], np.vstack([groups, rows])[:, present], statistic)
        reached = np.sum(TURNS[tail](null) >= TURNS[tail](observed) - 1e-9)
        assert (kernel.statistic[j], kernel.pvalue[j]) == pytest.approx(
            (observed, (1 + reached) / 81)
        )


def test_every_subset_of_the_samples_that_are_present_is_equally_likely():
    groups, present = np.arange(30) < 12, np.isin(np.arange(30), [0, 1, 2, 3, 20, 29])
    (rows,) = permutations(groups, 9000, 0, 9000, present=present)
    counts = np.unique(rows, axis=0, return_counts=True)[1]
    assert len(counts) == 15
    assert stats.chisquare(counts).pvalue > 0.001


@pytest.mark.parametrize("statistic", ["mean_diff", "t", "welch"])
@pytest.mark.parametrize("blocks", [None, np.arange(10) % 2])
def test_a_small_study_is_enumerated_as_if_the_sample_were_not_there(backend, statistic, blocks):
    X, later = RNG(1).integers(0, 9, (10, 4)) / 10, np.arange(10) >= 5
    X[0, 1] = X[[1, 2, 7], 2] = X[[8, 9], 3] = np.nan
    found = permutation_test(X, later, statistic, backend=backend, blocks=blocks)
    assert found.exact
    for j, kept in enumerate(~np.isnan(X.T)):
        its_blocks = None if blocks is None else blocks[kept]
        expected = enumerated(X[kept, j], later[kept], statistic, blocks=its_blocks)
        assert found.pvalue[j] == pytest.approx(expected)


@pytest.mark.parametrize("n", [16, 80])
def test_a_pair_with_a_gap_is_left_out_of_that_feature(backend, n):
    X, after = RNG(2).normal(size=(n, 3)), np.arange(n) % 2
    X[[0, 5], 1] = np.nan
    found = permutation_test(X, after, paired=True, backend=backend)
    alone = permutation_test(np.delete(X[:, 1], [0, 1, 4, 5]), after[4:], paired=True)
    assert found.statistic[1] == pytest.approx(alone.statistic[0])
    assert found.difference[1] == pytest.approx(alone.difference[0])
    assert found.pvalue[1] == pytest.approx(alone.pvalue[0], abs=1e-12 if found.exact else 0.03)


@pytest.mark.parametrize("older_by", [0.5, 4])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_with_covariates_it_is_the_linear_model_of_those_samples(backend, older_by, dtype):
    X, groups = holed(90, 20)
    Z = pd.DataFrame({"age": RNG(1).normal(older_by * groups), "site": np.arange(90) % 3 == 0})
    X = (X + Z.age.to_numpy()[:, None]).astype(dtype)
    X[Z.site, 5] = np.nan  # so its term drops out
    found = permutation_test(X, groups, covariates=Z, n_resamples=1999, backend=backend)
    assert ("were permuted" in found.notes[0]) == (older_by == 4)
    for j, x in enumerate(X.T.astype(float)):
        model = np.c_[groups, np.ones(90), Z.age if j == 5 else Z.astype(float)]
        fit = sm.OLS(x, model, missing="drop").fit()
        ours = found.statistic[j], found.difference[j]
        assert ours == pytest.approx((fit.tvalues[0], fit.params[0]), rel=1e-4, abs=1e-5)
        assert found.pvalue[j] == pytest.approx(fit.pvalues[0], abs=0.1)


def test_gaps_in_other_columns_change_no_statistic_or_raw_p_value(backend):
    X, groups = holed(60, 40)
    X[:, ::3] = RNG(5).normal(size=(60, 14))
    beside, alone = (
        permutation_test(x, groups, n_resamples=300, backend=backend) for x in (X, X[:, ::3])
    )
    np.testing.assert_array_equal(beside.to_frame().iloc[::3, :2], alone.to_frame().iloc[:, :2])
    assert f"26 of the features have missing values, {np.isnan(X).sum()} in all" in beside.notes[0]


def test_a_feature_needs_two_values_in_each_group():
    X, groups = RNG(3).normal(size=(12, 4)), np.arange(12) % 2
    X[4::2, 1] = X[2::2, 2] = X[:, 3] = np.nan
    with pytest.warns(RuntimeWarning, match="2 of the features had too few.*: 2, 3.*2 in each"):
        found = permutation_test(X, groups).to_frame()
    assert found.isna().sum(axis=1).tolist() == [0, 0, 5, 5]


def test_features_with_few_values_do_not_hide_a_clear_effect_in_a_whole_one():
    rng, groups = RNG(4), np.arange(40) % 2
    X = rng.normal(size=(40, 300))
    X[6:, 150:] = np.nan
    X[:, 0] = rng.normal(size=20).repeat(2) + 1.6 * groups
    among_whole = permutation_test(X[:, :150], groups).pvalue_fwer[0]
    assert permutation_test(X, groups).pvalue_fwer[0] < 2 * among_whole < 0.05


@pytest.mark.filterwarnings("ignore:.*too few")
@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("older_by", [0, 2])
def test_nor_do_they_with_a_covariate(paired, older_by):
    rng, groups = RNG(6), np.arange(24) % 2
    X, age = rng.normal(size=(24, 200)), rng.normal(older_by * groups)
    X[:, 100:][rng.random((24, 100)) < 0.45] = np.nan
    X[:, 0] += 4 * groups
    among_whole, among_all = (
        permutation_test(x, groups, paired=paired, covariates=age).pvalue_fwer[0]
        for x in (X[:, :100], X)
    )
    assert among_all < 2.5 * among_whole < 0.15


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("older_by", [0, 4])
def test_a_sparse_columns_p_value_is_that_of_refitting_every_permutation(dtype, older_by):
    rng, groups = RNG(7), np.arange(60) % 2
    x, age = rng.normal(groups / 2).astype(dtype), rng.normal(older_by * groups)
    x[12:] = np.nan
    found = permutation_test(x, groups, n_resamples=2000, covariates=age)
    (rows,) = permutations(groups, 2000, 0, 2000, covariates=age, present=~np.isnan(x))
    both = np.vstack([x[:12], groups[:12], rows[:, :12]]).T
    model = np.c_[np.ones(12), age[:12]]
    observed, *null = np.abs(np.corrcoef((both - model @ np.linalg.pinv(model) @ both).T)[0, 1:])
    near_ties = 0.001 if dtype == np.float32 else 1e-9
    expected = (1 + np.sum(null >= observed - 1e-9)) / 2001
    assert found.pvalue[0] == pytest.approx(expected, abs=near_ties)
