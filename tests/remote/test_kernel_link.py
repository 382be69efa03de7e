"""Links between namespaces of the test's own making."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import psutil
import pytest

from breakeven.harness.child import Child
from helpers.errors import InputError
from helpers.placement import Session
from helpers.system import machine

import kernel_link

SQUARES = sum(i * i for i in range(24))


@pytest.fixture(autouse=True)
def _allowed():
    try:
        kernel_link.require()
    except InputError as error:
        pytest.skip(str(error))


def client_ports(link):
    return {line.split()[2] for line in link.near.run("ss -Htn state established").splitlines()}


@pytest.mark.parametrize("mode", ["all", "auto"])
def test_a_cut_and_a_blackout_cost_no_checksum(toy, mode, wire):
    """In a new process, since gRPC connects from its own threads, which stay in the namespace where
    it was first used."""
    with closing(Child(machine.allowed_cpus(), {"TOY_TILE_S": "0.02"})) as child:
        child.call(partial(cut_and_black_out, toy(), mode, wire), 120, machine.free_bytes())


def cut_and_black_out(workload, mode, wire):
    with kernel_link.KernelLink(100, 4, loss_pct=0.1) as link:
        url = link.far_worker("--workload", workload, "--for-s=120", wire=wire).url
        assert url.startswith(f"{wire}s://{kernel_link.FAR}:")

        def until_the_worker_helps():
            for _ in range(100):
                done = session.run(mode)
                assert done.checksum == SQUARES
                if url in done.tiles:
                    return
            raise AssertionError("the worker was never used")

        options = {"credentials": link.credentials, "silence_s": 1, "slowdown": 2}
        with link.near.entered(), Session(workload, workers=[url], **options) as session:
            until_the_worker_helps()
            before = client_ports(link)
            (cutting := threading.Timer(0.05, link.cut)).start()
            while cutting.is_alive():
                assert session.run(mode).checksum == SQUARES
            until_the_worker_helps()
            assert client_ports(link) - before

            with link.blackout():
                passes = [session.run(mode) for _ in range(4)]
            assert [each[2:] for each in passes] == [({"local": 24}, SQUARES)] * 4
            until_the_worker_helps()


HOLDER = """
import time
from kernel_link import KernelLink
link = KernelLink(100, 4)
print(link.far_worker("--workload=onnx", "--for-s=120").url, flush=True)
time.sleep(120)
"""


def namespace_of(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/ns/net").readlink()


def test_nothing_is_left_when_its_process_is_killed(tmp_path):
    devices = Path("/proc/self/net/dev").read_text().count(":")
    environment = os.environ | {
        "TMPDIR": str(tmp_path),
        "PYTHONPATH": str(Path(kernel_link.__file__).parent),
    }
    with subprocess.Popen(
        [sys.executable, "-c", HOLDER], stdout=subprocess.PIPE, env=environment
    ) as holder:
        assert holder.stdout.readline()
        made = {namespace_of(each.pid) for each in psutil.Process(holder.pid).children()}
        assert len(made - {namespace_of("self")}) == 2  # the middle one and the worker's
        assert Path("/proc/self/net/dev").read_text().count(":") == devices
        holder.send_signal(signal.SIGKILL)
    for _ in range(300):
        if not made & set(map(namespace_of, psutil.pids())):
            return
        time.sleep(0.1)
    pytest.fail("a process still holds a namespace")
