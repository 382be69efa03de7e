"""What a workload's page says of a link is what its map shows."""

import pytest

from breakeven.advice.remote.gain import RemoteGain
from breakeven.advice.remote.job import RemoteJob
from breakeven.stats import Estimate
from breakeven.words import about
from notebooks.workloads.remote_map import RemoteMap


def map_of(compute_s):
    """A job of 1 s here, which sends 10 MB."""
    jobs, local_s = {1: RemoteJob(1e7, 0, compute_s)}, {1: Estimate(1, 0.95, 1.05)}
    return RemoteMap("here", "there", jobs, local_s, 50, 1, needed=1.2, model=RemoteGain())


def test_a_link_is_said_to_pay_from_where_its_whole_interval_does():
    its = map_of(compute_s=0.1)
    surely = its.from_link().high
    assert [its.judged(1, x * surely).verdict for x in (0.98, 1.02)] == ["cannot tell", "pays"]
    assert f"it pays on a link of {about(surely)} Mbit/s" in its.told()[1]


@pytest.mark.parametrize(
    ("compute_s", "said"), [(0.6, "no link is sure to pay"), (2, "no link would be fast enough")]
)
def test_none_is_said_to_pay_where_the_map_has_no_tick(compute_s, said):
    its = map_of(compute_s)
    assert "pays" not in set(its.cells().verdict)
    assert said in its.told()[1]


@pytest.mark.parametrize("compute_s", [0.1, 0.6, 2])
def test_its_calculator_starts_from_the_maps_own_speedup(compute_s):
    its = map_of(compute_s)
    values = its.calculator().advise(**its.as_inputs()).values
    found = [values[name] for name in ("gain", "least", "most")]
    assert found == pytest.approx(list(its.judged(1, 50).gain), rel=0.01)
