"""Prices as users give them. An answer is in whichever currency they were in."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from helpers.errors import InputError, listed, option, suggest
from helpers.formats.text import CURRENCY_SIGNS, fold, matches

HOURS_A_MONTH = 730
MOST = 1e12

Price = float | str  # for an hour; text may carry a currency's sign
Prices = Mapping[str, Price] | Iterable[tuple[str, Price]]


def amount(given: Price) -> float | None:
    """A number of zero or more, with a currency's sign or without. None for anything else."""
    try:
        value = float(str(given).strip().strip(CURRENCY_SIGNS))
    except ValueError:
        return None
    return value if math.isfinite(value) and 0 <= value <= MOST else None


def price_in(given: Price, place: str) -> float:
    if (price := amount(given)) is None:
        raise InputError(f"{place}: {given!r} is no price. Write one for an hour, such as 1.25")
    return price


def pairs_in(given: Any, name: str) -> list[tuple[str, Any]]:
    """The option `name` as names and values, from a dict, a Series or pairs."""
    items = given.items() if hasattr(given, "items") else given
    try:
        return [] if given is None else [(str(key), value) for key, value in items]
    except (TypeError, ValueError):
        raise InputError(f"{option(name)} is {given!r:.80}. Give a dict by name.") from None


def currency_of(named: str | None, prices: Iterable[Price | None]) -> str:
    """The one that is named, or else the sign in the prices, if they have one."""
    written = "".join(map(str, prices))
    signs = [sign for sign in CURRENCY_SIGNS if sign in written]
    if len(signs) > 1:
        raise InputError(f"The prices are in {' and '.join(signs)}. Give them all in one currency.")
    if named is not None and not (named.isprintable() and 0 < len(named.strip()) <= 12):
        raise InputError(f"{option('currency')} is {named!r}. Give a sign or a name such as EUR.")
    return named.strip() if named else "".join(signs)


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
    given: Iterable[tuple[str, float]], names: Sequence[str], place: str, needed: Sequence[str]
) -> dict[str, float]:
    """A price for every one of `names` that is `needed`, or for none."""
    prices: dict[str, float] = {}
    for word, price in given:
        if (name := named(word, names, place)) in prices:
            raise InputError(f"{place}: {name!r} has two prices. Keep one.")
        prices[name] = price
    if prices and (missing := [name for name in needed if name not in prices]):
        raise InputError(
            f"{place}: no price for {listed(map(repr, missing))}. Give every contender's price "
            "for an hour, so that their costs can be compared."
        )
    return prices
