"""The runs that a build reports: its own, the archived ones, and then the one made by hand."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from breakeven.data import run_folders
from breakeven.data.root import from_root


class Runs:
    """Making one checks every run that is there already."""

    def __init__(self, live: str, in_live: Sequence[str], by_hand: bool) -> None:
        """`in_live` is what the folder `live` holds, or will hold after this build."""
        self._held = {live: list(in_live)}
        for folder in run_folders.archived():
            self._held[from_root(folder)] = list(run_folders.read_all(folder))
        scratch = Path(run_folders.BY_HAND)
        if by_hand and run_folders.experiments_in(scratch):
            self._held[run_folders.BY_HAND] = list(run_folders.read_all(scratch))

    def folders(self, *experiments: str) -> list[str]:
        """Those that hold any of the experiments."""
        return [folder for folder, held in self._held.items() if {*held} & {*experiments}]

    def files(self, experiments: Iterable[str] | None = None) -> list[str]:
        """Of the experiments, or of all."""
        wanted = None if experiments is None else set(experiments)
        return [
            f"{folder}/{name}.{kind}"
            for folder, held in self._held.items()
            for name in held
            for kind in ("csv", "json")
            if wanted is None or name in wanted
        ]
