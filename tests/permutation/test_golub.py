"""Golub's leukaemia data, against what Bioconductor's multtest found in it."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from helpers.permutation import _api, _spreads, permutation_test

THEIR_RESAMPLES = 10_000


@pytest.mark.parametrize("backend", ["auto", "cpu", "numpy", "jax"])
def test_the_statistics_and_the_p_values_are_multtests(shared, backend, monkeypatch):
    monkeypatch.setattr(_api, "examine", lambda *_: _spreads.Spreads())  # multtest has no such step
    folder = shared / "formats/expression"
    golub = pd.read_csv(folder / "golub_write_table.txt", sep=" ")
    theirs = pd.read_csv(folder / "golub_maxT_multtest.csv").sort_values("index")
    ours = permutation_test(golub, "class", n_resamples=19_999, backend=backend)
    np.testing.assert_allclose(ours.statistic, theirs.teststat, atol=1e-5)

    def sampling_error(p):
        return np.sqrt((p * (1 - p) + 1e-4) * (1 / THEIR_RESAMPLES + 1 / ours.n_resamples))

    raw = theirs.rawp.to_numpy()
    assert (np.abs(ours.pvalue - raw) < 5 * sampling_error((raw + ours.pvalue) / 2)).all()

    # Their max-T steps down and ours does not, so ours may be a little higher. Only a gene that
    # they put within sampling error of 5% may be called otherwise.
    adjusted = theirs.adjp.to_numpy()
    called, by_them = ours.pvalue_fwer <= 0.05, adjusted <= 0.05
    is_clear = np.abs(adjusted - 0.05) > 3 * sampling_error(0.05)
    assert by_them.sum() == 91
    assert (by_them & is_clear).sum() > 80
    np.testing.assert_array_equal(called[is_clear], by_them[is_clear])
    assert (
        np.abs(ours.pvalue_fwer - adjusted)[by_them] < 4 * sampling_error(adjusted[by_them])
    ).all()


def test_allowing_for_unequal_spreads_only_takes_away_its_weakest_calls(shared):
    folder = shared / "formats/expression"
    theirs = pd.read_csv(folder / "golub_maxT_multtest.csv").sort_values("index")
    ours = permutation_test(pd.read_csv(folder / "golub_write_table.txt", sep=" "), "class")
    called = ours.pvalue_fwer <= 0.05
    assert ours.spreads_differ
    np.testing.assert_allclose(ours.pvalue, theirs.rawp, atol=0.03)
    assert called[theirs.adjp <= 0.02].all()
    assert (theirs.adjp[called] <= 0.055).all()


def test_by_enumeration_ours_errs_less_than_max_t_where_the_spreads_differ():
    """Every split of 5 against 9 samples is listed, in studies with no difference of the means."""
    rng, groups = np.random.default_rng(0), np.arange(14) < 5
    splits = np.array([np.isin(range(14), rows) for rows in combinations(range(14), 5)])

    def max_t(X):
        (mean1, error1), (mean0, error0) = (
            (w @ X / size, (w @ X**2 / size - (w @ X / size) ** 2) / (size - 1))
            for w, size in ((1.0 * splits, 5), (1.0 - splits, 9))
        )
        t = np.abs(mean1 - mean0) / np.sqrt(error1 + error0)
        return np.mean(t.max(axis=1)[:, None] >= t[0] - 1e-9, axis=0)

    X = rng.normal(size=(14, 1))
    np.testing.assert_allclose(permutation_test(X, groups).pvalue_fwer, max_t(X))

    false_calls = np.zeros(2)
    for _ in range(60):
        X = rng.normal(size=(14, 200)) * np.where(groups, 3, 1)[:, None]
        ours, theirs = permutation_test(X, groups).pvalue_fwer, max_t(X)
        assert (ours >= theirs - 1e-12).all()
        false_calls += ours.min() <= 0.05, theirs.min() <= 0.05
    assert false_calls[0] <= 6
    assert false_calls[1] >= 20
