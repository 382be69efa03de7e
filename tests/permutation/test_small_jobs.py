"""A small job runs without Numba, gives the same results, and any job ends at once on Ctrl-C."""

import hashlib
import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from helpers.permutation import _backends, permutation_test
from helpers.permutation._stream import Stream

EXAMPLE = Path(__file__).parents[2] / "examples/samples.csv"
COMMAND = "from breakeven.commands.cli import app; app()"


@pytest.fixture
def uncompiled(monkeypatch):
    monkeypatch.setattr(_backends, "_spent_s", 0.0)


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize(
    ("sizes", "marks", "digest"),
    [
        ([20], [10], "69e053dd88f5"),
        ([200], [37], "b2a6eb613a1c"),
        ([30, 70, 1, 40, 3], [10, 69, 0, 3, 3], "9e7566667053"),
        ([7, 5], [3, 1], "48b882755ab5"),
        ([1] * 130, None, "eda239c5160c"),
        ([3] * 70, None, "291db66dc50e"),
        ([40, 1, 90], None, "0898d17b98d5"),
    ],
)
def test_a_seed_gives_the_released_permutations(compiled, sizes, marks, digest):
    stream = Stream.of(np.r_[0, np.cumsum(sizes)], marks and np.array(marks), 500, seed=7)
    bits = replace(stream, compiled=compiled).bits(2, stream.length - 2)
    assert hashlib.sha256(bits.tobytes()).hexdigest()[:12] == digest


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"statistic": "mean_diff"},
        {"statistic": "welch", "groups": np.arange(60) < 21, "alternative": "less"},
        {"statistic": "t", "blocks": np.arange(60) % 7},
        {"groups": None},
        {"paired": True},
        {"covariates": np.sin(np.arange(120)).reshape(60, 2) ** 3},
        {"covariates": np.sin(np.arange(60)), "paired": True},
    ],
)
def test_plain_numpy_gives_what_the_kernel_gives(uncompiled, dtype, options):
    rng = np.random.default_rng(0)
    X = np.c_[
        rng.normal(size=(60, 40)), rng.poisson(1, (60, 9)), rng.integers(5, size=(60, 9)) / 10
    ]
    X[:, 0], X[5, 2], X[7, 3] = 0.1, np.inf, 9999999
    X[:, 4] += 1e5
    arguments = {"X": X.astype(dtype), "groups": np.arange(60) % 2, "n_resamples": 999} | options
    small, kernel = (permutation_test(**arguments, backend=name) for name in ("auto", "cpu"))
    assert (small.backend, _backends._spent_s > 0) == ("cpu", True)
    pd.testing.assert_frame_equal(small.to_frame(), kernel.to_frame(), check_exact=True)


def test_a_process_that_does_many_small_jobs_turns_to_the_kernel(uncompiled, monkeypatch):
    monkeypatch.setattr(_backends, "_ALLOWANCE_S", 1e-9)
    spent = []
    for _ in range(2):
        permutation_test([1, 2, 3, 4], [0, 0, 1, 1])
        spent.append(_backends._spent_s)
    assert 0 < spent[0] == spent[1]


@pytest.mark.parametrize("more", [[], ["--adjust", "sepal length (cm)"]])
def test_the_example_imports_no_compiler(more):
    command = [sys.executable, "-X", "importtime", "-c", COMMAND, "permute", EXAMPLE]
    done = subprocess.run([*command, "--group", "variety", *more], capture_output=True, text=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, "pandas" in imported) == (0, True)
    assert imported.isdisjoint({"numba", "llvmlite", "jax", "scipy"})


def test_ctrl_c_does_not_wait_for_a_thread_that_is_compiling():
    never_ends = (
        "import signal, threading; from helpers.permutation._loops import panels\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "panels.moments = lambda *_: (print('busy', flush=True), threading.Event().wait(120))\n"
    )
    options = ["permute", EXAMPLE, "--group", "variety", "--backend", "cpu"]
    with subprocess.Popen(
        [sys.executable, "-c", never_ends + COMMAND, *options],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as process:
        try:
            assert process.stdout.readline() == b"busy\n"
            os.kill(process.pid, signal.SIGINT)
            said = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert (process.returncode, b"Traceback" in said) == (130, False)
