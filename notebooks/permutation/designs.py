"""Simulated studies in which the group changes no feature's mean."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Array = NDArray[Any]
Random = np.random.Generator

# Each has a mean of 0 and a variance of 1.
NOISES: dict[str, Callable[[Random, tuple[int, int]], Array]] = {
    "normal": lambda rng, shape: rng.standard_normal(shape),
    "heavy-tailed": lambda rng, shape: rng.standard_t(3, shape) / 3**0.5,
    "skewed": lambda rng, shape: (rng.lognormal(size=shape) - np.e**0.5) / (np.e**2 - np.e) ** 0.5,
}


class Study(NamedTuple):
    X: Array
    groups: Array
    covariates: pd.DataFrame | None = None
    paired: bool = False  # each sample with its neighbour

    def terms(self) -> Array:
        """Of the linear model without the group, as columns."""
        n = len(self.X)
        first = np.eye(n // 2).repeat(2, axis=0) if self.paired else np.ones(n)
        if self.covariates is None:
            return np.column_stack([first])
        return np.column_stack(
            [first, pd.get_dummies(self.covariates, drop_first=True, dtype=float)]
        )


def confounded(rng: Random, n: int, p: int, noise: str, correlation: float = 0.7) -> Study:
    """Two halves, of which one is older. Every feature depends on age and sex."""
    groups = np.arange(n) % 2
    age, sex = _ages(rng, groups, correlation), rng.permutation(np.arange(n) // 2 % 2)
    X = NOISES[noise](rng, (n, p)) + (age + sex / 2)[:, None]
    return Study(X, groups, pd.DataFrame({"age": age, "sex": sex}))


def in_batches(rng: Random, n: int, p: int) -> Study:
    """Two batches, and four fifths of each is of one group."""
    groups = np.arange(n) % 2
    batch = groups ^ (np.arange(n) >= 0.8 * n)
    X = NOISES["skewed"](rng, (n, p)) + batch[:, None]
    return Study(X, groups, pd.DataFrame({"batch": pd.Categorical(batch)}))


def noisier_batch(rng: Random, n: int, p: int, with_age: bool = False) -> Study:
    """A batch for each group alone, and a fifth of the samples in a mixed one that is noisier."""
    groups, is_mixed = np.arange(n) % 2, np.arange(n) >= 0.8 * n
    batch = np.where(is_mixed, 2, groups)
    X = rng.standard_normal((n, p)) * np.where(is_mixed, 1.3, 1)[:, None] + batch[:, None]
    covariates = pd.DataFrame({"batch": pd.Categorical(batch)})
    if with_age:
        covariates["age"] = age = _ages(rng, groups, 0.3)
        X += age[:, None]
    return Study(X, groups, covariates)


def small_sites(rng: Random, n: int, p: int) -> Study:
    """Sites of three samples, each with its own level and spread; and age."""
    site, groups = np.arange(n) // 3, rng.permutation(np.arange(n) % 2)
    level, spread, age = (
        rng.normal(size=n)[site],
        rng.uniform(1, 2, n)[site],
        _ages(rng, groups, 0.5),
    )
    X = NOISES["skewed"](rng, (n, p)) * spread[:, None] + (level + age)[:, None]
    return Study(X, groups, pd.DataFrame({"site": pd.Categorical(site), "age": age}))


def eight_covariates(rng: Random, n: int, p: int) -> Study:
    groups = np.arange(n) % 2
    values = np.column_stack([_ages(rng, groups, 0.25) for _ in range(8)])
    X = NOISES["skewed"](rng, (n, p)) + values.sum(axis=1, keepdims=True)
    return Study(X, groups, pd.DataFrame(values))


def noise_rising_with_age(rng: Random, n: int, p: int) -> Study:
    """The older group is a quarter of the samples."""
    groups = (np.arange(n) % 4 == 0).astype(int)
    age = _ages(rng, groups, 0.7)
    X = rng.standard_normal((n, p)) * np.exp(age / 4)[:, None] + age[:, None]
    return Study(X, groups, pd.DataFrame({"age": age}))


def pairs(rng: Random, n: int, p: int) -> Study:
    """Each subject twice, with a higher dose the second time."""
    groups = np.arange(n) % 2
    dose, subject = _ages(rng, groups, 0.5), rng.normal(size=(n // 2, p)).repeat(2, axis=0)
    X = NOISES["skewed"](rng, (n, p)) + subject + dose[:, None]
    return Study(X, groups, pd.DataFrame({"dose": dose}), paired=True)


def two_groups(
    rng: Random,
    n: int,
    p: int,
    sizes: tuple[int, int] | None = None,
    spread: float | Array = 1,
    noise: str = "normal",
) -> Study:
    """The first group's noise is `spread` times the other's. Without sizes, they are halves."""
    groups = np.repeat([1, 0], sizes or n // 2)
    X = NOISES[noise](rng, (len(groups), p))
    X[groups == 1] *= spread
    return Study(X, groups)


def _ages(rng: Random, groups: Array, correlation: float) -> Array:
    """With that correlation to the groups, if those are halves."""
    return rng.normal(2 * correlation / np.sqrt(1 - correlation**2) * groups)


def _with_gaps(
    design: Callable[..., Study], shares: tuple[float, float], rng: Random, n: int, p: int
) -> Study:
    """Each group loses its share of the values, at random."""
    study = design(rng, n, p)
    study.X[rng.random(study.X.shape) < np.array(shares)[study.groups, None]] = np.nan
    return study


def _below_detection(rng: Random, n: int, p: int) -> Study:
    """Each feature loses its lowest values: from none of them to a half."""
    study = two_groups(rng, n, p)
    study.X[rng.uniform(-3, 0, p) > study.X] = np.nan
    return study


def _spreads_of_their_own(rng: Random, n: int, p: int) -> Study:
    return two_groups(rng, n, p, (10, 40), spread=rng.lognormal(0, 0.6, p))


def _correlated_features(rng: Random, n: int, p: int) -> Study:
    """Half of each feature's variance is shared with a tenth of the others."""
    study = two_groups(rng, n, p, (10, 40), spread=3)
    shared = two_groups(rng, n, 10, (10, 40), spread=3).X[:, np.arange(p) % 10]
    return study._replace(X=(study.X + shared) / 2**0.5)


