"""`breakeven.forecast`: its options, checked."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from breakeven.advice.forecast import catalogue
from breakeven.advice.forecast.from_times import Forecaster
from breakeven.advice.forecast.outlook import Outlook
from breakeven.advice.forecast.profile_result import ProfileResult, from_profile
from breakeven.advice.forecast.result import ForecastResult
from breakeven.advice.forecast.runtimes import Runtimes, machine_named
from breakeven.advice.prices import Prices, currency_of, pairs_in, price_in
from breakeven.readers import profiled_runs
from helpers.errors import InputError, option
from helpers.formats.durations import Time, typed_seconds

_WORTH_TIMING = 4

File = str | PathLike[str]


def forecast(
    timed: Mapping[str, Time | Sequence[Time]] | Iterable[tuple[str, Time]] | File,
    *,
    train: pd.DataFrame | File | None = None,
    prices: Prices | None = None,
    among: Sequence[str] = (),
    currency: str | None = None,
    source: str | None = None,
    target: str | None = None,
    cores: int | None = None,
) -> ForecastResult | ProfileResult:
    """How fast will it be on the next machine?

    `timed` gives your program's seconds by machine, with a list for repeats. To forecast from
    counters, give a profile's path in its place, with `train`. The keywords are the options of
    `breakeven forecast`, which docs/forecast.md describes.
    """
    if isinstance(timed, str | PathLike):
        refuse({"price": prices, "among": among or None, "currency": currency}, "a profile")
        if train is None:
            raise InputError(f"{timed}: a profile needs {option('train')}, a table of other runs.")
        return from_profile(Path(timed).expanduser(), _table(train), source, target, cores)
    refuse({"source": source, "target": target, "cores": cores}, "times")
    priced = pairs_in(prices, "price")
    sign, runtimes = currency_of(currency, [price for _, price in priced]), _known(train)
    machines, times = runtimes.machines, pairs_in(timed, "timed")
    for name, _ in times if train is None else ():
        catalogue.refuse_a_supercomputer(name, option("timed"))
    outlook = Outlook.of(
        runtimes,
        _times(times, machines),
        _prices(priced, machines),
        _at_hand(among, machines),
        rentable=list(catalogue.clouds()) if train is None else [],
        table=None if train is None else profiled_runs.name_of(_table(train)),
    )
    return ForecastResult(outlook, sign)


def worth_timing(train: File | None, among: Sequence[str]) -> tuple[pd.DataFrame, list[str]]:
    """Every known machine, and those that tell the most about the rest. They are of `among`, or
    else of those in the catalogue that can be rented."""
    runtimes, clouds = _known(train), catalogue.clouds() if train is None else {}
    at_hand, counts = _at_hand(among, runtimes.machines) or clouds, runtimes.programs_by_machine
    linked = runtimes.on(runtimes.linked_to(counts.argmax()))
    choices = [at for at, name in enumerate(linked.machines) if name in at_hand]
    count = min(_WORTH_TIMING, len(choices) or _WORTH_TIMING, len(linked.machines) - 1)
    best = [linked.machines[at] for at in Forecaster.of(linked).best_machines(count, choices)]
    every = pd.DataFrame({"machine": runtimes.machines, "programs": counts})
    return every.assign(rented_from=every.machine.map(clouds)) if clouds else every, best


def refuse(options: Mapping[str, Any], kind: str) -> None:
    if given := [name for name, value in options.items() if value is not None]:
        raise InputError(f"{option(given[0])} does not go with {kind}. Leave one of them out.")


def _table(train: pd.DataFrame | File) -> pd.DataFrame | Path:
    return train if isinstance(train, pd.DataFrame) else Path(train).expanduser()


def _known(train: pd.DataFrame | File | None) -> Runtimes:
    table = catalogue.times_file() if train is None else _table(train)
    runs = profiled_runs.read_runs(table, times_only=True)
    return Runtimes.of(runs, profiled_runs.name_of(table))


def _at_hand(among: Sequence[str], machines: Sequence[str]) -> list[str]:
    names = [among] if isinstance(among, str) else among
    return [machine_named(name, machines, option("among")) for name in names]


def _times(timed: list[tuple[str, Any]], machines: Sequence[str]) -> dict[str, list[float]]:
    """A machine that is named again gets another repeat."""
    times: dict[str, list[float]] = {}
    for name, given in timed:
        machine = machine_named(name, machines, option("timed"))
        for repeat in given if pd.api.types.is_list_like(given) else [given]:
            times.setdefault(machine, []).append(typed_seconds(repeat, f"The time on {machine}"))
    if not times:
        raise InputError(f"Give your program's time on a machine, as in {{{machines[0]!r}: 120}}.")
    return times


def _prices(priced: list[tuple[str, Any]], machines: Sequence[str]) -> dict[str, float]:
    prices: dict[str, float] = {}
    for name, price in priced:
        if (machine := machine_named(name, machines, option("price"))) in prices:
            raise InputError(f"{option('price')}: {machine!r} has two prices. Keep one.")
        prices[machine] = price_in(price, f"The price of {machine}")
    return prices
