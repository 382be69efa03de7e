"""One cell of a sweep: its name, its rows and its status."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from typing import Any

from breakeven.data.statuses import STATUSES
from breakeven.harness import _provenance
from helpers.errors import InputError, suggest

Row = dict[str, Any]
Measure = Callable[..., Iterable[Row] | Row]


def key(cell: Row, swept: Counter[str]) -> str:
    """The cell's name, which is counted in `swept`. A cell that comes again gets a number."""
    name = " ".join(f"{setting}={value}" for setting, value in cell.items()) or "the only cell"
    swept[name] += 1
    return name if swept[name] == 1 else f"{name} ({swept[name]})"


def plain(value: Any) -> Any:
    """For JSON: a NumPy number as Python's, and anything else as the text that CSV would hold."""
    return value.item() if getattr(value, "shape", None) == () else str(value)


def observed(measure: Measure, cell: Row) -> tuple[list[Row], Row]:
    """In the measuring process: a cell's rows, and the threads that it really had."""
    given: Any = measure(**cell)
    one_row = isinstance(given, Mapping) or not isinstance(given, Iterable)
    rows = [given] if one_row else list(given)
    if not rows or not all(isinstance(row, Mapping) for row in rows):
        raise InputError(
            f"The function gave {rows!r:.80}. Return or yield a dict for each sample, such as "
            '{"seconds": 0.1}.'
        )
    if unknown := [row["status"] for row in rows if row.get("status", "ok") not in STATUSES]:
        raise InputError(f"No status {unknown[0]!r}. {suggest(str(unknown[0]), STATUSES)}")
    return rows, _provenance.threads_seen()


def completed(cell: Row, row: Row) -> Row:
    seconds = row.get("seconds")
    if row.get("status", "ok") == "ok" and isinstance(seconds, Real) and not float(seconds) > 0:
        row = {**row, "status": "error", "detail": f"seconds is {seconds}, which is no time"}
    return {**cell, "status": "ok", **row, "detail": _provenance.anonymous(row.get("detail", ""))}


def status(rows: list[Row]) -> str:
    return next((row["status"] for row in rows if row["status"] != "ok"), "ok")


def outcome(rows: list[Row]) -> str:
    """The status, with the reason for any other than ok."""
    failed = [row for row in rows if row["status"] != "ok"]
    if not failed:
        return "ok"
    word, detail = failed[0]["status"], failed[0]["detail"]
    return f"{word} ({detail})" if detail else word
