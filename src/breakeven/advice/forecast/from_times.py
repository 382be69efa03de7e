"""A forecast from a few times, with what leaving out each known program says of it.

The rule for a range: divide each left-out error by the spread that the model gave it, and pool
them over programs and machines. Of n such scores, take the one of rank 0.9 (n + 1), rounded up.
The range reaches that many spreads either way. Each simple rule's range is made from its own
errors in the same way.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from breakeven.advice.forecast.fallback import shows_gain
from breakeven.advice.forecast.from_counters import COVERAGE
from breakeven.advice.forecast.machine_model import Model, fit, guesses
from breakeven.advice.forecast.runtimes import Runtimes

ENOUGH_PROGRAMS = 10  # to say how the method does
_MOST_FOLDS, _FOLDS_BEYOND = 60, 10  # more programs than the first are left out in groups
WHOLE = -1  # the place of the model that saw every program

Method = Literal["model", "constant", "similar"]


class Misses(NamedTuple):
    """Of one method, with an entry for each left-out time. Errors are in the logarithm."""

    errors: Any
    spreads: Any
    programs: Any

    def factor(self, quantile: float = 0.5) -> float:
        return float(np.exp(np.quantile(self.errors, quantile)))

    def reach(self, among: Any = slice(None)) -> float:
        """How many spreads a range reaches either way."""
        scores = np.sort((self.errors / self.spreads)[among])
        return float(scores[min(len(scores), math.ceil(COVERAGE * (len(scores) + 1))) - 1])

    def range_factor(self) -> float:
        return float(np.exp(self.reach() * np.median(self.spreads)))

    def coverage(self) -> float:
        """The share that lay within a range made from the other programs' errors."""
        scores, held = self.errors / self.spreads, 0
        for its in (self.programs == program for program in np.unique(self.programs)):
            held += 0 if its.all() else np.sum(scores[its] <= self.reach(~its))
        return held / len(scores)


class Trial(NamedTuple):
    """How each method did from one set of machines, with each program left out."""

    model: Misses
    constant: Misses
    similar: Misses
    method: Method  # that is used
    fewest_times: int  # that a job had of those machines; fewer than all if few ran on all
    oddest: float  # the greatest oddness of a left-out job

    @property
    def used(self) -> Misses:
        return getattr(self, self.method)

    @property
    def programs(self) -> int:
        return len(np.unique(self.model.programs))


class Ranged(NamedTuple):
    """By machine. A timed one has its own time, and a factor of one."""

    seconds: Any
    factor: Any  # the range is the seconds divided and multiplied by this


class Forecast(NamedTuple):
    best: Ranged  # by the trial's method
    constant: Ranged
    similar: Ranged
    trial: Trial
    is_unlike: bool  # whether the times are odder than those of every left-out job


class Next(NamedTuple):
    machine: int
    narrowing: float  # the share by which it should narrow the other ranges; NaN if there is none


def _best_method(model: Misses, constant: Misses, similar: Misses) -> Method:
    """The better simple rule, unless the model beats both, and the constant clearly."""
    rule = min(constant, similar, key=Misses.factor)
    if model.factor() < rule.factor() and shows_gain(constant.errors, model.errors, model.programs):
        return "model"
    return "constant" if rule is constant else "similar"


class TooFewProgramsError(ValueError):
    """No program can be left out and forecast from these machines."""


