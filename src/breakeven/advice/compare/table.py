"""The table for a reader: the contenders in their ranking, or with several jobs, job by job."""

import math

import pandas as pd

from breakeven.advice.compare.comparison import Comparison, Row
from breakeven.advice.compare.means import Mean
from breakeven.readers.timings import Job
from breakeven.report.handout import Grid
from breakeven.words import about, money, plain, short_duration
from helpers.formats.durations import UNITS_S

_MOST_ROWS = 200
_BLANK = "–"


def jobs_to_show(found: Comparison) -> list[Job]:
    """The last of them, if there are too many to read."""
    return found.jobs[-max(1, _MOST_ROWS // len(found.contenders)) :]


def grid(found: Comparison, caption: str, batch: float, currency: str) -> Grid:
    timings, jobs = found.timings, jobs_to_show(found)
    measure = timings.units[0] if timings.item else "time"

    def measured(name: str, mean: Mean, prefix: str = "") -> dict[str, str]:
        cells = {prefix + measure: _value(mean, timings.units[0])}
        if (cost := found.cost(name, mean)) is not None:
            cells[f"{prefix}cost"] = money(batch * cost, currency) if cost >= 0 else _BLANK
        return cells

    lines = []
    if len(found.jobs) == 1:
        rows = {row.device: row for row in found.rows}
        for name, mean in found.ranking(jobs[0]).items():
            judged = _judged(rows[name]) if name in rows else {"verdict": "baseline"}
            lines.append({"contender": timings.spoken(name), **measured(name, mean), **judged})
    else:
        for row in (row for job in jobs for row in found.rows_at(job)):
            line = {
                "case": row.job.case,
                "size": plain(row.job.size) if row.job.size is not None else "",
            }
            line |= {"contender": timings.spoken(row.device)}
            line |= measured(found.baseline, row.baseline, "baseline ")
            lines.append(line | measured(row.device, row.times) | _judged(row))
    cells = pd.DataFrame(lines).fillna("")
    if cells.required[cells.required != ""].nunique() == 1:  # the caption has it
        cells = cells.drop(columns="required")
    cells = cells.loc[:, ~cells.isin(["", _BLANK]).all()]
    cells = cells[[*cells.columns.drop("verdict"), "verdict"]]
    cells = cells.rename(columns={"size": timings.size_name})
    figures = [name for name in cells if name not in ("contender", "case", "verdict")]
    return Grid(caption, cells, figures)


def _value(mean: Mean, unit: str) -> str:
    if not mean.repeats:
        return "failed"
    item, _, per = unit.rpartition("/")
    return about(UNITS_S[per] / mean.mean_s, 3) if item else short_duration(mean.mean_s)


def _judged(row: Row) -> dict[str, str]:
    gain, times = row.gain, row.times
    return {
        "failed": f"{times.failed:,} of {times.failed + times.repeats:,}" if times.failed else "",
        "speedup": _BLANK if math.isnan(gain.value) else about(gain.value, 3),
        "interval": _BLANK
        if math.isnan(gain.low)
        else f"{about(gain.low, 3)} to {about(gain.high, 3)}",
        "required": about(row.needed, 3) if row.needed < math.inf else _BLANK,
        "verdict": row.verdict,
    }
