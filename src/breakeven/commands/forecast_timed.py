"""`breakeven forecast --timed`, and `--machines`."""

import math
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from breakeven.commands.answers import currency_of, deliver, pair_in, price_in
from breakeven.commands.common import emit, rounded_csv
from breakeven.compendium import shipped
from breakeven.data.timings.vocabulary import UNITS_S, unit_named
from breakeven.decisions import profiled_runs
from breakeven.decisions.timed import answer as words
from breakeven.decisions.timed.forecaster import Forecaster, Misses
from breakeven.decisions.timed.outlook import Outlook
from breakeven.decisions.timed.runtimes import Runtimes, machine_named
from breakeven.handouts import terminal
from breakeven.handouts.page import Figure, check_target
from helpers.errors import InputError
from helpers.formats.files import csv_text, shown

_CATALOGUE = "data/raw/published/crossplatform/spec_cpu.csv"
_SHORTEST_S, _LONGEST_S = 1e-9, 1e9
_WORTH_TIMING = 4
_NUMBER = r"(\d+\.?\d*(?:e[+-]?\d+)?|\.\d+)"
_CLOCKS = (  # hours, minutes and seconds, as the shell's `time` and GNU's print them
    r"(?:(\d+)h)?(\d+)m(?:(\d+\.?\d*)s)?",
    r"(?:(\d+):)?(\d+):([0-5]\d(?:\.\d+)?)",
)


def answer(
    timed: Sequence[str],
    train: Path | None,
    priced: Sequence[str],
    among: Sequence[str],
    currency: str | None,
    page: Path | None,
    as_json: bool,
) -> None:
    if page:
        check_target(page, [train] if train else [])
    sign, runtimes = currency_of(currency, priced), _read(train)
    times, prices = _times(timed, runtimes.machines), _prices(priced, runtimes.machines)
    at_hand = _at_hand(among, runtimes.machines)
    outlook = Outlook.of(runtimes, times, prices, at_hand, shown(train) if train else None)

    def draw() -> Figure:
        from breakeven.handouts.figures import of_outlook  # slow to import

        return of_outlook(outlook)

    said = words.answer(outlook, sign)
    deliver(said, _figures(outlook) if as_json else None, page, draw, _csv(outlook))


def list_machines(train: Path | None, among: Sequence[str]) -> None:
    runtimes = _read(train)
    at_hand, counts = _at_hand(among, runtimes.machines), runtimes.programs_by_machine
    emit(csv_text(pd.DataFrame({"machine": runtimes.machines, "programs": counts})))
    linked = runtimes.on(runtimes.linked_to(counts.argmax()))
    choices = [at for at, name in enumerate(linked.machines) if name in at_hand]
    count = min(_WORTH_TIMING, len(choices) or _WORTH_TIMING, len(linked.machines) - 1)
    best = Forecaster.of(linked).best_machines(count, choices)
    names = ", ".join(linked.machines[at] for at in best)
    which = "Of those" if choices else "--among names those that you could time. Of them all"
    advice = f"{which}, these tell the most about the others: {names}."
    print(f"\n{terminal.wrapped(advice)}", file=sys.stderr)


def _read(train: Path | None) -> Runtimes:
    path = train or shipped.root() / _CATALOGUE
    return Runtimes.of(profiled_runs.read_runs(path, times_only=True), shown(path))


def _at_hand(among: Sequence[str], machines: Sequence[str]) -> list[str]:
    return [machine_named(name, machines, f"--among {name:.120}") for name in among]


def _times(timed: Sequence[str], machines: Sequence[str]) -> dict[str, list[float]]:
    """A machine that is named again gets another repeat."""
    times: dict[str, list[float]] = {}
    for text in timed:
        name, seconds = _pair(text, "--timed", f"{machines[0]}=120")
        place = f"--timed {text:.120}"
        times.setdefault(machine_named(name, machines, place), []).append(_seconds(seconds, place))
    return times


def _prices(priced: Sequence[str], machines: Sequence[str]) -> dict[str, float]:
    prices: dict[str, float] = {}
    for text in priced:
        name, price = _pair(text, "--price", f"{machines[0]}=0.05")
        place = f"--price {text:.120}"
        if (machine := machine_named(name, machines, place)) in prices:
            raise InputError(f"{place}: {machine!r} has two prices. Keep one.")
        prices[machine] = price_in(price, place)
    return prices


def _pair(text: str, option: str, example: str) -> tuple[str, str]:
    if "=" not in text:
        raise InputError(
            f"{option} {text:.120}: has no '='. Write it as {option} {example}, and quote a name "
            "that has spaces."
        )
    if re.search(r"=[^=]*[,;].*=", text):
        raise InputError(f"{option} {text:.120}: put a space between machines, and no comma.")
    return pair_in(text, option, example, last=True)


def _seconds(text: str, place: str) -> float:
    seconds = math.nan
    if clock := next(filter(None, (re.fullmatch(form, text) for form in _CLOCKS)), None):
        hours, minutes, rest = map(float, clock.groups("0"))
        seconds = 3600 * hours + 60 * minutes + rest
    elif len(text) < 60 and (found := re.fullmatch(rf"\+?{_NUMBER}\s*([^\W\d]*)", text, re.I)):
        seconds = float(found[1]) * UNITS_S.get(unit_named(found[2] or "s") or "", math.nan)
    if not _SHORTEST_S <= seconds <= _LONGEST_S:
        raise InputError(
            f"{place}: {text!r:.60} is no time from a nanosecond to 30 years. Write seconds, such "
            "as 12.5, or else as in 250ms, 1.5h, 3m32s or 3:32"
        )
    return seconds


def _rows(outlook: Outlook) -> list[dict[str, Any]]:
    return [
        {"machine": row.machine}
        | dict(zip(("seconds", "low_s", "high_s"), row.times, strict=True))
        | dict(zip(("cost", "low_cost", "high_cost"), row.costs or [None] * 3, strict=True))
        | {"evidence": "measured" if row.is_timed else "modelled"}
        for row in outlook.rows
    ]


def _csv(outlook: Outlook) -> str:
    """A timed machine is there only if it has a price, since it may then be the cheapest."""
    table = pd.DataFrame(_rows(outlook))
    table = table[(table.evidence == "modelled") | table.cost.notna()]
    table = pd.concat([table, pd.DataFrame({"machine": outlook.unlinked}, dtype=str)])
    if not outlook.priced():
        table = table[["machine", "seconds", "low_s", "high_s"]]
    return rounded_csv(table, digits=5)


def _figures(outlook: Outlook) -> dict[str, Any]:
    def scores(misses: Misses) -> dict[str, float]:
        return {
            "error_factor": misses.factor(),
            "p90": misses.factor(0.9),
            "range_coverage": misses.coverage(),
            "range_factor": misses.range_factor(),
        }

    trial = outlook.forecast.trial
    return {
        "rows": _rows(outlook),
        "method": "model" if trial.uses_model else "constant",
        "left_out": {"programs": trial.programs, **scores(trial.used)},
        "constant_left_out": scores(trial.constant),
        "most_similar_error_factor": outlook.most_similar_factor,
        "time_next": outlook.time_next,
        "narrowing": outlook.narrowing,
        "unlike": outlook.forecast.is_unlike,
    }
