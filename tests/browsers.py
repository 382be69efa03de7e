import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

from breakeven.data.root import project_root

REFERENCE = project_root() / "reports/reference"
# The first starts in a third of the time.
NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")


@contextmanager
def chromium():
    if not (path := next(filter(None, map(shutil.which, NAMES)), None)):
        pytest.skip("no Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


def opened(browser, name, **options):
    page = browser.new_page(**options)
    page.goto((REFERENCE / f"{name}.html").as_uri())
    return page
