from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from breakeven.advice.remote.calculator import RemoteCalculator
from breakeven.advice.remote.gain import RemoteGain
from breakeven.advice.remote.job import PAYLOAD_SHARE, RemoteJob

LINK = RemoteCalculator(RemoteGain(doubt=1.1, call_s=0))
JOB = {
    "sent_mb": 10,
    "back_mb": 5,
    "local_ms": 1000,
    "speed": 5,
    "mbit_per_s": 800 / PAYLOAD_SHARE,
    "round_trip_ms": 5,
}


@pytest.mark.parametrize("tiles", [1, 2, 7])
@pytest.mark.parametrize("stages_s", [(3, 1, 2), (1, 3, 2), (1, 2, 3)])
def test_the_time_is_that_of_tiles_that_queue_for_each_stage(tiles, stages_s):
    free_at = [0, 0, 0]
    for _ in range(tiles):
        ready = 0
        for place, stage_s in enumerate(stages_s):
            ready = free_at[place] = max(ready, free_at[place]) + stage_s / tiles
    out_s, compute_s, back_s = stages_s
    job = RemoteJob(out_s * 1e8, back_s * 1e8, compute_s, tiles)
    assert job.seconds(0.1, 800) == pytest.approx(0.1 + ready, rel=1e-4)
    for speed in (100, 800, 20_000):
        assert job.slowest_link(0.1, job.seconds(0.1, speed)) == pytest.approx(speed)
    assert job.slowest_link(0.1, 0.1 + compute_s - 1e-9) == np.inf


@pytest.mark.parametrize(("tiles", "remote_ms"), [(1, 5 + 100 + 200 + 50), (10, 5 + 200 + 15)])
def test_the_gain_of_a_remote_job(tiles, remote_ms):
    advice, gain = LINK.advise(**JOB, tiles=tiles), 1000 / remote_ms
    found = [advice.values[name] for name in ("least", "gain", "most")]
    assert found == pytest.approx([gain / 1.1, gain, gain * 1.1], rel=1e-3)
    assert (advice.recommendation, advice.cautions) == ("pays", [])


@pytest.mark.parametrize(
    ("changes", "recommendation", "detail", "cautions"),
    [
        ({"mbit_per_s": 50}, "does not pay", "no size", []),
        ({"mbit_per_s": 50, "growth": 2}, "does not pay", "even size", []),
        ({"mbit_per_s": 160}, "likely", "trial", []),
        ({"mbit_per_s": 150}, "unlikely", "trial", []),
        ({"mbit_per_s": 150, "is_cached": 1}, "pays", "even link", []),
        ({"iperf3_mbit_per_s": 50}, "does not pay", "no size", []),
        ({"price": 4}, "does not pay", "even link", ["threshold"]),
        ({"speed": 0.8, "price": 0.1}, "pays", "cheaper", []),
        ({"speed": 0.95, "sent_mb": 0, "back_mb": 0}, "does not pay", "no link", []),
        ({"speed": 0.8}, "does not pay", "no link", []),
        ({"sent_mb": 0.001, "back_mb": 0}, "pays", "every link", []),
        ({"sent_mb": 0, "back_mb": 0, "mbit_per_s": 2}, "pays", "every link", ["slow link"]),
        ({"sent_mb": 0, "back_mb": 0, "mbit_per_s": 0.08}, "likely", "trial", ["slow link"]),
        ({"mbit_per_s": 10_000}, "pays", "even link", ["unfilled link"]),
        ({"iperf3_mbit_per_s": 9400}, "pays", "even link", ["high throughput"]),
        ({"round_trip_ms": 80}, "likely", "iperf3", ["unfilled link", "threshold"]),
        ({"round_trip_ms": 80, "iperf3_mbit_per_s": 800}, "pays", "even link", []),
    ],
)
def test_other_remote_jobs(changes, recommendation, detail, cautions):
    advice = LINK.advise(**JOB | changes)
    assert (advice.recommendation, advice.cautions) == (recommendation, cautions)
    assert detail in advice.details


def test_the_size_that_it_names_is_where_the_answer_turns():
    job = JOB | {"mbit_per_s": 50, "growth": 2, "price": 1.5}
    found = LINK.advise(**job).values

    def at(size):
        return LINK.advise(
            **job | {"sent_mb": 10 * size, "back_mb": 5 * size, "local_ms": 1000 * size**2}
        )

    assert at(found["even_size"]).values["gain"] == pytest.approx(1.5)


def test_the_defaults_claim_no_more_than_the_archived_run_shows():
    path = Path(__file__).parents[2] / "data/raw/runs/reference/remote-real_links.csv"
    rows = pd.read_csv(path).query("part in ['design', 'unseen'] and repeat > 0")
    cases = rows.groupby(["part", "link", "kernel"]).median(numeric_only=True)
    usual = RemoteGain()
    off_by = np.exp(np.abs(np.log(cases.rated_s / cases.seconds)))
    flying_mb = cases.mbit_per_s * cases.round_trip_ms / 8000
    assert off_by[flying_mb <= usual.most_flying_mb].max() <= usual.doubt
    assert flying_mb.unseen.max() >= usual.most_flying_mb
    assert cases.mbit_per_s.min() <= usual.slowest_mbit_per_s
    assert cases.mbit_per_s.max() >= usual.fastest_mbit_per_s
    assert cases.round_trip_ms.max() >= usual.longest_round_trip_ms
    assert cases.seconds.min() <= usual.shortest_s

    # With iperf3's throughput, no link that was tried is beyond the model.
    jobs = cases[list(RemoteJob._fields)].itertuples(index=False)
    links = zip(cases.round_trip_ms / 1000, cases.iperf_mbit_per_s, strict=True)
    measured_s = [RemoteJob(*job).seconds(*link) for job, link in zip(jobs, links, strict=True)]
    assert (cases.seconds / measured_s).max() <= usual.doubt
