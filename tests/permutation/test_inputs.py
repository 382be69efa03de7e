import numpy as np
import pandas as pd
import pytest

from helpers.errors import InputError
from helpers.permutation import _jax, permutation_test
from notebooks.permutation import rig

X = np.random.default_rng(0).normal(size=(24, 5))
GROUPS = np.array(["treated", "control"] * 12)


def test_the_sign_is_the_later_label_minus_the_earlier():
    assert permutation_test([5, 7, 1, 1], ["b", "b", "a", "a"]).difference == 5
    assert permutation_test([5, 7, 1, 1], [2, 2, 10, 10]).difference == -5


def test_frames_and_memory_maps_give_the_arrays_result(tmp_path):
    np.save(tmp_path / "x.npy", np.asfortranarray(X))
    frame, expected = pd.DataFrame(X, columns=list("abcde")), permutation_test(X, GROUPS).pvalue
    named = permutation_test(frame.assign(arm=GROUPS), "arm")
    assert list(named.to_frame().index) == list("abcde")
    aligned = permutation_test(frame, pd.Series(GROUPS)[::-1])
    for result in (named, aligned, permutation_test(tmp_path / "x.npy", GROUPS)):
        np.testing.assert_array_equal(result.pvalue, expected)


def test_the_input_is_not_changed(backend):
    given = X.copy()
    permutation_test(given, GROUPS, "t", n_resamples=9, backend=backend)
    np.testing.assert_array_equal(given, X)


def test_jax_gives_the_same_in_many_small_tiles(monkeypatch):
    wide = np.random.default_rng(1).normal(size=(24, 101))
    monkeypatch.setattr(_jax, "_free_bytes", lambda: 2**16)
    tiled, whole = (
        permutation_test(wide, GROUPS, n_resamples=301, backend=each) for each in ("jax", "cpu")
    )
    assert tiled.to_frame().equals(whole.to_frame())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"statistic": "welsh"}, "Did you mean 'welch'"),
        ({"n_resamples": 0}, "n_resamples is 0"),
        ({"n_resamples": 10**10}, "whole number from 1"),
        ({"groups": GROUPS[:5]}, "5 labels, but X has 24 rows"),
        ({"groups": np.arange(24) % 3}, "3 different labels"),
        ({"groups": [None, *GROUPS[1:]]}, "no label at position 0"),
        ({"groups": np.ma.array(GROUPS, mask=np.arange(24) == 3)}, "no label at position 3"),
        ({"blocks": GROUPS}, "No block holds both groups"),
        ({"groups": np.arange(24) < 1, "statistic": "welch"}, "two samples in each group"),
        ({"groups": np.arange(24) < 9, "paired": True}, "15 and 9 samples"),
        ({"X": X.astype(str)}, "real numbers"),
        ({"X": "absent.npy"}, "absent.npy: No such file"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        permutation_test(**{"X": X, "groups": GROUPS} | arguments)


def test_the_check_of_a_timed_result_can_give_each_status():
    job = rig.problem(50, 20, 200, seed=1)
    oracle, right = rig.Oracle(job), rig.ours(job, "cpu")(None)
    assert oracle.check(right) == "pass_exact"
    assert oracle.check(rig.Answer(right.statistic + 1e-7, right.pvalue)) == "pass_gpu_tolerance"
    assert oracle.check(rig.ours(job._replace(seed=2), "cpu")(None)) == "manual_check"
    assert oracle.check(rig.Answer(right.statistic, right.pvalue * np.nan)) == "fail"


def test_a_path_that_fails_or_is_wrong_spares_the_others():
    def exhausted(_):
        raise RuntimeError("RESOURCE_EXHAUSTED: out of memory")

    job = rig.problem(50, 20, 200, seed=1)
    paths = {
        "cpu": rig.ours(job, "cpu"),
        "study": lambda stages: rig.studys_way(job, True, stages),
        "wrong": rig.ours(job._replace(seed=2), "cpu"),
        "jax": exhausted,
    }
    statuses = {row["path"]: row["status"] for row in rig.race(job, paths, 1)}
    assert statuses == {"cpu": "ok", "study": "ok", "wrong": "wrong_answer", "jax": "out_of_memory"}
