"""The files of hyperfine, Google Benchmark, pytest-benchmark and pyperf, as labelled entries."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from breakeven.readers.timings.records import ZERO_TIME, Choices, Entry, Source, Times
from breakeven.readers.timings.vocabulary import UNITS_S
from helpers.errors import InputError, option

Record = dict[str, Any]

HYPERFINE_RUNS = 10  # the fewest that it makes, unless it is told otherwise
LONGEST_S = 1e9
_GOOGLE_SETTINGS = ("min_time", "min_warmup_time", "repeats", "iterations")
_GOOGLE_CLOCKS = ("real_time", "manual_time", "process_time")
_GOOGLE_AGGREGATE = re.compile(r"(.*)_(mean|median|stddev|cv|BigO|RMS)")


def is_json(content: bytes) -> bool:
    start = content[:200].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    return re.match(rb"\{|\[\s*[\[{\]]", start) is not None


def from_json(name: str, content: bytes, choices: Choices) -> Source:
    try:
        document = json.loads(content)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {error.lineno}: not valid JSON ({error.msg}). If the benchmark was "
            "cut short, run it again."
        ) from None
    except UnicodeDecodeError:
        raise InputError(f"{name}: not in UTF-8, as JSON must be. Save it so.") from None
    except (RecursionError, ValueError):
        document = None
    top = document if isinstance(document, dict) else {}
    records = top.get("results") or top.get("benchmarks")
    first = records[0] if isinstance(records, list) and records else None
    keys = set(first) if isinstance(first, dict) else set()
    if "command" in keys:
        return hyperfine(name, top["results"], choices)
    if "stats" in keys:
        return _guarded(name, "pytest-benchmark", lambda: _pytest_benchmark(name, top))
    if "runs" in keys:
        return _guarded(name, "pyperf", lambda: _pyperf(name, top))
    if keys & {"real_time", "run_type", "error_occurred"}:
        return google_benchmark(name, top["benchmarks"], choices)
    raise InputError(
        f"{name}: this JSON holds no results of hyperfine, Google Benchmark, pytest-benchmark or "
        "pyperf. Give one of those, or a table with a size, a device and a time in each row."
    )


def _guarded(name: str, tool: str, read: Callable[[], Source]) -> Source:
    """A file that starts as a tool's, and then is not, gets a message and no traceback."""
    try:
        return read()
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        problem = f"lacks {error}" if isinstance(error, KeyError) else "has a value of a wrong kind"
        raise InputError(
            f"{name}: a result {problem}, so the file is not as {tool} writes it. Export it again."
        ) from None


def _entry(labels: Record, place: str, times: Times) -> Entry:
    texts = {str(key): str(value) for key, value in labels.items()}
    is_sound = 0 <= times.mean_s < LONGEST_S and 0 <= times.deviation_s < math.inf
    if not is_sound or times.repeats < 1:
        raise InputError(f"{place}: {times.mean_s:g} s cannot be a time. Run the benchmark again.")
    if times.mean_s == 0:
        return Entry(texts, place, None, ZERO_TIME)
    return Entry(texts, place, times)


def hyperfine(name: str, results: Sequence[Record], choices: Choices) -> Source:
    return _guarded(name, "hyperfine", lambda: _hyperfine(name, results, choices))


def _hyperfine(name: str, results: Sequence[Record], choices: Choices) -> Source:
    source = Source(name, [], "parameter")
    for number, (result, command) in enumerate(zip(results, _templates(results), strict=True), 1):
        labels = {**result.get("parameters", {}), "command": command}
        place = result.get("place") or f"{name}, result {number}"
        if result.get("times"):
            codes = result.get("exit_codes") or [0] * len(result["times"])
            good = [s for s, code in zip(result["times"], codes, strict=True) if code == 0]
            source.entries += [Entry(labels, place, None, "failed")] * (len(codes) - len(good))
            source.entries += [_entry(labels, place, Times.of(good))] if good else []
            continue
        deviation_s = float(result.get("stddev") or 0)
        runs = (choices.runs or HYPERFINE_RUNS) if deviation_s else 1
        source.entries.append(
            _entry(labels, place, Times(runs, float(result["mean"]), deviation_s))
        )
        if deviation_s and not choices.runs:
            source.cautions = [
                f"{name} does not say how many runs were made. {HYPERFINE_RUNS} are assumed, "
                f"the fewest that hyperfine makes by default; {option('runs')} sets it."
            ]
    return source


def _templates(results: Sequence[Record]) -> list[str]:
    """Each result's command as it was typed, before hyperfine filled the parameters in.

    It runs every command with every set of parameters, so the second result with one set is of
    the same command as the second with any other.
    """
    if not any(result.get("parameters") for result in results):
        return [str(result["command"]) for result in results]
    seen: Counter[str] = Counter()
    turns, guesses = [], defaultdict[int, Counter[str]](Counter)
    for result in results:
        parameters, command = result.get("parameters", {}), str(result["command"])
        key = json.dumps(parameters, sort_keys=True)
        turns.append(seen[key])
        seen[key] += 1
        for parameter, value in parameters.items():
            alone = rf"(?<![^\W_]){re.escape(str(value))}(?![^\W_])"
            command = f"{{{parameter}}}".join(re.split(alone, command)) if value else command
        guesses[turns[-1]][command] += 1
    return [guesses[turn].most_common(1)[0][0] for turn in turns]


