"""One line of `perf stat`, in each of its three forms. A line with no count gives None."""

import json
import re
from typing import NamedTuple

from helpers.counters._event_names import Count
from helpers.counters.profile import LONGEST_LINE, LineError, number

_ABSENT = r"<not (?:counted|supported)>"
_GROUPED = r"\d[\d.,'’\u202f]*+(?: \d{3}(?:[.,]\d+)?(?= ))*"
_TEXT = re.compile(rf" *+({_ABSENT}|{_GROUPED})( ++)([A-Za-z%].*)")
_SEPARATED = re.compile(
    rf"({_ABSENT}|\d++(?:[.,]\d+)?)([,;\t|: ])([A-Za-z%]\w*+|)\2"
    r"([A-Za-z][^/]*?(?:/[^/]*+/[^/]*?)?)\2(\d.*)"
)
# What -I, -A and --per-* put before a count: a time, CPU3, S0-D0-C1, N0, or a thread's name and id.
_PART = r" *+(?:\d++[.,]\d{9}|CPU\d++|[SN]\d++(?:-\w++)*+|[^,;|\t]{1,32}-\d++)"
_PART_IN_TEXT = re.compile(rf"{_PART} ++[\d<]")
_PART_SEPARATED = re.compile(rf"{_PART}([,;\t|])(?:\d++\1)?(?:{_ABSENT}|[\d.,]+)\1\w*+\1[A-Za-z]")
_SHARES_HEAD = re.compile(r" *+(?:% ++\w|retiring ++bad speculation)")
_PART_KEYS = {"interval", "cpu", "core", "cache", "cluster", "die", "socket", "node", "thread"}
_UNITS = ("msec", "ns", "us", "Joules", "MiB", "Bytes")
_WHOLE_RUN = "Run perf stat without -I, -A or --per-*."


class Row(NamedTuple):
    line: int
    event: str
    value: Count
    unit: str
    running: float | None  # the percentage of the run for which it was counted
    counted_ns: float = 0
    cgroup: str = ""


def is_separated(line: str) -> bool:
    return len(line) <= LONGEST_LINE and bool(
        _SEPARATED.fullmatch(line) or _PART_SEPARATED.match(line)
    )


def from_text(line: str, at: int, mark: str) -> Row | None:
    """`mark` is the decimal mark. The line is: count, unit, event, [PMU], cgroup, and remarks."""
    if len(line) > LONGEST_LINE:
        return None
    if _SHARES_HEAD.match(line):
        raise LineError(
            at,
            "this heads a table of metrics, which holds shares and no counts.",
            "Run perf stat without --topdown or --metric-only.",
        )
    if _PART_IN_TEXT.match(line):
        raise LineError(at, "this is part of a run.", _WHOLE_RUN)
    if not (found := _TEXT.fullmatch(line)):
        if re.match(r" *+\d", line):
            raise LineError(at, "expected a count and an event.")
        return None
    value, gap, rest = found.groups()
    words = re.split(r" [#(]", rest, maxsplit=1)[0].split()
    unit = words.pop(0) if _starts_with_unit(words, gap) else ""
    if "(msec)" in rest:
        unit = "msec"
    event = words.pop(0)
    if words and words[0].startswith("["):
        event += " " + words.pop(0)
    digits = re.sub(rf"[^\d{mark}]", "", value).replace(",", ".")
    running = re.search(r"[(\[] *(\d+[.,]\d+)%[)\]] *$", rest[-40:])
    return Row(
        at, event, _count(digits or value, at), unit, _share(running), cgroup=" ".join(words)
    )


def _starts_with_unit(words: list[str], gap: str) -> bool:
    """A driver may name any unit. perf sets it one space after the count, and an event further."""
    if len(words) < 2 or words[1].startswith("["):
        return False
    return words[0] in _UNITS or gap == " "


def from_separated(line: str, at: int) -> Row | None:
    if len(line) > LONGEST_LINE:
        return None
    if _PART_SEPARATED.match(line):
        raise LineError(at, "this is part of a run.", _WHOLE_RUN)
    if not (found := _SEPARATED.fullmatch(line)):
        if re.match(rf" *+(\d|{_ABSENT})", line) and len(re.findall(r"[,;\t|]", line)) > 1:
            raise LineError(
                at, f"expected a count, a unit, an event and its run time. {_WHOLE_RUN}"
            )
        return None  # a comment, a second metric, or the program's own output
    value, separator, unit, event, rest = found.groups()
    cgroup, mark = "", re.escape(separator)
    if separator in ",;\t|":  # the other two also occur within an event's name
        event, cgroup = _split_outside_slashes(event, separator)
    times = re.search(rf"(?:^|{mark})(\d{{1,20}}){mark}(\d+[.,]\d\d)(?:{mark}|$)", rest)
    count = _count(value.replace(",", "."), at)
    return Row(at, event, count, unit, _share(times), float(times[1]) if times else 0, cgroup)


def _split_outside_slashes(text: str, separator: str) -> tuple[str, str]:
    """The terms of a raw event, as in cpu/event=0x3c,umask=0/, may hold the separator."""
    first = text.partition(separator)[0]
    end = text.find(separator, text.rfind("/") if "/" in first else 0)
    return (text, "") if end < 0 else (text[:end], text[end + 1 :])


def from_json(line: str, at: int) -> Row | None:
    try:  # perf writes a locale's decimal comma into its JSON too
        fields = json.loads(re.sub(r"(?<=\d),(?=\d)", ".", line))
        if "counter-value" not in fields:
            return None  # a second metric for the event above
        event, value = str(fields["event"]), str(fields["counter-value"])
    except (ValueError, KeyError, RecursionError):
        raise LineError(at, "this is not a whole JSON object with an event.") from None
    if fields.keys() & _PART_KEYS:
        raise LineError(at, "this is part of a run.", _WHOLE_RUN)
    running, counted_ns = (
        number(str(fields[key]), at) if key in fields else None
        for key in ("pcnt-running", "event-runtime")
    )
    unit, cgroup = (str(fields.get(key, "")) for key in ("unit", "cgroup"))
    return Row(at, event, _count(value, at), unit, running, counted_ns or 0, cgroup)


def _count(text: str, at: int) -> Count:
    return None if text.startswith("<not") else number(text, at)


def _share(found: re.Match[str] | None) -> float | None:
    """The percentage in the match's last group."""
    return min(float(found.groups()[-1].replace(",", ".")), 100) if found else None
