"""The forecast from a few times, as the report's calculator. timed_calculator.js is its twin.

`breakeven forecast` scores the model on the very machines that were timed. Here that is done
beforehand, for each number of them, so the page holds one fit and solves one small system.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np

from breakeven.advice.forecast.from_times import WHOLE, Forecaster, Misses, next_machine
from breakeven.advice.forecast.machine_model import Model, guesses
from breakeven.report.decision import Advice, Cell, Field
from breakeven.words import about

ROWS = range(1, 9)
_DRAWS = 40  # sets of machines, of each size


@dataclass(frozen=True)
class Score:
    """Of left-out programs, from so many machines drawn at random. Errors are in percent."""

    reach: float  # how many of the model's spreads a range needs either way
    oddest: float  # typically, of a set's known jobs
    off: float  # the median error
    tail: float  # its 90th percentile
    rule: float  # the median error of the better simple rule

    @classmethod
    def of(cls, forecaster: Forecaster, count: int) -> "Score":
        rng, machines = np.random.default_rng(count), len(forecaster.runtimes.machines)
        sets = (rng.choice(machines, count, replace=False).tolist() for _ in range(_DRAWS))
        trials = list(map(forecaster.trial, sets))

        def pooled(method: str) -> Misses:
            return Misses(
                *map(np.concatenate, zip(*(getattr(x, method) for x in trials), strict=True))
            )

        used = pooled("model" if count > 1 else "constant")
        rule = min(pooled("constant").factor(), pooled("similar").factor())
        errors = (100 * (factor - 1) for factor in (used.factor(), used.factor(0.9), rule))
        return cls(used.reach(), float(np.median([x.oddest for x in trials])), *errors)


class _Row(NamedTuple):
    machine: int
    seconds: float
    factor: float  # of its range, either way; 1 if it was timed
    price: float  # 0 if it has none

    @property
    def measure(self) -> float:
        """What it is ranked by: a run's cost, or without a price its time."""
        return self.seconds * self.price / 3600 if self.price else self.seconds


