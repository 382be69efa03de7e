import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

# The first starts in a third of the time.
NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")


@contextmanager
def chromium():
    if not (path := next(filter(None, map(shutil.which, NAMES)), None)):
        pytest.skip("no Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)
