"""Google Benchmark's JSON and CSV. Each repetition is a repeat."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from breakeven.readers.timings.columns import Columns
from breakeven.readers.timings.records import NO_VALUE, Choices, Source
from breakeven.readers.timings.tools.results import Record, Results, clock_of
from helpers.errors import InputError
from helpers.formats.durations import UNITS_S

NAME, KEYS = "Google Benchmark", {"real_time", "run_type", "error_occurred"}
_SETTING = re.compile(
    r"(min_time|min_warmup_time|repeats|iterations):.*|(real|manual|process)_time"
)
_AGGREGATE = re.compile(r"(.*)_(mean|median|stddev|cv|BigO|RMS)")


def wrote(header: set[str]) -> bool:
    return {"name", "iterations", "real_time", "cpu_time", "time_unit"} <= header


def of_json(name: str, document: Record, choices: Choices) -> Source:
    context = document.get("context", {})
    if (version := context.get("json_schema_version", 1)) != 1:
        raise InputError(
            f"{name}: its json_schema_version is {version!r:.40}, and only 1 is known. Export a "
            "CSV instead, or upgrade Breakeven."
        )
    records = [
        record | {"place": f"{name}, benchmark {number}"}
        for number, record in enumerate(document["benchmarks"], 1)
    ]
    return _source(name, records, _divides_by_threads(context), choices)


def of_table(columns: Columns, choices: Choices) -> Source:
    table = columns.table
    records = [dict(zip(table.header, cells, strict=True)) for cells in table.grid]
    for row, record in enumerate(records):
        record |= {"place": table.row_place(row), "error_occurred": not record["real_time"]}
    return _source(table.name, records, None, choices)


def _divides_by_threads(context: Record) -> bool | None:
    """It did before 1.9.0, and a file that names no release is older still. None if unclear."""
    if "library_version" not in context:
        return True
    release = re.search(r"([1-9]\d*)\.(\d+)", context["library_version"])
    return (int(release[1]), int(release[2])) < (1, 9) if release else None


def _source(name: str, records: Sequence[Record], divides: bool | None, choices: Choices) -> Source:
    clock, results = clock_of(name, choices, ["real_time", "cpu_time"]), Results(name, NAME)
    repetitions, aggregates = _by_run(records)
    means = {run: its for run, its in aggregates.items() if run not in repetitions}
    labels = _labels([*repetitions, *means])

    def seconds(record: Record) -> float:
        return float(record[clock]) * UNITS_S[record.get("time_unit") or "ns"]

    def begin(run: str, record: Record) -> None:
        threads = float(labels[run].get("threads", 1))
        if threads > 1 and (divides is not False or clock == "cpu_time"):
            threads = 1 if divides or clock == "cpu_time" else math.nan
        results.begin(labels[run], record["place"], threads)

    for run, its in repetitions.items():
        begin(run, its[0])
        for record in its:
            if record.get("error_occurred") or record.get("skipped"):
                results.add_fault(NO_VALUE if record.get("skipped") else "failed")
            else:
                results.add_runs([seconds(record)])
    for run, kinds in means.items():
        if mean := kinds.get("mean"):
            begin(run, mean)
            repeats = int(mean.get("repetitions") or choices.runs or 1) if "stddev" in kinds else 1
            deviation_s = seconds(kinds["stddev"]) if repeats > 1 else 0.0
            results.add_summary(repeats, seconds(mean), deviation_s)
        elif "median" in kinds or "other" in kinds:  # not a fit of complexity, such as BigO
            results.cautions.append(f"Left out: {run} in {name}, which has no repeats and no mean.")
    return replace(results.source(clock, records[0].get("time_unit") or "ns"), cases={"settings"})


def _by_run(
    records: Sequence[Record],
) -> tuple[dict[str, list[Record]], dict[str, dict[str, Record]]]:
    """The repetitions, and the aggregates by their kind."""
    names = {record["name"] for record in records}
    repetitions = defaultdict[str, list[Record]](list)
    aggregates = defaultdict[str, dict[str, Record]](dict)
    for record in records:
        suffixed = _AGGREGATE.fullmatch(record["name"])
        if suffixed and _is_aggregate(record, suffixed[1], suffixed[2], names):
            aggregates[suffixed[1]][suffixed[2]] = record
        elif record.get("run_type") == "aggregate":
            aggregates[record.get("run_name") or record["name"]]["other"] = record
        else:
            repetitions[record["name"]].append(record)
    return repetitions, aggregates


def _is_aggregate(record: Record, stem: str, suffix: str, names: set[str]) -> bool:
    """A CSV does not say, and a benchmark may well be called BM_rolling_mean. A mean or a median of
    repeats always comes with their deviation."""
    if "run_type" in record:
        return record["run_type"] != "iteration"
    return suffix not in ("mean", "median") or f"{stem}_stddev" in names


def _labels(runs: Iterable[str]) -> dict[str, dict[str, str]]:
    """Settings such as the clock are a label only where two runs differ in nothing else."""
    labels, settings = {}, {}
    for run in runs:
        labels[run], settings[run] = _parts(run)
    if not any("arg2" in its or "size" in its for its in labels.values()):
        for its in labels.values():
            its |= {"size": its.pop("arg1")} if "arg1" in its else {}
    for told in ({}, {run: its or "real_time" for run, its in settings.items()}, settings):
        found = {run: its | {"settings": told.get(run, "")} for run, its in labels.items()}
        if len({tuple(its.items()) for its in found.values()}) == len(found):
            break
    return found


def _parts(run: str) -> tuple[dict[str, str], str]:
    """The labels and the settings in a name such as `BM_sort/1024/real_time/threads:4`."""
    first, *parts = run.split("/")
    names, settings, labels, arguments = [first], [], {}, 0
    for part in parts:
        key, _, value = part.partition(":")
        if _SETTING.fullmatch(part):
            settings.append(part)
        elif value and not value.startswith(":"):
            labels[key] = value
        elif re.fullmatch(r"\d+[kMG]?", part):
            arguments += 1
            labels[f"arg{arguments}"] = part
        else:
            names.append(part)
    return {"benchmark": "/".join(names), "threads": "1", **labels}, "/".join(settings)
