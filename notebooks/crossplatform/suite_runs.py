"""The runs of our own suite, from any number of run folders, as one table."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from breakeven.data import run_folders
from breakeven.readers.profiled_runs import table_of

SIZES = {"fixed": "scaled == 0", "scaled": "scaled == 1 or cores == 1"}


def read_runs(folders: Sequence[Path], sizes: str | None = None) -> pd.DataFrame:
    """Each run folder's platforms, named as in "quick native". The first folder's come first.

    `sizes` keeps only the runs whose size is fixed, or only those where it grows with the cores.
    """
    parts = []
    for folder in folders:
        rows = run_folders.read(folder, "crossplatform-suite").samples.query("status == 'ok'")
        rows = rows.query(SIZES[sizes]) if sizes else rows
        if len(rows):
            named = rows.assign(
                platform=run_folders.label(folder) + " " + rows.path, threads=rows.cores
            )
            order = named.path != "native"
            parts.append(named.loc[order.sort_values(kind="stable").index])
    rows = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()
    return table_of(rows.rename(columns={"workload": "application", "seconds": "runtime_s"}))


def sample_s(folder: Path) -> float:
    """How long each timed sample lasted. A run that does not say had the default."""
    settings = run_folders.read(folder, "crossplatform-suite").record.settings
    return settings.get("sample_s", 0.015)
