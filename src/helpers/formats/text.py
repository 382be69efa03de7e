"""Users' text: decoding it, matching names in it, and telling its numbers from its words."""

import math
import re
import unicodedata
import warnings
from collections.abc import Sequence
from typing import Any

from helpers.errors import InputError, suggest

# What spreadsheets and shells save, by rank. Among all encodings, a rare one would often fit a few
# accents by chance. Latin-1 takes any byte, as a log may hold.
_ENCODINGS = {"ascii": 0, "utf_8": 0, "utf_16": 0, "cp1252": 1, "cp1251": 1, "latin_1": 2}
# The library takes Western accents, as in "ação", for disorder, so Cyrillic must fit far better.
_HANDICAP = {"cp1251": 4}
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", "–", "."}
CURRENCY_SIGNS = "$€£"
THOUSANDS = {".": ",", ",": "."}  # the separator that goes with each decimal mark
_TIDY = str.maketrans({"−": "-", " ": None, "\u00a0": None, "\u202f": None, "'": None, "’": None})


def decode(name: str, content: bytes) -> str:
    from charset_normalizer import from_bytes  # a permutation test of arrays has no use for it

    readings = from_bytes(content, cp_isolation=list(_ENCODINGS), threshold=math.inf)
    best = min(readings, key=_rank)
    if _ENCODINGS[best.encoding] and "\0" not in str(best):
        guess = " or ".join(best.could_be_from_charset)
        advice = "If its names look wrong, save it as UTF-8."
        warnings.warn(f"{name}: not UTF-8, so it is read as {guess}. {advice}", stacklevel=1)
    return str(best)


def _rank(reading: Any) -> tuple[int, float, bool]:
    name = reading.encoding
    return _ENCODINGS[name], reading.chaos * _HANDICAP.get(name, 1), name != "cp1252"


def harmless(text: str) -> str:
    """With a space for each character that a terminal would obey. Tabs and line feeds stay."""
    return _CONTROL.sub(" ", text)


def fold(text: str) -> str:
    """`text` without the differences that a reader would not notice."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def matches(name: str, names: Sequence[str]) -> list[int]:
    """Case matters only where it tells two apart."""
    folded = fold(name)
    return [i for i, each in enumerate(names) if each == name] or [
        i for i, each in enumerate(names) if fold(each) == folded
    ]


def find(name: str, names: Sequence[str], place: str, kind: str) -> int:
    """The position of the one row or column of that name."""
    if not (found := matches(name, names)):
        raise InputError(f"{place}: no {kind} {name!r}. {suggest(name, names)}")
    if len(found) > 1:
        raise InputError(f"{place}: {len(found)} {kind}s are named {name!r}. Rename one.")
    return found[0]


def _pattern(decimal: str) -> re.Pattern[str]:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{THOUSANDS[decimal]}]\d{{3}})+)"
    digits = rf"({whole}([{decimal}]\d*)?|[{decimal}]\d+)(e[+-]?\d+)?"
    return re.compile(rf"[+-]?({digits}|inf|infinity)", re.IGNORECASE | re.ASCII)


_PATTERNS = {mark: _pattern(mark) for mark in THOUSANDS}


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def is_number(cell: str) -> bool:
    return (cell.isascii() and cell.isdigit()) or bool(decimal_marks(cell))


def decimal_marks(cell: str) -> list[str]:
    """Those under which `cell` is a number."""
    tidy = cell.translate(_TIDY)
    return [mark for mark, pattern in _PATTERNS.items() if pattern.fullmatch(tidy)]


def number_in(cell: str, mark: str) -> float | None:
    """NaN where the cell says that it is missing, and None where it holds no number."""
    if is_missing(cell):
        return math.nan
    tidy = cell.translate(_TIDY)
    if not _PATTERNS[mark].fullmatch(tidy):
        return None
    return float(tidy.replace(THOUSANDS[mark], "").replace(mark, "."))
