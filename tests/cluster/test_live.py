import json
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tritonclient.grpc as triton

from helpers.transport import Credentials, WireError, connect
from helpers.transport.address import Address
from helpers.transport.grpc_messages import pb
from helpers.transport.grpc_server import GrpcServer
from helpers.transport.interface import Limits
from helpers.workloads import load
from notebooks.scaleout.rig import generate

DATA = {"data": np.arange(64, dtype=np.uint8)}


def until(url, holds):
    client = connect(url)
    for _ in range(300):
        if holds(about := client.describe()):
            return about
        time.sleep(0.1)
    pytest.fail(f"never came true: {about}")


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
def test_a_node_is_lost_under_load_and_comes_back(board, scheduler, fault):
    lost, spare = board(), board()
    url = scheduler([lost.url, spare.url], "--node-timeout-s=1.5", "--deadline-s=20")
    threading.Timer(0.5, lost.process.send_signal, [fault]).start()
    summary, requests = generate(url, "board", DATA, 1.5, clients=8, warm_up_s=0, timeout_s=30)
    assert summary["errors"] == {}
    assert set(summary["nodes"]) == {lost.url, spare.url}

    about = until(url, lambda about: about["nodes"][lost.url]["state"] == "unreachable")
    assert about["outcomes"]["ok"] == len(requests)
    assert about["outcomes"]["retries"] > 0
    assert [each["unfinished"] for each in (about, *about["nodes"].values())] == [0, 0, 0]

    if fault == signal.SIGKILL:
        assert board(where=Address.parse(lost.url).target).url == lost.url
    else:
        lost.process.send_signal(signal.SIGCONT)
    until(url, lambda about: about["nodes"][lost.url]["state"] == "healthy")
    assert lost.url in generate(url, "board", DATA, 0.5, clients=8, warm_up_s=0)[0]["nodes"]


def test_overload_is_refused_and_every_request_is_accounted_for(board, scheduler):
    url = scheduler([board("time_scale=5").url], "--max-unfinished=4")
    summary, requests = generate(url, "board", DATA, 1, clients=16, rate_per_s=150, warm_up_s=0)
    assert list(summary["errors"]) == ["resource_exhausted"]
    about = connect(url).describe()
    assert about["outcomes"]["resource_exhausted"] == summary["errors"]["resource_exhausted"]
    assert about["outcomes"]["ok"] + about["outcomes"]["resource_exhausted"] == len(requests)
    assert about["unfinished"] == 0


def test_load_warns_that_its_latencies_leave_out_the_failures(breakeven, board, scheduler):
    url = scheduler([board().url], "--max-unfinished=1")
    done = breakeven("load", url, "--model=board", "--clients=8", "--seconds=0.5", "--warm-up-s=0")
    assert "requests failed. The throughput and the latencies are of the others" in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the peak from /proc")
def test_the_schedulers_memory_stays_within_its_stated_bound(servers):
    node = servers.worker("--grpc=127.0.0.1:0", "--workload=onnx", "--for-s=120")
    proxy = servers.scheduler(
        f"--node={node.url}", "--max-unfinished=4", "--max-mib=8", "--for-s=120"
    )

    def mib(key):
        status = Path(f"/proc/{proxy.process.pid}/status").read_text()
        return int(status.partition(key)[2].split()[0]) / 1024

    url, idle = proxy.url, mib("VmRSS:")
    large = {"data": np.zeros(8 * 2**20 - 1024, np.uint8)}
    summary, _ = generate(url, "echo", large, 4, clients=96, warm_up_s=0, timeout_s=30)
    assert summary["nodes"]
    assert summary["errors"]["resource_exhausted"] > 0
    assert mib("VmHWM:") - idle < 128 + 96 + 12 * 4 * 8  # as docs/machines.md gives it


def test_a_deadline_ends_a_request_and_leaves_the_node_in_use(board, scheduler):
    client = connect(scheduler([board("time_scale=100").url], "--deadline-s=0.1"))
    for _ in range(4):
        with pytest.raises(WireError) as late:
            client.infer("board", DATA)
        assert late.value.code == "deadline_exceeded"
    with pytest.raises(WireError, match="Did you mean 'board'"):
        client.infer("bored", DATA)


def test_each_connection_is_a_real_one(board, scheduler):
    node = board()
    client = connect(scheduler([node.url], "--connections=3"))
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: client.infer("board", DATA), range(12)))
    assert connect(node.url).describe()["peers"] == 3


def test_real_inference_through_the_scheduler_for_a_stock_client(servers, scheduler):
    url = scheduler([servers.worker("--workload=onnx", "--for-s=120").url])
    client, network = triton.InferenceServerClient(Address.parse(url).target), load("onnx")
    assert client.is_server_ready()
    assert list(client.get_model_metadata("onnx").inputs[0].shape) == [-1, 3, 96, 96]
    tile = network.inputs(2)
    image = triton.InferInput("image", [2, 3, 96, 96], "FP32").set_data_from_numpy(tile["image"])
    assert network.check(tile, {"scores": client.infer("onnx", [image]).as_numpy("scores")})


def test_it_stands_in_front_of_a_server_that_is_not_ours(scheduler):
    def plain(method, request, context):
        if method == "ModelInfer":
            outputs = [
                {"name": "y", "datatype": "INT32", "shape": [1], "contents": {"int_contents": [7]}}
            ]
            return pb.ModelInferResponse(outputs=outputs)
        return (
            pb.ServerReadyResponse(ready=True) if "Ready" in method else pb.ServerMetadataResponse()
        )

    other = GrpcServer(plain, Address("grpc", "127.0.0.1", 0), Credentials(), Limits())
    try:
        assert connect(scheduler([other.address])).infer("any", DATA)[0]["y"].tolist() == [7]
    finally:
        other.stop()


def test_the_scheduler_has_the_workers_rule_on_addresses(monkeypatch, capsys):
    from typer import Exit

    from breakeven.commands.scheduler import scheduler

    for name in ("transport.serving.serve", "cluster.scheduler.Scheduler"):
        monkeypatch.setattr(f"helpers.{name}", lambda *_: pytest.fail("it went on"))
    with pytest.raises(Exit):
        scheduler([], grpc="0.0.0.0:0")
    assert "needs TLS and a token" in capsys.readouterr().err


def test_the_load_command_keeps_every_request_and_times_from_the_plan(board, breakeven, tmp_path):
    url, file = board().url, tmp_path / "requests.csv"
    words = ["load", url, "--model=board", "--rate=100", "--clients=1", "--seconds=0.4"]
    done = breakeven(*words, "--warm-up-s=0", "--json", "--requests", file)
    summary, kept = json.loads(done.stdout), pd.read_csv(file)
    assert summary["requests"] == len(kept) > 10
    assert (kept.latency_ms > kept.lag_ms).all()
    assert set(kept.node) == {url}
    assert "Sending fell" in done.stderr  # one client cannot keep up with a board's 40 ms
    assert "exists already" in breakeven(*words, "--requests", file).stderr
