"""Finding what matrix.ipynb wrote: a folder of tables for each data set."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from breakeven.data.root import project_root
from breakeven.data.run_folders import BY_HAND
from breakeven.report import Origin
from breakeven.studies.jobs import MODELS
from helpers.errors import InputError

SPEC = Origin("modelled", "the SPEC CPU machines of jiegec, one core of each")
_TITLES = {"spechpc": "the SPEChpc codes", "suite": "our own suite"}


class Fitted:
    """The results for one set of runs. A table that was not written is empty."""

    def __init__(self, folder: Path) -> None:
        self._folder, self.name = folder, folder.name
        self.title = _TITLES.get(self.name, f"your table {self.name}")
        if len(stored := self.table("origin")):
            self.origin = Origin(*map(str, stored.iloc[0, :3]))
        elif self.name == "spechpc":
            self.origin = Origin("modelled", "Xeon 8360Y and Xeon 8470", self.name)
        else:
            self.origin = Origin("modelled", "your machines", self.name)

    def table(self, name: str) -> pd.DataFrame:
        path = self._folder / f"{name}.csv"
        texts = {"application": str, "run": str}
        return pd.read_csv(path, dtype=texts) if path.is_file() else pd.DataFrame()

    def as_found(self) -> Origin:
        """The label of a table that describes the runs, and no model of them."""
        return self.origin._replace(evidence="measured" if self.name == "suite" else "quoted")


def found_in(folders: Sequence[str] | None) -> dict[str, Fitted]:
    """By name, SPEChpc first. None is those made by hand, or else the last build's."""
    if folders is None:
        places = [project_root() / each for each in (MODELS, f"{BY_HAND}/models")]
        paths = [x.parent for place in places for x in sorted(place.glob("*/forecast.csv"))]
    else:
        paths = [project_root() / each for each in folders]
    if missing := [path for path in paths if not path.is_dir()]:
        fix = "Check `model_folders`, or run matrix.ipynb."
        raise InputError(f"{missing[0]}: no such folder. {fix}")
    return {path.name: Fitted(path) for path in sorted(paths, key=lambda x: x.name != "spechpc")}
