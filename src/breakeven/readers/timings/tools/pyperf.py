"""pyperf's JSON. A process is one repeat, since values within one are more alike than across."""

from breakeven.readers.timings.records import NO_VALUE, Choices, Source
from breakeven.readers.timings.tools.results import Record, Results, clock_of
from helpers.errors import InputError

NAME, KEYS = "pyperf", {"runs"}


def of_json(name: str, document: Record, choices: Choices) -> Source:
    clock, results = clock_of(name, choices, ["values"]), Results(name, NAME)
    for number, record in enumerate(document["benchmarks"], 1):
        about = document.get("metadata", {}) | record.get("metadata", {})
        place = f"{name}, benchmark {number}"
        if about.get("unit", "second") != "second":
            raise InputError(f"{place}: its unit is {about['unit']!r}. Give a benchmark of time.")
        results.begin({"benchmark": about["name"]}, place)
        runs = [run["values"] for run in record["runs"] if run.get("values")]
        if not runs:  # but warm-ups
            results.add_fault(NO_VALUE)
        else:
            results.add_runs(runs[0] if len(runs) == 1 else [sum(x) / len(x) for x in runs])
    return results.source(clock)
