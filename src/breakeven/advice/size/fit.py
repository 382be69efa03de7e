"""A model of one node, from how long its replies took with 1, 2, 4 ... requests under way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import least_squares

from breakeven.stats import t_reach
from helpers.cluster.slots import NodeModel

MOST_SAMPLES = 4000  # that a model keeps
CLEAR_GAIN = 1.15  # in throughput, from twice as many requests at once
_STALL = 1.5  # the slowest sample is a stall if it is this many times the next
_DRIFT = 0.01  # no mean is trusted beyond this, however many requests it has
_COST_OF_CONTENTION = 6  # what that further term must save, in squared standard errors
_MUCH_SOONER = 0.7  # as a share of the time that was expected
_STAGGER_MS = 1  # the most by which the clients of a burst start one after another
# A node shares its time if a burst slows its replies by this factor, and its first reply shows this
# share of that rise.
_CLEARLY_SLOWER, _MOST_OF_THE_RISE = 1.3, 0.6


class Step(NamedTuple):
    """A spell in which `at_once` clients each sent again as soon as they had a reply."""

    at_once: int
    latencies_ms: Sequence[float]
    first_ms: float  # until the first reply, after all had started together


@dataclass(frozen=True)
class Fit:
    model: NodeModel
    samples: int  # that its service times come from
    doubt: float  # half the width of the 95% interval of its speed, as a share
    stall_ms: float | None = None  # a lone slow sample, which the model leaves out
    most_at_once: int = 1  # that it was sent
    is_full: bool = True  # whether more at once had stopped raising its throughput
    misfit: float = 0  # its worst miss of a mean latency beyond chance, as a share


def of_samples(times_ms: Any) -> Fit:
    """A node that serves one request at a time, from the times of single requests."""
    times, stall_ms = _without_a_stall(times_ms)
    error = times.std(ddof=1) / times.mean() / np.sqrt(len(times))
    doubt = float(t_reach(len(times) - 1) * error)
    return Fit(NodeModel(_thinned(times)), len(times), doubt, stall_ms)


def of_steps(steps: Sequence[Step], empty_ms: float) -> Fit:
    """`empty_ms` is the time of a call that does no work. There must be a step of one at once."""
    levels = _Levels(steps)
    slots, (mean_ms, transit_ms, contention) = _best_terms(levels, empty_ms)
    shape = NodeModel((mean_ms,), slots, contention, transit_ms)
    # Up to `slots` at once, nothing waits. So those latencies are service times, stretched.
    service_ms = np.concatenate(
        [
            (latencies - transit_ms).clip(0.01 * mean_ms) / shape.stretch(at_once)
            for at_once, latencies in levels.latencies_ms.items()
            if at_once <= slots
        ]
    )
    service_ms *= mean_ms / service_ms.mean()
    misses = np.log(levels.means_ms / _latency_ms(levels.at_once, shape))
    return Fit(
        NodeModel(_thinned(service_ms), slots, contention, transit_ms),
        samples=len(service_ms),
        doubt=2 * float(np.sum(levels.errors**-2) ** -0.5),
        stall_ms=levels.stall_ms,
        most_at_once=int(levels.at_once[-1]),
        is_full=_is_full(shape, int(levels.at_once[-1])),
        misfit=float(np.expm1(np.abs(misses) - 2 * levels.errors).max().clip(0)),
    )


class _Levels:
    """The steps, pooled by how many requests were under way."""

    def __init__(self, steps: Sequence[Step]) -> None:
        self.at_once = np.unique([step.at_once for step in steps])
        self._steps = {int(n): [x for x in steps if x.at_once == n] for n in self.at_once}
        self.latencies_ms, stalls_ms = {}, []
        for at_once, its in self._steps.items():
            pooled = np.concatenate([step.latencies_ms for step in its])
            self.latencies_ms[at_once], stall_ms = _without_a_stall(pooled, holding_up=at_once)
            stalls_ms += [stall_ms] if stall_ms else []
        self.stall_ms = max(stalls_ms, default=None)
        self.means_ms = np.array([each.mean() for each in self.latencies_ms.values()])
        self.rates_per_ms = self.at_once / self.means_ms  # by Little's law
        self.errors = np.array(list(map(self._error, self._steps)))

    def _error(self, at_once: int) -> float:
        """The standard error of a mean, as a share: by chance, or from step to step if more."""
        alone, pooled = self.latencies_ms[1], self.latencies_ms[at_once]
        error = alone.std() / alone.mean() / np.sqrt(len(pooled))
        means = [np.minimum(x.latencies_ms, pooled[-1]).mean() for x in self._steps[at_once]]
        if len(means) > 2:
            error = max(error, np.std(means, ddof=1) / pooled.mean() / np.sqrt(len(means)))
        else:  # too few to show how they vary
            error = np.hypot(error, self._swing() / np.sqrt(len(means)))
        return float(np.hypot(error, _DRIFT))

    def _swing(self) -> float:
        """How far the speed moves from one lone step to the next, beyond chance, as a share."""
        alone, steps = self.latencies_ms[1], self._steps[1]
        if len(steps) < 3:
            return 0
        means = [np.minimum(step.latencies_ms, alone[-1]).mean() for step in steps]
        by_chance = np.mean([alone.var() / len(step.latencies_ms) for step in steps])
        return float(np.sqrt(max(0, np.var(means, ddof=1) - by_chance)) / alone.mean())

    def answers_too_soon_for(self, model: NodeModel) -> bool:
        """Requests that slow each other also delay the first reply to a burst. If it came much
        sooner than that, they did not, and what the means show is a change of the node's speed."""
        if self.fewest_slots() > 1:  # some burst has shown that they do
            return False
        for at_once, steps in self._steps.items():
            running = min(at_once, model.slots)
            quickest_ms = np.quantile(self.latencies_ms[1], 1 - 0.5 ** (1 / running))
            first_ms = np.median([step.first_ms for step in steps])
            is_a_burst = running > 1 and quickest_ms > running * _STAGGER_MS
            if is_a_burst and first_ms < _MUCH_SOONER * quickest_ms * model.stretch(running):
                return True
        return False

    def fewest_slots(self) -> int:
        """A node that queues requests answers the first of a burst as soon as ever. One that
        shares its time among them all has the same throughput, but answers the first late."""
        shared = [
            at_once
            for (at_once, its), mean_ms in zip(self._steps.items(), self.means_ms, strict=True)
            if mean_ms > _CLEARLY_SLOWER * self.means_ms[0]
            and np.median([step.first_ms for step in its])
            > self.means_ms[0] + _MOST_OF_THE_RISE * (mean_ms - self.means_ms[0])
        ]
        return max(shared, default=1)


