import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

INSTALLED = os.environ.get("BREAKEVEN_INSTALLED")  # an environment that .ci/wheel made
BIN = Path(INSTALLED, "bin") if INSTALLED else Path(sys.executable).parent


class Project:
    """A fresh compendium with no archived runs, built by the real Snakemake."""

    def __init__(self, root):
        self.root = root
        subprocess.run([BIN / "breakeven", "init", root], check=True, cwd=root)
        shutil.rmtree(root / "data/raw/runs")
        self.edit("config/config.yaml", "protocol: quick", "protocol: smoke")

    def command(self, *words):
        return [BIN / "snakemake", "--cores", "8", *words]

    def build(self, *words, fails=False):
        done = subprocess.run(
            self.command(*words), cwd=self.root, capture_output=True, text=True, timeout=1200
        )
        assert bool(done.returncode) == fails, done.stderr[-4000:]
        return done.stdout + done.stderr

    def edit(self, name, old, new):
        text = (self.root / name).read_text()
        assert old in text
        (self.root / name).write_text(text.replace(old, new, 1))


@pytest.fixture(scope="session")
def new_project(tmp_path_factory):
    return lambda: Project(tmp_path_factory.mktemp("project"))
