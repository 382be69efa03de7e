"""Scoring the forecast from a few times, on programs that it never saw.

All that the command learns or chooses is done again without the scored program: the fit, the choice
of machines, the fallback and the range. Each function gives a row for each forecast, with an error
factor under each method's name.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from breakeven.advice.forecast import from_counters
from breakeven.advice.forecast.from_times import WHOLE, Forecaster
from breakeven.advice.forecast.machine_model import Model, fit, guesses
from breakeven.advice.forecast.runtimes import Runtimes

OURS, ONE = "our forecast", "constant, from one machine"
MEAN, SIMILAR = "constant, on their geometric mean", "constant, on the most similar"

Blind = Mapping[int, Forecaster]  # by the program that each has not seen
# From a forecaster and the machines that a job ran on, the sets of machines to time it on.
Choice = Callable[[Forecaster, list[int], np.random.Generator], Sequence[Sequence[int]]]


def on_complete_machines(runtimes: Runtimes) -> Runtimes:
    """Those that ran every job."""
    return runtimes.on(np.flatnonzero(runtimes.ran.all(axis=0)).tolist())


def _of_jobs(runtimes: Runtimes, jobs: Any) -> Runtimes:
    return Runtimes(runtimes.machines, runtimes.programs[jobs], runtimes.log_s[jobs])


def without_each(runtimes: Runtimes) -> Blind:
    """Each is trained on all of the other programs."""
    fits: dict[bytes, Model] = {}

    def fit_once(log_s: Any, programs: int) -> Model:
        """The fit without A and then B is that without B and then A."""
        if (key := log_s.tobytes()) not in fits:
            fits[key] = fit(log_s, programs)
        return fits[key]

    return {
        program: Forecaster.of(_of_jobs(runtimes, runtimes.programs != program), fit_once)
        for program in np.unique(runtimes.programs)
    }


def from_few(runtimes: Runtimes, count: int) -> Blind:
    """Each is trained on `count` other programs, drawn at random. To save time, three share one."""
    rng = np.random.default_rng(0)
    blind: dict[int, Forecaster] = {}
    programs = rng.permutation(np.unique(runtimes.programs))
    for scored in np.array_split(programs, len(programs) // 3):
        seen = rng.permutation(np.setdiff1d(programs, scored))[:count]
        forecaster = Forecaster.of(_of_jobs(runtimes, np.isin(runtimes.programs, seen)))
        blind |= dict.fromkeys(scored, forecaster)
    return blind


def at_random(draws: int, *counts: tuple[int, Any]) -> Choice:
    """Each of `counts` says how many machines to draw, and from which."""

    def drawn(ran: list[int], rng: np.random.Generator) -> list[int]:
        parts = (rng.permutation([x for x in ran if x in pool])[:count] for count, pool in counts)
        return np.concatenate(list(parts)).tolist()

    return lambda _, ran, rng: [drawn(ran, rng) for _ in range(draws)]


def by_the_method(count: int) -> Choice:
    return lambda forecaster, ran, _: [forecaster.best_machines(count, ran, ran)]


def _cases(runtimes: Runtimes, blind: Blind, choice: Choice) -> Iterator[tuple[int, Any, Any]]:
    """Each job's place, the machines to time it on, and the others that it ran on."""
    rng = np.random.default_rng(0)
    for job, program in enumerate(runtimes.programs):
        ran = np.flatnonzero(runtimes.ran[job]).tolist()
        for timed in choice(blind[program], ran, rng):
            yield job, list(timed), [machine for machine in ran if machine not in timed]


def scores(runtimes: Runtimes, blind: Blind, choice: Choice) -> pd.DataFrame:
    """Our forecast and the three rules. Two of them also have the factor of their range."""
    parts = []
    for job, timed, others in _cases(runtimes, blind, choice):
        program, log_s = runtimes.programs[job], runtimes.log_s[job]
        forecast = blind[program].forecast(timed, np.exp(log_s[timed]))
        models = blind[program].models
        said = {
            OURS: np.log(forecast.best.seconds),
            MEAN: np.log(forecast.constant.seconds),
            SIMILAR: np.log(forecast.similar.seconds),
            ONE: log_s[timed[0]] + models.medians[WHOLE, timed[0]],
        }
        columns = {name: np.exp(np.abs(its - log_s))[others] for name, its in said.items()}
        columns[f"range of {OURS}"] = forecast.best.factor[others]
        columns[f"range of {MEAN}"] = forecast.constant.factor[others]
        parts.append(columns | {"application": [program] * len(others), "machine": others})
    return pd.DataFrame({key: np.concatenate([part[key] for part in parts]) for key in parts[0]})


def with_counters(
    runtimes: Runtimes, blind: Blind, choice: Choice, features: Mapping[int, pd.DataFrame]
) -> pd.DataFrame:
    """The forecast from times alone, and with its miss corrected by the forecast from counters.

    `features` has, by machine, a row for each job. The counters are those of the first timed
    machine that has any. That fit is slow, so each case gets one target, drawn at random.
    """
    rng, rows = np.random.default_rng(1), []
    for job, timed, others in _cases(runtimes, blind, choice):
        program, log_s, target = runtimes.programs[job], runtimes.log_s, rng.choice(others)
        if (source := next((x for x in timed if x in features), None)) is None:
            continue
        forecaster, seen = blind[program], runtimes.programs != program
        whole, places = np.full(len(log_s), WHOLE), np.tile(timed, (len(log_s), 1))
        said = guesses(forecaster.models, whole, places, log_s[:, timed]).model.log_s[:, target]
        misses, its = log_s[:, target] - said, features[source]
        corrector = from_counters.Forecaster(its[seen], misses[seen], runtimes.programs[seen])
        corrected = np.exp(said[job]) * corrector.ratio(its.iloc[[job]])[0]
        plain = forecaster.forecast(timed, np.exp(log_s[job, timed])).best.seconds[target]
        errors = from_counters.error_factor(
            np.array([plain, corrected]), np.exp(log_s[job, target])
        )
        rows.append((program, *errors))
    return pd.DataFrame(rows, columns=["application", "without counters", "with counters"])
