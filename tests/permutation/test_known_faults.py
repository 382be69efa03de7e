"""Ways in which other permutation tests have gone wrong."""

import numpy as np
import pytest
from oracles import enumerated

from helpers.permutation import permutation_test
from helpers.permutation._stream import Stream

from memory import extra_bytes

RNG = np.random.default_rng


def two_groups(earlier, later, dtype=float, **options):
    labels = [0] * len(earlier) + [1] * len(later)
    return permutation_test(
        np.array([*earlier, *later], dtype), labels, **{"statistic": "mean_diff"} | options
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_rounding_does_not_split_a_tie(backend, dtype):
    result = two_groups([0.3, 0.0], [0.1, 0.2], dtype, alternative="greater", backend=backend)
    assert result.exact
    assert result.pvalue == pytest.approx(4 / 6)


def test_ties_count(backend):
    assert two_groups([3, 5, 0], [4, 0, 1], backend=backend).pvalue == pytest.approx(16 / 20)


@pytest.mark.parametrize("statistic", ["mean_diff", "t", "welch"])
@pytest.mark.parametrize("last", [9, 1])
def test_p_is_one_where_every_permutation_ties(backend, statistic, last):
    assert two_groups([1] * 4, [1, 1, 1, last], statistic=statistic, backend=backend).pvalue == 1


def test_two_sided_compares_absolute_values_in_unequal_groups(backend):
    assert two_groups([0, 0, 9], [0, 1, 1, 2, 0], backend=backend).pvalue == pytest.approx(25 / 56)


def test_one_resample_gives_a_half_or_one(backend):
    X = RNG(0).normal(size=(30, 50))
    result = permutation_test(X, np.arange(30) % 2, n_resamples=1, backend=backend, threads=8)
    assert set(result.pvalue) == {0.5, 1.0}


@pytest.mark.parametrize("alternative", ["two-sided", "less"])
@pytest.mark.parametrize("spoiler", [0.1, np.inf])
def test_a_constant_or_broken_column_leaves_the_others_alone(
    backend, alternative, spoiler, recwarn
):
    X, groups = RNG(1).normal(size=(25, 4)), np.arange(25) < 9
    options = {
        "statistic": "welch",
        "alternative": alternative,
        "n_resamples": 300,
        "backend": backend,
    }
    spoilt = np.c_[np.full(25, 0.1), X, np.full(25, 0.1)]
    spoilt[3, [0, -1]] = spoiler
    alone, beside = (permutation_test(x, groups, **options).to_frame() for x in (X, spoilt))
    np.testing.assert_array_equal(beside[1:-1], alone)
    np.testing.assert_array_equal(
        beside.iloc[0], [0, 1, 1, 1, 0] if spoiler == 0.1 else [np.nan] * 5
    )
    assert len(recwarn) == (spoiler != 0.1)


def test_the_tail_matters_in_a_test_of_signs(backend):
    tails = {"greater": 2 / 32, "two-sided": 4 / 32, "less": 1}
    for tail, expected in tails.items():
        assert permutation_test(np.arange(5.0), None, "t", tail, backend=backend).pvalue == expected


@pytest.mark.parametrize("n", [30, 101])
@pytest.mark.parametrize("dtype", [np.float32, np.int64])
def test_counts_agree_with_integer_arithmetic(backend, n, dtype):
    X, later = RNG(n).poisson(0.3, (n, 200)), np.arange(n) < n // 2
    rows = Stream.of(np.array([0, n]), np.array([n // 2]), 499, 0).rows(0, 499).astype(int)
    observed, null = (abs(n * (w @ X) - n // 2 * X.sum(0)) for w in (later, rows))
    result = permutation_test(X.astype(dtype), later, "mean_diff", n_resamples=499, backend=backend)
    np.testing.assert_array_equal(result.pvalue, (1 + (null >= observed).sum(0)) / 500)


@pytest.mark.parametrize(("dtype", "offset"), [(np.float32, 2**20), (np.float64, 1e12)])
@pytest.mark.parametrize("statistic", ["mean_diff", "welch"])
def test_a_large_common_offset_changes_nothing(backend, dtype, offset, statistic):
    X, groups = (RNG(2).integers(0, 64, (41, 20)) / 8).astype(dtype), np.arange(41) < 12
    near, far = (
        permutation_test(x, groups, statistic, n_resamples=499, backend=backend)
        for x in (X, X + offset)
    )
    np.testing.assert_allclose(far.statistic, near.statistic, rtol=1e-9)
    np.testing.assert_array_equal(far.pvalue, near.pvalue)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_the_unit_changes_nothing(backend, scale):
    X, groups = RNG(3).normal(size=(20, 5)), np.arange(20) % 2
    plain, scaled = (
        permutation_test(x, groups, "t", n_resamples=199, backend=backend) for x in (X, X * scale)
    )
    np.testing.assert_allclose(scaled.to_frame() / [1, 1, 1, 1, scale], plain.to_frame())


def test_an_outlier_does_not_drown_the_other_values(backend):
    column, later = [1e6, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7], np.arange(8) % 2 == 0
    assert permutation_test(column, later, "mean_diff", backend=backend).pvalue == enumerated(
        column, later
    )


def test_backend_batch_and_threads_do_not_change_a_result():
    X, groups = RNG(4).normal(size=(70, 90)), np.arange(70) % 3 == 0
    settings = [("cpu", None, 1), ("cpu", 7, 3), ("numpy", 33, 2), ("jax", 64, 1), ("jax", None, 2)]
    first, *others = (
        permutation_test(
            X, groups, "t", n_resamples=250, backend=backend, batch_size=size, threads=threads
        ).to_frame()
        for backend, size, threads in settings
    )
    assert all(other.equals(first) for other in others)
    assert not permutation_test(X, groups, "t", n_resamples=250, seed=1).to_frame().equals(first)


def test_many_samples_do_not_overflow_the_number_of_sign_flips(backend):
    result = permutation_test(RNG(5).normal(1, 1, 72), n_resamples=99, backend=backend)
    assert (result.exact, result.pvalue[0]) == (False, 0.01)


def test_memory_does_not_grow_with_resamples_times_features():
    X, groups = RNG(6).standard_normal((40, 20_000), np.float32), np.arange(40) % 2
    permutation_test(X[:, :40], groups, backend="cpu")
    # The null statistics would take 4 GB.
    assert (
        extra_bytes(lambda: permutation_test(X, groups, n_resamples=50_000, backend="cpu")) < 2**27
    )
