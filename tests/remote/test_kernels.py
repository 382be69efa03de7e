import hashlib
import json

import jax
import numpy as np
import pytest

from breakeven.data import published
from breakeven.harness.servers import Servers
from helpers.placement import Session
from helpers.workloads import load
from helpers.workloads.loading import BUILT_IN

CHECKSUMS = published.load("remote")["kernels"].set_index("kernel").checksum


@pytest.fixture(scope="module")
def urls():
    with Servers() as started:
        yield started.worker("--for-s=900").urls


@pytest.mark.parametrize("kernel", ["mandelbrot", "md5", "saxpy"])
def test_published_checksums_when_shared(urls, kernel):
    with Session(load(kernel), workers=urls[1:]) as session:
        last = [session.run("all") for _ in range(8 if kernel == "saxpy" else 1)][-1]
    assert last.checksum == CHECKSUMS[kernel]


@pytest.mark.parametrize("kernel", ["mandelbrot", "md5", "saxpy"])
def test_every_mode_gives_the_same_checksum(urls, kernel):
    done = {}
    for mode in ("local", "remote", "all", "auto"):
        with Session(load(kernel), 2**18, urls[1:]) as session:
            done[mode] = [session.run(mode) for _ in range(3)][-1]
    assert len({each.checksum for each in done.values()}) == 1
    assert list(done["remote"].tiles) == urls[1:]


def test_the_deep_fractal_has_its_published_checksum_when_shared(urls):
    with Session(load("mandel_deep"), workers=urls) as session:
        done = session.run("all")
    assert done.checksum == CHECKSUMS["mandel_deep"]
    assert len(done.tiles) > 1


def test_md5_agrees_with_hashlib():
    digests = b"".join(hashlib.md5(i.to_bytes(4, "little") + b"hack").digest() for i in range(1024))
    with Session(load("md5"), 1024) as session:
        assert session.run().checksum == np.frombuffer(digests, "<u4").sum(dtype=np.uint32)


@pytest.mark.parametrize("name", BUILT_IN)
def test_each_built_in_passes_its_check_and_a_spoilt_result_does_not(name):
    workload = load(name)
    tile = workload.split(workload.inputs(1 if name == "onnx" else 2**14))[-1]
    result = workload.run(tile)
    assert workload.check(tile, result)
    assert not workload.check(tile, {key: value * 2 + 9999 for key, value in result.items()})


def test_the_command_prints_one_object_with_the_published_defaults(urls, breakeven):
    done = breakeven("run", "saxpy", "--mode", "remote", "--worker", urls[1], "--json")
    printed = json.loads(done.stdout)
    assert printed["checksum"] == CHECKSUMS["saxpy"]
    assert list(printed["tiles"]) == [urls[1]]
    assert printed["seconds"] == min(each["seconds"] for each in printed["passes"])


@pytest.mark.parametrize("kernel", ["mandelbrot", "md5"])
def test_the_form_for_a_gpu_is_right_too(monkeypatch, kernel):
    monkeypatch.setattr("jax.lax.platform_dependent", lambda *given, cpu, default: default(*given))
    workload = load(kernel)
    tile = workload.split(workload.inputs(10_000))[-1]
    with jax.disable_jit():  # which keeps this form out of the cache
        assert workload.check(tile, workload.run(tile))
