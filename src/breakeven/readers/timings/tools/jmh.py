"""JMH's CSV. Its column Unit says whether a score is a time or a rate."""

from dataclasses import replace

import numpy as np

from breakeven.readers.timings import table_source
from breakeven.readers.timings.columns import Columns
from breakeven.readers.timings.measures import Measure
from breakeven.readers.timings.records import Choices, Source
from breakeven.readers.timings.tools.results import margin_in_deviations
from helpers.errors import InputError, option
from helpers.formats.numerals import read_numbers

NAME = "JMH"
_PARAMETER = "Param: "


def wrote(header: set[str]) -> bool:
    has_error = any(title.startswith("Score Error") for title in header)
    return has_error and {"Benchmark", "Mode", "Threads", "Samples", "Score", "Unit"} <= header


def of_table(columns: Columns, choices: Choices) -> Source:
    table = columns.table
    if others := {*choices.time, *choices.rate} - {"Score"}:
        given = option("rate" if choices.rate else "time", min(others))
        raise InputError(f"{table.name}: JMH's measure is its Score. Leave out {given}.")
    # A profiler's figures and the percentiles of sampling follow a colon.
    is_primary = [":" not in name for name in table.column(table.find("Benchmark"))]
    columns = Columns(table := replace(table, cells=table.cells[is_primary]))
    samples, threads = read_numbers(table, [table.find("Samples"), table.find("Threads")]).T
    error = next(at for at, title in enumerate(table.header) if title.startswith("Score Error"))
    measure = Measure([[table.find("Score")]], is_rate=False)
    found = table_source.source(columns, choices, measure, spreads=[error], runs=samples)
    entries = found.entries
    entries["deviation_s"] /= margin_in_deviations(np.maximum(samples, 2))
    entries["threads"] = np.where(entries.unit.str.contains("/"), 1, threads)  # a rate is of all
    names = {"Benchmark": "benchmark", "Mode": "mode", "Threads": "threads"}
    names |= {x: x.removeprefix(_PARAMETER) for x in table.header if x.startswith(_PARAMETER)}
    labels = {name: found.labels[title] for title, name in names.items()}
    return replace(
        found, labels=labels, aside=set(), cases={"mode"}, tool=NAME, has_parameters=True
    )
