"""How `auto` is scored against the fixed placements."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

FIXED = ["local", "remote", "all"]
KINDS = {"first run": "auto", "later run": "learned"}  # and the path of each in the samples


def rounds_of(rows: pd.DataFrame, by: Sequence[str]) -> dict[Any, pd.DataFrame]:
    """For each case in which every path ran, a column of seconds for each path."""
    numbered = rows.fillna({"race": 1})  # a run from release 0.1 has only one
    return {
        case: its.pivot(index=["race", "repeat"], columns="path", values="seconds").dropna()
        for case, its in numbered.groupby(list(by), sort=False)
        if set(its.path) == {*FIXED, *KINDS.values()}
    }


def lags_of(seconds: pd.DataFrame) -> dict[tuple[str, str], float]:
    """The time of `auto` over that of the best fixed placement, by measure and kind of run.

    A first pass cannot be the best, since a weak client is not slowed on its very first tile.
    """
    later = seconds.query("2 <= repeat <= 8")
    measures = {
        "passes 2 to 8": later.mean(),
        "every pass": seconds.mean(),
        "best pass": later.min(),
    }
    return {
        (measure, kind): times[path] / times[FIXED].min()
        for measure, times in measures.items()
        for kind, path in KINDS.items()
    }
