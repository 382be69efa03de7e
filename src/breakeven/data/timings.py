"""A table of timings that a user has already: size, device and seconds."""

from pathlib import Path

import pandas as pd

from breakeven.data.schema import read_checked
from helpers.errors import InputError
from helpers.formats.files import shown


def read_timings(path: Path) -> pd.DataFrame:
    """The device in the first row is the one that the others are compared with."""
    rows = read_checked(path, {"size": "positive", "device": "label", "seconds": "positive"})
    sizes = rows.groupby("device", sort=False)["size"].agg(set)
    if len(sizes) < 2 or not all(sizes.iloc[0] & others for others in sizes):
        raise InputError(
            f"{shown(path)}, column 'device': nothing to compare. Give two devices or more, each "
            f"timed at some size that {sizes.index[0]!r} was."
        )
    return rows