@dataclass(frozen=True)
class Forecaster:
    runtimes: Runtimes
    models: Model  # stacked: one without each fold, and then one of all programs
    folds: Any  # by job

    @classmethod
    def of(cls, runtimes: Runtimes, fit: Callable[[Any, int], Model] = fit) -> "Forecaster":
        """A caller that makes many of these may give a `fit` that remembers its results."""
        names, folds = np.unique(runtimes.programs, return_inverse=True)
        if len(names) > _MOST_FOLDS:
            folds %= _FOLDS_BEYOND
        kept = [*(folds != fold for fold in range(folds.max() + 1)), folds >= 0]
        models = [fit(runtimes.log_s[jobs], runtimes.count_programs(jobs)) for jobs in kept]
        return cls(runtimes, Model.stacked(models), folds)

    def forecast(self, timed: Sequence[int], seconds: Sequence[float]) -> Forecast:
        """`timed` are the places of distinct machines, and leave at least one other."""
        trial = self.trial(timed)
        said = guesses(self.models, np.array([WHOLE]), np.array([timed]), np.log([seconds]))
        doubt = self._doubt_of_few(trial.programs)

        def ranged(method: Method) -> Ranged:
            guess, misses = getattr(said, method), getattr(trial, method)
            times, factor = np.exp(guess.log_s[0]), np.exp(misses.reach() * guess.spread[0] * doubt)
            times[list(timed)], factor[list(timed)] = seconds, 1
            return Ranged(times, factor)

        is_unlike = trial.fewest_times > 1 and said.oddness[0] > trial.oddest
        return Forecast(
            ranged(trial.method), ranged("constant"), ranged("similar"), trial, bool(is_unlike)
        )

    def _doubt_of_few(self, scored_programs: int) -> Any:
        """By machine, how much wider its range is because few programs ran on it. Pooled errors
        hardly show that. It is the prediction interval of Student's t, over that of the trial."""
        counts = self.runtimes.programs_by_machine
        if counts.min() >= min(ENOUGH_PROGRAMS, scored_programs):
            return 1
        from scipy.special import stdtrit  # slow to import

        def reach(count: Any) -> Any:
            return stdtrit(np.maximum(count - 1, 1), (1 + COVERAGE) / 2) * np.sqrt(1 + 1 / count)

        wider = np.maximum(1, reach(np.maximum(counts, 1)) / reach(scored_programs))
        return np.where(counts < ENOUGH_PROGRAMS, wider, 1)

    def _left_out(self, timed: Sequence[int]) -> tuple[Any, Any, Any, int]:
        """The jobs to score, their times on the timed machines and on the others, and the fewest
        of the former that any of them has."""
        # A machine that only the left-out program ran on is unknown to the model without it.
        truth = np.where(np.isnan(self.models.offsets[self.folds]), np.nan, self.runtimes.log_s)
        given = truth[:, list(timed)]
        truth[:, list(timed)] = np.nan
        counts = (~np.isnan(given)).sum(axis=1) * (~np.isnan(truth)).any(axis=1)
        if not counts.any():
            raise TooFewProgramsError
        jobs = counts >= (fewest := self._fewest_times(counts))
        return jobs, given[jobs], truth[jobs], fewest

    def trial(self, timed: Sequence[int]) -> Trial:
        """Forecast each known job from its times on those machines, without its program."""
        jobs, given, truth, fewest = self._left_out(timed)
        said = guesses(self.models, self.folds[jobs], np.tile(timed, (len(given), 1)), given)
        scored = ~np.isnan(truth)
        programs = np.broadcast_to(self.runtimes.programs[jobs, None], scored.shape)[scored]
        model, constant, similar = (
            Misses(np.abs(guess.log_s - truth)[scored], guess.spread[scored], programs)
            for guess in (said.model, said.constant, said.similar)
        )
        # One time shows nothing of a program's character, so there is only the constant.
        method = _best_method(model, constant, similar) if len(timed) > 1 else "constant"
        return Trial(model, constant, similar, method, fewest, float(said.oddness.max()))

    def _fewest_times(self, counts: Any) -> int:
        """Jobs that lack some of the timed machines count only if too few programs have more."""
        enough = min(ENOUGH_PROGRAMS, self.runtimes.count_programs(counts > 0))
        return next(
            fewest
            for fewest in range(counts.max(), 0, -1)
            if self.runtimes.count_programs(counts >= fewest) >= enough
        )

    def best_machines(
        self, count: int, choices: Sequence[int] = (), targets: Sequence[int] = ()
    ) -> list[int]:
        """Which to time, from none. They are added one by one; then each in turn is given up for
        the best replacement, twice over, since a good first choice may be a poor fourth."""
        chosen: list[int] = []
        for _ in range(3 * count):
            chosen = chosen[1:] if len(chosen) == count else chosen
            chosen.append(next_machine(self.models, chosen, choices, targets).machine)
        return sorted(chosen)


def next_machine(
    models: Model, timed: Sequence[int], choices: Sequence[int] = (), targets: Sequence[int] = ()
) -> Next:
    """Of the `choices`, the machine whose time would leave the least spread, summed over the
    `targets`. Each is all machines by default, and must hold one that is untimed."""
    every = range(models.offsets.shape[1])
    choices, targets = ([x for x in its or every if x not in timed] for its in (choices, targets))
    after = _spreads(models, [[*timed, at] for at in choices])
    after[range(len(choices)), choices] = 0
    left = after[:, targets].sum(axis=1)
    best = choices[left.argmin()]
    if not (timed and (others := [at for at in targets if at != best])):
        return Next(best, math.nan)
    return Next(best, float(1 - left.min() / _spreads(models, [timed])[0, others].sum()))


def _spreads(models: Model, sets: Sequence[Sequence[int]]) -> Any:
    """For each set of timed machines. They do not depend on the times, but for oddness."""
    timed = np.array(sets)
    said = guesses(models, np.full(len(timed), WHOLE), timed, models.offsets[WHOLE][timed])
    return said.model.spread / said.oddness[:, None]