@dataclass(frozen=True)
class TimedForecast:
    machines: list[str]
    rentable: list[int]  # places of machines
    # The fit to all programs. A square of machines is kept as its lower triangle, by rows.
    offsets: list[float]
    variances: list[float]
    medians: list[float]
    scores: list[Score]  # from one machine, from two, and so on

    script: ClassVar[Path] = Path(__file__).with_suffix(".js")
    phrases: ClassVar[dict[str, str]] = {
        "empty": "Enter your program's time on at least one machine.",
        "twice": "{twice} is in two rows. Choose another machine, or empty one of them.",
        "fastest timed": "{first} is the fastest, at the {value} seconds that were timed.",
        "fastest forecast": """{first} should be the fastest, at about {value} seconds
            (likely {low} to {high}).""",
        "cheapest timed": """Of the {priced} with a price, {first} is the cheapest, at {value} a
            run.""",
        "cheapest forecast": """Of the {priced} with a price, {first} should be the cheapest, at
            {value} a run (likely {low} to {high}).""",
        "check": "Check your times before you choose: they are unlike any known program's.",
        "rivals": "That is not certain, as {rivals:counted other} may be as good.",
        "no prices": "Give two prices or more to rank by cost; a row with a price needs no time.",
        "next": "Time {next} next, which settles the most.",
        "scored": """From {count} of all these machines, drawn at random, known programs were
            typically forecast {off:about}% off, and one time in ten over {tail:about}%.""",
        "beside": "The better of two simple rules was typically {rule:about}% off.",
        "unlike": "This is an extrapolation. Every run must do the same work, on one core.",
    }

    @classmethod
    def of(cls, forecaster: Forecaster, rentable: list[int]) -> "TimedForecast":
        machines, (offsets, variances, medians) = forecaster.runtimes.machines, forecaster.models
        below = np.tril_indices(len(machines), -1)
        return cls(
            [name.replace("_", " ") for name in machines],
            rentable,
            offsets[WHOLE].round(5).tolist(),
            variances[WHOLE][below].round(6).tolist(),
            medians[WHOLE][below].round(5).tolist(),
            [Score.of(forecaster, count) for count in ROWS],
        )

    @cached_property
    def _model(self) -> Model:
        count = len(self.machines)

        def square(triangle: list[float], mirrored_sign: int) -> Any:
            below = np.zeros((count, count))
            below[np.tril_indices(count, -1)] = triangle
            return below + mirrored_sign * below.T

        fit = Model(np.array(self.offsets), square(self.variances, 1), square(self.medians, -1))
        return Model.stacked([fit])

    def fields(self) -> list[Field]:
        return [
            field
            for row in ROWS
            for field in (
                Field(f"machine_{row}", "Machine", choices=self.machines, row=row),
                Field(f"seconds_{row}", "Time, s", is_optional=True, unit="s", row=row),
                Field(f"price_{row}", "Price an hour", is_optional=True, unit="money", row=row),
            )
        ]

    def advise(self, **inputs: float) -> Advice:
        given = [
            (int(inputs[f"machine_{row}"]), inputs[f"seconds_{row}"], inputs[f"price_{row}"])
            for row in ROWS
            if inputs[f"seconds_{row}"] or inputs[f"price_{row}"]
        ]
        named = [machine for machine, _, _ in given]
        times = {machine: seconds for machine, seconds, _ in given if seconds}
        prices = {machine: price for machine, _, price in given if price}
        if not times:
            return Advice("empty", [], [], {})
        if twice := [machine for machine in named if named.count(machine) > 1]:
            return Advice("twice", [], [], {"twice": self.machines[twice[0]]})

        timed, score = list(times), self.scores[len(times) - 1]
        prices = prices if len(prices) > 1 else {}
        said = guesses(
            self._model, np.array([WHOLE]), np.array([timed]), np.log([[*times.values()]])
        )
        guess = said.model if len(timed) > 1 else said.constant
        seconds, factors = np.exp(guess.log_s[0]), np.exp(score.reach * guess.spread[0])
        seconds[timed], factors[timed] = list(times.values()), 1
        rows = [
            _Row(at, *its, prices.get(at, 0))
            for at, its in enumerate(zip(seconds, factors, strict=True))
        ]
        rows.sort(key=lambda row: (not row.price, row.measure))
        chart = self._chart(rows, timed)
        if len(timed) > 1 and said.oddness[0] > score.oddest:
            return Advice("check", [], ["unlike"], {}, chart)

        first, *others = rows[: len(prices) or None]
        rivals = [x.machine for x in others if x.measure / x.factor <= first.measure * first.factor]
        values = vars(score) | dict(
            zip(("value", "low", "high"), _span(first.measure, first.factor), strict=True)
        )
        values |= {"first": self.machines[first.machine], "priced": len(prices)}
        values |= {"count": len(timed), "rivals": len(rivals)}
        details = ["rivals"] if rivals else []
        worth_timing = [first.machine, *rivals] if prices else self.rentable
        if choices := [machine for machine in worth_timing if machine not in times]:
            following = next_machine(self._model, timed, choices, choices if prices else ())
            values["next"] = self.machines[following.machine]
            details.append("next")
        details += ["scored", "beside"] if len(timed) > 1 else ["scored"]
        details += [] if prices else ["no prices"]
        best, kind = (
            "cheapest" if prices else "fastest",
            "timed" if first.machine in times else "forecast",
        )
        return Advice(f"{best} {kind}", details, [], values, chart)

    def _chart(self, rows: list[_Row], timed: list[int]) -> list[list[Cell]]:
        headings = ["machine", "seconds", "90% range", *(["a run costs"] if rows[0].price else [])]
        chart = [list(map(Cell, headings))]
        for row in rows:
            seconds, low, high = _span(row.seconds, row.factor)
            kind = "timed" if row.machine in timed else "forecast"
            texts = [seconds, "timed" if kind == "timed" else f"{low} to {high}"]
            if rows[0].price:
                texts.append(about(row.measure, 3) if row.price else "–")
            chart.append([Cell(self.machines[row.machine]), *(Cell(x, kind) for x in texts)])
        return chart


def _span(value: float, factor: float) -> list[str]:
    return [about(each, 3) for each in (value, value / factor, value * factor)]
