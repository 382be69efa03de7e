import shutil
import subprocess

import pytest
from lab import BIN, opened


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

    def _call(self, command, fails):
        done = subprocess.run(command, cwd=self.root, capture_output=True, text=True, timeout=1500)
        assert bool(done.returncode) == fails, done.stderr[-4000:]
        return done.stdout + done.stderr


@pytest.fixture(scope="session")
def empty_project(tmp_path_factory):
    return lambda: Project(tmp_path_factory.mktemp("project"))


@pytest.fixture(scope="session")
def new_project(empty_project):
    def make(archive=False):
        project = empty_project()
        project.breakeven("init", ".")
        project.edit("config/config.yaml", "protocol: quick", "protocol: smoke")
        if not archive:
            shutil.rmtree(project.root / "data/raw/runs")
        return project

    return make
