"""What `auto` keeps between processes: the pace of each device, for one workload at one size."""

import codecs
import math
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

from filelock import FileLock
from pydantic import BaseModel, Field, PositiveFloat

from helpers.formats.files import write_text
from helpers.formats.versioned import Versioned, read_versioned
from helpers.placement._pace import Pace
from helpers.system.machine import cache_folder

FORMAT = 1

_Seconds = Annotated[float, Field(ge=1e-9, le=1e9)]
_Mode = Literal["local", "remote", "all"]


class _StoredPace(BaseModel):
    latency_s: _Seconds
    interval_s: _Seconds
    cost_s: Annotated[float, Field(ge=0, le=1e9)]


class _Choice(BaseModel):
    """The times of whole passes, which a stored file may hold. They are written back whole."""

    estimates_s: dict[_Mode, PositiveFloat] = {}
    trials_s: dict[_Mode, list[PositiveFloat]] = {}
    looks: int = 0
    bytes_per_s: float = 0

    def paces(self, tiles: int, lanes: int) -> dict[str, Pace]:
        """This machine's alone. A pass on the workers does not say what each of them took."""
        if not (passes_s := self.trials_s.get("local")):
            return {}
        tile_s = min(passes_s) / math.ceil(tiles / lanes)
        return {"local": Pace(tile_s, tile_s / lanes, tile_s)}


class _Stored(Versioned):
    choices: dict[str, _Choice]
    paces: dict[str, dict[str, _StoredPace]] = {}  # by the same keys, and then by device


def default_path() -> Path:
    return cache_folder() / "auto.json"


def recall(path: Path, key: str, tiles: int, lanes: int) -> dict[str, Pace]:
    """By device. A pass has so many `tiles`, and this machine so many `lanes`."""
    stored = _read(path)
    if key in stored.paces:
        return {name: Pace(**pace.model_dump()) for name, pace in stored.paces[key].items()}
    return stored.choices.get(key, _Choice()).paces(tiles, lanes)


def remember(path: Path, key: str, paces: dict[str, Pace]) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{path}.lock", timeout=10):
            stored = _read(path)
            stored.paces[key] = {name: _StoredPace(**x._asdict()) for name, x in paces.items()}
            write_text(path, stored.model_dump_json(indent=1) + "\n")
    except OSError as error:
        warnings.warn(f"{path}: what auto learned was not saved ({error}).", stacklevel=1)


def _read(path: Path) -> _Stored:
    with suppress(OSError):  # which the reader reports
        if not path.exists() or path.read_bytes() in (b"", codecs.BOM_UTF8):
            return _Stored(format=FORMAT, choices={})
    return read_versioned(
        path,
        _Stored,
        FORMAT,
        if_damaged="Delete it to start afresh, or name other settings.",
        if_newer="Update Breakeven, or name other settings.",
    )
