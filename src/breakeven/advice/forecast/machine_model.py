"""Which machines rise and fall together, and what a few times then say of the others.

A program's log time on a machine is its own level, plus the machine's offset, plus a deviation.
The deviations on all machines are one draw from a multivariate Student's t, whose heavy tails keep
a few odd programs from ruling the fit. Nothing is assumed of the level, so only ratios of times
count, and the forecast is a weighted mean of the given log times: ordinary kriging.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

FREEDOM = 4  # the t's degrees of freedom
_PRIOR_PROGRAMS = 5  # the belief that each machine has quirks of its own is worth this many
_ROUNDS = 6  # of the fit; more change no score
_LEAST_VARIANCE = 1e-6  # no time repeats to better than 0.1%


class Model(NamedTuple):
    """Of one fit, or of several with a further axis in front. Times are logarithms."""

    offsets: Any  # by machine; NaN for one that no job ran on
    variances: Any  # by two machines: of the difference between a program's times on them
    medians: Any  # by two machines: of the time on the second, less that on the first

    @classmethod
    def stacked(cls, models: Sequence["Model"]) -> "Model":
        return cls(*map(np.array, zip(*models, strict=True)))


def fit(log_s: Any, programs: int) -> Model:
    """By expectation and maximisation, which lets a job count wherever it ran."""
    ran = ~np.isnan(log_s)
    filled_with_zeros = np.where(ran, log_s, 0)
    offsets = _additive_offsets(filled_with_zeros, ran)
    typical = np.sum(_from_own_level(filled_with_zeros - offsets, ran) ** 2) / max(1, ran.sum())
    covariance = np.eye(len(offsets)) * max(typical, _LEAST_VARIANCE)
    shrinkage = _PRIOR_PROGRAMS / (_PRIOR_PROGRAMS + programs)
    patterns, pattern_of_job = _distinct(ran)
    for _ in range(_ROUNDS):
        seen = _from_own_level(filled_with_zeros - offsets, ran)
        filled, doubt, distances = _filled_in(seen, covariance, patterns, pattern_of_job)
        weights = (FREEDOM + ran.sum(axis=1) - 1) / (FREEDOM + distances)
        shift = weights @ filled / weights.sum()
        offsets, filled = offsets + shift, filled - shift
        scatter = ((filled.T * weights) @ filled + doubt) / weights.sum()
        covariance = (1 - shrinkage) * scatter + np.diag(shrinkage * _quirks(scatter))
    offsets = np.where(ran.any(axis=0), offsets, np.nan)
    return Model(offsets, _of_differences(covariance), _medians(log_s, offsets))


def _distinct(rows: Any) -> tuple[Any, Any]:
    """The distinct rows, and each row's place among them. NumPy's own is slow with an axis."""
    _, first, places = np.unique(
        [x.tobytes() for x in rows], return_index=True, return_inverse=True
    )
    return rows[first], places


def _from_own_level(values: Any, ran: Any) -> Any:
    """Less each job's mean over the machines that it ran on, and zero on the others."""
    levels = (values * ran).sum(axis=1, keepdims=True) / ran.sum(axis=1, keepdims=True)
    return (values - levels) * ran


def _additive_offsets(log_s: Any, ran: Any) -> Any:
    """The least-squares fit of level plus offset, from which the fit starts."""
    normal = np.diag(ran.sum(axis=0)) - (ran.T / ran.sum(axis=1)) @ ran
    return np.linalg.lstsq(normal, _from_own_level(log_s, ran).sum(axis=0), rcond=1e-10)[0]


def _filled_in(
    deviations: Any, covariance: Any, patterns: Any, pattern_of_job: Any
) -> tuple[Any, Any, Any]:
    """Each job's expected deviations on all machines, the covariance that is left in them, summed
    over jobs, and each job's squared Mahalanobis distance.

    `patterns` are the distinct sets of machines that a job ran on.
    """
    count = len(covariance)
    with_level = covariance + 100 * covariance.diagonal().mean()  # so vague that it says nothing
    both_ran = patterns[:, :, None] & patterns[:, None, :]
    precisions = np.linalg.inv(np.where(both_ran, with_level, np.eye(count))) * both_ran
    pulls = (deviations[:, None] @ precisions[pattern_of_job])[:, 0]
    summed = (np.bincount(pattern_of_job)[:, None, None] * precisions).sum(axis=0)
    doubt = len(deviations) * with_level - with_level @ summed @ with_level
    without_level = np.eye(count) - 1 / count
    return (
        pulls @ with_level @ without_level,
        without_level @ doubt @ without_level,
        (pulls * deviations).sum(axis=1),
    )


