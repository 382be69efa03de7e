import numpy as np
import pytest
from scipy import stats

from helpers.permutation._jax import plan
from helpers.permutation._stream import Stream


def stream(sizes, marks, wanted, seed=0):
    edges = np.r_[0, np.cumsum(sizes)]
    return Stream.of(edges, None if marks is None else np.array(marks), wanted, seed)


def test_a_row_depends_on_its_number_alone():
    drawn = stream([200], [70], 100)
    np.testing.assert_array_equal(drawn.rows(37, 20), drawn.rows(0, 100)[37:57])


def test_draws_are_distinct_and_keep_each_blocks_count():
    rows = stream([30, 70, 1, 40], [10, 69, 0, 3], 2000).rows(0, 2000)
    assert len(np.unique(rows, axis=0)) == 2000
    assert (np.add.reduceat(rows, [0, 30, 100, 101], axis=1) == [10, 69, 0, 3]).all()


@pytest.mark.parametrize("marked", [1, 3, 4])
def test_every_subset_is_equally_likely(marked):
    rows = stream([60, 8], [30, marked], 30_000).rows(0, 30_000)[:, 60:]  # straddles two words
    _, counts = np.unique(rows, axis=0, return_counts=True)
    assert len(counts) == {1: 8, 3: 56, 4: 70}[marked]
    assert stats.chisquare(counts).pvalue > 0.001


@pytest.mark.parametrize(("marks", "distinct"), [([2, 1], 10 * 3), (None, 4)])
def test_an_exact_stream_holds_every_permutation_once(marks, distinct):
    exact = stream([5, 3], marks, distinct)
    assert exact.exact
    assert len(np.unique(exact.rows(0, exact.length), axis=0)) == distinct
    assert not stream([5, 3], marks, distinct - 1).exact


@pytest.mark.parametrize("resamples", [10_000, 50_000])
@pytest.mark.parametrize("free", [2**31, 2**36])
def test_the_cells_that_ran_out_of_memory_are_tiled_to_fit(resamples, free):
    batch, width = plan(5000, 500_000, resamples, 4, free, None)
    assert min(batch, width) > 1000
    assert 4 * (5000 * batch + 4 * 5000 * width + 4 * batch * width) <= free