def google_benchmark(name: str, records: Sequence[Record], choices: Choices) -> Source:
    return _guarded(name, "Google Benchmark", lambda: _google_benchmark(name, records, choices))


def _google_benchmark(name: str, records: Sequence[Record], choices: Choices) -> Source:
    """Each repetition is a repeat. Its mean and deviation serve only where those were not kept."""
    clock = choices.time[0] if choices.time else "real_time"
    if clock not in ("real_time", "cpu_time"):
        raise InputError(f"{name}: no time {clock!r}. Use 'real_time' or 'cpu_time'.")
    source, repeated = Source(name, [], "parameter"), set()
    aggregates = defaultdict[str, dict[str, Record]](dict)

    def seconds(record: Record) -> float:
        return float(record[clock]) * UNITS_S[record.get("time_unit") or "ns"]

    names = {record["name"] for record in records}
    for number, record in enumerate(records, 1):
        record = {"place": f"{name}, benchmark {number}", **record}
        suffixed = _GOOGLE_AGGREGATE.fullmatch(record["name"])
        if suffixed and _is_aggregate(record, suffixed[1], suffixed[2], names):
            aggregates[suffixed[1]][suffixed[2]] = record
        elif record.get("run_type") != "aggregate":
            repeated.add(record["name"])
            labels, place = _google_labels(record["name"]), record["place"]
            if record.get("error_occurred") or record.get("skipped"):
                source.entries.append(Entry(labels, place, None, "failed"))
            else:
                source.entries.append(_entry(labels, place, Times(1, seconds(record))))
        else:
            aggregates[record.get("run_name") or record["name"]]["other"] = record
    for run, kinds in aggregates.items():
        if run in repeated:
            continue
        if mean := kinds.get("mean"):
            repeats = int(mean.get("repetitions") or choices.runs or 1) if "stddev" in kinds else 1
            deviation_s = seconds(kinds["stddev"]) if repeats > 1 else 0.0
            times = Times(repeats, seconds(mean), deviation_s)
            source.entries.append(_entry(_google_labels(run), mean["place"], times))
        elif "median" in kinds or "other" in kinds:  # not a fit of complexity, such as BigO
            source.cautions.append(
                f"{name}: {run} is left out, since it has aggregates but no repeats and no mean."
            )
    return source


def _is_aggregate(record: Record, stem: str, suffix: str, names: set[str]) -> bool:
    """A CSV does not say, and a benchmark may well be called BM_rolling_mean. A mean or a median of
    repeats always comes with their deviation."""
    if "run_type" in record:
        return record["run_type"] != "iteration"
    return suffix not in ("mean", "median") or f"{stem}_stddev" in names


def _google_labels(run: str) -> dict[str, str]:
    """`BM_sort/1024/threads:4` is the benchmark BM_sort, of size 1024, with 4 threads."""
    first, *parts = run.split("/")
    names, numbers, labels = [first], [], {}
    for part in parts:
        key, _, value = part.partition(":")
        if key in _GOOGLE_SETTINGS or part in _GOOGLE_CLOCKS:
            continue
        if value and not value.startswith(":"):
            labels[key] = value
        elif re.fullmatch(r"\d+[kMG]?", part):
            numbers.append(part)
        else:
            names.append(part)
    if len(numbers) == 1 and "size" not in labels:
        labels["size"] = numbers[0]
    else:
        labels |= {f"arg{position}": number for position, number in enumerate(numbers, 1)}
    return {"benchmark": "/".join(names), **labels}


def _pytest_benchmark(name: str, document: Record) -> Source:
    entries = []
    for number, record in enumerate(document["benchmarks"], 1):
        test, _, bracket = record["name"].partition("[")
        parameters = record.get("params") or ({"param": bracket[:-1]} if bracket else {})
        stats = record["stats"]
        times = Times(int(stats["rounds"]), float(stats["mean"]), float(stats["stddev"]))
        entries.append(
            _entry({"benchmark": test, **parameters}, f"{name}, benchmark {number}", times)
        )
    return Source(name, entries, "parameter")


def _pyperf(name: str, document: Record) -> Source:
    """A process is one repeat, since the values within one are more alike than those across."""
    entries = []
    for number, record in enumerate(document["benchmarks"], 1):
        about = document.get("metadata", {}) | record.get("metadata", {})
        labels, place = {"benchmark": about["name"]}, f"{name}, benchmark {number}"
        if about.get("unit", "second") != "second":
            raise InputError(f"{place}: its unit is {about['unit']!r}. Give a benchmark of time.")
        runs = [run["values"] for run in record["runs"] if run.get("values")]
        if not runs:
            entries.append(Entry(labels, place, None, "has only warm-up runs"))
            continue
        repeats = runs[0] if len(runs) == 1 else [sum(values) / len(values) for values in runs]
        entries.append(_entry(labels, place, Times.of(repeats)))
    return Source(name, entries, "parameter")