def _of_differences(covariance: Any) -> Any:
    own = covariance.diagonal()
    return own[:, None] + own - 2 * covariance


def _quirks(covariance: Any) -> Any:
    """The variance that a machine might have all to itself. It is judged by the nearest quarter
    of the others, so that a GPU in the table does not blur what tells its CPUs apart."""
    to_others = np.sort(_of_differences(covariance), axis=1)[:, 1:]
    return np.maximum(to_others[:, (to_others.shape[1] - 1) // 4] / 2, _LEAST_VARIANCE)


def _medians(log_s: Any, offsets: Any) -> Any:
    """Where two machines share no job, their offsets stand in. `nanmedian` is far slower."""
    differences = np.sort(log_s.T[None, :, :] - log_s.T[:, None, :], axis=-1)  # NaN sorts last
    shared = (~np.isnan(differences)).sum(axis=-1, keepdims=True)
    middle = np.concatenate([np.maximum(shared - 1, 0) // 2, shared // 2], axis=-1)
    medians = np.take_along_axis(differences, middle, axis=-1).mean(axis=-1)
    return np.where(shared[..., 0] > 0, medians, offsets - offsets[:, None])


class Guess(NamedTuple):
    """Cases by machines."""

    log_s: Any
    spread: Any  # the scale of its error; the forecaster finds how many of these a range needs


class Guesses(NamedTuple):
    model: Guess
    constant: Guess  # from every timed machine by its constant ratio, and their geometric mean
    similar: Guess  # by that ratio from the one timed machine whose ratio varies least
    oddness: Any  # by case: how far its times lie from the usual pattern; about 1 for most


def guesses(models: Model, which: Any, timed: Any, log_s: Any) -> Guesses:
    """For many cases at once. Each has a row in `which` (its place among the stacked `models`), in
    `timed` (places of machines) and in `log_s` (its times there; NaN for one that it lacks)."""
    given = ~np.isnan(log_s)
    count, log_s = given.sum(axis=1), np.where(given, log_s, 0)
    offsets, to_all = models.offsets[which], models.variances[which[:, None], timed]
    among = models.variances[which[:, None, None], timed[:, :, None], timed[:, None, :]]
    apart = np.where(given, log_s - models.offsets[which[:, None], timed], 0)

    # The weights with the least variance of error, among those that add up to one.
    inverse = np.linalg.inv(_bordered(among, given))
    weights = (inverse[:, :-1, :-1] @ to_all) * given[..., None] + inverse[:, :-1, -1:]
    distances = -2 * np.einsum("cs,cst,ct->c", apart, inverse[:, :-1, :-1], apart)
    oddness = np.sqrt((FREEDOM + distances) / (FREEDOM + count - 1))

    def spread(of: Any) -> Any:
        variance = (of * (to_all - among @ of / 2)).sum(axis=1)
        return np.sqrt(variance.clip(0)) * oddness[:, None]

    equal = (given / count[:, None])[..., None]
    nearest = np.where(given[..., None], to_all, np.inf).argmin(axis=1)
    only_nearest = nearest[:, None] == np.arange(timed.shape[1])[:, None]
    by_ratio = log_s[..., None] + models.medians[which[:, None], timed]

    def rule(of: Any) -> Guess:
        return Guess(np.where(of > 0, of * by_ratio, 0).sum(axis=1), spread(of))

    model = Guess(offsets + (weights * apart[..., None]).sum(axis=1), spread(weights))
    return Guesses(model, rule(equal), rule(only_nearest), oddness)


def _bordered(among: Any, given: Any) -> Any:
    """The kriging system. A time that a case lacks gets a row of the identity."""
    count = given.shape[1]
    system = np.zeros((len(given), count + 1, count + 1))
    system[:, :-1, :-1] = np.where(given[:, :, None] & given[:, None, :], among, np.eye(count))
    system[:, :-1, -1] = system[:, -1, :-1] = given
    return system
