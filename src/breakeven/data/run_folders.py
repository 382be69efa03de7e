"""Run folders: for each experiment, its samples as CSV and its record as JSON.

docs/data.md gives the format. A folder that was written in any released format must open.
"""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from pydantic import BaseModel

from breakeven.data import samples_file
from breakeven.data.root import from_root, project_root
from helpers.errors import InputError, suggest
from helpers.formats.files import csv_text, drafted, shown
from helpers.formats.versioned import Versioned, read_versioned

FORMAT = 1
ARCHIVE, BUILT, BY_HAND = "data/raw/runs", "data/derived/runs", "data/derived/scratch"
# Within a run folder: a sweep that went worse than the one that it would have replaced, and in
# the build's folder the better one that it did replace.
FAILED, EARLIER = "failed", "earlier"


class Machine(BaseModel):
    cpu: str
    vectors: str
    cores: int
    memory_gib: float
    system: str


class Record(Versioned):
    evidence: Literal["measured", "emulated", "modelled"]
    date: str
    settings: dict[str, Any]
    machine: Machine
    accelerator: str | None
    threads: int
    threads_seen: dict[str, Any]
    versions: dict[str, str]
    commit: str
    fingerprint: str
    retries: list[dict[str, Any]]
    columns: dict[str, samples_file.Kind]
    rows: int

    @property
    def by_hand(self) -> bool:
        """Only the build gives a run the fingerprint of its code."""
        return not self.fingerprint

    def hardware(self) -> str:
        threads = "1 thread" if self.threads == 1 else f"{self.threads} threads"
        host = f"{self.machine.cpu} ({self.machine.vectors}, {threads})"
        return f"{self.accelerator} with {host}" if self.accelerator else host


@dataclass(frozen=True)
class Measurement:
    """One experiment in one run."""

    samples: pd.DataFrame
    record: Record


def save(folder: Path, experiment: str, samples: pd.DataFrame, **record: Any) -> None:
    samples = samples.infer_objects()  # numbers stay numbers beside a sweep that gave only None
    columns = {str(name): samples_file.kind_of(column) for name, column in samples.items()}
    checked = Record.model_validate(
        record | {"format": FORMAT, "columns": columns, "rows": len(samples)}
    )
    # Both are written before either takes its place, so that a full disk leaves the old pair.
    with (
        drafted(folder / f"{experiment}.json") as about,
        drafted(folder / f"{experiment}.csv") as table,
    ):
        table.write_bytes(csv_text(samples).encode())
        about.write_bytes(f"{checked.model_dump_json(indent=1)}\n".encode())


def read(folder: Path, experiment: str) -> Measurement:
    record = read_versioned(
        folder / f"{experiment}.json",
        Record,
        FORMAT,
        if_damaged=_mend(folder),
        if_newer="Update Breakeven, or move the folder away.",
    )
    path = folder / f"{experiment}.csv"
    if not path.is_file():
        raise InputError(f"{shown(path)}: the table is missing. {_mend(folder)}")
    samples = samples_file.read(path, {**record.columns, "status": "text?"}, _mend(folder))
    if len(samples) != record.rows:
        raise InputError(
            f"{shown(path)}: {len(samples)} rows, but {experiment}.json says {record.rows}. "
            + _mend(folder)
        )
    return Measurement(samples, record)


def checkpoint(folder: Path, experiment: str) -> Path:
    """Where a build keeps the cells that it has measured so far, from the compendium's root."""
    return Path(f"data/derived/checkpoints/{folder.name}/{experiment}.json")


def experiments_in(folder: Path) -> list[str]:
    files = [path for path in folder.glob("[!.]*") if path.suffix in (".csv", ".json")]
    return sorted(
        {path.stem for path in files if re.fullmatch(r"[a-z][a-z\d_]*-[\w.-]+", path.stem)}
    )


def read_all(folder: Path) -> dict[str, Measurement]:
    if not (names := experiments_in(folder)):
        raise InputError(
            f"{shown(folder)}: not a run folder, which holds pairs of files such as "
            "permutation-map.csv and permutation-map.json. Check the path, or move the folder."
        )
    return {name: read(folder, name) for name in names}


def copy(experiment: str, source: Path, target: Path) -> None:
    target.mkdir(parents=True, exist_ok=True)
    for suffix in ("csv", "json"):
        shutil.copy(source / f"{experiment}.{suffix}", target)


def remove(folder: Path, experiment: str) -> None:
    for suffix in ("csv", "json"):
        (folder / f"{experiment}.{suffix}").unlink(missing_ok=True)


def archived() -> list[Path]:
    """The folders in data/raw/runs: the reference run, and then the others by name."""
    return sorted(_within(ARCHIVE), key=lambda path: (path.name != "reference", path.name))


def at_hand() -> list[Path]:
    """What a notebook shows unasked: the run made by hand, the last build's, and the archive."""
    built = [folder for folder in _within(BUILT) if experiments_in(folder)]
    last = sorted(built, key=lambda folder: folder.stat().st_mtime)[-1:]
    folders = [project_root() / BY_HAND, *last, *archived()]
    return [folder for folder in folders if experiments_in(folder)]


def find(name: str | Path) -> Path:
    """A run folder from its path, or from its label, such as quick, reference or by-hand."""
    root = project_root()
    known = {label(folder): folder for folder in (*_within(BUILT), *at_hand())}
    for folder in (root / name, Path(name).absolute(), known.get(str(name))):
        if folder and experiments_in(folder):
            return folder.resolve()
    if (root / name).resolve() == root / BY_HAND or name == label(root / BY_HAND):
        raise InputError(f"{name}: no run has been made by hand yet. Run an experiment's notebook.")
    choices = [*known, *map(from_root, known.values())]
    fix = suggest(str(name), choices) if choices else "Make a run first."
    raise InputError(f"{name}: no such run folder, or one that holds no experiment. {fix}")


def label(folder: Path) -> str:
    """The run's name in reports. An archived run that is named like another is told apart."""
    if folder.match(BY_HAND):
        return "by-hand"
    clash = folder.parent.match(ARCHIVE) and folder.name in ("smoke", "quick", "full", "by-hand")
    return f"{folder.name}-archived" if clash else folder.name


def _within(parent: str) -> list[Path]:
    return [path for path in (project_root() / parent).glob("[!.]*") if path.is_dir()]


def archive(source: Path, name: str) -> Path:
    """Copy a checked run to data/raw/runs/`name`, whole or not at all."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}", name):
        raise InputError(f"{name!r} cannot name a run. Use up to 64 letters, digits and ._-")
    target = project_root() / ARCHIVE / name
    if target.exists():
        raise InputError(f"{shown(target)} exists already. Choose another name.")
    experiments = read_all(source)
    with drafted(target) as draft:
        for experiment in experiments:
            copy(experiment, source, draft)
    return target


def _mend(folder: Path) -> str:
    if "derived" in folder.parts[-3:]:
        return "Delete this experiment's two files to measure it again."
    return "Copy the run again from where it was made, or move the folder away."
