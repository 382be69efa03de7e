"""`breakeven permute` on a table and a sheet that are given as text."""

import io
import tempfile
from contextlib import chdir
from pathlib import Path

import pandas as pd
from typer.testing import CliRunner

from breakeven.commands.cli import app

JOINED = ("--samples", "s", "--group", "arm")
IN_ROWS = "--features-in-rows"


def permute(table, *options, sheet=""):
    """The files are `t` and `s`. The statistic is one that can be checked in the head."""
    if not any(option.startswith("--adjust") for option in options):
        options = ("--statistic", "mean_diff", *options)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path("t").write_text(table, encoding="utf-8")
        Path("s").write_text(sheet, encoding="utf-8")
        return CliRunner().invoke(app, ["permute", "t", *options])


def statistics(done):
    assert done.exit_code == 0, done.stderr
    return dict(pd.read_csv(io.StringIO(done.stdout), index_col=0).statistic.round(9))


def refusal(done):
    assert (done.exit_code, done.stdout) == (2, "")
    return done.stderr


def as_csv(columns, features_in_rows=False):
    """From each title's cells, which are parted by spaces."""
    lines = [[title, *cells.split(" ")] for title, cells in columns.items()]
    rows = lines if features_in_rows else zip(*lines, strict=True)
    return "".join(",".join(row) + "\n" for row in rows)
