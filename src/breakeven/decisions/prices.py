"""Prices as users give them. An answer is in whichever currency they were in."""

import math
import re
from collections.abc import Iterable, Sequence

from helpers.errors import InputError, listed, suggest
from helpers.formats.tables import fold, matches

HOURS_A_MONTH = 730
MOST = 1e12
SIGNS = "$€£"


def amount(text: str) -> float | None:
    """A number of zero or more, with a currency's sign or without. None for anything else."""
    try:
        value = float(text.strip().strip(SIGNS))
    except ValueError:
        return None
    return value if math.isfinite(value) and 0 <= value <= MOST else None


def named(word: str, names: Sequence[str], place: str) -> str:
    """The one name that is `word`, or else has it as a whole word, as a long command may."""
    within = re.compile(rf"(?<![^\W_]){re.escape(fold(word))}(?![^\W_])")
    found = [names[at] for at in matches(word, names)]
    found = found or [name for name in names if word.strip() and within.search(fold(name))]
    if not found:
        raise InputError(f"{place}: no contender is named {word!r}. {suggest(word, names)}")
    if len(found) > 1:
        raise InputError(f"{place}: {word!r} may be {listed(map(repr, found))}. Give it in full.")
    return found[0]


def by_name(
    given: Iterable[tuple[str, float]], names: Sequence[str], place: str
) -> dict[str, float]:
    """A price for every one of `names`, or for none."""
    prices: dict[str, float] = {}
    for word, price in given:
        if (name := named(word, names, place)) in prices:
            raise InputError(f"{place}: {name!r} has two prices. Keep one.")
        prices[name] = price
    if prices and (missing := [name for name in names if name not in prices]):
        raise InputError(
            f"{place}: no price for {listed(map(repr, missing))}. Give every contender's price "
            "for an hour, so that their costs can be compared."
        )
    return prices
