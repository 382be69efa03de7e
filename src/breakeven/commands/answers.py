"""What `compare`, `size` and `forecast` share: prices, and how an answer is delivered."""

import re
import shlex
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from breakeven.commands.common import emit
from breakeven.decisions import prices
from breakeven.decisions.answer import Answer
from breakeven.handouts import documents, page, terminal
from helpers.errors import InputError


def price_in(text: str, place: str) -> float:
    if (price := prices.amount(text)) is None:
        raise InputError(f"{place}: {text!r} is no price. Write one for an hour, such as 1.25")
    return price


def pair_in(text: str, option: str, example: str, *, last: bool = False) -> tuple[str, str]:
    """NAME=VALUE, cut at its first sign or at its `last`."""
    name, sign, value = text.rpartition("=") if last else text.partition("=")
    if not (name and sign):
        raise InputError(f"{option} {text}: a name is missing. Write it as {option} {example}")
    return name.strip(), value.strip()


def currency_of(named: str | None, priced: Sequence[str]) -> str:
    """The one that is named, or else the sign in the options that give prices, if any."""
    written = [re.split("[=@]", text)[-1] for text in priced]
    signs = [sign for sign in prices.SIGNS if any(sign in text for text in written)]
    if len(signs) > 1:
        raise InputError(f"The prices are in {' and '.join(signs)}. Give them all in one currency.")
    if named is not None and not (named.isprintable() and 0 < len(named.strip()) <= 12):
        raise InputError(f"--currency {named!r}: give a sign or a short name, such as EUR.")
    return named.strip() if named else "".join(signs)


def deliver(
    answer: Answer,
    figures: dict[str, Any] | None,
    target: Path | None,
    draw: Callable[[], page.Figure],
    csv: str = "",
) -> None:
    """As JSON if there are `figures`. Otherwise as text; a `csv` takes the place of its last grid,
    and the rest then goes to stderr. The page comes last, and neither is lost with the other."""
    try:
        if figures is not None:
            emit(documents.text_of(answer, figures))
        elif csv:
            emit(csv)
            beside = terminal.text_of(replace(answer, grids=answer.grids[:-1]), "warning")
            print(f"\n{beside}", end="", file=sys.stderr)
        else:
            emit(terminal.text_of(answer))
    finally:
        if target:
            page.write(target, answer, draw(), shlex.join(["breakeven", *sys.argv[1:]]))
            print(f"Wrote {target}", file=sys.stderr)
