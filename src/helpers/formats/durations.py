"""Units of time, and durations as tools print them."""

import re
from datetime import timedelta

from helpers.errors import InputError
from helpers.formats.text import fold

UNITS_S = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0, "day": 86400.0}
LONGEST_S, _SHORTEST_S = 1e9, 1e-9
_SPELLINGS = {
    "ns": "ns nsec nanos nanosecond nanoseconds",
    "us": "us μs usec micros microsecond microseconds",
    "ms": "ms msec msecs millis millisecond milliseconds",
    "s": "s sec secs second seconds",
    "min": "min mins minute minutes",
    "h": "h hr hrs hour hours",
    "day": "day days",
}
_UNIT_OF = {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}
AFTER_A_NUMBER = _UNIT_OF | {"m": "min", "d": "day"}  # alone, those letters could be anything
_CLOCK = re.compile(r"(?:(?:(\d+)-)?(\d+):)?(\d+):([0-5]\d(?:\.\d+)?)", re.ASCII)
_PART = re.compile(r"((?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?) ?([^\W\d]+) ?")
_LONGEST_TEXT = 60

Time = float | timedelta | str  # seconds, or text such as 3m32s


def unit_named(word: str) -> str | None:
    """The key of `UNITS_S` that it is a spelling of."""
    return _UNIT_OF.get(fold(word))


def seconds_in(text: str) -> float | None:
    """Of `250ms`, `12m 5s`, `3:32` or Slurm's `1-02:03:04`. None for anything else, such as a
    number with no unit."""
    if len(text := fold(text)) > _LONGEST_TEXT:
        return None
    if clock := _CLOCK.fullmatch(text):
        days, hours, minutes, seconds = map(float, clock.groups("0"))
        return ((24 * days + hours) * 60 + minutes) * 60 + seconds
    parts = _PART.findall(text)
    if not parts or _PART.sub("", text) or any(unit not in AFTER_A_NUMBER for _, unit in parts):
        return None
    return sum(float(number) * UNITS_S[AFTER_A_NUMBER[unit]] for number, unit in parts)


def typed_seconds(given: Time, place: str) -> float:
    """Of a time that a user gave, where a bare number is seconds."""
    text = str(given.total_seconds() if isinstance(given, timedelta) else given)
    seconds = seconds_in(text) or seconds_in(f"{text.removeprefix('+')} s")
    if not (seconds and _SHORTEST_S <= seconds <= LONGEST_S):
        raise InputError(
            f"{place}: {text!r:.60} is no time from a nanosecond to 30 years. Write seconds, such "
            "as 12.5, or else as in 250ms, 1.5h, 3m32s, 3:32 or 1-02:03:04"
        )
    return seconds
