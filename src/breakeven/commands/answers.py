"""What the four questions' commands share: pairs on the command line, and delivery."""

import json
import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

from breakeven.advice.result import Result
from breakeven.commands.common import emit, note
from helpers.errors import InputError
from helpers.transport.secrets import HIDDEN, public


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


def spaced_pairs(texts: Sequence[str] | None, option: str, example: str) -> list[tuple[str, str]]:
    """The same, for an option that takes several at once."""
    for text in texts or ():
        if re.search(r"=[^=]*[,;].*=", text):
            raise InputError(f"{option} {text:.120}: put a space between each two, and no comma.")
    return pairs(texts, option, example)


def node_and_price(text: str) -> tuple[str, str | None]:
    """From NODE@PRICE. An address may have an @ of its own, after a password or within a key."""
    node, sign, price = text.rpartition("@")
    is_price = sign and ("://" not in text or re.fullmatch(r"\D?\s*\d*[.,]?\d+\s*\D?", price))
    return (node, price) if is_price else (text, None)


def without_secrets(words: Sequence[str]) -> list[str]:
    """A command line, with no header's value, and no address's password or query."""
    shown = []
    for before, word in pairwise(["", *words]):
        if before == "--header" or word.startswith("--header="):
            word = f"{word.partition(':')[0]}: {HIDDEN}"
        elif found := re.search(r"\w+://.*", word, re.DOTALL):
            node, price = node_and_price(found[0])
            word = word[: found.start()] + public(node.strip()) + (f"@{price}" if price else "")
        shown.append(word)
    return shown


def deliver(result: Result, as_json: bool, page: Path | None, title: str) -> None:
    with page_afterwards(result, page, title):
        emit(json.dumps(result.to_dict(), allow_nan=False) + "\n" if as_json else repr(result))


@contextmanager
def page_afterwards(result: Result, page: Path | None, title: str) -> Iterator[None]:
    """So that neither the page nor what is printed is lost with the other."""
    try:
        yield
    finally:
        if page:
            import matplotlib

            matplotlib.use("agg")  # no window
            command = shlex.join(["breakeven", *without_secrets(sys.argv[1:])])
            result.to_html(page, command, title=title)
            note(f"Wrote {page}")
