"""The scheduler and `load` against servers that are not ours.

The real ones run where BREAKEVEN_MLSERVER or BREAKEVEN_TRITON names an environment that has them.
"""

import json
import os
import socket
import subprocess
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import numpy as np
import pytest

from helpers.system import processes
from helpers.transport import Credentials, WireError, connect
from helpers.transport.address import Address
from helpers.transport.grpc_messages import pb
from helpers.transport.grpc_server import GrpcServer
from helpers.transport.interface import Limits
from notebooks.scaleout.rig import generate

X = {"x": np.ones((1, 4), np.float32)}
MLSERVER_MODEL = """\
from mlserver import MLModel
from mlserver.codecs import NumpyCodec
from mlserver.types import InferenceResponse


class Double(MLModel):
    async def predict(self, request):
        y = NumpyCodec.encode_output("y", 2 * NumpyCodec.decode_input(request.inputs[0]))
        return InferenceResponse(model_name=self.name, outputs=[y])
"""
TRITON_PROGRAM = """\
import sys, time
import numpy as np
from pytriton.decorators import batch
from pytriton.model_config import DynamicBatcher, ModelConfig, QueuePolicy, Tensor
from pytriton.triton import Triton, TritonConfig

@batch
def double(x):
    time.sleep(0.05)
    return {"y": 2 * x}

port, *names = sys.argv[1:]
where = {"grpc_address": "127.0.0.1", "grpc_port": int(port)}
queue = DynamicBatcher(default_queue_policy=QueuePolicy(max_queue_size=1))
with Triton(config=TritonConfig(**where, allow_http=False, allow_metrics=False)) as server:
    for name in names:
        ends = [[Tensor(name=end, dtype=np.float32, shape=(4,))] for end in "xy"]
        server.bind(name, double, *ends, config=ModelConfig(max_batch_size=2, batcher=queue))
    server.run()
    time.sleep(120)
"""


def environment(variable):
    if not (folder := os.environ.get(variable)):
        pytest.skip(f"{variable} does not name an environment that has the server")
    return Path(folder)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture
def started():
    with ExitStack() as stack:

        def start(*command, **options):
            process = subprocess.Popen(["timeout", "150", *map(str, command)], **options)
            stack.callback(processes.stop, process)

        yield start


def ready(port, model):
    url = f"grpc://127.0.0.1:{port}"
    with closing(connect(url)) as client:
        for _ in range(600):
            with suppress(WireError):
                if client.call("ModelReady", pb.ModelReadyRequest(name=model), 1).ready:
                    return url
            time.sleep(0.1)
    return pytest.fail(f"{model} never became ready")


def check_that_each_model_goes_to_its_node(url, nodes):
    for model, node in nodes.items():
        summary, _ = generate(url, model, X, 0.7, clients=1, warm_up_s=0)
        assert (summary["errors"], list(summary["nodes"])) == ({}, [node])
        client = connect(url)
        assert client.infer(model, X)[0]["y"].tolist() == [[2] * 4]
        assert all(
            client.call("ModelReady", pb.ModelReadyRequest(name=model), 5).ready for _ in range(3)
        )
    with pytest.raises(WireError, match="No node has 'third'") as absent:
        client.infer("third", X)
    assert absent.value.code == "not_found"
    assert not client.call("ModelReady", pb.ModelReadyRequest(name="fourth"), 5).ready
    with pytest.raises(WireError, match="No node has 'fifth'"):
        client.signature("fifth")


def check_that_a_full_queue_loses_no_node(url, node, busy, other):
    summary, _ = generate(url, busy, X, 1, clients=24, warm_up_s=0)
    assert summary["errors"]["unavailable"] > 0
    assert summary["nodes"][node]["replies"] > 0
    assert connect(url).describe()["nodes"][node]["state"] == "healthy"
    assert connect(url).infer(other, X)[1]["node"] == node

    answered_by = []
    for _ in range(8):
        with suppress(WireError):  # the mock refuses every other request, however idle it is
            answered_by.append(connect(url).infer(busy, X)[1]["node"])
    assert answered_by.count(node) > 3


