"""Where more than one reading fits: the commands that would work, found by trying them."""

import heapq
import math
import shlex
from collections.abc import Callable, Mapping, Sequence
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np

from breakeven.readers.timings.records import (
    Choices,
    Timings,
    UnfitRolesError,
    UnsettledError,
    Way,
)
from helpers.errors import InputError, caller, listed, option

_MOST_HINTS, _MOST_CONDITIONS = 5, 4
_MOST_TRIALS, _FEWEST_TRIALS, _CELLS_TO_TRY = 60, 4, 5_000_000
_SAME_ANSWER = 1.05  # between the speedups by two measures

Attempt = Callable[[Choices], Timings]


class Asker(NamedTuple):
    """The command that reads, as its hints speak of it."""

    name: str
    roles: tuple[str, ...]  # its options that name columns
    verb: str  # for what it does with the contenders


class AmbiguousError(InputError):
    """Each hint is the options to add, with all that must be so for them to be right."""

    def __init__(
        self, asker: Asker, problem: str, columns: Sequence[str], hints: Sequence[Way]
    ) -> None:
        self.asker, self.problem, self.columns, self.hints = asker, problem, columns, hints
        super().__init__(self.told(["breakeven", asker.name, "…"]))

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return type(self), (self.asker, self.problem, self.columns, self.hints)

    def told(self, command: Sequence[str]) -> str:
        """`command` is the one that was typed."""
        lines = [self.problem]
        if self.columns:
            lines.append(f"The columns are {listed(self.columns, 20)}.")
        for condition, options in self.hints:
            lines += ["", f"If {condition}:", f"  {_spelt(command, options)}"]
        roles = listed(map(option, self.asker.roles))
        lines += ["", f"For {'another' if self.hints else 'a'} reading, name columns with {roles}."]
        return "\n".join(lines)


def settled(
    asker: Asker,
    attempt: Attempt,
    use: Callable[[Timings], object],
    choices: Choices,
    columns: Sequence[str],
    cells: int,
) -> Timings:
    """The one reading, or else an error with the ways to each. `cells` is what a trial costs."""

    def to_the_end(chosen: Choices) -> Timings:
        use(found := attempt(chosen))
        return found

    try:
        return _attempted(attempt, choices)
    except UnsettledError as error:
        trials = max(_FEWEST_TRIALS, min(_MOST_TRIALS, _CELLS_TO_TRY // max(1, cells)))
        hints = _hints(to_the_end, choices, error, trials, asker.verb)
        raise AmbiguousError(asker, str(error), columns, hints) from None


def _attempted(attempt: Attempt, choices: Choices) -> Timings:
    try:
        return attempt(choices)
    except UnsettledError as error:
        if not error.may_agree:
            raise
        try:
            first, second = (attempt(choices.plus(way.options)) for way in error.ways)
        except InputError:
            raise error from None
        if not _agree(first, second):
            raise
        return first


def _hints(
    attempt: Attempt, choices: Choices, error: UnsettledError, trials: int, verb: str
) -> list[Way]:
    """A way that raises a further question is followed to its end. Each of the first question's
    ways has its likeliest end tried before any has its second."""
    waiting: list[tuple[float, int, list[Way]]] = []
    hints, faults, turn = dict[object, Way](), list[InputError](), count()

    def offer(ways: Sequence[Way], rank: float, taken: list[Way]) -> None:
        for place, way in enumerate(ways):
            heapq.heappush(
                waiting,
                (rank + (place if taken else place / len(ways)), -next(turn), [*taken, way]),
            )

    offer(error.ways, 0, [])
    fewest = _MOST_CONDITIONS
    for _ in range(trials):
        if not waiting or len(hints) == _MOST_HINTS:
            break
        rank, _, taken = heapq.heappop(waiting)
        if len(taken) > fewest + 1:  # far more must be true than for another
            continue
        added, whole = Choices(), choices
        for way in taken:
            added, whole = added.plus(way.options), whole.plus(way.options)
        try:
            found = attempt(whole)
        except UnsettledError as further:
            offer(further.ways if len(taken) < _MOST_CONDITIONS else [], rank, taken)
        except UnfitRolesError:
            continue
        except InputError as fault:
            faults.append(fault)
        else:
            options = _beyond(choices, added)
            if _differ(found):
                fewest = min(fewest, len(taken))
                conditions = ", and ".join(way.condition for way in taken)
                sizes = f" at each {found.size_name}" if found.size_name else ""
                hint = Way(f"{conditions}, this {verb} {listed(found.steps, 3)}{sizes}", options)
                hints.setdefault(frozenset(_words(options)), hint)
    if faults and not hints:
        raise InputError(f"{error} As far as it can be read: {faults[0]}")
    return list(hints.values())


def _beyond(given: Choices, added: Choices) -> dict[str, Any]:
    options = {
        name: tuple(x for x in value if x not in getattr(given, name))
        if isinstance(value, tuple)
        else value
        for name, value in vars(added).items()
    }
    return {name: value for name, value in options.items() if value}


def _log_times(timings: Timings) -> dict[Any, dict[str, float]]:
    """By job and contender."""
    found: dict[Any, dict[str, float]] = {}
    for name, jobs in timings.steps.items():
        for job, steps in jobs.items():
            if (seconds := sum(step.mean_s for step in steps)) > 0:
                found.setdefault(job, {})[name] = math.log(seconds)
    return found


def _differ(timings: Timings) -> bool:
    """A column that is the same for every contender is no measure of them."""
    by_job = [its for its in _log_times(timings).values() if len(its) > 1]
    return not by_job or any(len(set(its.values())) > 1 for its in by_job)


def _agree(first: Timings, second: Timings) -> bool:
    others = _log_times(second)
    for job, its in _log_times(first).items():
        gaps = [log - others.get(job, {}).get(name, math.nan) for name, log in its.items()]
        if len(gaps) > 1 and not np.ptp(gaps) < math.log(_SAME_ANSWER):
            return False
    return True


def _words(options: Mapping[str, Any]) -> list[tuple[str, str]]:
    return [
        (f"--{name.replace('_', '-')}", value)
        for name, given in options.items()
        for value in (given if isinstance(given, tuple) else [given])
    ]


def _spelt(command: Sequence[str], options: Mapping[str, Any]) -> str:
    """As this user would write them."""
    if caller() == "command":
        return shlex.join([*command, *chain.from_iterable(_words(options))])
    plain = {
        x: v if isinstance(v, str) else v[0] if len(v) == 1 else [*v] for x, v in options.items()
    }
    if caller() == "config":
        return f"timings: {{…, {', '.join(f'{x}: {v!r}' for x, v in plain.items())}}}"
    return f"breakeven.{command[1]}(…, {', '.join(f'{x}={v!r}' for x, v in plain.items())})"
