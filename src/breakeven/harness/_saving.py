"""Writing a sweep to its run folder, such that a failed one never costs a good one."""

from pathlib import Path
from typing import Any

import pandas as pd

from breakeven.data import run_folders
from breakeven.data.root import from_root
from breakeven.data.run_folders import EARLIER, FAILED
from helpers.errors import InputError


def save(folder: Path, name: str, samples: pd.DataFrame, replace: bool, **record: Any) -> str:
    """Store the samples, and say what became of them.

    A sweep is worse than the saved one if a greater share of its cells failed. It is then set
    beside that one. With `replace` it takes that one's place, and the better one is set beside it.
    """
    worse = _failed_share(samples) > _failed_share_saved(folder, name)
    if worse and not replace:
        run_folders.save(folder / FAILED, name, samples, **record)
        return (
            f"{name}: cells failed, so the better run in {from_root(folder)} stays. This one is "
            f"in {from_root(folder / FAILED)}. To use it anyway, save with replace=True."
        )
    said = f"{name}: {len(samples)} samples on {record['threads']} threads, in {from_root(folder)}."
    if worse:
        run_folders.copy(name, folder, folder / EARLIER)
        said += f" Cells failed, so the better run is kept in {from_root(folder / EARLIER)}."
    run_folders.save(folder, name, samples, **record)
    run_folders.remove(folder / FAILED, name)
    return said


def _failed_share(samples: pd.DataFrame) -> float:
    return float((samples.status != "ok").groupby(samples.cell).any().mean())


def _failed_share_saved(folder: Path, name: str) -> float:
    try:
        return _failed_share(run_folders.read(folder, name).samples)
    except InputError:  # there is none, or none that could be used
        return 1.0
