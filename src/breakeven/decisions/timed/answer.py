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
    assumed = [
        "The times are of the same work, built in the same way, on otherwise idle machines.",
        "Your program is as much like the known ones as they are like each other.",
    ]
    if priced:
        hourly = ", ".join(f"{name} {money(x, currency)}" for name, x in outlook.prices.items())
        assumed.append(f"A run pays for its own seconds alone. An hour costs: {hourly}.")
    if outlook.forecast.is_unlike:
        recommendation = (
            "Check your times before you choose: they are unlike any program in "
            f"{outlook.table or 'the catalogue'}, so the scores below do not hold for them."
        )
    else:
        recommendation = _cheapest(priced, currency) if priced else _fastest(outlook.rows)
    return Answer(
        "How fast will it be on the next machine?",
        recommendation,
        [*_next(outlook), *_method(outlook), _scope(outlook)],
        [],
        list(_cautions(outlook)),
        [*grids, _times(outlook.rows)],
        assumed,
        ["Your program ran only on the machines that are marked as timed."],
    )


def _fastest(rows: list[Row]) -> str:
    first = rows[0]
    time, low, high = map(short_duration, first.times)
    if first.is_timed:
        said = f"{first.machine} is the fastest of these {len(rows)} machines, with your {time}."
    else:
        said = (
            f"{first.machine} should be the fastest of these {len(rows)} machines, at about {time} "
            f"(likely {low} to {high})."
        )
    return said + _rivals([(row, row.times) for row in rows], "fast")


def _cheapest(rows: list[Row], currency: str) -> str:
    ranked = [(row, row.costs) for row in rows if row.costs]
    first, costs = ranked[0]
    cost, low, high = (money(each, currency) for each in costs)
    verb = "is" if first.is_timed else "should be"
    likely = "" if first.is_timed else f" (likely {low} to {high})"
    if len(rows) == 1:
        return f"A run on {first.machine} {verb} {cost}{likely}. Price others too, to rank them."
    return (
        f"{first.machine} {verb} the cheapest of the {len(rows)} machines with a price, at {cost} "
        f"a run{likely}.{_rivals(ranked, 'cheap')}"
    )


def _rivals(ranked: list[tuple[Row, Span]], quality: str) -> str:
    """Those whose range overlaps that of the first."""
    (_, first), *others = ranked
    rivals = [
        f"{row.machine} (timed)" if row.is_timed else row.machine
        for row, span in others
        if span.low <= first.high
    ]
    if not rivals:
        return " No other comes within range of that."
    return f" That is not certain, as these may be as {quality}: {listed(rivals, most=3)}."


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
            f"Constant ratios were {percent(outlook.most_similar_factor - 1)} off from the most "
            f"similar of your machines, and {percent(constant.factor() - 1)} off from them all, "
            f"with ranges that held {constant.coverage():.0%} at a factor of "
            f"{constant.range_factor():.2f}."
        )


def _next(outlook: Outlook) -> Iterator[str]:
    is_of_priced = any(not row.is_timed for row in outlook.priced())
    others = "the other ranges that have a price" if is_of_priced else "the other ranges"
    if not outlook.time_next:
        return
    if np.isnan(outlook.narrowing):
        yield f"Time {outlook.time_next} next, to settle it."
    elif outlook.narrowing >= _WORTH_SAYING:
        yield (
            f"Time {outlook.time_next} next: that should narrow {others} most, by about "
            f"{percent(outlook.narrowing)}."
        )
    else:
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
            f"These times are unlike any program in {table}, so the forecast is an extrapolation. "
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
        f"{machine} ({count})"
        for machine, count in zip(runtimes.machines, runtimes.programs_by_machine, strict=True)
        if count < ENOUGH_PROGRAMS
    ]:
        yield f"Few programs ran on these, so their ranges are wider, and rough: {listed(thin)}."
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