def _some_features_sparse(rng: Random, n: int, p: int) -> Study:
    """Every second feature loses from none of its values to nearly all."""
    study = confounded(rng, n, p, "normal", correlation=0.3)
    study.X[:, 1::2][rng.random((n, p // 2)) < rng.random(p // 2)] = np.nan
    return study


def _slight_spreads_and_age(rng: Random, n: int, p: int, spread: Array, shared: float) -> Study:
    """Too slight for the table to show surely. The spreads repeat along the features, which all
    share a part of their variance."""
    X, groups, *_ = two_groups(rng, n, p, (8, 30))
    X = (1 - shared) ** 0.5 * X + shared**0.5 * rng.normal(size=(len(X), 1))
    X[groups == 1] *= np.resize(spread, p)
    age = _ages(rng, groups, 0.3)
    return Study(X + age[:, None], groups, pd.DataFrame({"age": age}))


def _some_spreads_in_batches(rng: Random, n: int, p: int) -> Study:
    """Three batches, and a twentieth of the values missing."""
    X, groups, *_ = two_groups(rng, n, p, (12, 36), np.resize([*[1] * 9, 2.5], p), "heavy-tailed")
    batch = rng.permutation(np.arange(len(X)) % 3)
    X[rng.random(X.shape) < 0.05] = np.nan
    return Study(X + batch[:, None], groups, pd.DataFrame({"batch": pd.Categorical(batch)}))


def _a_few_wider(
    rng: Random, n: int, p: int, noise: str, sizes: tuple[int, int] = (8, 30)
) -> Study:
    return two_groups(rng, n, p, sizes, np.resize([*[1] * 19, 3], p), noise)


def _with_age(
    design: Callable[..., Study], correlation: float, rng: Random, n: int, p: int
) -> Study:
    X, groups, *_ = design(rng, n, p)
    age = _ages(rng, groups, correlation)
    return Study(X + age[:, None], groups, pd.DataFrame({"age": age}))


def _proportions(rng: Random, n: int, p: int) -> Study:
    """As of methylation. Each is skewed away from the bound that it lies near."""
    groups, means = np.repeat([1, 0], (12, 24)), rng.uniform(0.03, 0.2, p)
    precision = np.where(groups, 12, 50)[:, None]
    X = rng.beta(means * precision, (1 - means) * precision)
    X[:, ::2] = 1 - X[:, ::2]
    return Study(X, groups)


def _a_longer_tail(rng: Random, n: int, p: int) -> Study:
    """Lognormal values with a mean of 1. Where the tail is longer, the median is a third lower."""
    groups = np.repeat([1, 0], 20)
    sigma = np.where(np.outer(groups, np.arange(p) % 10 == 9), 1, 0.4)
    return Study(rng.lognormal(-(sigma**2) / 2, sigma), groups)


def _four_wide_in_batches(rng: Random, n: int, p: int) -> Study:
    """Each of four batches has one sample of the small group."""
    X, groups, *_ = two_groups(rng, n, p, (4, 16), np.resize([*[1] * 19, 5], p))
    batch = np.arange(len(X)) % 4
    return Study(X + batch[:, None], groups, pd.DataFrame({"batch": pd.Categorical(batch)}))


_aged, _skewed = partial(confounded, noise="skewed"), partial(two_groups, noise="skewed")
_ten_to_forty = partial(two_groups, sizes=(10, 40), spread=3)
_a_few_skewed = partial(_a_few_wider, noise="skewed")

# By kind and name. Each takes a generator, n and p; one that names its sizes keeps them.
DESIGNS: dict[str, dict[str, Callable[[Random, int, int], Study]]] = {
    "covariates": {
        "age, skewed": _aged,
        "uneven batches, skewed": in_batches,
        "a noisier batch": noisier_batch,
        "a noisier batch, and age": partial(noisier_batch, with_age=True),
        "sites of three, and age, skewed": small_sites,
        "age nearly separates, skewed": partial(_aged, correlation=0.9),
        "eight covariates, skewed": eight_covariates,
        "noise rises with age": noise_rising_with_age,
        "pairs, and a dose, skewed": pairs,
    },
    "gaps": {
        "5% missing": partial(_with_gaps, two_groups, (0.05, 0.05)),
        "5% and 60% missing, skewed": partial(_with_gaps, _skewed, (0.05, 0.6)),
        "5% and 40% missing, age, skewed": partial(_with_gaps, _aged, (0.05, 0.4)),
        "5% and 40% missing, batches, skewed": partial(_with_gaps, in_batches, (0.05, 0.4)),
        "low values missing": _below_detection,
        "half the features sparse, age": _some_features_sparse,
    },
    "spreads": {
        "10 to 40, the 10 3× as spread": _ten_to_forty,
        "10 to 40, the 40 3× as spread": partial(_ten_to_forty, spread=1 / 3),
        "10 to 40, equal spreads": partial(_ten_to_forty, spread=1),
        "10 to 40, each feature its own": _spreads_of_their_own,
        "10 to 10, 3×": partial(_ten_to_forty, sizes=(10, 10)),
        "5 to 20, 3×": partial(_ten_to_forty, sizes=(5, 20)),
        "10 to 40, 3×, correlated features": _correlated_features,
        "10 to 40, 3×, and age": partial(_with_age, _ten_to_forty, 0.5),
        "8 to 30, 3× in a twentieth, and age": partial(
            _slight_spreads_and_age, spread=np.r_[np.ones(19), 3], shared=0
        ),
        "8 to 30, 1.5×, correlated, and age": partial(
            _slight_spreads_and_age, spread=np.array(1.5), shared=0.5
        ),
        "8 to 30, 3× in a twentieth": partial(_a_few_wider, noise="normal"),
        "8 to 30, 3× in a twentieth, skewed": _a_few_skewed,
        "8 to 30, 3× in a twentieth, skewed, and age": partial(_with_age, _a_few_skewed, 0.3),
        "40 to 40, 3× in a twentieth, skewed": partial(_a_few_skewed, sizes=(40, 40)),
        "12 to 36, 2.5× in a tenth, batches, gaps, heavy-tailed": _some_spreads_in_batches,
        "15 to 45, equal spreads, skewed": partial(_skewed, sizes=(15, 45)),
        "10 to 40, 3×, 10% missing": partial(_with_gaps, _ten_to_forty, (0.1, 0.1)),
        "10 to 40, 3×, heavy-tailed": partial(_ten_to_forty, noise="heavy-tailed"),
        "10 to 40, 3×, skewed": partial(_ten_to_forty, noise="skewed"),
        "30 to 30, 2×, skewed": partial(_skewed, sizes=(30, 30), spread=2),
        "12 to 24, 2×, proportions near 0 and 1": _proportions,
        "20 to 20, a longer tail in a tenth": _a_longer_tail,
        "4 to 16, 5× in a twentieth, batches": _four_wide_in_batches,
        "4 to 8, equal spreads": partial(two_groups, sizes=(4, 8)),
    },
}
