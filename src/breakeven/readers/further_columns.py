"""A user's columns of numbers that are no event we know. Each is a feature as it stands.

In a frame of runs their names have a prefix, so that none can clash with a column of ours.
"""

from collections.abc import Collection

import numpy as np
import pandas as pd

from helpers.counters import quantities
from helpers.counters.reading import holds_numbers, refuse_repeats
from helpers.formats.numerals import read_numbers
from helpers.formats.tables import Table
from helpers.formats.text import fold, is_missing

PREFIX = "column:"


def names_in(runs: pd.DataFrame) -> list[str]:
    """Without the prefix."""
    return [x.removeprefix(PREFIX) for x in map(str, runs.columns) if x.startswith(PREFIX)]


def split_off(
    table: Table, mark: str, reserved: Collection[str]
) -> tuple[Table, list[dict[str, float]]]:
    """The table without them, and their values by row. A `reserved` name is never one of them."""
    names = [fold(name) for name in table.header]
    further = [
        at
        for at, name in enumerate(names)
        if name and name not in reserved and not quantities.knows(name)
        if holds_numbers(table, at) and not all(map(is_missing, table.column(at)))
    ]
    keys = [names[at] for at in further]
    refuse_repeats(table, [name for name in names if name in keys])
    values = read_numbers(table, further, mark)
    for row, column in np.argwhere(np.abs(values) >= 1e30):
        raise table.error(row, further[column], "the number is out of range. Correct it.")
    prefixed = [PREFIX + key for key in keys]
    by_row = [dict(zip(prefixed, row, strict=True)) for row in values.tolist()]
    rest = [at for at in range(len(names)) if at not in further]
    return table.with_columns(rest), by_row
