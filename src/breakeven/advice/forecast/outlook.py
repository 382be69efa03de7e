"""A user's times and prices, turned into a ranking of machines."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from breakeven.advice.forecast.from_times import (
    Forecast,
    Forecaster,
    TooFewProgramsError,
    next_machine,
)
from breakeven.advice.forecast.runtimes import Runtimes
from helpers.errors import InputError, listed


class Span(NamedTuple):
    value: float
    low: float
    high: float


class Row(NamedTuple):
    machine: str
    times: Span
    costs: Span | None  # of one run
    is_timed: bool

    @property
    def ranked_by(self) -> Span:
        return self.costs or self.times


def in_the_running(ranked: Sequence[Row]) -> list[Row]:
    """The first, and those whose range overlaps its own."""
    return [row for row in ranked if row.ranked_by.low <= ranked[0].ranked_by.high]


@dataclass(frozen=True)
class Outlook:
    rows: list[Row]  # those with a price first, from the cheapest; then from the fastest
    forecast: Forecast
    runtimes: Runtimes
    table: str | None  # the name of the user's own, or None for the catalogue
    repeats: Mapping[str, Sequence[float]]
    prices: Mapping[str, float]
    unlinked: list[str]  # machines that nothing ties to the timed ones
    time_next: str | None  # None where all that the user could time are timed
    narrowing: float

    @classmethod
    def of(
        cls,
        known: Runtimes,
        repeats: Mapping[str, Sequence[float]],
        prices: Mapping[str, float],
        among: Sequence[str],
        rentable: Sequence[str],
        table: str | None,
    ) -> "Outlook":
        """`among` are the machines that the user could time. Without any, those with a price,
        or else those that are `rentable`."""
        name = table or "The catalogue"
        runtimes = _linked(known, list(repeats), name)
        machines, forecaster = runtimes.machines, Forecaster.of(runtimes)
        timed = [machines.index(machine) for machine in repeats]
        try:
            forecast = forecaster.forecast(timed, [float(np.median(x)) for x in repeats.values()])
        except TooFewProgramsError:
            raise InputError(
                f"{name}: too few programs ran both on {listed(repeats)} and on another machine "
                "to check a forecast. Add some, or time another machine."
            ) from None
        rows = [
            _row(machine, seconds, factor, prices.get(machine), machine in repeats)
            for machine, seconds, factor in zip(machines, *forecast.best, strict=True)
        ]
        rows.sort(key=lambda row: (row.costs.value if row.costs else math.inf, row.times.value))
        may_be_cheapest = [x.machine for x in in_the_running([x for x in rows if x.costs])]
        at_hand, open_choices, priced, rented = (
            [machines.index(x) for x in names if x in machines and x not in repeats]
            for names in (among, may_be_cheapest, prices, rentable)
        )
        priced = open_choices or priced
        following = next_machine(forecaster.models, timed, at_hand or priced or rented, priced)
        return cls(
            rows=rows,
            forecast=forecast,
            runtimes=runtimes,
            table=table,
            repeats=repeats,
            prices=prices,
            unlinked=[machine for machine in known.machines if machine not in machines],
            time_next=None if among and not at_hand else machines[following.machine],
            narrowing=following.narrowing,
        )

    def priced(self) -> list[Row]:
        return [row for row in self.rows if row.costs]


def _row(machine: str, seconds: float, factor: float, price: float | None, is_timed: bool) -> Row:
    times = Span(float(seconds), float(seconds / factor), float(seconds * factor))
    costs = None if price is None else Span(*(each * price / 3600 for each in times))
    return Row(machine, times, costs, is_timed)


def _linked(known: Runtimes, timed: list[str], name: str) -> Runtimes:
    """The part of the table that the timed machines can say anything of."""
    runtimes = known.on(known.linked_to(known.machines.index(timed[0])))
    if len(runtimes.machines) == 1:
        raise InputError(
            f"{name}: no job ran both on {timed[0]} and on another machine. Add some with the same "
            "size, cores and threads, or leave that time out."
        )
    if apart := [machine for machine in timed if machine not in runtimes.machines]:
        raise InputError(
            f"{name}: no job ties {listed(apart)} to {timed[0]}. Add some that ran on both, or "
            "leave one of those times out."
        )
    if len(runtimes.machines) == len(timed):
        raise InputError(
            f"{name}: you have timed every machine that it could forecast. Add another to it, or "
            "set your times side by side with `breakeven compare`."
        )
    return runtimes
