"""Hourly prices that a table gives."""

import math

import numpy as np

from breakeven.readers.timings import headings
from breakeven.readers.timings.records import Choices, Label, UnsettledError, Way
from breakeven.readers.timings.sheet import Sheet, keys_of
from helpers.errors import InputError, listed, option
from helpers.formats.text import CURRENCY_SIGNS, is_missing, number_in


def found_in(sheet: Sheet, choices: Choices) -> str | None:
    if choices.price_column is not None:
        return choices.price_column and sheet.find(choices.price_column)
    taken = set(map(sheet.find, choices.labels))
    kinds = {x: headings.meaning_of(x).kind for x in sheet.labels if x not in taken}
    hourly = [name for name, kind in kinds.items() if kind == "hourly price"]
    money = [name for name, kind in kinds.items() if kind == "money"]
    found = hourly or [x for x in money if "price" in x.lower() or headings.meaning_of(x).unit]
    if len(hourly) == 1 or not found:
        return next(iter(hourly), None)
    ways = [
        Way(f"{name} is a contender's whole price for an hour", {"price_column": name})
        for name in found
        if headings.meaning_of(name).unit == "h" or not headings.meaning_of(name).item
    ]
    raise UnsettledError(
        f"{sheet.where}: costs need one column with each contender's whole price for an hour, or "
        f"{option('price')}, and the table has {listed(map(repr, found))}.",
        [*ways, Way("you ask about speed alone", {"ignore": tuple(found)})],
    )


def by_contender(sheet: Sheet, name: str, contenders: Label) -> dict[str, str]:
    """Each contender's one price, as a plain number with any currency's sign."""
    _refuse_a_part_against_the_whole(sheet, name)
    cells, rows = sheet.of_entries(name), sheet.entries.row.to_numpy()
    pairs = keys_of([contenders, cells], len(rows))
    signs = [sign for sign in CURRENCY_SIGNS if sign in name] + (
        ["$"] if "usd" in name.lower() else []
    )
    prices: dict[str, str] = {}
    for at in np.unique(pairs, return_index=True)[1]:
        contender, text = contenders.values[contenders.codes[at]], cells.values[cells.codes[at]]
        if is_missing(text):
            continue
        place, bare = f"{sheet.place(rows[at])}, column {name!r}", text.strip(CURRENCY_SIGNS + " ")
        mark = sheet.source_of(rows[at])[0].decimal
        price = number_in(bare, mark)
        price = number_in(bare, "," if mark == "." else ".") if price is None else price
        if price is None or not 0 <= price < math.inf:
            raise InputError(f"{place}: {text!r} is no price. Write one for an hour, such as 1.25")
        written = "".join([sign for sign in CURRENCY_SIGNS if sign in text] or signs[:1]) + repr(
            price
        )
        if prices.setdefault(contender, written) != written:
            raise InputError(
                f"{place}: {contender} has a second price. If these rows are of another contender, "
                f"give {option('device')} for each column that tells them apart."
            )
    return prices


def _refuse_a_part_against_the_whole(sheet: Sheet, price: str) -> None:
    """As in a price for each GPU, and the rate of all eight."""
    titles = price, sheet.sources[0].measure
    counts = [
        x for x in sheet.labels if headings.role_of(x) == "resource" and sheet.values(x) != ["1"]
    ]
    if counts and len({headings.meaning_of(title).is_for_each for title in titles}) > 1:
        raise InputError(
            f"{sheet.where}: of {listed(map(repr, titles))}, only one is for all of a contender's "
            f"{counts[0]}. Multiply the other by that column."
        )