def _best_terms(levels: _Levels, empty_ms: float) -> tuple[int, tuple[float, float, float]]:
    """The slots; and the mean service time, the transit and the contention that go with them."""
    alone_ms = levels.means_ms[0]
    usual_transit_ms = min(empty_ms, alone_ms / 2) if empty_ms > 0.9 * alone_ms else empty_ms

    def misses(terms: Any, slots: int) -> Any:
        model = _model(terms, slots)
        of_levels = np.log(levels.means_ms / _latency_ms(levels.at_once, model)) / levels.errors
        # The means alone hardly tell transit from service, so it is held near an empty call's.
        off_ms = model.transit_ms - usual_transit_ms
        return [*of_levels, off_ms / max(0.5, 0.2 * usual_transit_ms)]

    service_ms, fits = alone_ms - usual_transit_ms, []
    implied = round(levels.rates_per_ms.max() * service_ms)
    tried = {*range(1, 9), *levels.at_once.tolist(), implied - 1, implied, implied + 1}
    for slots in sorted(x for x in tried if levels.fewest_slots() <= x <= levels.at_once[-1]):
        for count in (2, 3) if slots > 1 else (2,):
            start = [service_ms, usual_transit_ms, 0.5][:count]
            bounds = [1e-6, 0, 0][:count], [np.inf, alone_ms, 2][:count]
            found = least_squares(misses, start, bounds=bounds, args=(slots,))
            score = 2 * found.cost + _COST_OF_CONTENTION * (count - 2)
            terms = [*found.x.tolist(), 0.0][:3]
            if count == 2 or not levels.answers_too_soon_for(_model(terms, slots)):
                fits.append((round(score, 1), slots, terms))
    _, slots, (mean_ms, transit_ms, contention) = min(fits)
    return slots, (mean_ms, transit_ms, contention)


def _model(terms: Any, slots: int) -> NodeModel:
    mean_ms, transit_ms, contention = [*terms, 0][:3]
    return NodeModel((mean_ms,), slots, contention, transit_ms)


def _latency_ms(at_once: Any, model: NodeModel) -> Any:
    """The mean latency with so many under way: a request's own time, or else its turn's."""
    service_ms = model.mean_ms * model.stretch(np.minimum(at_once, model.slots))
    return np.maximum(model.transit_ms + service_ms, at_once * service_ms / model.slots)


def _is_full(model: NodeModel, at_once: int) -> bool:
    """Whether so many at once had begun to queue, or gained nothing over half as many."""
    if at_once == 1:
        return False
    half_ms, whole_ms = _latency_ms(np.array([at_once / 2, at_once]), model)
    unqueued_ms = model.transit_ms + model.mean_ms * model.stretch(model.slots)
    return bool(whole_ms > 1.001 * unqueued_ms or 2 * half_ms < CLEAR_GAIN * whole_ms)


def _without_a_stall(times_ms: Any, holding_up: int = 1) -> tuple[Any, float | None]:
    """The times, rising. If the slowest stands far above the rest, it counts as the next slowest
    and is given apart. One stall makes as many requests slow as it is `holding_up`."""
    times = np.sort(np.asarray(times_ms, float))
    if len(times) > holding_up and times[-1] > _STALL * (usual_ms := times[-1 - holding_up]):
        return times.clip(max=usual_ms), float(times[-1])
    return times, None


def _thinned(times_ms: Any) -> tuple[float, ...]:
    """Rising, to four digits, and at even ranks if there are too many."""
    if len(times_ms) > MOST_SAMPLES:
        times_ms = np.quantile(times_ms, (np.arange(MOST_SAMPLES) + 0.5) / MOST_SAMPLES)
    return tuple(float(f"{ms:.4g}") for ms in np.sort(times_ms))
