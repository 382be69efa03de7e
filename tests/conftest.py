import os
import subprocess
import sys
import warnings
from contextlib import chdir
from pathlib import Path

import pytest
from browsers import chromium
from matplotlib import get_cachedir
from typer.testing import CliRunner

from breakeven import build  # noqa: F401  # before nbformat, which then loads seconds sooner
from breakeven.commands.cli import app
from breakeven.harness.servers import Servers

# A host may pin OpenBLAS's kernel because another would crash there. No test needs the speed.
os.environ["BREAKEVEN_KEEP_BLAS"] = "1"
# Idle BLAS threads spin, on cores that the other tests need. The workers inherit this.
os.environ["OPENBLAS_NUM_THREADS"] = "1"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The whole build starts first, and the other tests of it come last. The tests that compile the
    permutation kernels start beside it and stay together, so that each is compiled only once."""
    first = next((item for item in items if "built" in item.fixturenames), None)
    groups = {item: group_of(item) for item in items}
    for item in filter(groups.get, items):
        item.add_marker(pytest.mark.xdist_group(groups[item]))
    items.sort(
        key=lambda x: (x is not first, "built" in x.fixturenames, groups[x] != "permutation")
    )


def group_of(item):
    """One worker runs a whole file, and so makes its fixtures once. A test with a project of its
    own may go to any."""
    if "permutation" in item.nodeid and "built" not in item.fixturenames:
        return "permutation"
    if "mine" in item.fixturenames or "empty_project" not in item.fixturenames:
        return f"{item.path.parent.name}-{item.path.stem}"
    return None


@pytest.fixture(scope="session")
def common(tmp_path_factory, worker_id):
    """A folder that all the workers of this run share."""
    own = tmp_path_factory.getbasetemp()
    return own if worker_id == "master" else own.parent


@pytest.fixture(scope="session", autouse=True)
def new_cache(tmp_path_factory, common):
    """Gives a user's cache that is empty but for JAX's compiled code and Matplotlib's fonts."""
    (compiled := common / "compiled").mkdir(mode=0o700, exist_ok=True)
    shared = {"breakeven/compiled": compiled, "matplotlib": get_cachedir()}

    def make():
        (cache := tmp_path_factory.mktemp("cache")).joinpath("breakeven").mkdir()
        for name, folder in shared.items():
            (cache / name).symlink_to(folder)
        return str(cache)

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", make())
        patch.delenv("BREAKEVEN_TOKEN", raising=False)
        yield make


@pytest.fixture(autouse=True)
def own_settings(monkeypatch, new_cache):
    monkeypatch.setenv("XDG_CACHE_HOME", new_cache())


@pytest.fixture
def servers():
    with Servers() as started:
        yield started


@pytest.fixture(scope="session")
def breakeven():
    """The command, in this process."""

    def call(*words, cwd="."):
        with chdir(cwd), warnings.catch_warnings(action="default"):
            done = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
        return subprocess.CompletedProcess(words, done.exit_code, done.stdout, done.stderr)

    return call


@pytest.fixture(scope="session")
def breakeven_process():
    """The same, for what only a process of its own can show. It saves no bytecode, which a limit
    on files would cut short."""

    def call(*words, **options):
        program = [sys.executable, "-B", "-c", "from breakeven.commands.cli import app; app()"]
        command = [*program, *map(str, words)]
        return subprocess.run(command, capture_output=True, text=True, timeout=240, **options)

    return call


@pytest.fixture
def browser():
    """Playwright runs an event loop, which must be gone before a test opens a notebook."""
    with chromium() as started:
        yield started


@pytest.fixture(scope="session")
def shared():
    if not (folder := os.environ.get("BREAKEVEN_SHARED")):
        pytest.skip("BREAKEVEN_SHARED does not name the folder of third-party samples")
    return Path(folder)
