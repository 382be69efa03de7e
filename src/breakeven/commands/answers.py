"""What `compare`, `size` and `forecast` share: pairs on the command line, and delivery."""

import json
import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from breakeven.advice.result import Result
from breakeven.commands.common import emit, note
from helpers.errors import InputError


def pairs(texts: Sequence[str] | None, option: str, example: str) -> list[tuple[str, str]]:
    """Each NAME=VALUE, cut at its last sign, since a name may be a whole command."""
    found = []
    for text in texts or ():
        name, _, value = text.rpartition("=")
        if not name:
            raise InputError(
                f"{option} {text:.120}: a name is missing, or it has no '='. Write it as {option} "
                f"{example}, and quote a name that has spaces."
            )
        found.append((name.strip(), value.strip()))
    return found


def deliver(result: Result, as_json: bool, page: Path | None) -> None:
    with page_afterwards(result, page):
        emit(json.dumps(result.to_dict(), allow_nan=False) + "\n" if as_json else repr(result))


@contextmanager
def page_afterwards(result: Result, page: Path | None) -> Iterator[None]:
    """So that neither the page nor what is printed is lost with the other."""
    try:
        yield
    finally:
        if page:
            import matplotlib

            matplotlib.use("agg")  # no window
            result.to_html(page, shlex.join(["breakeven", *sys.argv[1:]]))
            note(f"Wrote {page}")
