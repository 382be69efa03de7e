import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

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


@pytest.fixture(autouse=True)
def own_settings(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("BREAKEVEN_TOKEN", raising=False)


@pytest.fixture
def servers():
    with Servers() as started:
        yield started


@pytest.fixture(scope="session")
def breakeven():
    def call(*words, **options):
        command = [
            sys.executable,
            "-c",
            "from breakeven.commands.cli import app; app()",
            *map(str, words),
        ]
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
