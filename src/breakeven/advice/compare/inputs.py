"""`breakeven.compare`: its options, checked."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from breakeven.advice.compare.comparison import Comparison
from breakeven.advice.compare.result import CompareResult
from breakeven.advice.prices import Prices, currency_of, pairs_in, price_in
from breakeven.readers.durations import UNITS_S, unit_named
from breakeven.readers.timings import Choices, read
from helpers.errors import ChoiceError, InputError, listed, option

Timed: TypeAlias = pd.DataFrame | str | PathLike[str]
Columns = str | Sequence[str]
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
    if unit is not None and not unit_named(unit):
        raise InputError(f"{option('unit', unit)}: no unit of time. Use one of {listed(UNITS_S)}.")
    if decimal not in (None, ".", ","):
        raise InputError(f"{option('decimal', decimal)}: no decimal mark. Use a point or a comma.")
    if runs is not None and not 2 <= runs <= 10**9:
        raise InputError(f"{option('runs', runs)}: give the runs behind each mean, from 2 up.")
    given = pairs_in(prices, "price")
    priced = [(name, price_in(price, f"The price of {name}")) for name, price in given]
    if given and price_column:
        raise InputError(
            f"{option('price')} and {option('price-column')} both give prices. Keep one."
        )
    is_named = isinstance(timings, Mapping)
    choices = Choices(
        size=size,
        device=_several(device) or ((_NAME,) if is_named else ()),
        time=_several(time),
        rate=_several(rate),
        case=_several(case),
        work=work,
        failed=_kept(failed),
        ignore=_several(ignore),
        price_column="" if given else price_column,
        unit=unit and unit_named(unit),
        only=_kept(only),
        pool=_several(pool),
        sum=_several(sum),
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
    kinds = pd.DataFrame | str | PathLike
    frames = list(timings.values()) if isinstance(timings, Mapping) else []
    if frames and all(isinstance(each, pd.DataFrame) for each in frames):
        return [pd.concat(each.assign(**{_NAME: name}) for name, each in timings.items())]
    is_one = isinstance(timings, kinds | Mapping) or not isinstance(timings, Iterable)
    given = [timings] if is_one else list(timings)
    if not (given and all(isinstance(each, kinds) for each in given)):
        raise InputError(
            f"This {type(timings).__name__} holds no timings that can be read. Give a DataFrame or "
            "a file's path, a list of those, or a dict with each contender's DataFrame."
        )
    return [x if isinstance(x, pd.DataFrame) else Path(x).expanduser() for x in given]


def _several(given: Any) -> tuple[str, ...]:
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    return tuple(map(str, given)) if is_several else (str(given),)


def _kept(only: Mapping[str, Any] | Columns) -> tuple[str, ...]:
    """Each as COLUMN=VALUE."""
    if isinstance(only, Mapping):
        return tuple(f"{name}={x}" for name, values in only.items() for x in _several(values))
    return _several(only)
