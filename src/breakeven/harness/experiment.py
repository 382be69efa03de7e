"""A sweep that survives: limits for each cell, checkpoints, and a retry of failed cells."""

import json
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from types import EllipsisType
from typing import Annotated, Any, NoReturn

import pandas as pd
from pydantic import BeforeValidator

from breakeven.data import run_folders
from breakeven.data.documents import Strict, notebook_values
from breakeven.data.root import from_root, project_root
from breakeven.harness import _cells, _parameters, _provenance, _saving
from breakeven.harness._cells import Measure, Row
from breakeven.harness.child import CallError, Child
from breakeven.studies.fields import Amount, Auto, Count
from helpers.errors import InputError
from helpers.formats.files import write_text
from helpers.system import machine

_latest: dict[str, "Experiment"] = {}  # by name
_BLAS_OVERRIDES = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


class Harness(Strict):
    """What the build adds to a notebook's settings. None of it changes a successful sample."""

    limit_s: Amount | None = None
    limit_gib: Amount | None = None
    experiment: str = ""  # the one that the build expects this notebook to measure
    fingerprint: str = ""  # of the code and settings
    retry: bool = False

    @property
    def in_build(self) -> bool:
        """Only then are checkpoints kept, and finished cells not measured again."""
        return bool(self.fingerprint)


class _Common(Strict):
    run_folder: Annotated[str, BeforeValidator(str)] = run_folders.BY_HAND
    threads: Annotated[Count | None, Auto] = None
    harness: Harness | None = None


def grid(**axes: Sequence[Any]) -> list[Row]:
    """Every combination of the axes' values."""
    for name, values in axes.items():
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise InputError(f"grid: {name!r} is {values!r}. Give a list, such as [{values!r}].")
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def cells_kept(checkpoint: Path) -> int:
    """How many cells an unfinished sweep has saved."""
    if not checkpoint.is_file():
        return 0
    _, rows_by_cell, *_ = json.loads(checkpoint.read_text())
    return len(rows_by_cell)


