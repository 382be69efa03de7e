"""Whether a model beats its constant."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import wilcoxon
from statsmodels.stats.multitest import multipletests

from breakeven.stats import Estimate, bootstrap

_ROUNDING = 1e-6  # of an error; some of the models work in float32


def pseudomedian(differences: Any) -> float:
    """Hodges and Lehmann's: the median of the means of all pairs, each value with itself too."""
    values = np.asarray(differences, float)
    first, second = np.triu_indices(len(values))
    return float(np.median(values[first] + values[second]) / 2)


def over_applications(
    rows: pd.DataFrame, columns: Sequence[str], estimator: Callable[..., float], rng: Any = None
) -> Estimate:
    """Resamples whole applications, since the runs of one are near-duplicates."""
    groups = [its[list(columns)].to_numpy() for _, its in rows.groupby("application")]

    def on(picks: Any) -> float:
        return estimator(*np.concatenate([groups[int(pick)] for pick in picks]).T)

    return bootstrap(on, np.arange(len(groups)), rng=rng, draws=400)


def against_constant(rows: pd.DataFrame, by: Sequence[str], rng: Any = None) -> pd.DataFrame:
    """`rows` has an `application`, a `family`, and the `error` of it and of its `constant`.

    A gain is the constant's error less the model's. Holm's correction is within each family.
    """
    found = {}
    for key, its in rows.groupby([*by, "family"], sort=False):
        # A model that is the constant differs from it by rounding, and perhaps always one way.
        same = np.isclose(its.constant, its.error, rtol=_ROUNDING, atol=_ROUNDING)
        its = its.assign(error=its.error.mask(same, its.constant))
        gains = its.constant - its.error
        found[key] = {
            "error": its.error.median(),
            "constant": its.constant.median(),
            "pseudomedian": pseudomedian(gains),
            "p": wilcoxon(gains).pvalue if gains.any() else 1.0,
            "gain": over_applications(its, ["constant", "error"], median_gain, rng),
        }
    table = pd.DataFrame(
        list(found.values()), pd.MultiIndex.from_tuples(list(found), names=[*by, "family"])
    )
    table["holm_p"] = table.p.groupby("family").transform(
        lambda p: multipletests(p, method="holm")[1]
    )
    side = np.where(table.pseudomedian > 0, "better", "worse")
    return table.assign(verdict=np.where(table.holm_p < 0.05, side, "cannot tell"))


def median_gain(constant: Any, error: Any) -> float:
    return float(np.median(constant) - np.median(error))