def test_two_mlservers_with_a_model_each(started, scheduler, breakeven, tmp_path):
    program, ports = environment("BREAKEVEN_MLSERVER") / "bin/mlserver", {}
    for model in ("first", "second"):
        (folder := tmp_path / model).mkdir()
        ports[model] = free_port()
        own = {"host": "127.0.0.1", "grpc_port": ports[model], "http_port": 0}
        quiet = {"metrics_endpoint": None, "parallel_workers": 0, "debug": False}
        about = {"name": model, "implementation": "double.Double"}
        (folder / "settings.json").write_text(json.dumps(own | quiet))
        (folder / "model-settings.json").write_text(json.dumps(about))
        (folder / "double.py").write_text(MLSERVER_MODEL)
        started(program, "start", ".", cwd=folder)
    nodes = {model: ready(port, model) for model, port in ports.items()}
    url = scheduler(nodes.values(), "--policy=round-robin")
    check_that_each_model_goes_to_its_node(url, nodes)

    words = ["load", url, "--model=second", "--seconds=0.3", "--warm-up-s=0", "--json"]
    blind = breakeven(*words)
    assert (blind.returncode, blind.stdout) == (2, "")
    assert "lists no inputs" in blind.stderr
    assert "--shape INPUT=1x4:float32 or --inputs FILE.npz" in blind.stderr
    np.savez(tmp_path / "x.npz", **X)
    for told in ("--shape=x=1x4", f"--inputs={tmp_path / 'x.npz'}"):
        summary = json.loads(breakeven(*words, told).stdout)
        assert (summary["shapes"], summary["errors"]) == ("x=1x4", {})


def test_two_tritons(started, scheduler, monkeypatch):
    python = environment("BREAKEVEN_TRITON") / "bin/python"
    # It embeds the Python of its environment, and needs a short path for its sockets.
    monkeypatch.setenv("PATH", f"{python.parent}:{os.environ['PATH']}")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(python.resolve().parents[1] / "lib"))
    monkeypatch.delenv("XDG_CACHE_HOME")
    ports = {"first": free_port(), "second": free_port()}
    started(python, "-c", TRITON_PROGRAM, ports["first"], "spare", "first")
    started(python, "-c", TRITON_PROGRAM, ports["second"], "second")
    nodes = {model: ready(port, model) for model, port in ports.items()}
    url = scheduler(nodes.values(), "--policy=round-robin", "--heartbeat-s=30")
    check_that_each_model_goes_to_its_node(url, nodes)
    check_that_a_full_queue_loses_no_node(url, nodes["first"], "first", "spare")


def test_a_server_that_says_unavailable_of_a_full_queue(scheduler):
    """Triton's way, for where there is no Triton."""
    calls = iter(range(10**9))

    def answer(method, request, context):
        if method == "ModelInfer" and request.model_name == "busy" and next(calls) % 2:
            raise WireError("unavailable", "Exceeds maximum queue size")
        return getattr(pb, f"{method}Response")(**{"ready": True} if "Ready" in method else {})

    other = GrpcServer(answer, Address("grpc", "127.0.0.1", 0), Credentials(), Limits())
    try:
        url = scheduler([other.address], "--heartbeat-s=30")
        check_that_a_full_queue_loses_no_node(url, str(other.address), "busy", "calm")
    finally:
        other.stop()


def test_an_output_of_text_spares_the_numbers_beside_it():
    outputs = [
        {"name": "label", "datatype": "BYTES", "shape": [1]},
        {"name": "score", "datatype": "FP32", "shape": [1]},
    ]
    raw = [b"\x03\0\0\0cat", np.float32(0.5).tobytes()]
    reply = pb.ModelInferResponse(outputs=outputs, raw_output_contents=raw)
    other = GrpcServer(lambda *_: reply, Address("grpc", "127.0.0.1", 0), Credentials(), Limits())
    try:
        with closing(connect(str(other.address))) as client:
            assert client.infer("any", {})[0] == {"score": [0.5]}
    finally:
        other.stop()
