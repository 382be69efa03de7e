"""The CSV of a run's samples, with the types that its record gives."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from helpers.errors import InputError, as_sentence
from helpers.formats.files import shown

Kind = Literal["text?", "number?", "count"]  # "?" is where a cell may be empty
STATUSES = [
    "ok",
    "wrong_answer",
    "timeout",
    "out_of_memory",
    "cannot_fit",
    "not_installed",
    "error",
]
_TIMINGS = ["seconds", "throughput_per_s", "p50_ms", "p95_ms", "p99_ms"]
_SWITCHES = {"True": True, "False": False, "": None}  # which a record counts as text


def kind_of(column: pd.Series) -> Kind:
    if column.dtype.kind in "iu" and column.min() >= 0:
        return "count"
    return "number?" if column.dtype.kind in "iuf" else "text?"


def read(path: Path, kinds: Mapping[str, Kind], if_damaged: str) -> pd.DataFrame:
    try:
        cells = pd.read_csv(path, usecols=list(kinds), dtype=str, keep_default_na=False)
    except (OSError, ValueError) as error:
        problem = f"{error.strerror}." if isinstance(error, OSError) else as_sentence(error)
        raise InputError(f"{shown(path)}: {problem} {if_damaged}") from None

    def refuse(name: str, is_wrong: pd.Series, problem: str) -> None:
        if is_wrong.any():
            row = is_wrong.idxmax()
            raise InputError(
                f"{shown(path)}, line {row + 2}, column {name!r}: {cells[name][row]!r} {problem}. "
                + if_damaged
            )

    columns = {}
    for name, kind in kinds.items():
        column = cells[name]
        if kind == "text?":
            columns[name] = _text_or_switches(column)
            continue
        numbers = pd.to_numeric(column, errors="coerce")
        refuse(name, ~np.isfinite(numbers) & (column != ""), "is not a finite number")
        if kind == "count":
            refuse(name, (numbers < 0) | (numbers % 1 != 0), "is not a whole number")
        # to_numeric may be off in the last digit, and astype is not.
        exact = column.replace("", "nan").astype(float)
        columns[name] = numbers.astype(np.int64) if kind == "count" else exact
    samples = pd.DataFrame(columns)
    refuse("status", ~samples.status.isin(STATUSES), "is no status")
    ok = samples.select_dtypes("number")[samples.status == "ok"]
    for name in ok.columns.intersection(_TIMINGS):
        refuse(name, _is_impossible(ok, name), "is no time or rate, but the row's status is ok")
    return samples


def _text_or_switches(column: pd.Series) -> pd.Series:
    if not (column.isin(_SWITCHES).all() and (column != "").any()):
        return column
    switches = column.map(_SWITCHES)
    return switches.astype("boolean" if switches.hasnans else bool)


def _is_impossible(ok: pd.DataFrame, name: str) -> pd.Series:
    """A row may be blank there only if it holds something that no timed row does, as the rows of
    another part of an experiment do."""
    timed = ok[name].notna()
    own = [other for other in ok if ok.loc[timed, other].isna().all()] if timed.any() else []
    blank = ~timed & ok[own].isna().all(axis=1)
    return blank | (ok[name] <= 0 if name == "seconds" else ok[name] < 0)
