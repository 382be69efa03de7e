import numpy as np
import psutil
import pytest

from helpers.permutation import _jax, permutation_test
from helpers.system.machine import gpu_name
from notebooks.permutation import rig

needs_gpu = pytest.mark.skipif(not gpu_name(), reason="JAX sees no GPU")


@pytest.mark.parametrize("statistic", ["mean_diff", "welch"])
@pytest.mark.parametrize("one_sample", [False, True])
def test_the_product_for_tensor_cores_keeps_ties(monkeypatch, statistic, one_sample):
    monkeypatch.setattr(_jax, "_splits", lambda *_: True)
    rng = np.random.default_rng(0)
    X = (rng.poisson(0.3, (3000, 40)) * rng.choice([-1, 1], (3000, 1))).astype(np.float32)
    groups = None if one_sample else np.arange(3000) < 1000
    ours = permutation_test(X, groups, statistic, n_resamples=500, backend="jax")
    exact = permutation_test(X.astype(float), groups, statistic, n_resamples=500, backend="numpy")
    allowed = 2 / 501 if statistic == "welch" and not one_sample else 0  # its near ties are dense
    assert np.abs(ours.pvalue - exact.pvalue).max() <= allowed + 1e-12


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("paired", [False, True])
def test_tiles_and_bands_that_do_not_divide_the_matrix(monkeypatch, dtype, paired):
    monkeypatch.setattr(_jax, "_TILE_BYTES", 60 * 8 * 5)
    monkeypatch.setattr(_jax, "_BAND_BYTES", 1)
    X, groups = np.random.default_rng(1).poisson(3, (60, 23)).astype(dtype), np.arange(60) % 2
    ours, dense = (
        permutation_test(X, groups, "t", n_resamples=300, backend=name, paired=paired, threads=7)
        for name in ("jax", "numpy")
    )
    assert np.array_equal(ours.pvalue, dense.pvalue)
    assert np.array_equal(ours.pvalue_fwer, dense.pvalue_fwer)


@needs_gpu
@pytest.mark.skipif(psutil.virtual_memory().available < 2**35, reason="needs 32 GiB")
def test_the_two_published_out_of_memory_cells_run():
    job = rig.problem(5000, 10_000, 0, seed=0)
    job = job._replace(X=np.tile(job.X, 50))
    for resamples in (10_000, 50_000):
        job = job._replace(resamples=resamples)
        assert rig.Oracle(job).check(rig.ours(job, "jax")(None)).startswith("pass")
