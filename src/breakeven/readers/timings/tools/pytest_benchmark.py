"""pytest-benchmark's JSON. Each round is a repeat."""

from collections import Counter

from breakeven.readers.timings.records import Choices, Source
from breakeven.readers.timings.tools.results import Record, Results, clock_of

NAME, KEYS = "pytest-benchmark", {"stats"}


def of_json(name: str, document: Record, choices: Choices) -> Source:
    clock, results = clock_of(name, choices, ["mean"]), Results(name, NAME)
    records = document["benchmarks"]
    labels = list(map(_labels, records))
    if max(Counter(tuple(its.items()) for its in labels).values()) > 1:
        labels = [{"benchmark": _test(record), "param": _id(record)} for record in records]
    for number, (record, its) in enumerate(zip(records, labels, strict=True), 1):
        results.begin(its, f"{name}, benchmark {number}")
        stats = record["stats"]
        if len(stats.get("data") or ()) == stats["rounds"]:
            results.add_runs(stats["data"])
        else:
            results.add_summary(int(stats["rounds"]), stats["mean"], stats["stddev"])
    return results.source(clock)


def _test(record: Record) -> str:
    """With its module and class, since two tests may share a short name."""
    return (record.get("fullname") or record["name"]).partition("[")[0]


def _id(record: Record) -> str:
    return record.get("param") or record["name"].partition("[")[2][:-1]


def _labels(record: Record) -> dict[str, str]:
    """A function is saved with its address, which differs between runs. Its name is in the id."""
    given = record.get("params") or ({"param": _id(record)} if _id(record) else {})
    plain = {name: str(value) for name, value in given.items() if _is_plain(value)}
    if objects := [name for name in given if name not in plain]:
        rest = f"-{_id(record)}-"
        for value in plain.values():
            rest = rest.replace(f"-{value}-", "-", 1)
        plain[objects[0] if len(objects) == 1 else "param"] = rest.strip("-")
    return {"benchmark": _test(record), **plain}


def _is_plain(value: object) -> bool:
    if isinstance(value, str):
        return not value.startswith(("UNSERIALIZABLE[", "<"))
    return not isinstance(value, list | dict)
