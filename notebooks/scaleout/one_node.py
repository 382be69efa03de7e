"""One node of a real model: our worker, MLServer with adaptive batching, or llama.cpp's server."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from breakeven.harness.requests import Traffic
from breakeven.harness.servers import Servers
from helpers.errors import WireError
from helpers.system import processes

import ports
import real_models
from fresh_load import traffic_to
from real_models import NAME

_LIFE_S, _START_S = 3600, 60  # of a server that does not end with its parent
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
        ids = NumpyCodec.decode_input(request.inputs[0])
        ids = ids[:, : (ids > 0).sum(axis=1).max()]
        mask = (ids > 0).astype("int64")
        feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
        pooled = (self.session.run(None, feed)[0] * mask[..., None]).sum(axis=1)
        outputs = [NumpyCodec.encode_output("embedding", pooled)]
        return InferenceResponse(model_name=self.name, outputs=outputs)
"""


def is_installed(server: str) -> bool:
    found = {
        "mlserver": os.environ.get("BREAKEVEN_MLSERVER"),
        "llama": shutil.which("llama-server"),
    }
    return bool(found.get(server, True))


class Served(NamedTuple):
    server: str
    url: str
    is_built_in: bool  # the small model, for which `size` makes its own requests

    def bodies(self, count: int, seed: int) -> list[Any] | None:
        if self.server == "llama":
            return real_models.chats(count, seed)
        lengths = enumerate(real_models.token_lengths(count, seed).tolist())
        return None if self.is_built_in else [self.of_length(x, [seed, at]) for at, x in lengths]

    def of_length(self, length: int, seed: Any) -> dict[str, Any]:
        return real_models.embedding_request(length, seed, is_padded=self.server == "mlserver")

    def traffic(self, count: int, seed: int) -> Traffic:
        return traffic_to(self.url, self.bodies(count, seed), None)


class Node(Servers):
    """It has `served`, until the `with` block ends."""

    def __init__(self, server: str, settings: Any, cpus: Sequence[int]) -> None:
        super().__init__()
        self._cpus = cpus
        try:
            if server == "llama":
                url = self._llama(real_models.smollm())
            elif server == "mlserver":
                url = self._mlserver(real_models.fetched(settings.url, settings.sha256))
            else:
                file = real_models.fetched(settings.url, settings.sha256)
                options = "--grpc=127.0.0.1:0", f"--workload={file}", "--queue=128"
                url = self.worker(*options, cpus=cpus).url
            self.served = Served(server, url, is_built_in=not settings.url)
            self._wait()
        except BaseException:
            self.close()
            raise

    def _mlserver(self, file: Path) -> str:
        folder, port = Path(self.enter_context(tempfile.TemporaryDirectory())), ports.free()
        own = {"host": "127.0.0.1", "http_port": port, "grpc_port": 0}
        quiet = {"metrics_endpoint": None, "parallel_workers": 0, "debug": False}
        model = {"name": NAME, "implementation": "runtime.Onnx", "parameters": {"uri": str(file)}}
        batching = {"max_batch_size": 4, "max_batch_time": 0.005}
        (folder / "settings.json").write_text(json.dumps(own | quiet))
        (folder / "model-settings.json").write_text(json.dumps(model | batching))
        (folder / "runtime.py").write_text(_MLSERVER_RUNTIME)
        self._start(Path(os.environ["BREAKEVEN_MLSERVER"]) / "bin/mlserver", "start", folder)
        return f"http://127.0.0.1:{port}/v2/models/{NAME}/infer"

    def _llama(self, file: Path) -> str:
        port = ports.free()
        where = "--host", "127.0.0.1", "--port", port, "--no-webui", "--log-disable"
        how = "--threads", len(self._cpus), "--parallel", 4, "--ctx-size", 1024, "--cache-ram", 0
        self._start("llama-server", "--model", file, "--chat-template", "chatml", *where, *how)
        return f"http://127.0.0.1:{port}/v1/chat/completions"

    def _start(self, *command: Any) -> None:
        held = ["timeout", _LIFE_S, "taskset", "--cpu-list", ",".join(map(str, self._cpus))]
        folder = self.enter_context(tempfile.TemporaryDirectory())  # for what it leaves behind
        process = subprocess.Popen(list(map(str, [*held, *command])), cwd=folder)
        self.callback(processes.stop, process)

    def _wait(self) -> None:
        """If the node never comes up, `size` then says why."""
        deadline = time.monotonic() + _START_S
        while time.monotonic() < deadline:
            with suppress(WireError):
                self.served.traffic(count=1, seed=0)
                return
            time.sleep(0.2)
