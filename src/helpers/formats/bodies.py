"""The user's own requests: JSON Lines, or a list in Python."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from helpers.errors import InputError, option
from helpers.formats.files import read_unzipped, shown
from helpers.formats.text import decode

MOST_BYTES = 128 * 2**20
_NEXT = re.compile(r"\S")
_FIX = "Write one request on each line, as JSON."


class Body(NamedTuple):
    content: bytes  # as it was written, but in UTF-8
    key: bytes  # the same for any that differ only in their spacing, or the order of their keys
    place: str


class Bodies(NamedTuple):
    name: str
    each: list[Body]


def read_bodies(given: str | PathLike[str] | Iterable[Any]) -> Bodies:
    if isinstance(given, str | PathLike):
        name = shown(path := Path(given).expanduser())
        text = decode(name, read_unzipped(path, MOST_BYTES, "Give a sample of the requests."))
        bodies = Bodies(name, list(_in_text(name, text)))
    elif isinstance(given, Iterable) and not isinstance(given, dict | bytes):
        bodies = Bodies("", [_of_item(number, x) for number, x in enumerate(given, start=1)])
    else:
        raise InputError(
            f"{option('bodies')}: give a file, or a list with a dict for each request."
        )
    if not bodies.each:
        raise InputError(f"{bodies.name or option('bodies')}: holds no request. {_FIX}")
    return bodies


def _in_text(name: str, text: str) -> Iterator[Body]:
    """A request may take several lines, as `jq` prints it. No message quotes one."""
    decoder, start, end, line = json.JSONDecoder(), 0, 0, 1
    while found := _NEXT.search(text, end):
        is_first = end == 0
        line, start = line + text.count("\n", start, found.start()), found.start()
        place = f"{name}, line {line}"
        try:
            document, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            problem = getattr(error, "msg", "too large").removesuffix(" at")
            raise InputError(f"{place}: not JSON ({problem}). {_FIX}") from None
        if not isinstance(document, dict | list | str):
            raise InputError(f"{place}: starts with a lone value, which is no request. {_FIX}")
        if isinstance(document, list) and is_first and not _NEXT.search(text, end):
            raise InputError(
                f"{name}: holds one JSON array, which may be a request or a list of them. {_FIX} "
                "`jq -c '.[]'` does that for a list."
            )
        yield Body(text[start:end].encode(), _key(document), place)


def _of_item(number: int, item: Any) -> Body:
    place = f"Item {number} of {option('bodies')}"
    try:
        document = json.loads(item) if isinstance(item, str | bytes) else item
        text = json.dumps(document, default=lambda array: array.tolist())
    except (AttributeError, TypeError, ValueError, RecursionError):
        raise InputError(f"{place} is not JSON. Give a dict for each request.") from None
    return Body(text.encode(), _key(json.loads(text)), place)


def _key(document: Any) -> bytes:
    return hashlib.blake2b(json.dumps(document, sort_keys=True).encode(), digest_size=16).digest()
