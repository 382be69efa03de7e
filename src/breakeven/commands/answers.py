"""What `compare` and `size` share: prices as options, and how an answer is delivered."""

import shlex
import sys
from collections.abc import Callable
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


def deliver(
    answer: Answer,
    figures: dict[str, Any] | None,
    target: Path | None,
    draw: Callable[[], page.Figure],
) -> None:
    """As JSON if there are `figures`. The page comes last, and neither is lost with the other."""
    try:
        emit(terminal.text_of(answer) if figures is None else documents.text_of(answer, figures))
    finally:
        if target:
            page.write(target, answer, draw(), shlex.join(["breakeven", *sys.argv[1:]]))
            print(f"Wrote {target}", file=sys.stderr)
