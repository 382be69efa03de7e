"""`--log2`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from helpers.errors import InputError


def take_log2(X: NDArray[Any], pseudocount: float | None, names: Sequence[Any], file: str) -> None:
    """Of samples by features, in place. NaN stays NaN."""
    lowest = np.fmin.reduce(X, axis=0)
    if len(negative := np.flatnonzero(lowest < 0)):
        name, value = names[negative[0]], lowest[negative[0]]
        raise InputError(
            f"{file}: feature {name!r} holds {value:g}, which has no log. Are these already logs? "
            f"Then leave out --log2. If it stands for no value, give --missing {value:.15g}."
        )
    if pseudocount is not None:
        X += pseudocount
    elif len(zeros := np.flatnonzero(lowest == 0)):
        others = f", as do {len(zeros) - 1:,} more" if len(zeros) > 1 else ""
        raise InputError(
            f"{file}: feature {names[zeros[0]]!r} holds 0{others}, and 0 has no log. If it is a "
            'count, give --pseudocount 1. If it means "not detected", give --missing 0.'
        )
    np.log2(X, out=X)


def logs_told(pseudocount: float | None) -> str:
    logged = "log2(value)" if pseudocount is None else f"log2(value + {pseudocount:g})"
    return f"Measurements are tested as {logged}, so a difference is a log2 fold change."
