"""What is known of the catalogue's machines, beyond their times."""

from functools import cache
from pathlib import Path

import pandas as pd

from breakeven.data import published
from breakeven.data.root import shipped_root
from helpers.errors import InputError
from helpers.formats.text import fold

_FOLDER = "data/raw/published/crossplatform"


def times_file() -> Path:
    return shipped_root() / _FOLDER / "spec_cpu.csv"


def clouds() -> dict[str, str]:
    """By each machine that can be rented, from whom."""
    rented = _machines().query("rented_from != ''")
    return dict(zip(rented.machine, rented.rented_from, strict=True))


def refuse_a_supercomputer(word: str, place: str) -> None:
    """A time on one is seldom of a single core, so its nearest CPU is named, and not taken."""
    for row in _machines().itertuples():
        if row.nearest_to and fold(row.nearest_to) == "".join(fold(word).split()):
            raise InputError(
                f"{place}: the catalogue holds single cores, and no {row.nearest_to}. The nearest "
                f"is {row.machine}, so give that name if you timed one core. For times on several "
                "counts of nodes, use `breakeven scale --timed NODES=SECONDS...`."
            )


@cache
def _machines() -> pd.DataFrame:
    return published.read_all(shipped_root() / _FOLDER, "spec_machines")["spec_machines"]
