"""The CSV of a run's samples, with the types that its record gives."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from breakeven.data.statuses import STATUSES
from helpers.errors import InputError, as_sentence
from helpers.formats.files import shown

Kind = Literal["text?", "number?", "count"]  # "?" is where a cell may be empty
_TIMINGS = ["seconds", "throughput_per_s", "p50_ms", "p95_ms", "p99_ms"]
_SWITCHES = {"True": True, "False": False, "": None}  # which a record counts as text


def kind_of(column: pd.Series) -> Kind:
    if column.dtype.kind in "iu" and column.min() >= 0:
        return "count"
    return "number?" if column.dtype.kind in "iuf" or column.isna().all() else "text?"


def read(path: Path, kinds: Mapping[str, Kind], if_damaged: str) -> pd.DataFrame:
    def refuse(name: str, is_wrong: pd.Series, problem: str) -> None:
        if is_wrong.any():
            place = f"{shown(path)}, line {is_wrong.idxmax() + 2}, column {name!r}"
            raise InputError(f"{place}: {problem}. {if_damaged}")

    numeric = [name for name, kind in kinds.items() if kind != "text?"]
    try:
        samples = pd.read_csv(
            path,
            usecols=list(kinds),
            dtype={name: str for name in kinds if name not in numeric},
            keep_default_na=False,
            na_values={name: [""] for name in numeric},
            low_memory=False,
        )
    except (OSError, ValueError) as error:
        problem = f"{error.strerror}." if isinstance(error, OSError) else as_sentence(error)
        raise InputError(f"{shown(path)}: {problem} {if_damaged}") from None
    columns = {}
    for name, kind in kinds.items():
        column = samples[name]
        if kind == "text?":
            columns[name] = _text_or_switches(column)
            continue
        numbers = pd.to_numeric(column, errors="coerce")
        if column.dtype.kind not in "iu":
            refuse(name, column.notna() & ~np.isfinite(numbers), "this is no finite number")
        if kind == "count":
            refuse(name, numbers % 1 != 0, "this is no whole number")
        columns[name] = numbers.astype(np.int64 if kind == "count" else float)
    samples = pd.DataFrame(columns)
    refuse("status", ~samples.status.isin(STATUSES), f"the statuses are {', '.join(STATUSES)}")
    ok = samples.select_dtypes("number")[samples.status == "ok"]
    cells = samples.get("cell", samples.index.to_series())
    for name in ok.columns.intersection(_TIMINGS):
        is_impossible = _is_impossible(ok, name, cells[ok.index])
        refuse(name, is_impossible, "this is no time or rate, but the status is ok")
    return samples


def _text_or_switches(column: pd.Series) -> pd.Series:
    held = set(column.unique())
    if not (held <= set(_SWITCHES) and any(held)):
        return column
    switches = column.map(_SWITCHES)
    return switches.astype("boolean" if switches.hasnans else bool)


def _is_impossible(ok: pd.DataFrame, name: str, cells: pd.Series) -> pd.Series:
    """A row may be blank there only if it holds something that no timed row does, as the rows of
    another part of an experiment do; or if its cell has such a row, and none that is timed."""
    timed = ok[name].notna()
    own = ok.columns[ok[timed].isna().all()] if timed.any() else []
    is_other = ok[own].notna().any(axis=1)
    is_other |= cells.isin(cells[is_other]) & ~cells.isin(cells[timed])
    blank = ~timed & ~is_other
    return blank | (ok[name] <= 0 if name == "seconds" else ok[name] < 0)
