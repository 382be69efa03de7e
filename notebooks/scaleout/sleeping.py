"""Services that sleep, and clusters of them behind a round-robin balancer."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from breakeven.harness.servers import Servers
from helpers.errors import InputError
from helpers.system import processes

import ports
import sleeper

_LIFE_S = 3600  # of HAProxy, which does not end with its parent
_HAPROXY = """\
global
    nbthread 1
    maxconn 2000
defaults
    mode http
    timeout connect 5s
    timeout client 60s
    timeout server 60s
listen cluster
    bind 127.0.0.1:{port}
    balance roundrobin
    http-reuse always
"""


def bodies(count: int, seed: Any) -> list[dict[str, Any]]:
    """Requests that all differ. Each holds its length, from 0 to 1."""
    tensor = {"name": "x", "shape": [1], "datatype": "FP64"}
    return [{"inputs": [tensor | {"data": [x]}]} for x in np.random.default_rng(seed).random(count)]


class Service(Servers):
    """It is at `url` until the `with` block ends: one node, or several behind the `balancer`.
    `model` is None where the requests are POSTed as they are."""

    def __init__(self, kind: dict[str, Any], seed: int, nodes: int = 1, balancer: str = "") -> None:
        super().__init__()
        self.model = sleeper.MODEL if balancer == "scheduler" else None
        try:
            urls = self.module(sleeper.__file__, json.dumps(kind), nodes, seed).urls
            if balancer == "scheduler":
                options = ["--policy=round-robin", *(f"--node={url}" for url in urls)]
                self.url = self.scheduler(*options).url
            else:
                self.url = self._haproxy(urls) if balancer else urls[0]
        except BaseException:
            self.close()
            raise

    def _haproxy(self, urls: list[str]) -> str:
        if not (program := shutil.which("haproxy")):
            raise InputError("haproxy is not on PATH. Install it, or set `balancer: scheduler`.")
        port, folder = ports.free(), Path(self.enter_context(tempfile.TemporaryDirectory()))
        nodes = [f"    server n{at} {url.removeprefix('http://')}\n" for at, url in enumerate(urls)]
        (config := folder / "haproxy.cfg").write_text(_HAPROXY.format(port=port) + "".join(nodes))
        process = subprocess.Popen(["timeout", str(_LIFE_S), program, "-db", "-f", str(config)])
        self.callback(processes.stop, process)
        ports.wait_for(port)
        return f"http://127.0.0.1:{port}"
