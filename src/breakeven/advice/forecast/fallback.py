"""When a forecast may depart from the constant. Both kinds of forecast ask this."""

from typing import Any

import numpy as np


def shows_gain(constant: Any, model: Any, programs: Any, margin: float = 0) -> bool:
    """Whether errors on left-out programs favour the model.

    The arrays have an entry for each forecast: the two absolute errors in the logarithm of the
    time, and the number of its program. The model's median must be the smaller, by the share
    `margin`. Its mean must be smaller by more than a standard error. That is taken over programs,
    since the forecasts of one program err together.
    """
    counts = np.bincount(programs)
    gains = np.bincount(programs, constant - model)[counts > 0] / counts[counts > 0]
    if len(gains) < 2:
        return False
    standard_error = gains.std(ddof=1) / np.sqrt(len(gains))
    is_typically_better = np.median(model) < (1 - margin) * np.median(constant)
    return bool(is_typically_better and gains.mean() > standard_error)
