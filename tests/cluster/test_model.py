import pandas as pd
import pytest
import simpy

from breakeven.data import run_folders
from breakeven.data.root import project_root
from helpers.cluster.board import Board, Setup, Timings
from helpers.cluster.emulated import EmulatedBoard
from helpers.cluster.policies import Balancer, Node
from helpers.errors import InputError
from notebooks.scaleout import comparable

from board_cluster import simulate


def healthy(*names):
    nodes = [Node(name) for name in names]
    for node in nodes:
        node.heartbeat({})
    return nodes


def picks(balancer, count):
    return "".join(balancer.assign("m").name for _ in range(count))


@pytest.mark.parametrize("policy", ["round-robin", "least-queue", "ect"])
def test_fresh_state_spreads_a_burst(policy):
    assert picks(Balancer(healthy(*"abc"), policy), 6) == "abcabc"


@pytest.mark.parametrize("policy", ["least-queue", "ect"])
def test_stale_state_sends_a_burst_to_one_node(policy):
    nodes = healthy(*"abc")
    nodes[0].heartbeat({"running": 2})
    assert picks(Balancer(nodes, policy, stale=True), 6) == "bbbbbb"


def test_completion_time_favours_the_faster_node_in_proportion():
    fast, slow = nodes = healthy("f", "s")
    fast.replied(10, 0)
    slow.replied(30, 0)
    assert picks(Balancer(nodes, "ect"), 8).count("f") == 6


def test_health_states():
    (node,) = healthy("a")
    states = []
    for step in [node.failed] * 3 + [lambda: node.heartbeat({})] * 3:
        step()
        states.append(node.state)
    assert states == ["healthy", "healthy", "unreachable", "recovering", "recovering", "healthy"]
    node.heartbeat({"temperature_c": 91, "models": ["m"]})
    assert (node.state, node.serves("m")) == ("degraded", False)


def test_a_full_queue_refuses_and_the_rest_are_served():
    env = simpy.Environment()
    board = Board(env, Setup(connection_ms=0.01, shared_ms=0.001, npu_ms=500), queue=4)
    requests = [env.process(board.serve(connection)) for connection in range(20)]
    env.run()
    assert sum(each.value is not None for each in requests) == 8 + 4


@pytest.mark.parametrize(("fan", "throttles"), [(True, False), (False, True)])
def test_only_a_fanless_board_throttles(fan, throttles):
    env = simpy.Environment()
    board = Board(env, Setup(fan=fan, thermal_s=2))

    def client(connection):
        while True:
            yield from board.serve(connection % 2)

    for connection in range(12):
        env.process(client(connection))
    env.run(until=15_000)
    assert (board.report()["mhz"] < 1500) == throttles


def test_a_closed_loop_of_one_client_takes_the_sum_of_its_stages():
    still = {name: 1e-6 for name in Timings.model_fields if name.endswith("sigma")}
    times = {"hop_ms": 1, "connection_ms": 2, "shared_ms": 3, "worker_ms": 4, "npu_ms": 5}
    found = simulate(Timings(**still, **times, return_ms=5), 500, nodes=1, clients=1)
    assert (found["p99_ms"], found["throughput_per_s"]) == pytest.approx((20, 50), rel=0.005)


def test_herding_arises_unaided_and_a_seed_repeats():
    fresh, stale = (simulate(Timings(), 3000, policy="ect", stale=x) for x in (False, True))
    assert stale["throughput_per_s"] < 0.6 * fresh["throughput_per_s"]
    assert fresh == simulate(Timings(), 3000, policy="ect")


def test_the_default_timings_are_the_archived_fit():
    samples = run_folders.read(
        project_root() / "data/raw/runs/reference", "scaleout-simulator"
    ).samples
    best = samples.loc[samples.training_error.idxmin(), list(Timings.model_fields)]
    assert Timings().model_dump() == pytest.approx(best.to_dict(), rel=0.01)


@pytest.mark.parametrize(("given", "fix"), [("fans=true", "'fan'"), ("cap_mhz=0", "100")])
def test_a_bad_board_setting_is_named(given, fix):
    with pytest.raises(InputError, match=fix):
        EmulatedBoard(given, 32)


def test_cells_that_differ_in_a_setting_that_is_not_shown_are_not_pooled():
    runs = pd.DataFrame({"nodes": [1, 2, 2], "policy": ["ect", "ect", "least-queue"]})
    runs = runs.reindex(columns=comparable.AXES, fill_value=0)
    alike, held = comparable.holding_the_rest(runs, "policy")
    assert (list(alike.nodes), held) == ([2, 2], "Only the cells with nodes = 2 are used.")
    assert comparable.holding_the_rest(runs, "policy", "nodes")[1] == ""
