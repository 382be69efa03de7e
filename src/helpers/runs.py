"""Run folders: for each experiment, its samples as CSV and its record as JSON.

docs/data.md gives the format. A folder that was written in any released format must open.
"""

import json
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from pydantic import BaseModel, ValidationError

from helpers.errors import InputError
from helpers.files import project_root, shown, write_csv, write_text
from helpers.schema import Kind, read_checked
from helpers.tables import decode

FORMAT = 1
STATUSES = [
    "ok",
    "wrong_answer",
    "timeout",
    "out_of_memory",
    "cannot_fit",
    "not_installed",
    "error",
]


class Machine(BaseModel):
    cpu: str
    vectors: str
    cores: int
    memory_gib: float
    system: str


class Record(BaseModel):
    """Unknown keys are passed over, so that a release may add some without a new format."""

    format: int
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
    columns: dict[str, Literal["text?", "number?", "count"]]
    rows: int

    def hardware(self) -> str:
        threads = f"{self.threads} thread{'s' * (self.threads != 1)}"
        host = f"{self.machine.cpu} ({self.machine.vectors}, {threads})"
        return f"{self.accelerator} with {host}" if self.accelerator else host


@dataclass(frozen=True)
class Measurement:
    samples: pd.DataFrame
    record: Record


def save(folder: Path, experiment: str, samples: pd.DataFrame, **record: Any) -> None:
    def kind(column: pd.Series) -> str:
        if column.dtype.kind in "iu" and column.min() >= 0:
            return "count"
        return "number?" if column.dtype.kind in "iuf" else "text?"

    columns = {str(name): kind(column) for name, column in samples.items()}
    checked = Record.model_validate(
        record | {"format": FORMAT, "columns": columns, "rows": len(samples)}
    )
    write_csv(folder / f"{experiment}.csv", samples)
    write_text(folder / f"{experiment}.json", checked.model_dump_json(indent=1) + "\n")


def read(folder: Path, experiment: str) -> Measurement:
    record, path = _record(folder / f"{experiment}.json"), folder / f"{experiment}.csv"
    if not path.is_file():
        raise InputError(f"{shown(path)}: the table is missing. {_mend(folder)}")
    columns: dict[str, Kind] = {**record.columns, "status": STATUSES}
    samples = read_checked(path, columns)
    if len(samples) != record.rows:
        raise InputError(
            f"{shown(path)}: {len(samples)} rows, but {experiment}.json says {record.rows}. "
            + _mend(folder)
        )
    return Measurement(samples, record)


def experiments_in(folder: Path) -> list[str]:
    files = [path for path in folder.glob("[!.]*") if path.suffix in (".csv", ".json")]
    return sorted({path.stem for path in files if re.fullmatch(r"[a-z]+-[\w.-]+", path.stem)})


def read_all(folder: Path) -> dict[str, Measurement]:
    if not (names := experiments_in(folder)):
        raise InputError(
            f"{shown(folder)}: not a run folder, which holds pairs of files such as "
            "permutation-map.csv and permutation-map.json. Check the path, or move the folder."
        )
    return {name: read(folder, name) for name in names}


def archived() -> list[Path]:
    """The folders in data/raw/runs: the reference run, and then the others by name."""
    found = [path for path in (project_root() / "data/raw/runs").glob("[!.]*") if path.is_dir()]
    return sorted(found, key=lambda path: (path.name != "reference", path.name))


def label(folder: Path) -> str:
    """The run's name in reports. An archived run that is named like a live one is told apart."""
    clash = folder.parent.parent.name == "raw" and folder.name in ("smoke", "quick", "full")
    return f"{folder.name}-archived" if clash else folder.name


def archive(source: Path, name: str) -> Path:
    """Copy a checked run to data/raw/runs/`name`, whole or not at all."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}", name):
        raise InputError(f"{name!r} cannot name a run. Use up to 64 letters, digits and ._-")
    target = project_root() / "data/raw/runs" / name
    if target.exists():
        raise InputError(f"{shown(target)} exists already. Choose another name.")
    experiments = read_all(source)
    draft = target.with_name(f".{name}.tmp")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    for experiment in experiments:
        for suffix in ("csv", "json"):
            shutil.copy(source / f"{experiment}.{suffix}", draft)
    return draft.rename(target)


def _record(path: Path) -> Record:
    name, mend = shown(path), _mend(path.parent)
    try:
        document = json.loads(decode(name, path.read_bytes()))
        version = document.get("format") if isinstance(document, dict) else None
        if isinstance(version, int) and version > FORMAT:
            raise InputError(
                f"{name}: written in format {version}, but this release reads up to {FORMAT}. "
                "Update Breakeven, or move the folder away."
            )
        return Record.model_validate(document)
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}. {mend}") from None
    except json.JSONDecodeError as error:
        raise InputError(f"{name}, line {error.lineno}: {error.msg}. {mend}") from None
    except ValidationError as failure:
        first = failure.errors()[0]
        key = ".".join(map(str, first["loc"]))
        raise InputError(f"{name}, key {key!r}: {first['msg']}. {mend}") from None


def _mend(folder: Path) -> str:
    if "derived" in folder.parts[-3:]:
        return "Delete this experiment's two files to measure it again."
    return "Copy the run again from where it was made, or move the folder away."
