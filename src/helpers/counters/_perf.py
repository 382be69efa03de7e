"""`perf stat` as text, with -x, or with -j. Counts are over the whole command."""

import json
import re
from collections.abc import Iterator

from helpers.counters.profile import Count, LineError, Profile, number

_BANNER = "Performance counter stats for"
_ABSENT = r"<not (?:counted|supported)>"
_GROUPED = r"\d[\d.,'’\u202f]*(?: \d{3}(?:[.,]\d+)?(?= ))*"
_UNITS = ("msec", "ns", "us", "Joules", "MiB", "Bytes")
_TEXT = re.compile(rf" *({_ABSENT}|{_GROUPED}) +(?:({'|'.join(_UNITS)}) +)?([A-Za-z]\S*)(.*)")
_SEPARATED = re.compile(
    rf"({_ABSENT}|\d+(?:[.,]\d+)?)([,;\t|: ])(\w*)\2([A-Za-z][^/]*?(?:/[^/]*/\w*)?)\2([\d].*)"
)
_WHOLE_RUN = "Run perf stat without -I, -A or --per-*."
Row = tuple[str, Count, str, float | None]  # event, value, unit, % of the time that it ran


def recognises(text: str) -> bool:
    separated = any(map(_SEPARATED.fullmatch, text[:20_000].splitlines()))
    return _BANNER in text or '"counter-value"' in text or separated or "# started on" in text[:20]


def read(lines: list[str]) -> list[Profile]:
    if any(_BANNER in line for line in lines):
        return list(_texts(lines))
    profiles = [Profile()]
    for at, line in enumerate(lines, start=1):
        row = _json(line, at) if line.startswith("{") else _separated(line, at)
        anew = line.startswith("# started on") or (row and row[0] in profiles[-1].events)
        if anew and profiles[-1].events:
            profiles.append(Profile())
        if row:
            _add(profiles[-1], row)
    return [profile for profile in profiles if profile.events]


def _add(profile: Profile, row: Row) -> None:
    event, value, unit, running = row
    if value is not None and event.startswith("task-clock") and unit != "msec":
        value /= 1e6  # some releases give nanoseconds
    profile.events[event] = value
    if running is not None:
        profile.running[event] = running
    if value and event.startswith("duration_time"):
        profile.elapsed_s = value / 1e9


def _json(line: str, at: int) -> Row | None:
    try:  # perf writes a locale's decimal comma into its JSON too
        fields = json.loads(re.sub(r"(?<=\d),(?=\d)", ".", line))
        if "counter-value" not in fields:
            return None  # a second metric for the event above
        event, value, running = (
            str(fields["event"]),
            str(fields["counter-value"]),
            fields.get("pcnt-running"),
        )
    except (ValueError, KeyError, RecursionError):
        raise LineError(at, "this is not a whole JSON object with an event.") from None
    if fields.keys() & {"interval", "cpu", "core", "socket", "thread"}:
        raise LineError(at, f"this is part of a run. {_WHOLE_RUN}")
    running = running if isinstance(running, float) else None
    return event, _count(value, at), str(fields.get("unit", "")), running


def _separated(line: str, at: int) -> Row | None:
    if not (found := _SEPARATED.fullmatch(line)):
        if re.match(rf" *(\d|CPU\d|S\d|{_ABSENT}).*[,;\t|].*[,;\t|]", line):
            raise LineError(
                at, f"expected a count, a unit, an event and its run time. {_WHOLE_RUN}"
            )
        return None  # a comment, a second metric, or the program's own output
    value, separator, unit, event, rest = found.groups()
    mark = re.escape(separator)
    running = re.search(rf"(?:^|{mark})\d+{mark}(\d+[.,]\d\d)(?:{mark}|$)", rest)
    share = float(running[1].replace(",", ".")) if running else None
    return event, _count(value.replace(",", "."), at), unit, share


def _count(text: str, at: int) -> Count:
    return None if text.startswith("<not") else number(text, at)


def _texts(lines: list[str]) -> Iterator[Profile]:
    starts = [at for at, line in enumerate(lines) if _BANNER in line]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        ends = (at for at in range(start, end) if "seconds time elapsed" in lines[at])
        if (last := next(ends, None)) is None:
            raise LineError(end, "the run ends before its 'seconds time elapsed'.")
        elapsed = lines[last].split()[0]
        mark, profile = "," if "," in elapsed else ".", Profile()  # it has no thousands
        for at in range(start + 1, last):
            if found := _TEXT.fullmatch(lines[at]):
                value, unit, event, rest = found.groups()
                digits = re.sub(rf"[^\d{mark}]", "", value).replace(",", ".")
                running = re.search(r"\( *(\d+[.,]\d+)%\) *$", rest)
                share = float(running[1].replace(",", ".")) if running else None
                _add(profile, (event, _count(digits or value, at + 1), unit or "", share))
            elif re.match(r" *(\d|CPU\d|S\d)", lines[at]):
                raise LineError(at + 1, f"expected a count and an event. {_WHOLE_RUN}")
        profile.elapsed_s = number(elapsed.replace(",", "."), last + 1)
        yield profile
