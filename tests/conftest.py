import os
import shutil
import subprocess
import sys
import warnings
from contextlib import chdir
from pathlib import Path

import pytest
from matplotlib import get_cachedir
from playwright.sync_api import sync_playwright
from typer.testing import CliRunner

from breakeven.commands.cli import app
from breakeven.harness.servers import Servers

# A host may pin OpenBLAS's kernel because another would crash there. No test needs the speed.
os.environ["BREAKEVEN_KEEP_BLAS"] = "1"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker runs a whole file, and so makes its fixtures once. A test that makes a project of
    its own may go to any. The two whole builds start first, since they take longest."""
    for item in items:
        if "built" in item.fixturenames or "new_project" not in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group(f"{item.path.parent.name}-{item.path.stem}"))
    items.sort(key=lambda item: "built" not in item.fixturenames)


@pytest.fixture(scope="session")
def compiled_by_jax(tmp_path_factory):
    """Every test of a run shares it, though each has its own `auto` settings."""
    (folder := tmp_path_factory.getbasetemp() / "../compiled").mkdir(mode=0o700, exist_ok=True)
    return folder.resolve()


@pytest.fixture(autouse=True)
def own_settings(monkeypatch, tmp_path_factory, compiled_by_jax):
    cache = tmp_path_factory.mktemp("cache")
    for name, shared in {
        "breakeven/compiled": compiled_by_jax,
        "matplotlib": get_cachedir(),
    }.items():
        (cache / name).parent.mkdir(exist_ok=True)
        (cache / name).symlink_to(shared)
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
    monkeypatch.delenv("BREAKEVEN_TOKEN", raising=False)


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
    """The same, for what only a process of its own can show."""

    def call(*words, **options):
        program = [sys.executable, "-c", "from breakeven.commands.cli import app; app()"]
        command = [*program, *map(str, words)]
        return subprocess.run(command, capture_output=True, text=True, timeout=240, **options)

    return call


@pytest.fixture
def browser():
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    if not (chromium := next(found, None)):
        pytest.skip("no Chromium on PATH")
    # Playwright runs an event loop, which must not outlive the test.
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def shared():
    if not (folder := os.environ.get("BREAKEVEN_SHARED")):
        pytest.skip("BREAKEVEN_SHARED does not name the folder of third-party samples")
    return Path(folder)
