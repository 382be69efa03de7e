"""`breakeven.compare`: its options, checked."""

import math
from collections.abc import Iterable, Mapping
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any

import pandas as pd

from breakeven.advice.compare.comparison import Comparison
from breakeven.advice.compare.result import CompareResult
from breakeven.advice.prices import Prices, currency_of, pairs_in, price_in
from breakeven.advice.tables import Columns, Timed, choices_of, sources_in
from breakeven.readers.timings import read
from helpers.errors import ChoiceError, InputError, option

_NAME = "contender"  # the column that a dict's keys go into


def compare(
    timings: Timed | Iterable[Timed] | Mapping[str, pd.DataFrame],
    *,
    prices: Prices | None = None,
    baseline: str | None = None,
    gain: float | None = None,
    currency: str | None = None,
    size: str | None = None,
    device: Columns = (),
    time: Columns = (),
    rate: Columns = (),
    case: Columns = (),
    price_column: str | None = None,
    work: str | None = None,
    failed: Mapping[str, Any] | Columns = (),
    ignore: Columns = (),
    unit: str | None = None,
    only: Mapping[str, Any] | Columns = (),
    sum: Columns = (),  # noqa: A002 (as the command names it)
    pool: Columns = (),
    runs: int | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
) -> CompareResult:
    """From what size does the other machine pay?

    `timings` is a DataFrame, a benchmark's file or a table, or several of those, or a dict with
    each contender's DataFrame. `prices` are for an hour, by contender. `only` keeps some rows, as
    in {"step": "train"}. The other keywords are the options of `breakeven compare`, which
    docs/compare.md describes.
    """
    if gain is not None and not (isinstance(gain, Real) and 0 < gain < math.inf):
        raise InputError(f"{option('gain', gain)}: a gain is above zero. Give one such as 1.2")
    given = pairs_in(prices, "price")
    priced = [(name, price_in(price, f"The price of {name}")) for name, price in given]
    if given and price_column:
        raise InputError(
            f"{option('price')} and {option('price-column')} both give prices. Keep one."
        )
    choices = choices_of(
        size=size,
        device=device or (_NAME if isinstance(timings, Mapping) else ()),
        time=time,
        rate=rate,
        case=case,
        work=work,
        failed=failed,
        ignore=ignore,
        price_column="" if given else price_column,
        unit=unit,
        only=only,
        pool=pool,
        sum=sum,
        runs=runs,
        decimal=decimal,
        sheet=sheet,
    )
    first = None if baseline is None else str(baseline)
    compared = partial(Comparison.of, baseline=first, least_gain=gain, prices=priced)
    try:
        found = read(_sources(timings), choices, compared)
    except ChoiceError as error:
        raise InputError(error.with_option) from None
    sign = currency_of(currency, [*(price for _, price in given), *found.prices.values()])
    return CompareResult(compared(found), sign)


def _sources(timings: Any) -> list[Path | pd.DataFrame]:
    frames = list(timings.values()) if isinstance(timings, Mapping) else []
    if frames and all(isinstance(each, pd.DataFrame) for each in frames):
        return [pd.concat(each.assign(**{_NAME: name}) for name, each in timings.items())]
    return sources_in(timings, "a dict with each contender's DataFrame")
