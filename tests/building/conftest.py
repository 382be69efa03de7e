import json
import shutil
import subprocess

import pytest
from filelock import FileLock
from lab import BIN, end_kernels, opened

from breakeven.compendium.shipped import copy_to

PLAIN = """import sys
from pathlib import Path

from numpy import arange as inputs

sys.path.insert(0, str(Path(__file__).with_name("lib")))
from kernel import total
"""


class Project:
    """A folder that `breakeven init` wrote, built by the real Snakemake."""

    def __init__(self, root):
        # Eight jobs at once would starve the live servers of the tests that run beside them.
        self.root, self.cores = root, 2

    def breakeven(self, *words, fails=False):
        return self._call([BIN / "breakeven", *words], fails)

    def command(self, *words):
        return [BIN / "snakemake", "--cores", str(self.cores), *words]

    def build(self, *words, fails=False):
        return self._call(self.command(*words), fails)

    def open(self, notebook):
        return opened(self.root / f"notebooks/{notebook}.ipynb")

    def read(self, name):
        return (self.root / name).read_text()

    def edit(self, name, old, new):
        assert old in self.read(name)
        (self.root / name).write_text(self.read(name).replace(old, new, 1))

    def write(self, name, text):
        (self.root / name).parent.mkdir(exist_ok=True)
        (self.root / name).write_text(text)

    def _call(self, command, fails):
        done = subprocess.run(command, cwd=self.root, capture_output=True, text=True, timeout=1500)
        assert bool(done.returncode) == fails, done.stderr[-4000:]
        return done.stdout + done.stderr


@pytest.fixture(scope="session")
def empty_project(tmp_path_factory):
    yield lambda: Project(tmp_path_factory.mktemp("project"))
    end_kernels()


@pytest.fixture(scope="session")
def new_project(empty_project):
    def make(archive=False):
        project = empty_project()
        copy_to(project.root)
        project.edit("config/config.yaml", "protocol: quick", "protocol: smoke")
        if not archive:
            shutil.rmtree(project.root / "data/raw/runs")
        return project

    return make


@pytest.fixture(scope="session")
def built(common, empty_project):
    """The one whole build, at `smoke`, which every worker reads and none changes. It has the
    archived runs, the worked example, and workloads of a user's own."""
    project, outcome = Project(common / "built"), common / "built.log"
    with FileLock(common / "built.lock"):
        if not project.root.exists():
            project.root.mkdir()
            project.breakeven("init", ".")
            project.edit("config/config.yaml", "protocol: quick", "protocol: smoke")
            add_workloads(project)
            project.cores = 8  # as the README types it
            outcome.write_text(project.build())
    assert outcome.exists(), "the build failed; the first test of it says why"
    return project


@pytest.fixture
def copy_of_built(built, empty_project):
    project = empty_project()
    shutil.copytree(built.root, project.root, dirs_exist_ok=True)
    project.cores = 8
    return project


def add_workloads(project):
    example = project.read("examples/config.yaml").replace("4096, 16384", "2048")
    example = example.replace("repeats: 15", "repeats: 4")
    project.write("plain.py", PLAIN)
    project.write("lib/kernel.py", "def total(x):\n    return x.sum()\n")
    rows = [
        f"{size};{device};{seconds + jitter}"
        for jitter in (0, 0.01, 0.02)
        for size, cpu in [(10, 1), (100, 9)]
        for device, seconds in [("cpu", cpu), ("<i>", 2)]
    ]
    project.write("t.csv", "size;device;seconds\n" + "\n".join(rows))
    entries = {
        "plain": {
            "source": "plain.py:total",
            "sizes": [64],
            "prices": {"baseline": 1, "other": 50},
        },
        "had": {"timings": "t.csv", "prices": {"cpu": 1, "<i>": 3}},
    }
    more = "".join(f"  {name}: {json.dumps(entry)}\n" for name, entry in entries.items())
    project.edit("config/config.yaml", "workloads: {}", example + more)
