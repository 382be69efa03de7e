"""The files of Snakemake's `benchmark:`. A row is a repeat, and `s` its wall time."""

from dataclasses import replace

from breakeven.readers.timings import table_source
from breakeven.readers.timings.columns import Columns
from breakeven.readers.timings.measures import Measure
from breakeven.readers.timings.records import Choices, Source
from breakeven.readers.timings.tools.results import clock_of

NAME = "Snakemake"
_RESULTS = {"s", "h:m:s", "max_rss", "max_vms", "max_uss", "max_pss", "io_in", "io_out"}
_RESULTS |= {"mean_load", "cpu_time", "cpu_usage", "jobid", "resources", "input_size_mb"}


def wrote(header: set[str]) -> bool:
    return {"s", "h:m:s"} <= header


def of_table(columns: Columns, choices: Choices) -> Source:
    clock = columns.table.find(clock_of(columns.table.name, choices, ["s", "cpu_time", "h:m:s"]))
    found = table_source.source(columns, choices, Measure([[clock]], is_rate=False), unit="s")
    return replace(found, aside=found.aside | _RESULTS, tool=NAME)
