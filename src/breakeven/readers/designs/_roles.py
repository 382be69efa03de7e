"""Whether a column, or a feature's row, holds measurements or ids."""

import math
import re
import warnings
from collections.abc import Collection, Iterable, Sequence
from enum import Enum, auto
from typing import Any

import numpy as np

from breakeven.readers.designs._missing import Missing
from helpers.errors import InputError, listed, option
from helpers.formats.text import fold, is_number

_WHOLE = re.compile(r"-?\d+([.,]0+)?|[1-9]\d{0,2}([, ]\d{3})+")
_ROW_NUMBER = r"|#|x|unnamed: \d+|index|idx|row|line|order|((s|sl|sr)\.? ?)?(n|no|nr|num|number)\.?"
# What HTSeq and STAR list among the genes: their counts of the reads that belong to none.
HTSEQ_TALLIES = (
    "__no_feature",
    "__ambiguous",
    "__too_low_aQual",
    "__not_aligned",
    "__alignment_not_unique",
)
READ_TALLIES = (*HTSEQ_TALLIES, "N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous")


class Role(Enum):
    MEASUREMENT = auto()
    NAMES = auto()  # ids or text
    OPEN = auto()  # only the user can say


def role_under_an_ids_name(cells: Sequence[str], is_sure: bool, missing: Missing) -> Role:
    """`is_sure` says that the name can mean nothing else.

    Repeats do not show a measurement, since a subject may have any number of samples.
    """
    held = [cell for cell in cells if not missing.is_no_value(cell)]
    numbers = list(filter(is_number, held))
    are_whole = all(map(_WHOLE.fullmatch, numbers))
    if is_sure:
        return Role.NAMES if are_whole else Role.OPEN
    if counts_up(cells):
        return Role.NAMES
    has_negatives = any(number.startswith("-") for number in numbers)
    if not are_whole or has_negatives or len(set(held)) <= 2:
        return Role.MEASUREMENT
    return Role.OPEN


def left_open(place: str, names: Sequence[str]) -> InputError:
    ignore, keep = (" ".join(option(flag, x) for x in names) for flag in ("ignore", "keep"))
    return InputError(
        f"{place}: the numbers of {listed(map(repr, names))} may be ids or measurements. To leave "
        f"them out, add {ignore}. To test them, add {keep}."
    )


def counts_up(cells: Sequence[str]) -> bool:
    """By ones, from any start."""
    if len(cells) < 3 or not all(cell.isdecimal() and len(cell) < 20 for cell in cells):
        return False
    return all(int(cell) == int(cells[0]) + at for at, cell in enumerate(cells))


def counts_rows(title: str, cells: Iterable[str]) -> bool:
    """Whether a column is only the row numbers that R, pandas or a person wrote."""
    if not re.fullmatch(_ROW_NUMBER, fold(title)):
        return False
    held = list(cells)
    return any(held == [str(first + i) for i in range(len(held))] for first in (0, 1))


def warn_of_counters(file: str, names: Sequence[str], X: Any, settled: Collection[str]) -> None:
    """An id under a name that we do not know still counts upwards, as does what a table is
    sorted by. `settled` names those that the user has called measurements."""
    # With so few samples, some column would rise by chance more than once in a hundred tables.
    if math.lgamma(len(X) + 1) < math.log(100 * len(names)):
        return
    rising = np.flatnonzero([name not in settled for name in names])
    for row in range(1, len(X)):
        now = X[row, rising]
        rising = rising[(now > X[row - 1, rising]) & (now == np.floor(now))]
        if not len(rising):
            return
    warnings.warn(
        f"{file}: whole numbers that rise from sample to sample, as ids do, are tested in "
        f"{listed(repr(names[at]) for at in rising.tolist())}. If those are ids, leave them out "
        "with --ignore; if not, say so with --keep.",
        stacklevel=1,
    )
