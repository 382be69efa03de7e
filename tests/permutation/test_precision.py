"""Columns in which a few huge values leave too few digits for the others."""

import warnings

import numpy as np
import pandas as pd
import pytest

from helpers.permutation import permutation_test


def coded(n, code, count):
    """A shifted column with codes for missing values, beside two plain ones."""
    groups, X = np.arange(n) % 2, np.random.default_rng(0).normal(size=(n, 3))
    X[:, 1] += 0.5 * groups
    X[1 : 2 * count : 2, 1] = code
    X[2 : 2 * count : 2, 1] = code
    return X.astype(np.float32), groups


@pytest.mark.parametrize("backend", ["cpu", "numpy", "jax"])
@pytest.mark.parametrize(
    ("n", "code", "count", "options"),
    [
        (1000, 9999999, 1, {}),
        (1000, -9999, 3, {"statistic": "t", "alternative": "less"}),
        (101, 1234567.5, 1, {"statistic": "welch"}),
        (400, 9999999, 100, {}),
        (200, 9999999, 1, {"paired": True}),
    ],
)
def test_float32_gives_what_the_same_values_give_in_float64(backend, n, code, count, options):
    X, groups = coded(n, code, count)
    with warnings.catch_warnings(action="error"):
        narrow, wide = (
            permutation_test(
                x, groups, n_resamples=999, backend=backend, **{"statistic": "mean_diff"} | options
            ).to_frame()
            for x in (X, X.astype(float))
        )
    pd.testing.assert_frame_equal(narrow, wide, atol=0.0021, rtol=1e-5)


def test_one_code_does_not_hide_a_clear_shift():
    assert permutation_test(*coded(1000, 9999999, 1)).pvalue[1] == 0.0001


def test_ties_among_the_small_values_still_count():
    x = np.array([0.1, 0.2, 0.3, 0.0, 0.4, 0.7, 0.5, 0.6, 0.8, 99999])
    groups = [1, 1, 0, 0, 0, 1, 0, 1, 0, 1]
    whole = permutation_test(np.rint(10 * x), groups).pvalue
    assert permutation_test(x.astype(np.float32), groups).pvalue == whole


def test_a_code_too_huge_for_float64_gets_a_warning():
    with pytest.warns(RuntimeWarning, match="1 of the features had values so huge.*: 1\\."):
        permutation_test(*coded(100, 9.96921e36, 1))


def test_an_ordered_categorical_gives_the_direction_however_it_comes():
    labels = pd.Categorical(["pre", "post"] * 3, ["never", "pre", "post"], ordered=True)
    frame = pd.DataFrame({"x": [0, 1.0] * 3})
    for groups in (labels, pd.Series(labels), pd.Series(labels)[::-1], pd.CategoricalIndex(labels)):
        assert permutation_test(frame, groups).difference == [1]
        assert permutation_test(frame, groups, paired=True).difference == [1]
    assert permutation_test(frame, labels.as_unordered()).difference == [-1]


def test_a_column_of_ids_gets_a_warning():
    frame = pd.DataFrame({"SubjID": [4, 9, 2, 7], "x": [1, 2, 3, 4], "arm": list("aabb")})
    with pytest.warns(UserWarning, match="'SubjID' may hold ids"):
        permutation_test(frame, "arm")
