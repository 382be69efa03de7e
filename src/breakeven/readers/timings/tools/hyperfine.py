"""hyperfine's JSON and CSV, of releases 1 and 2."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from breakeven.readers.timings import cells, headings
from breakeven.readers.timings.columns import Columns
from breakeven.readers.timings.records import Choices, Source
from breakeven.readers.timings.tools.results import Record, Results, clock_of
from helpers.errors import option
from helpers.formats.durations import UNITS_S, unit_named

NAME, KEYS = "hyperfine", {"command"}
_WALL = "time_wall_clock"
_FEWEST_RUNS = 10  # that it makes, unless it is told otherwise


def wrote(header: set[str]) -> bool:
    is_first = {"mean", "stddev", "user", "system"} <= header
    return "command" in header and (is_first or f"{_WALL}_mean" in header)


def of_json(name: str, document: Record, choices: Choices) -> Source:
    records = document["results"]
    if "schema_version" in document:
        records = list(map(_as_in_release_1, records))
    places = [f"{name}, result {number}" for number in range(1, len(records) + 1)]
    return _source(Results(name, NAME), records, places, choices)


def of_table(columns: Columns, choices: Choices) -> Source:
    table = columns.table
    prefix = f"{_WALL}_" if f"{_WALL}_mean" in table.header else ""
    chosen = [table.find(f"{prefix}mean"), table.find(f"{prefix}stddev")]
    numbers = cells.values_in(table, chosen, choices.decimal)[0].numbers.reshape(-1, 2)
    units = table.column(table.find(f"{prefix}unit")) if prefix else ["s"] * len(table)
    parameters = {
        title.removeprefix("parameter_"): table.column(column)
        for column, title in enumerate(table.header)
        if title.startswith("parameter_")
    }
    records = [
        {
            "command": command,
            "mean": numbers[row, 0] * _unit_s(units[row]),
            "stddev": np.nan_to_num(numbers[row, 1]) * _unit_s(units[row]),
            "parameters": {name: its[row] for name, its in parameters.items() if its[row]},
        }
        for row, command in enumerate(table.column(table.find("command")))
    ]
    results = Results(table.name, NAME)
    assumed = "" if choices.runs else f", and {_FEWEST_RUNS} runs are assumed ({option('runs')})"
    results.cautions.append(
        f"hyperfine's CSV cannot show failed runs{assumed}. Its JSON has every run."
    )
    return _source(results, records, list(map(table.row_place, range(len(table)))), choices)


def _unit_s(unit: str) -> float:
    return UNITS_S[unit_named(unit) or unit]


def _as_in_release_1(record: Record) -> Record:
    runs = record["measurements"]
    return {
        "command": record.get("name") or record["command"],
        "parameters": {name: its["value"] for name, its in record.get("parameters", {}).items()},
        "times": [run[_WALL]["value"] * _unit_s(run[_WALL]["unit"]) for run in runs],
        "exit_codes": [run["exit_code"] for run in runs],
    }


def _source(
    results: Results, records: Sequence[Record], places: Sequence[str], choices: Choices
) -> Source:
    clock_of(results.name, choices, ["mean", _WALL, f"{_WALL}_mean"])
    for record, labels, place in zip(records, _labels(records, choices), places, strict=True):
        if labels is None:
            results.cautions.append(f"Left out: the reference ({place}), which has no parameters.")
            continue
        results.begin(labels, place)
        if not record.get("times"):
            deviation_s = record.get("stddev") or 0
            runs = (choices.runs or _FEWEST_RUNS) if deviation_s else 1
            results.add_summary(runs, record["mean"], deviation_s)
            continue
        codes = record.get("exit_codes") or [0] * len(record["times"])
        for seconds, code in zip(record["times"], codes, strict=True):
            if code == 0:
                results.add_runs([seconds])
            else:
                results.add_fault(f"exited with {code}" if code else "was killed")
    return results.source("wall clock")


def _labels(records: Sequence[Record], choices: Choices) -> list[Record | None]:
    """None for a --reference that has no place among the other results."""
    has_reference = not records[0].get("parameters") and records[-1].get("parameters")
    rest = records[1:] if has_reference else records
    commands = _numbered(*_templates(rest))
    labels = [
        {**record.get("parameters", {}), "command": command}
        for record, command in zip(rest, commands, strict=True)
    ]
    if not has_reference:
        return [*labels]
    varying = [name for name in labels[0] if len({its[name] for its in labels}) > 1]
    if varying in ([], ["command"]):
        return [labels[0] | {"command": records[0]["command"]}, *labels]
    is_a_size = varying[0] == choices.size or headings.role_of(varying[0]) == "size"
    if len(varying) > 1 or is_a_size:
        return [None, *labels]
    return [labels[0] | {varying[0]: records[0]["command"]}, *labels]


def _templates(records: Sequence[Record]) -> tuple[list[int], list[str]]:
    """Each result's turn, and each turn's command as it was typed, before the parameters went in.

    hyperfine runs every command with every set of parameters, so the second result with one set is
    of the same command as the second with any other.
    """
    seen: Counter[str] = Counter()
    turns, guesses = [], defaultdict[int, Counter[str]](Counter)
    for record in records:
        parameters, command = record.get("parameters", {}), str(record["command"])
        key = json.dumps(parameters, sort_keys=True)
        turns.append(seen[key])
        seen[key] += 1
        for parameter, value in parameters.items():
            alone = rf"(?<![^\W_]){re.escape(str(value))}(?![^\W_])"
            command = f"{{{parameter}}}".join(re.split(alone, command)) if value else command
        guesses[turns[-1]][command] += 1
    return turns, [its.most_common(1)[0][0] for its in guesses.values()]


def _numbered(turns: list[int], templates: list[str]) -> list[str]:
    """A command that was given twice is two contenders, as it is in a check for noise."""
    seen: Counter[str] = Counter()
    names = []
    for template in templates:
        seen[template] += 1
        names.append(template if seen[template] == 1 else f"{template} ({seen[template]})")
    return [names[turn] for turn in turns]
