"""Where tiles go, on devices with stated paces and a clock that the test moves."""

import heapq

import pytest

from helpers.placement._device import Device, Held
from helpers.placement._pace import Pace, TileTiming
from helpers.placement._rule import Job


def here(tile_s, lanes=1):
    device = Device("local", None, lanes, local=True, warm=True, is_new=False)
    device.assume(Pace(tile_s, tile_s / lanes, tile_s))
    return device


def worker(tile_s, round_trip_s=0, cost_s=0):
    device = Device("worker", None, 1, round_trip_s=round_trip_s, most_tiles=129)
    device.warm, device.is_new = True, False
    device.assume(Pace(round_trip_s + tile_s, tile_s, cost_s))
    return device


def played(tiles, *devices):
    """The time of a pass in which each device keeps its pace, and the tiles that each gave."""
    job, now, due = Job([{}] * tiles, devices, False, 7), 0.0, []
    while not job.is_over:
        for device in job.devices:
            while device.has_room() and (tile := job.next_tile(device, now)) is not None:
                device.held.append(Held(job, tile, now))
                heapq.heappush(due, (device.finishes(now)[-1], device.name, tile, device))
        now, name, tile, device = heapq.heappop(due)
        device.finished(TileTiming(device.held.pop(0).since, now, 0, 0))
        job.counts[name] += tile not in job.results
        job.results[tile] = {}
    return now, dict(job.counts)


@pytest.mark.parametrize("tiles", [1, 2, 7, 31, 200])
@pytest.mark.parametrize("round_trip_s", [0, 0.02, 0.08])
@pytest.mark.parametrize("tile_s", [0.0001, 0.002, 0.03, 1])
@pytest.mark.parametrize("lanes", [1, 8])
def test_sharing_finds_the_best_split(tiles, round_trip_s, tile_s, lanes):
    def time_with(sent):
        there_s = round_trip_s + sent * 0.002 if sent else 0
        return max(there_s, tile_s * -(-(tiles - sent) // lanes))

    took_s, _ = played(tiles, here(tile_s, lanes), worker(0.002, round_trip_s))
    assert took_s == pytest.approx(min(map(time_with, range(tiles + 1))), rel=0.03)


def test_a_long_link_is_kept_full():
    took_s, _ = played(500, worker(0.001, round_trip_s=0.08))
    assert took_s == pytest.approx(0.08 + 0.5)


def test_a_worker_gets_nothing_that_costs_as_much_to_send_as_to_compute():
    assert played(16, here(0.001), worker(0.0001, cost_s=0.001))[1] == {"local": 16}
    assert played(16, here(0.001), worker(0.0001, cost_s=0.0001))[1]["worker"] > 8


def test_a_late_tile_is_repeated():
    local, stalled = here(0.01), worker(0.005)
    job = Job([{}], [local, stalled], False, 7)
    stalled.held.append(Held(job, job.next_tile(stalled, 0), 0))
    assert job.next_tile(local, now=0.01) is None
    assert job.next_tile(local, now=0.05) == 0


@pytest.mark.parametrize(("idle_s", "is_tried"), [(19, False), (21, True)])
def test_a_trial_waits_until_it_is_a_twentieth_of_the_time_spent(idle_s, is_tried):
    slow = worker(1)
    slow.idle_s = idle_s
    assert (slow in Job([{}] * 4, [here(0.001), slow], False, 7).devices) == is_tried


@pytest.mark.parametrize(("first_s", "is_kept"), [(0.01, False), (1.2, True), (10, True)])
def test_a_stored_pace_is_dropped_if_the_link_has_got_faster(first_s, is_kept):
    device = worker(1)
    device.warm = False
    device.finished(TileTiming(0, first_s, 0, 0))
    assert (device.pace is not None) == is_kept


@pytest.mark.parametrize("apart_s", [0, 0.03])
def test_a_worker_that_is_fed_slowly_is_not_taken_for_a_slow_one(apart_s):
    device = Device("worker", None, round_trip_s=0.08, warm=True)
    for place in range(5):
        ended = 0.082 + place * max(apart_s, 0.002)
        device.finished(TileTiming(place * apart_s, ended, computing_s=0.001, cpu_s=0))
    assert device.pace[:2] == pytest.approx((0.082, 0.002))
