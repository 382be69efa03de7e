"""Golub's leukaemia data, against what Bioconductor's multtest found in it."""

import numpy as np
import pandas as pd
import pytest

from helpers.permutation import permutation_test

THEIR_RESAMPLES = 10_000


@pytest.mark.parametrize("backend", ["auto", "cpu", "numpy", "jax"])
def test_the_statistics_and_the_family_wise_calls_are_multtests(shared, backend):
    folder = shared / "formats/expression"
    golub = pd.read_csv(folder / "golub_write_table.txt", sep=" ")
    theirs = pd.read_csv(folder / "golub_maxT_multtest.csv").sort_values("index")
    ours = permutation_test(golub, "class", "welch", n_resamples=19_999, backend=backend)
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
