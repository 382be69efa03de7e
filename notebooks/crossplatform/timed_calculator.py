"""The forecast from a few times, as the report's calculator. timed_calculator.js is its twin."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from breakeven.advice.forecast.from_times import Forecaster, Ranged
from breakeven.advice.forecast.machine_model import Model
from breakeven.advice.forecast.runtimes import Runtimes
from breakeven.report.decision import Advice, Cell, Field
from breakeven.words import about

SLOTS = 5


@dataclass(frozen=True)
class TimedForecast:
    """A `Forecaster` in plain lists. It suits the catalogue, where every machine ran many jobs."""

    machines: list[str]
    rentable: list[int]  # places of machines; the one to time next is among them
    programs: list[int]
    folds: list[int]
    log_s: list[list[float | None]]
    # For each model. Of a square of machines, only the part below the diagonal is kept, by rows.
    offsets: list[list[float]]
    variances: list[list[float]]
    medians: list[list[float]]

    script: ClassVar[Path] = Path(__file__).with_suffix(".js")
    phrases: ClassVar[dict[str, str]] = {
        "empty": "Enter your program's time on at least one machine.",
        "twice": "{twice} is chosen twice. Choose another machine, or empty one of its times.",
        "timed": "{fastest} is the fastest of these machines, with your {seconds} seconds.",
        "forecast": """{fastest} should be the fastest, at about {seconds} seconds
            (likely {low} to {high}).""",
        "check": "Check your times before you choose.",
        "rivals": "That is not certain, as {rivals:counted other} may be as fast.",
        "next": """Time {next} next: that should narrow the other ranges most, by about
            {narrowing:about}%.""",
        "constant": """These times give the model no gain, so the forecast is the known programs'
            median ratio.""",
        "similar": """These times give the model no gain, so each forecast is scaled from the most
            similar of your machines.""",
        "scored": """Your machines have {programs} known programs in common. Forecast in the same
            way, each without its own runs, they were typically {off:about}% off, and one forecast
            in ten was over {tail:about}% off.""",
        "beside": "Scaling from the most similar of your machines was {similar:about}% off.",
        "unlike": """They are unlike any program in the catalogue, so this is an extrapolation.
            Every run must do the same work, on one core.""",
    }

    @classmethod
    def of(cls, forecaster: Forecaster, rentable: list[int]) -> "TimedForecast":
        runtimes, models = forecaster.runtimes, forecaster.models
        rows, columns = np.tril_indices(len(runtimes.machines), -1)
        log_s: Any = runtimes.log_s.round(5).astype(object)
        log_s[~runtimes.ran] = None
        return cls(
            [name.replace("_", " ") for name in runtimes.machines],
            rentable,
            runtimes.programs.tolist(),
            forecaster.folds.tolist(),
            log_s.tolist(),
            models.offsets.round(5).tolist(),
            models.variances[:, rows, columns].round(6).tolist(),
            models.medians[:, rows, columns].round(5).tolist(),
        )

    @cached_property
    def _forecaster(self) -> Forecaster:
        count = len(self.machines)

        def squares(triangles: list[list[float]], mirrored_sign: int) -> Any:
            below = np.zeros((len(triangles), count, count))
            below[:, *np.tril_indices(count, -1)] = triangles
            return below + mirrored_sign * below.swapaxes(1, 2)

        runtimes = Runtimes(self.machines, np.array(self.programs), np.array(self.log_s, float))
        models = Model(
            np.array(self.offsets), squares(self.variances, 1), squares(self.medians, -1)
        )
        return Forecaster(runtimes, models, np.array(self.folds))

    def fields(self) -> list[Field]:
        return [
            field
            for slot in range(1, SLOTS + 1)
            for field in (
                Field(f"machine_{slot}", f"Machine {slot}", choices=self.machines),
                Field(f"seconds_{slot}", f"Seconds {slot}", is_optional=True),
            )
        ]

    def advise(self, **inputs: float) -> Advice:
        slots = [slot for slot in range(1, SLOTS + 1) if inputs[f"seconds_{slot}"]]
        timed = [int(inputs[f"machine_{slot}"]) for slot in slots]
        if not timed:
            return Advice("empty", [], [], {})
        if twice := [at for at in timed if timed.count(at) > 1]:
            return Advice("twice", [], [], {"twice": self.machines[twice[0]]})
        forecast = self._forecaster.forecast(timed, [inputs[f"seconds_{slot}"] for slot in slots])
        trial, following = forecast.trial, self._forecaster.next_machine(timed, self.rentable)
        order = np.argsort(forecast.best.seconds, kind="stable").tolist()
        values = dict(zip(("seconds", "low", "high"), _texts(forecast.best, order[0]), strict=True))
        times, factors = forecast.best
        rivals = int(np.sum(times / factors <= (times * factors)[order[0]])) - 1
        scores = {
            "fastest": self.machines[order[0]],
            "programs": trial.programs,
            "off": 100 * (trial.used.factor() - 1),
            "tail": 100 * (trial.used.factor(0.9) - 1),
            "similar": 100 * (trial.similar.factor() - 1),
            "rivals": rivals,
            "next": self.machines[following.machine],
            "narrowing": 100 * following.narrowing,
        }
        chart = [[Cell("machine"), Cell("seconds"), Cell("likely")]]
        chart += [self._row(forecast.best, at, is_timed=at in timed) for at in order]
        if forecast.is_unlike:
            return Advice("check", [], ["unlike"], {}, chart)
        verdict = "timed" if order[0] in timed else "forecast"
        details = ["rivals", "next"] if rivals else ["next"]
        details += ["scored", "beside"] if trial.method == "model" else [trial.method, "scored"]
        return Advice(verdict, details, [], values | scores, chart)

    def _row(self, forecast: Ranged, at: int, is_timed: bool) -> list[Cell]:
        seconds, low, high = _texts(forecast, at)
        kind, likely = ("timed", "timed") if is_timed else ("forecast", f"{low} to {high}")
        return [Cell(self.machines[at]), Cell(seconds, kind), Cell(likely, kind)]


def _texts(forecast: Ranged, at: int) -> list[str]:
    seconds, factor = forecast.seconds[at], forecast.factor[at]
    return [about(each, 3) for each in (seconds, seconds / factor, seconds * factor)]