class Experiment:
    """One notebook's measurement. `name` is <study>-<experiment>.

    Its settings are the fields that the study's settings.py declares, and are then the attributes
    of `self.settings`. Any argument that is not given here is the notebook's variable of that name.
    Measuring happens in a process of its own, on `threads` cores and in the compendium's root.
    """

    def __init__(
        self,
        name: str,
        run_folder: str | EllipsisType = ...,
        threads: int | EllipsisType | None = ...,
        harness: Row | EllipsisType | None = ...,
        **settings: Any,
    ) -> None:
        given = {"run_folder": run_folder, "threads": threads, "harness": harness}
        given = notebook_values(given) | {key: x for key, x in given.items() if x is not ...}
        common = _Common.checked(**given)
        run_folder = common.run_folder
        self.name, self._root = name, project_root()
        self._harness = common.harness or Harness()
        self._parameters = _parameters.Parameters(name, settings, self._harness.experiment)
        self.settings = self._parameters.checked
        self.threads = min(common.threads or sys.maxsize, machine.usable_cores())
        self.cpus = machine.allowed_cpus()[: self.threads]
        self._folder = (self._root / run_folder).resolve()
        if self._folder.is_relative_to(self._root / "data/raw"):
            raise InputError(
                f"The parameters cell: 'run_folder' is {run_folder!r}, but nothing under data/raw "
                "is ever replaced. Name another, and copy the run there with `breakeven archive`."
            )
        self._limit_s = self._harness.limit_s or 600
        self._limit_bytes = (self._harness.limit_gib or 0) * 2**30 or 0.8 * machine.free_bytes()
        self._env: dict[str, str | None] = {}  # of every measuring process
        self._child = self._new_child(self.cpus)
        self._rows: dict[str, list[Row]] = {}  # by cell
        self._swept: Counter[str] = Counter()
        self._retries: list[Row] = []
        self._seen: Row = {}
        self._checkpoint = self._root / run_folders.checkpoint(self._folder, name)
        self._resume()
        self._parameters.name_missing_packages()
        if name in _latest:  # its cell was run again
            _latest[name]._child.close()
        _latest[name] = self

    def once(self, measure: Measure, **cell: Any) -> pd.DataFrame:
        """The rows of `measure(**cell)`, to look at before a sweep. Nothing is recorded."""
        rows, _ = self._measure(measure, cell, 0, None)
        frame = pd.DataFrame(rows)
        return frame if frame.detail.any() else frame.drop(columns="detail")

    def sweep(
        self,
        measure: Measure,
        cells: Sequence[Row],
        *,
        needs_bytes: Callable[..., float] = lambda **_: 0,
        fresh: Mapping[str, str] | None = None,
    ) -> pd.DataFrame:
        """The rows of `measure(**cell)` for each cell; one that fails is a row with a status.

        A cell whose `needs_bytes(**cell)` cannot fit is not tried. `fresh` gives each cell a new
        process, with those environment variables.
        """
        if not cells:
            raise InputError(f"{self.name}: these settings leave no cell to sweep. Widen them.")
        if not self._harness.in_build:
            self._parameters.warn_if_stale()
            self._swept.clear()  # by hand, the same sweep may well be run again
        keys = [_cells.key(cell, self._swept) for cell in cells]
        for number, (key, cell) in enumerate(zip(keys, cells, strict=True), start=1):
            old = self._rows.get(key)
            if not old or not self._harness.in_build or self._due_again(old):
                self._rows[key], seen = self._measure(measure, cell, needs_bytes(**cell), fresh)
                self._seen |= seen
                if old and self._harness.retry:
                    self._note_retry(key, old)
                self._keep()
            kept = " (kept)" if self._rows[key] is old else ""
            print(
                f"{self.name} {number}/{len(cells)} {key}: {_cells.outcome(self._rows[key])}{kept}"
            )
        return self._frame(keys)

    def save(
        self,
        *sweeps: pd.DataFrame,
        evidence: str = "measured",
        accelerator: str | None = None,
        replace: bool = False,
    ) -> None:
        """Write what `sweep` returned, or else every row that was swept, to the run folder.

        By hand, a sweep with failed cells does not replace a better one, unless `replace`.
        """
        self._child.close()
        samples = pd.concat(sweeps, ignore_index=True) if sweeps else self._frame(self._rows)
        last = ["status", "detail", "cell"]
        if not set(last) <= set(samples):
            raise InputError(f"{self.name}: nothing to save. Give save() what sweep() returned.")
        said = _saving.save(
            self._folder,
            self.name,
            samples[[*samples.columns.drop(last), *last]],
            # The build must report the code as it is now, and `retry` needs the failed rows.
            replace=replace or self._harness.in_build,
            evidence=evidence,
            date=_provenance.now(),
            settings=self._parameters.recorded,
            machine=machine.describe(),
            accelerator=accelerator,
            threads=self.threads,
            threads_seen=self._seen,
            versions=_provenance.versions(self._parameters.packages),
            commit=_provenance.commit(),
            fingerprint=self._harness.fingerprint,
            retries=self._retries,
        )
        print(said)

    def gpu(self) -> str | None:
        """The GPU that JAX sees. The process that asked is ended, so that it holds none of it."""
        if not machine.may_have_gpu():
            return None
        try:
            return self.run(machine.gpu_name)
        finally:
            self._child.close()

    def run(self, function: Callable[..., Any], **arguments: Any) -> Any:
        """Call `function` in the measuring process. Nothing is recorded, and a failure raises."""
        return self._child.call(partial(function, **arguments), 600, machine.free_bytes())

    def let_blas_choose(self) -> None:
        """Let OpenBLAS pick its own kernel, in the measuring process alone.

        Some hosts pin an older one, which slows a baseline and so flatters what is set against it.
        Where they must, BREAKEVEN_KEEP_BLAS=1 leaves their choice alone.
        """
        if os.environ.get("BREAKEVEN_KEEP_BLAS", "") in ("", "0"):
            self._env |= dict.fromkeys(_BLAS_OVERRIDES)
            self._child.close()
            self._child = self._new_child(self.cpus)

    def set_aside_cores(self) -> list[int]:
        """Half of the cores, and any GPU, for servers. The measuring process keeps the rest.

        With one core, they share it.
        """
        ours = max(1, len(self.cpus) // 2)
        self._child.close()
        self._child = self._new_child(self.cpus[:ours], {"JAX_PLATFORMS": "cpu"})
        return self.cpus[ours:] or self.cpus

    def watch(self, pid: int) -> None:
        """Hold a server on the cores that were set aside to a cell's limit of memory too."""
        self._child.also_watched.append(pid)

    def take_back_cores(self) -> None:
        self._child.close()
        self._child = self._new_child(self.cpus)

    def __reduce__(self) -> NoReturn:
        raise InputError(
            f"{self.name}: a function that measures is sent to another process, so it cannot use "
            "the experiment itself. Use `settings = experiment.settings`, set outside it."
        )

    def _new_child(self, cpus: Sequence[int], env: Mapping[str, str] = {}) -> Child:
        return Child(cpus, {**self._env, **env}, self._root)

    def _measure(
        self, measure: Measure, cell: Row, needed: float, fresh: Mapping[str, str] | None
    ) -> tuple[list[Row], Row]:
        child = self._child if fresh is None else self._new_child(self.cpus, fresh)
        try:
            if needed > self._limit_bytes:
                raise CallError("cannot_fit", f"needs {needed / 2**30:.3g} GiB")
            call = partial(_cells.observed, measure, cell)
            rows, seen = child.call(call, self._limit_s, self._limit_bytes)
        except CallError as failure:
            rows, seen = [{"status": failure.status, "detail": str(failure)}], {}
        finally:
            if fresh is not None:
                child.close()
        return [_cells.completed(cell, row) for row in rows], seen

    def _frame(self, keys: Iterable[str]) -> pd.DataFrame:
        return pd.DataFrame([row | {"cell": key} for key in keys for row in self._rows[key]])

    def _due_again(self, old: list[Row]) -> bool:
        return self._harness.retry and _cells.status(old) != "ok"

    def _note_retry(self, key: str, old: list[Row]) -> None:
        change = {"cell": key, "old": _cells.status(old), "new": _cells.status(self._rows[key])}
        self._retries.append(change | {"date": _provenance.now(), "limit_s": self._limit_s})

    def _keep(self) -> None:
        if self._harness.in_build:
            state = [self._identity(), self._rows, self._retries, self._seen]
            write_text(self._checkpoint, json.dumps(state, default=_cells.plain))

    def _identity(self) -> list[Any]:
        return [self._harness.fingerprint, self._harness.retry, machine.describe()]

    def _resume(self) -> None:
        if self._harness.retry:
            before = run_folders.read(self._folder, self.name)
            same_machine = before.record.machine.model_dump() == machine.describe()
            if before.record.fingerprint != self._harness.fingerprint or not same_machine:
                raise InputError(
                    f"{from_root(self._folder / self.name)}.json: measured with other code, "
                    "settings or hardware, so its cells cannot be mixed with new ones. Run the "
                    "build first."
                )
            for row in before.samples.to_dict("records"):
                self._rows.setdefault(row.pop("cell"), []).append(row)
            self._retries, self._seen = before.record.retries, before.record.threads_seen
        elif self._harness.in_build and self._checkpoint.is_file():
            identity, *state = json.loads(self._checkpoint.read_text())
            if identity == self._identity():
                self._rows, self._retries, self._seen = state
