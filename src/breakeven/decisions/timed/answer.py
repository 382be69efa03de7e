"""An `Outlook` in sentences and tables."""

from collections.abc import Iterator

import numpy as np

from breakeven.decisions.answer import Answer, Grid
from breakeven.decisions.profiled_runs import REPEATS_AGREE
from breakeven.decisions.timed.forecaster import ENOUGH_PROGRAMS
from breakeven.decisions.timed.outlook import Outlook, Row, Span
from breakeven.words import about, counted, money, percent, short_duration
from helpers.errors import listed

_MOSTLY_START_UP_S = 1  # a shorter run may be, if the known programs are all far longer
_WORTH_SAYING = 0.01  # of a narrowing


def answer(outlook: Outlook, currency: str) -> Answer:
    """The last grid has all of the times."""
    priced = outlook.priced()
    grids = [_costs(priced, currency)] if priced else []
    return Answer(
        "How fast will it be on the next machine?",
        _cheapest(priced, currency) if priced else _fastest(outlook.rows),
        [*_method(outlook), *_next(outlook), _scope(outlook)],
        [],
        list(_cautions(outlook)),
        [*grids, _times(outlook.rows)],
        [
            "The times are of the same work, built in the same way, on otherwise idle machines.",
            "Your program is as much like the known ones as they are like each other.",
            *(["A run pays for its own seconds alone, at the price given."] if priced else []),
        ],
        ["Your program was not run on any machine that has a range."],
    )


def _fastest(rows: list[Row]) -> str:
    first = rows[0]
    time = short_duration(first.times.value)
    if first.is_timed:
        said = f"{first.machine} is the fastest of these {len(rows)} machines, at your {time}."
    else:
        low, high = map(short_duration, first.times[1:])
        said = (
            f"{first.machine} should be the fastest of these {len(rows)} machines, at about {time} "
            f"(likely {low} to {high})."
        )
    return said + _rivals({row.machine: row.times for row in rows}, "fast")


def _cheapest(rows: list[Row], currency: str) -> str:
    costs = {row.machine: row.costs for row in rows if row.costs}
    first, is_alone = rows[0], len(rows) == 1
    cost, low, high = (money(each, currency) for each in costs[first.machine])
    verb = "is" if first.is_timed else "should be"
    likely = "" if first.is_timed else f" (likely {low} to {high})"
    if is_alone:
        return f"A run on {first.machine} {verb} {cost}{likely}. Price others too, to rank them."
    return (
        f"{first.machine} {verb} the cheapest of the {len(rows)} machines with a price, at {cost} "
        f"a run{likely}.{_rivals(costs, 'cheap')}"
    )


def _rivals(ranked: dict[str, Span], quality: str) -> str:
    """Those whose range overlaps that of the first."""
    (_, first), *others = ranked.items()
    if not (rivals := [name for name, span in others if span.low <= first.high]):
        return " No other comes within range of that."
    return f" These may be as {quality}, so time them before you choose: {listed(rivals, most=3)}."


def _method(outlook: Outlook) -> Iterator[str]:
    trial, count = outlook.forecast.trial, len(outlook.repeats)
    used, constant = trial.used, trial.constant
    if count == 1:
        yield "With one time, the forecast is the constant: the known programs' median ratio."
    elif not trial.uses_model:
        yield (
            "The model showed no gain from these machines, so the forecast is the constant: the "
            "known programs' median ratios."
        )
    source = "the same machine" if count == 1 else f"the same {count} machines"
    if trial.fewest_times < count:
        source = f"at least {trial.fewest_times} of your {count} machines (too few ran on all)"
    yield (
        f"The forecasts are modelled. With each of {counted(trial.programs, 'known program')} left "
        f"out in turn, and forecast from {source}, they were typically "
        f"{percent(used.factor() - 1)} off, and one in ten was over "
        f"{percent(used.factor(0.9) - 1)} off."
    )
    yield (
        f"The ranges aim to hold 90% and held {used.coverage():.0%}, at a typical factor of "
        f"{used.range_factor():.2f} either way."
    )
    if trial.uses_model:
        yield (
            f"Constant ratios on the same times were {percent(constant.factor() - 1)} off, and "
            f"their ranges held {constant.coverage():.0%} at a factor of "
            f"{constant.range_factor():.2f}."
        )


