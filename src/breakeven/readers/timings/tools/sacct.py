"""Slurm's sacct, in columns or with --parsable2. A job is a repeat, and its steps are not."""

import re
from dataclasses import replace

from breakeven.readers.timings import table_source
from breakeven.readers.timings.columns import Columns
from breakeven.readers.timings.measures import Measure
from breakeven.readers.timings.records import Choices, Source
from breakeven.readers.timings.tools.results import clock_of
from helpers.errors import InputError

NAME = "sacct"
FOR_SCALE = "sacct -X -P -o JobID,JobName,NNodes,Elapsed,State"
_CLOCKS = ("ElapsedRaw", "Elapsed", "CPUTimeRAW", "CPUTime", "TotalCPU")
_RESULT = re.compile(  # the fields that say how a job went, and not what it was
    r"JobID.*|State|.*ExitCode|NodeList|Submit|Eligible|Planned.*|Timelimit.*|Elapsed.*|CPUTime.*"
    r"|(Total|User|System)CPU|(Ave|Max|Min)[A-Z].*|ConsumedEnergy.*|TRESUsage.*"
)
_UNFINISHED = ("PENDING", "RUNNING", "SUSPENDED", "REQUEUED")


def wrote(header: set[str]) -> bool:
    has_fields = "ElapsedRaw" in header or header & {"JobID", "JobName", "State", "ExitCode"}
    return bool(header & {"Elapsed", "ElapsedRaw"} and has_fields)


def lacks_fields(header: set[str]) -> bool:
    """For `scale`, as its default output does."""
    return {"JobID", "AllocCPUS", "ExitCode"} <= header and not wrote(header)


def of_table(columns: Columns, choices: Choices) -> Source:
    table = columns.table
    jobs = [_is_a_finished_job(dict(zip(table.header, row, strict=True))) for row in table.grid]
    if not any(jobs):
        raise InputError(f"{table.name}: no job in it has ended. Run sacct again when some have.")
    columns = Columns(table := replace(table, cells=table.cells[jobs]))
    clock = clock_of(table.name, choices, [name for name in _CLOCKS if name in table.header])
    measure, unit = Measure([[table.find(clock)]], False), "s" if "RAW" in clock.upper() else None
    found = table_source.source(columns, choices, measure, unit=unit)
    results = set(filter(_RESULT.fullmatch, found.labels))
    return replace(found, aside=found.aside | results, tool=NAME)


def _is_a_finished_job(row: dict[str, str]) -> bool:
    is_a_step = "." in row.get("JobID", row.get("JobIDRaw", "")) or row.get("Partition") == ""
    is_a_step |= row.get("JobName") in ("batch", "extern")
    return not is_a_step and row.get("State") not in _UNFINISHED
