import json

import pytest

from breakeven.readers.timings import Choices, read
from helpers.errors import called_from


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Files named old and new, in the working folder. A stroke between spaces ends a line."""
    monkeypatch.chdir(tmp_path)

    def of(*texts):
        names = ["old.txt", "new.txt"][: len(texts)]
        for name, text in zip(names, texts, strict=True):
            content = text.replace(" / ", "\n") if isinstance(text, str) else json.dumps(text)
            (tmp_path / name).write_text(content)
        return names

    return of


@pytest.fixture
def timings(write, tmp_path):
    def of(*texts, **choices):
        with called_from("command"):
            return read([tmp_path / name for name in write(*texts)], Choices(**choices))

    return of


@pytest.fixture
def means(timings):
    """By contender, and by size or else case."""

    def of(*texts, **choices):
        return {
            (name, job.case or job.size): sum(step.mean_s for step in steps)
            for name, its in timings(*texts, **choices).steps.items()
            for job, steps in its.items()
            if all(step.good for step in steps)
        }

    return of