def _next(outlook: Outlook) -> Iterator[str]:
    is_of_priced = sum(not row.is_timed for row in outlook.priced()) > 1
    others = "the ranges of the others with a price" if is_of_priced else "the other ranges"
    if outlook.time_next and outlook.narrowing >= _WORTH_SAYING:
        yield (
            f"Time {outlook.time_next} next: that should narrow {others} most, by about "
            f"{outlook.narrowing:.0%}."
        )
    elif outlook.time_next:
        yield f"Time {outlook.time_next} next, though it would hardly narrow {others}."


def _scope(outlook: Outlook) -> str:
    if outlook.table:
        return f"The known programs are those of {outlook.table}."
    return (
        "The catalogue is of single cores, so it says nothing of scaling or of a full node's "
        "memory bandwidth. Its times are jiegec's unofficial runs of SPEC CPU."
    )


def _cautions(outlook: Outlook) -> Iterator[str]:
    runtimes, trial = outlook.runtimes, outlook.forecast.trial
    table = outlook.table or "the catalogue"
    if outlook.forecast.is_unlike:
        yield (
            f"These times are unlike any program in {table}: the machines differ more than they "
            "did for any of them. The forecast is an extrapolation, and its ranges are wider. "
            "Check the names and the units, and that every run did the same work on as many cores."
        )
    shortest_s = float(np.exp(np.nanmin(runtimes.log_s)))
    if max(map(np.median, outlook.repeats.values())) < min(_MOSTLY_START_UP_S, shortest_s / 10):
        yield (
            f"These runs are far shorter than any in {table}, where the shortest took "
            f"{short_duration(shortest_s)}. Check that they are more than start-up and noise."
        )
    for machine, times in outlook.repeats.items():
        if max(times) > REPEATS_AGREE * min(times):
            yield (
                f"Your {len(times)} times on {machine} count as repeats, and their median is used, "
                f"but they are far apart: {about(min(times), 3)} to {about(max(times), 3)} s."
            )
    if trial.programs < ENOUGH_PROGRAMS:
        yield f"With only {counted(trial.programs, 'program')} to check on, the ranges are rough."
    elif thin := [
        machine
        for machine, ran in zip(runtimes.machines, runtimes.ran.T, strict=True)
        if runtimes.count_programs(ran) < ENOUGH_PROGRAMS
    ]:
        yield f"Under {ENOUGH_PROGRAMS} programs ran on these, so trust them less: {listed(thin)}."
    if outlook.unlinked:
        yield (
            f"No job in {table} ties these to the machines that you timed, so they have no "
            f"forecast: {listed(outlook.unlinked)}."
        )


def _costs(rows: list[Row], currency: str) -> Grid:
    def cells(row: Row, costs: Span) -> list[str]:
        cost, low, high = (money(each, currency) for each in costs)
        likely = "timed" if row.is_timed else f"{low} to {high}"
        return [row.machine, short_duration(row.times.value), cost, likely]

    return Grid(
        "The cost of one run, from the cheapest.",
        ["machine", "time", "cost", "likely"],
        [cells(row, row.costs) for row in rows if row.costs],
        text_columns=(0,),
    )


def _times(rows: list[Row]) -> Grid:
    def cells(row: Row) -> list[str]:
        time, low, high = map(short_duration, row.times)
        return [row.machine, time, "timed" if row.is_timed else f"{low} to {high}"]

    return Grid(
        "The time of one run, from the fastest.",
        ["machine", "time", "likely"],
        [cells(row) for row in sorted(rows, key=lambda row: row.times.value)],
        text_columns=(0,),
    )
