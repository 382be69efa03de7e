"""Memory limits, full disks, read-only folders and impossible samples."""

import json
import os
import resource
import shutil
import subprocess
import sys
from contextlib import closing
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

from breakeven.build.plan import Plan
from breakeven.data import run_folders
from breakeven.data.root import project_root
from breakeven.harness.child import CallError, Child
from helpers.errors import InputError
from helpers.system import cgroups, machine

ROOT = project_root()


def test_the_memory_of_a_grandchild_counts():
    program = "import time; held = b'x' * 2**29; time.sleep(20)"
    grandchild = partial(
        subprocess.call, ["sh", "-c", f'"$0" -c "{program}"; true', sys.executable]
    )
    with closing(Child(machine.allowed_cpus())) as child, pytest.raises(CallError) as stopped:
        child.call(grandchild, 60, 2**28)
    assert stopped.value.status == "out_of_memory"


@pytest.mark.parametrize(
    ("own", "files"),
    [
        (
            "0::/slurm/job_7/step_0\n",
            {
                "slurm/job_7/step_0/memory.max": "max",
                "slurm/job_7/memory.max": "4000",
                "slurm/cpu.max": "300000 100000",
            },
        ),
        (
            "5:memory:/slurm/job_7\n4:cpu,cpuacct:/slurm\n1:name=systemd:/x\n",
            {
                "memory/slurm/job_7/memory.limit_in_bytes": "4000",
                "cpu/slurm/cpu.cfs_quota_us": "300000",
                "cpu/slurm/cpu.cfs_period_us": "100000",
            },
        ),
        ("0::/\n", {"memory.max": "4000", "cpu.max": "300000 100000"}),
    ],
)
def test_a_jobs_own_control_group_is_read(tmp_path, own, files):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": own}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert list(cgroups.memory_limits(tmp_path)) == [4000]
    assert list(cgroups.core_quotas(tmp_path)) == [3]


@pytest.mark.parametrize(
    ("words", "asked"),
    [
        (["/x/remote-peers/.venv/bin/snakemake", "-d", "peers", "-s", "/remote-peers/S"], []),
        (["snakemake", "data/derived/runs/quick/remote-peers.csv"], ["remote-peers"]),
        (["snakemake", "--target-jobs", "measure:experiment=remote-peers"], ["remote-peers"]),
        (["snakemake", "peers"], ["permutation-peers", "remote-peers"]),
    ],
)
def test_only_a_target_asks_for_the_peers(monkeypatch, words, asked):
    monkeypatch.chdir(ROOT)
    assert [name for name in Plan({}, 2, words, False).measured if "peers" in name] == asked


@pytest.mark.parametrize("cell", [float("nan"), -0.5, 0])
@pytest.mark.parametrize("rows", [[3], slice(None)])
def test_a_run_with_an_impossible_time_is_refused(tmp_path, cell, rows):
    shutil.copytree(ROOT / "tests/formats/run-1", folder := tmp_path / "run")
    samples = pd.read_csv(folder / "remote-wires.csv")
    samples.loc[rows, "seconds"] = cell
    samples.to_csv(folder / "remote-wires.csv", index=False)
    with pytest.raises(InputError, match=r"wires.csv, line [25], column 'seconds'.*status is ok"):
        run_folders.read_all(folder)


def nearly_full():
    """For a child process, in which no file can then grow past 2,000 bytes."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))


def test_a_full_disk_gives_a_message_and_leaves_nothing(breakeven, breakeven_process, tmp_path):
    assert breakeven("init", "whole", cwd=tmp_path).returncode == 0
    before = set(tmp_path.rglob("*"))
    for words in (["init", "../half"], ["new", "mine"], ["archive", "reference", "copy"]):
        done = breakeven_process(*words, cwd=tmp_path / "whole", preexec_fn=nearly_full)
        assert done.returncode
        assert done.stderr.startswith("error: ")
        assert "File too large" in done.stderr
        assert {path for path in tmp_path.rglob("*") if "__pycache__" not in path.parts} == before


def test_load_keeps_its_summary_when_its_requests_do_not_fit(breakeven_process, servers, tmp_path):
    url = servers.worker("--workload=onnx", "--tcp=127.0.0.1:0", "--for-s=120").url
    words = ["load", url, "--model=echo", "--seconds=0.5", "--warm-up-s=0", "--requests=r.csv"]
    done = breakeven_process(*words, cwd=tmp_path, preexec_fn=nearly_full)
    assert json.loads(done.stdout)["requests"] > 0
    assert (done.returncode, list(tmp_path.glob("*r.csv*"))) == (1, [])
    assert "error: r.csv: File too large" in done.stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
def test_output_to_a_full_disk_is_an_error_without_a_traceback():
    program = "from breakeven.commands.cli import app; app()"
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-c", program, "counters", ROOT / "examples/profile.txt"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    said = "error: standard output: No space left on device. Free some room, and run it again.\n"
    assert (done.returncode, done.stderr) == (1, said)


@pytest.mark.parametrize("fault", ["no folder", "full disk"])
def test_kernels_compile_where_they_cannot_be_cached(tmp_path, fault):
    (tmp_path / "kernel.py").write_text(
        "from helpers.permutation._compiling import compiled\n"
        "@compiled\ndef twice(x): return 2 * x\nprint(twice(21))\n"
    )
    env = {key: value for key, value in os.environ.items() if "CACHE" not in key}
    if fault == "no folder":  # a file in its place stops even root
        (tmp_path / "__pycache__").touch()
        env["HOME"] = str(tmp_path / "__pycache__")
    done = subprocess.run(
        [sys.executable, "-B", tmp_path / "kernel.py"],
        env=env,
        capture_output=True,
        text=True,
        preexec_fn=nearly_full if fault == "full disk" else None,
    )
    assert done.stdout == "42\n"
    assert "Set NUMBA_CACHE_DIR" in done.stderr
    kernels = (ROOT / "src/helpers").rglob("*.py")
    assert [path.name for path in kernels if "cache=True" in path.read_text()] == ["_compiling.py"]
