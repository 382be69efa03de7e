"""One node of a real model, behind our worker or MLServer: its probe, then a ladder of rates."""

import hashlib
import json
import os
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from breakeven.advice.size.probe import probe

from breakeven.advice.size import checks, counts
from breakeven.data.root import project_root
from breakeven.harness.servers import Servers
from helpers.cluster import load
from helpers.errors import InputError, WireError
from helpers.formats.files import shown, write_bytes
from helpers.system import processes
from helpers.transport import connect
from helpers.transport.interface import Arrays
from helpers.workloads import load as load_workload

Row = dict[str, Any]

NAME = "model"  # as a server knows it
_LIFE_S, _START_S = 3600, 60  # of MLServer, which does not end with its parent
_MLSERVER_RUNTIME = """\
import os

import onnxruntime
from mlserver import MLModel
from mlserver.codecs import NumpyCodec
from mlserver.types import InferenceResponse


class Onnx(MLModel):
    async def load(self):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = len(os.sched_getaffinity(0))
        self.session = onnxruntime.InferenceSession(self.settings.parameters.uri, options)
        return True

    async def predict(self, request):
        arrays = {each.name: NumpyCodec.decode_input(each) for each in request.inputs}
        named = zip(self.session.get_outputs(), self.session.run(None, arrays))
        outputs = [NumpyCodec.encode_output(output.name, array) for output, array in named]
        return InferenceResponse(model_name=self.name, outputs=outputs)
"""


def fetched(url: str, sha256: str) -> Path:
    """The model's file. It is downloaded once. With no `url`, it is a small built-in one."""
    if not url:
        path = project_root() / f"data/derived/scratch-model/{NAME}.onnx"
        write_bytes(path, load_workload("onnx").inner.content())
        return path
    path = project_root() / f"data/raw/external/models/{sha256[:12]}/{NAME}.onnx"
    if not path.is_file():
        try:
            with urllib.request.urlopen(url, timeout=60) as reply:
                content = reply.read()
        except OSError as error:
            raise InputError(f"{url}: {error}. Fetch it yourself to {shown(path)}.") from None
        if (found := hashlib.sha256(content).hexdigest()) != sha256:
            raise InputError(
                f"{url}: its SHA-256 is {found}. If that is right, set 'sha256' to it."
            )
        write_bytes(path, content)
    return path


def available(servers: Sequence[str]) -> list[str]:
    return [x for x in servers if x == "worker" or os.environ.get("BREAKEVEN_MLSERVER")]


class Node(Servers):
    """It serves `file` at `url`, until the `with` block ends."""

    def __init__(self, server: str, file: Path, cpus: Sequence[int]) -> None:
        super().__init__()
        try:
            if server == "worker":
                options = "--grpc=127.0.0.1:0", f"--workload={file}", "--queue=128"
                self.url = self.worker(*options, cpus=cpus).url
            else:
                self.url = self._mlserver(file, cpus)
        except BaseException:
            self.close()
            raise

    def _mlserver(self, file: Path, cpus: Sequence[int]) -> str:
        folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        with socket.create_server(("127.0.0.1", 0)) as listener:
            port = listener.getsockname()[1]
        own = {"host": "127.0.0.1", "grpc_port": port, "http_port": 0}
        quiet = {"metrics_endpoint": None, "parallel_workers": 0, "debug": False}
        model = {"name": NAME, "implementation": "runtime.Onnx", "parameters": {"uri": str(file)}}
        (folder / "settings.json").write_text(json.dumps(own | quiet))
        (folder / "model-settings.json").write_text(json.dumps(model))
        (folder / "runtime.py").write_text(_MLSERVER_RUNTIME)
        program = Path(os.environ["BREAKEVEN_MLSERVER"]) / "bin/mlserver"
        held = ["timeout", str(_LIFE_S), "taskset", "--cpu-list", ",".join(map(str, cpus))]
        process = subprocess.Popen([*held, program, "start", "."], cwd=folder)
        self.callback(processes.stop, process)
        return f"grpc://127.0.0.1:{port}"


def request_for(file: Path, shape: dict[str, str]) -> Arrays:
    model = load_workload(file, shape=shape)
    return model.split(model.inputs(model.size))[0]


def probed(settings: Any, url: str, arrays: Arrays, seconds: float, step: str, server: str) -> Row:
    """What `breakeven size` learns of the node, and the highest rate that follows from it."""
    _wait_for(url, arrays)
    found = probe(url, NAME, arrays, seconds, seed=settings.seed)
    return {
        "capacity_per_s": found.fit.model.capacity_per_s,
        "limit_ms": settings.p99_ms,
        "predicted_per_s": counts.highest_rate(found.fit.model, settings.p99_ms),
        "probed": found.model_dump_json(),
    }


def rung(
    settings: Any, url: str, arrays: Arrays, probed: str, step: str, server: str, share: float
) -> Row:
    """Poisson arrivals at a share of the capacity. Every rung has arrivals of its own."""
    rate_per_s = share * checks.Probed.model_validate_json(probed).fit.model.capacity_per_s
    seed = settings.seed + 1000 * (1 + settings.servers.index(server)) + round(100 * share)
    summary, _ = load.generate(
        url,
        NAME,
        arrays,
        settings.run_s,
        clients=64,
        rate_per_s=rate_per_s,
        warm_up_s=0.05 * settings.run_s,
        timeout_s=60,
        seed=seed,
    )
    if summary["errors"] or not summary["requests"]:
        return {"status": "error", "detail": f"{summary['errors']} of {summary['requests']}"}
    return {"rate_per_s": rate_per_s} | {x: summary[x] for x in ("requests", "p50_ms", "p99_ms")}


def _wait_for(url: str, arrays: Arrays) -> None:
    """If the node never comes up, the probe then says why."""
    deadline = time.monotonic() + _START_S
    with closing(connect(url)) as client:
        while time.monotonic() < deadline:
            with suppress(WireError):
                client.infer(NAME, arrays)
                return
            time.sleep(0.2)
