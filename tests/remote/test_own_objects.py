"""Workloads that are given as a class or an object, as in a notebook."""

import gc
import pickle
import threading

import numpy as np
import psutil
import pytest

from helpers.errors import InputError
from helpers.placement import LocalWorker, Session
from helpers.transport import WireError, connect
from helpers.workloads import WorkloadError, load


def scaled():
    """A class that no other process could import."""

    class Scaled:
        size = 4

        def __init__(self, factor=2):
            self.factor = factor

        def inputs(self, size):
            return {"x": np.arange(size)}

        def run(self, tile):
            return {"y": self.factor * tile["x"]}

        def check(self, tile, result):
            return result["y"][1] == self.factor

        def checksum(self, results):
            return results[0]["y"].sum()

    return Scaled


@pytest.mark.parametrize(("workload", "total"), [(scaled(), 12), (scaled()(5), 30)])
def test_a_class_or_an_object_runs_here_and_on_a_local_worker(workload, total):
    with LocalWorker(workload) as worker, Session(workload, workers=worker.url) as session:
        assert [session.run(mode).checksum for mode in ("local", "remote")] == [total, total]
        session.verify()
        with pytest.raises(WireError, match="was named at the start") as refused:
            connect(worker.url).infer("other", {})
    assert pickle.loads(pickle.dumps(refused.value)).code == "not_found"
    with pytest.raises(InputError, match="closed"):
        session.run()


def test_a_worker_that_nothing_refers_to_ends():
    before = set(psutil.Process().children())
    worker = LocalWorker(scaled())
    (started,) = set(psutil.Process().children()) - before
    del worker
    gc.collect()
    assert not started.is_running()


def test_the_digest_follows_the_code_and_the_attributes():
    class Other(scaled()):
        def run(self, tile):
            return tile

    assert load(scaled()).digest == load(scaled()).digest
    assert len({load(each).digest for each in (scaled(), scaled()(3), Other)}) == 3
    alike = [(1, 16), (11, 6), ((1,), 16), (1, (16,))]
    assert len({load(scaled()(each)).digest for each in alike}) == 4


def test_faults_name_the_class():
    with pytest.raises(WorkloadError, match=r"object: has no inputs\(\)"):
        load(object)
    with pytest.raises(WorkloadError, match=r"Scaled, line \d+: run\(\) raised TypeError"):
        load(scaled()(None)).run({"x": np.ones(1)})
    with pytest.raises(WorkloadError, match="Scaled: cannot be copied to a worker"):
        LocalWorker(scaled()(threading.Lock()))
