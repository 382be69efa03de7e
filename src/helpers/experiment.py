"""A sweep that survives: limits for each cell, checkpoints, and a retry of failed cells."""

import json
import os
import platform
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_info

from helpers import machine, runs
from helpers.child import CallError, Child
from helpers.errors import InputError
from helpers.files import project_root, shown, write_text
from helpers.machine import PEERS

Row = dict[str, Any]

_PACKAGES = ("breakeven", "numpy", "scipy", "numba", "jax", "grpcio", "onnxruntime")


@dataclass(frozen=True)
class Harness:
    """What the build adds to a notebook's settings. None of it changes a successful sample."""

    limit_s: float | None = None
    limit_gib: float | None = None
    fingerprint: str = ""  # of the code and settings; checkpoints are kept only where it is given
    retry: bool = False


def grid(**axes: Sequence[Any]) -> list[Row]:
    """Every combination of the axes' values."""
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


class Experiment:
    """One notebook's measurement, which `save` writes to `run_folder`."""

    def __init__(
        self, name: str, run_folder: str, threads: int | None, harness: Row, **settings: Any
    ) -> None:
        self.name, self._settings, self._harness = name, settings, Harness(**harness)
        self.threads = min(threads or sys.maxsize, machine.usable_cores())
        self.cpus = machine.allowed_cpus()[: self.threads]
        self._folder = project_root() / run_folder
        self._limit_s = self._harness.limit_s or 600
        self._limit_bytes = (self._harness.limit_gib or 0) * 2**30 or 0.8 * machine.free_bytes()
        self._child = Child(self.cpus)
        self._rows: dict[str, list[Row]] = {}  # by cell
        self._retries: list[Row] = []
        self._seen: Row = {}
        self._checkpoint = (
            project_root() / "data/derived/checkpoints" / self._folder.name / f"{name}.json"
        )
        self._resume()

    def set_aside_cores(self) -> list[int]:
        """Half of the cores, and any GPU, for servers. The measuring process keeps the rest.

        With one core, they share it.
        """
        ours = max(1, len(self.cpus) // 2)
        self._child.close()
        self._child = Child(self.cpus[:ours], {"JAX_PLATFORMS": "cpu"})
        return self.cpus[ours:] or self.cpus

    def gpu(self) -> str | None:
        """The GPU that JAX sees. The process that asked is ended, so that it holds none of it."""
        try:
            return self.run(machine.gpu_name)
        finally:
            self._child.close()

    def run(self, function: Callable[..., Any], **arguments: Any) -> Any:
        """Call `function` in the measuring process. Nothing is recorded, and a failure raises."""
        return self._child.call(partial(function, **arguments), 600, machine.free_bytes())

    def sweep(
        self,
        measure: Callable[..., Iterable[Row]],
        cells: Sequence[Row],
        *,
        needs_bytes: Callable[..., float] = lambda **_: 0,
        fresh: Mapping[str, str] | None = None,
    ) -> pd.DataFrame:
        """The rows of `measure(**cell)` for each cell; one that fails is a row with a status.

        `fresh` gives each cell a new process, with those environment variables.
        """
        for number, cell in enumerate(cells, start=1):
            key, old = _key(cell), self._rows.get(_key(cell))
            if not old or not self._harness.fingerprint or self._due_again(old):
                self._rows[key] = self._measure(measure, cell, needs_bytes(**cell), fresh)
                if old and self._harness.retry:
                    change = {"cell": key, "old": _status(old), "new": _status(self._rows[key])}
                    self._retries.append(change | {"date": _now(), "limit_s": self._limit_s})
                self._keep()
            kept = " (kept)" if self._rows[key] is old else ""
            print(f"{self.name} {number}/{len(cells)} {key}: {_status(self._rows[key])}{kept}")
        return pd.DataFrame([row for cell in cells for row in self._rows[_key(cell)]])

    def save(self, *, evidence: str = "measured", accelerator: str | None = None) -> None:
        """Write every swept row to the run folder, and end the measuring process."""
        self._child.close()
        rows = [row | {"cell": key} for key, rows in self._rows.items() for row in rows]
        samples = pd.DataFrame(rows)
        last = ["status", "detail", "cell"]
        runs.save(
            self._folder,
            self.name,
            samples[[*samples.columns.drop(last), *last]],
            evidence=evidence,
            date=_now(),
            settings=self._settings,
            machine=machine.describe(),
            accelerator=accelerator,
            threads=self.threads,
            threads_seen=self._seen,
            versions={"python": platform.python_version()}
            | machine.versions(*_PACKAGES, *PEERS * self.name.endswith("-peers")),
            commit=_commit(),
            fingerprint=self._harness.fingerprint,
            retries=self._retries,
        )
        self._checkpoint.unlink(missing_ok=True)
        print(f"{self.name}: {len(rows)} samples on {self.threads} threads")

    def _due_again(self, old: list[Row]) -> bool:
        return self._harness.retry and _status(old) != "ok"

    def _measure(
        self, measure: Callable[..., Any], cell: Row, needed: float, fresh: Mapping[str, str] | None
    ) -> list[Row]:
        child = self._child if fresh is None else Child(self.cpus, fresh)
        try:
            if needed > self._limit_bytes:
                raise CallError("cannot_fit", f"needs {needed / 2**30:.3g} GiB")
            call = partial(_observed, measure, cell)
            rows, seen = child.call(call, self._limit_s, self._limit_bytes)
            self._seen |= seen
        except CallError as failure:
            rows = [{"status": failure.status, "detail": str(failure)}]
        finally:
            if fresh is not None:
                child.close()
        return [
            {**cell, "status": "ok", **row, "detail": _anonymous(row.get("detail", ""))}
            for row in rows
        ]

    def _keep(self) -> None:
        if self._harness.fingerprint:
            state = [self._identity(), self._rows, self._retries, self._seen]
            write_text(self._checkpoint, json.dumps(state, default=lambda value: value.item()))

    def _identity(self) -> list[Any]:
        return [self._harness.fingerprint, self._harness.retry, machine.describe()]

    def _resume(self) -> None:
        if self._harness.retry:
            before = runs.read(self._folder, self.name)
            same_machine = before.record.machine.model_dump() == machine.describe()
            if before.record.fingerprint != self._harness.fingerprint or not same_machine:
                raise InputError(
                    f"{shown(self._folder / self.name)}.json: measured with other code, settings "
                    "or hardware, so its cells cannot be mixed with new ones. Run the build first."
                )
            for row in before.samples.to_dict("records"):
                self._rows.setdefault(row.pop("cell"), []).append(row)
            self._retries, self._seen = before.record.retries, before.record.threads_seen
        elif self._harness.fingerprint and self._checkpoint.is_file():
            identity, *state = json.loads(self._checkpoint.read_text())
            if identity == self._identity():
                self._rows, self._retries, self._seen = state


def _observed(measure: Callable[..., Iterable[Row]], cell: Row) -> tuple[list[Row], Row]:
    """A cell's rows, and the threads that the measuring process really had."""
    rows = list(measure(**cell))
    pools = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
    seen = {
        f"blas {pool.get('architecture', pool['prefix'])}": pool["num_threads"] for pool in pools
    }
    pinned = hasattr(os, "sched_getaffinity")
    return rows, seen | {"affinity": len(os.sched_getaffinity(0)) if pinned else "not measured"}


def _key(cell: Row) -> str:
    return " ".join(f"{name}={value}" for name, value in cell.items())


def _status(rows: list[Row]) -> str:
    return next((row["status"] for row in rows if row["status"] != "ok"), "ok")


def _anonymous(detail: str) -> str:
    """One line of an error message, without the paths that would name a user."""
    for folder in (sys.prefix, project_root(), Path.home()):
        detail = detail.replace(f"{folder}/", "…/")
    return " ".join(detail.split())[:300]


def _now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _commit() -> str:
    command = ["git", "describe", "--always", "--dirty", "--abbrev=12", "--exclude=*"]
    try:
        found = subprocess.run(command, cwd=project_root(), capture_output=True, text=True)
    except OSError:
        return "unknown"
    return found.stdout.strip() or "unknown"
