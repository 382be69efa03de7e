"""A table as it is stored, where it has no caption and no brackets."""

from typing import Any

import pandas as pd

from breakeven.report import markup
from breakeven.report._evidence import Origin
from breakeven.stats import Estimate


def without_index(frame: pd.DataFrame) -> pd.DataFrame:
    """An index that has a name becomes columns."""
    return frame.reset_index() if any(frame.index.names) else frame


def for_csv(frame: pd.DataFrame, origins: list[Origin]) -> pd.DataFrame:
    """An estimate becomes three columns, and each row says where it came from."""
    return _labelled(_flat(frame), origins)


def _flat(frame: pd.DataFrame) -> pd.DataFrame:
    columns: dict[str, Any] = {}
    for name, column in frame.items():
        if any(isinstance(value, Estimate) for value in column):
            ends = [value if isinstance(value, Estimate) else Estimate(value) for value in column]
            names = (name, f"{name}, low", f"{name}, high")
            columns |= dict(zip(names, zip(*ends, strict=True), strict=True))
        else:
            columns[name] = tuple(column)
    return pd.DataFrame(columns).map(lambda v: float(f"{v:.6g}") if isinstance(v, float) else v)


def _labelled(frame: pd.DataFrame, origins: list[Origin]) -> pd.DataFrame:
    by_run: dict[str, list[Origin]] = {}
    for origin in origins:
        by_run.setdefault(origin.run or "published", []).append(origin)
    rows = [by_run.get(run, origins) for run in frame.get("run", [None] * len(frame))]
    labels = {
        field: [markup.listed(dict.fromkeys(getattr(each, field) for each in row)) for row in rows]
        for field in ("evidence", "machine")
    }
    return frame.assign(**{field: values for field, values in labels.items() if field not in frame})
