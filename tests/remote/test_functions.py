"""A plain function and a maker of inputs, as a workload."""

import json

import pytest

from helpers.placement import Session
from helpers.workloads import WorkloadError, load

CODE = """\
import numpy as np

def inputs(size): return np.arange(size)
def pair(size): return np.arange(size), 3
def keywords(size): return {"x": np.arange(size), "times": 3}

def total(x): return x.sum()
def scaled(x, times): return sum(x.sum() for _ in range(times))
def whole(tile): return {"y": tile["x"].sum() * tile["times"]}
def nothing(x): x.sum()
"""


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "plain.py").write_text(CODE)
    return path


@pytest.mark.parametrize(
    ("names", "result"),
    [("total", 6), ("scaled+pair", 18), ("scaled+keywords", 18), ("whole+keywords", 18)],
)
def test_it_is_called_with_what_the_maker_gives(file, names, result):
    loaded = load(f"{file}:{names}")
    assert list(loaded.run(loaded.inputs(4)).values()) == [result]
    assert not loaded.has_check


def test_a_check_beside_it_is_used_and_a_worker_gives_the_same(file, servers):
    file.write_text(CODE + "def check(given, result): return result == 18\n")
    source = f"{file}:scaled+pair"
    worker = servers.worker("--tcp=127.0.0.1:0", f"--workload={source}", "--for-s=120")
    with Session(load(source), 4, [worker.url]) as session:
        assert session.run("local").checksum == session.run("remote").checksum
        session.verify()
    with Session(load(source), 5) as session:
        session.run("local")
        with pytest.raises(WorkloadError, match="wrong result"):
            session.verify()


def test_what_is_missing_is_named(file):
    with pytest.raises(WorkloadError, match=r"no function maker\(size\)"):
        load(f"{file}:total+maker")
    with pytest.raises(WorkloadError, match="Did you mean 'total'"):
        load(f"{file}:totl")
    loaded = load(f"{file}:nothing")
    with pytest.raises(WorkloadError, match="the function gave something that cannot be sent"):
        loaded.run(loaded.inputs(4))


def test_each_maker_has_its_own_stored_pace(file, tmp_path):
    for maker in ("pair", "keywords"):
        with Session(f"{file}:scaled+{maker}", 4, settings=str(tmp_path / "auto.json")) as session:
            for _ in range(3):
                session.run("auto")
    assert len(json.loads((tmp_path / "auto.json").read_text())["paces"]) == 2


@pytest.mark.parametrize(
    ("source", "message"),
    [("examples/options.py:Options+other", r"Leave out \+other"), ("no.onnx", "no such file")],
)
def test_a_maker_for_a_class_and_a_missing_model_are_refused(source, message):
    with pytest.raises(WorkloadError, match=message):
        load(source)


def test_the_command_names_the_option_when_the_default_size_does_not_fit(file, breakeven):
    file.write_text(CODE + "def cube(size): return np.ones((size, size, 2**12))\n")
    done = breakeven("run", f"{file}:total+cube", "--mode=local")
    assert done.returncode == 2
    assert done.stderr.endswith("out of memory at size 1,048,576. Give a smaller --size.\n")
