"""The timed baseline gets BLAS at full strength, and a run that did not says so."""

from types import SimpleNamespace

import numpy as np
import pytest

from breakeven.harness import Experiment, child
from helpers.permutation import permutation_test
from helpers.system import processes
from helpers.system.stages import Stages
from notebooks.permutation import blas, rig

PINNED = {"OPENBLAS_CORETYPE": "Haswell", "OPENBLAS_L2_SIZE": "1048576"}


@pytest.mark.parametrize(("keep", "expected"), [("", {}), ("1", PINNED)])
def test_only_the_measuring_process_loses_the_hosts_choice(monkeypatch, tmp_path, keep, expected):
    def not_started(command, env, **_):
        raise child.CallError("error", repr({name: env[name] for name in PINNED if name in env}))

    shapes = [{"n": 40, "p": 1, "resamples": 1}]
    experiment = Experiment("permutation-benchmark", tmp_path, shapes=shapes, repeats=1, seed=0)
    monkeypatch.setattr(processes.os, "environ", PINNED | {"BREAKEVEN_KEEP_BLAS": keep})
    monkeypatch.setattr(processes.subprocess, "Popen", not_started)
    experiment.let_blas_choose()
    with pytest.raises(child.CallError) as raised:
        experiment.run(print)
    assert str(raised.value) == repr(expected)
    experiment.set_aside_cores()
    assert list(experiment.sweep(print, [{}], fresh={}).detail) == [repr(expected)]
    assert list(experiment.once(print).detail) == [repr(expected)]
    assert PINNED.items() <= processes.os.environ.items()


@pytest.mark.parametrize(
    ("kernel", "vectors", "is_narrower"),
    [
        ("Haswell", "AVX-512", True),
        ("Nehalem", "AVX2", True),
        ("Haswell", "AVX2", False),
        ("SkylakeX", "AVX-512", False),
        ("libmkl_rt", "AVX-512", False),
        ("armv8", "SVE", False),
    ],
)
def test_a_kernel_narrower_than_the_cpu_gets_a_warning(kernel, vectors, is_narrower):
    seen = {f"blas {kernel}": 2, "affinity": 2}
    record = SimpleNamespace(threads_seen=seen, machine=SimpleNamespace(vectors=vectors))
    assert kernel in blas.told(record)
    assert ("our speedup is overstated" in blas.warning(record)) == is_narrower


def test_the_bare_product_counts_its_work_and_is_checked():
    product = rig.BareProduct(rig.problem(50, 20, 200, seed=1))
    assert product.flop == 2 * 50 * 20 * 200
    assert product.check(product(None)).startswith("pass")
    assert product.check(product(None) + 1) == "fail"


@pytest.mark.parametrize("statistic", ["t", "welch"])
def test_a_profiled_call_names_its_steps_and_gives_the_same(statistic):
    X, stages = np.random.default_rng(0).normal(size=(70, 90)), Stages()
    plain, profiled = (
        permutation_test(X, np.arange(70) < 20, statistic, backend="cpu", _stages=each).to_frame()
        for each in (None, stages)
    )
    assert profiled.equals(plain)
    assert set(stages.seconds) >= {"copy", "quantise", "sums", "screen"}
