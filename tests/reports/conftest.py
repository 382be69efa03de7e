import pytest
from browsers import chromium


@pytest.fixture(scope="module")
def files_browser():
    with chromium() as started:
        yield started


@pytest.fixture
def browser(files_browser):
    """No test here opens a notebook, so those of one file can share it."""
    yield files_browser
    for context in files_browser.contexts:
        context.close()
