"""What an ONNX model is sent, and that the user is told."""

import json
import warnings

import numpy as np
import onnxruntime
import pytest
from models import classifier, fixed_model, shaped_model, tokens_model
from typer.testing import CliRunner

from breakeven.commands.cli import app
from helpers.errors import InputError
from helpers.placement import Session
from helpers.workloads import load

pytestmark = pytest.mark.filterwarnings("always")


def called(*words):
    return CliRunner().invoke(app, list(map(str, words)))


@pytest.fixture(scope="module")
def tokens(tmp_path_factory):
    return tokens_model(tmp_path_factory.mktemp("models") / "tokens.onnx")


def test_every_guess_is_announced_and_a_mask_is_full(tokens):
    with pytest.warns(
        UserWarning, match=r"ids has a dynamic axis, and is sent as 3x128.*mask is filled with 1s"
    ):
        arrays = load(tokens).inputs(3)
    assert arrays["mask"].sum() == arrays["ids"].sum() == 3 * 128


@pytest.mark.parametrize(
    ("options", "shapes"),
    [
        (["--shape", "ids=2x16"], "ids=2x16 mask=2x16"),
        (["--shape", "ids=2x16", "--size", "5"], "ids=5x16 mask=5x16"),
    ],
)
def test_run_shows_the_shapes_beside_the_time(tokens, options, shapes):
    done = called("run", tokens, "--mode", "local", "--json", *options)
    assert json.loads(done.stdout)["shapes"] == shapes
    assert f"mask has a dynamic axis, and is sent as {shapes[-4:]}" in done.stderr


def test_real_inputs_are_sent_as_they_are_and_repeated_for_a_larger_batch(tokens, tmp_path):
    np.savez(tmp_path / "in.npz", ids=np.int32([[3, 4], [5, 6]]), mask=[[1, 0], [1, 1]])
    with warnings.catch_warnings(action="error"):
        model = load(tokens, inputs=tmp_path / "in.npz")
        assert model.run(model.inputs(model.size))["y"].tolist() == [[3, 0], [5, 6]]
        assert model.run(model.inputs(3))["y"].tolist() == [[3, 0], [5, 6], [3, 0]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--shape", "id=1x4"], "has no input 'id'. Did you mean 'ids'?"),
        (["--shape", "ids=4"], "takes ?x?, where ? is any length, but is given 4"),
        (["--shape", "1x4"], "'1x4' is no shape"),
        (["--shape", "ids=1x0"], "'ids=1x0' is no shape"),
        (["--shape", "ids=1x4:float32"], "takes int64, not float32"),
        (["--shape", "ids=1x4:FP16"], "no such type"),
        (["--inputs", __file__], "not a .npz of numbers"),
        (["--size", 10**12], "over half of the free memory"),
    ],
)
def test_what_cannot_be_sent_is_refused(tokens, options, message):
    done = called("run", tokens, *options)
    assert (done.exit_code, done.stdout) == (2, "")
    assert message in done.stderr


def test_a_batch_may_use_every_core(tokens, monkeypatch):
    monkeypatch.setattr("helpers.system.machine.usable_cores", lambda: 3)
    assert load(tokens).inner._session.get_session_options().intra_op_num_threads == 3


def test_shapes_are_only_for_a_model(toy):
    with pytest.raises(InputError, match="makes its own inputs"):
        load(toy(), shape={"x": (1, 2)})


def test_a_fixed_batch_is_called_as_often_as_the_size_needs(tmp_path):
    with Session(fixed_model(tmp_path / "m.onnx"), 12) as session:
        assert session.run().tiles == {"local": 3}
        assert session.shapes == "x=4x3, in 3 calls"
    with pytest.warns(UserWarning, match="fixed at 4, so size 5 is run as 8"):
        load(tmp_path / "m.onnx").inputs(5)


@pytest.mark.parametrize(("labels", "served"), [([4, 5, 6], ["label"]), (["a", "b", "c"], [])])
def test_a_classifiers_probabilities_come_as_a_tensor(tmp_path, labels, served):
    model = load(classifier(tmp_path / "m.onnx", labels))
    tile = model.inputs(5)
    result = model.run(tile)
    assert list(result) == [*served, "probability"]
    np.testing.assert_allclose(result["probability"].sum(axis=1), [1] * 5, rtol=1e-6)
    assert model.check(tile, result)
    assert not model.check(tile, result | {"probability": result["probability"][:, ::-1]})


def test_load_says_what_it_sends_and_refuses_a_size_that_it_cannot(servers, tokens, tmp_path):
    models = [f"--workload={each}" for each in (tokens, fixed_model(tmp_path / "fixed.onnx"))]
    url = servers.worker(*models, "--for-s=120").url
    brief = ["load", url, "--seconds=0.1", "--warm-up-s=0", "--clients=1"]
    done = called(*brief, "--model=tokens", "--shape=ids=2x8")
    assert json.loads(done.stdout)["shapes"] == "ids=2x8 mask=2x8"
    assert "fixed at x=4x3" in called(*brief, "--model=fixed", "--size=8").stderr


@pytest.mark.parametrize(
    ("dimensions", "options", "sent", "said"),
    [
        (["seq", "batch", 2], ["--shape=x=128x1x2", "--size=4"], "128x4x2", ""),
        (["seq", "batch", 2], ["--shape=x=128x3x2"], "128x3x2", ""),
        (["seq", "batch", 2], [], "1x1x2", "x has a dynamic axis"),
        ([2, "batch_size", 2], ["--size=4"], "2x4x2", ""),
        (["samples"], [], "1", "x's first dimension (samples) is taken for the batch"),
        ([None], [], "1", "is taken for the batch"),
        (["samples"], ["--shape=x=16000"], "16000", ""),
        (["seq", 2], ["--shape=x=128x2", "--size=4"], "4x2", "(seq) is taken for the batch"),
        ([None, 2], ["--size=4"], "4x2", ""),
        (["N", 3, "H", "W"], [], "1x3x224x224", "x has a dynamic axis"),
    ],
)
def test_the_size_sets_the_batch_wherever_that_is(tmp_path, dimensions, options, sent, said):
    model = shaped_model(tmp_path / "m.onnx", dimensions)
    done = called("run", model, "--mode=local", "--json", *options)
    assert json.loads(done.stdout)["shapes"] == f"x={sent}"
    assert said in done.stderr
    assert ("depends on what it is sent" in done.stderr) == bool(said)


def test_load_says_when_it_sends_one_value_of_an_open_length(servers, tmp_path):
    model = shaped_model(tmp_path / "sound.onnx", ["samples"])
    url = servers.worker(f"--workload={model}", "--for-s=120").url
    done = called("load", url, "--model=sound", "--seconds=0.1", "--warm-up-s=0", "--clients=1")
    assert "x has a dynamic axis, and is sent as 1." in done.stderr


def test_a_provider_that_does_not_load_is_an_error(monkeypatch):
    """As with the GPU build of ONNX Runtime where CUDA's libraries are missing."""
    real = onnxruntime.InferenceSession
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    monkeypatch.setattr(
        onnxruntime,
        "InferenceSession",
        lambda model, options, _: real(model, options, ["CPUExecutionProvider"]),
    )
    with pytest.raises(InputError, match="CUDAExecutionProvider did not load"):
        load("onnx", providers=["CUDAExecutionProvider"])
