"""BenchmarkDotNet's report, as CSV or Markdown. The columns before Mean say what was run."""

from dataclasses import replace

import numpy as np

from breakeven.readers.timings import table_source
from breakeven.readers.timings.columns import Columns
from breakeven.readers.timings.measures import Measure
from breakeven.readers.timings.records import NO_VALUE, Choices, Source
from breakeven.readers.timings.tools.results import clock_of, margin_in_deviations

NAME = "BenchmarkDotNet"
_COUNTS = np.arange(2, 1000)
_USUAL_COUNT = 15  # the fewest iterations that it makes by default


def wrote(header: set[str]) -> bool:
    return {"Method", "Mean", "Error", "StdDev"} <= header


def of_table(columns: Columns, choices: Choices) -> Source:
    table = columns.table
    mean = table.find(clock_of(table.name, choices, ["Mean"]))
    measure = Measure([[mean]], is_rate=False)
    found, with_error = (
        table_source.source(columns, replace(choices, runs=2), measure, spreads=[table.find(title)])
        for title in ("StdDev", "Error")
    )
    entries = found.entries
    counts = choices.runs or _counts(with_error.entries.deviation_s / entries.deviation_s)
    entries["repeats"] = np.where(entries.repeats > 1, counts, 1)
    entries["fault"] = entries.fault.astype(object).replace(NO_VALUE, "has NA, so it failed")
    labels = {title: found.labels[title] for title in table.header[:mean]}
    return replace(found, labels=labels, aside=set(), tool=NAME, has_parameters=True)


def _counts(margins: np.ndarray) -> np.ndarray:
    """The report leaves out how many iterations there were, but Error over StdDev tells it."""
    halfway = margin_in_deviations(_COUNTS + 0.5)
    found = _COUNTS[np.searchsorted(-halfway, -margins).clip(max=len(_COUNTS) - 1)]
    return np.where(np.isfinite(margins) & (margins > 0), found, _USUAL_COUNT)
