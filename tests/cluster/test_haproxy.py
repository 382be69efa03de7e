"""The rig that scores `size`: a real balancer deals requests in turn."""

import shutil

import pytest

from breakeven.advice.size.record import Limits, Load

import fresh_load
import sleeping


@pytest.mark.skipif(not shutil.which("haproxy"), reason="no haproxy on PATH")
@pytest.mark.parametrize(("limit_ms", "held"), [(20_000, True), (5, False)])
def test_a_cluster_behind_haproxy_holds_or_misses(limit_ms, held):
    with sleeping.Service({"mean_ms": 10}, seed=0, nodes=2, balancer="haproxy") as service:
        traffic = fresh_load.traffic_to(service.url, sleeping.bodies(100, 0), service.model)
        found = fresh_load.run(traffic, Load(50), Limits(limit_ms), seconds=0.5, seed=0)
    assert found["held"] == held
