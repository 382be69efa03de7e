"""One run on a card, made in calls that each end by a deadline.

Snakemake knows which experiments are finished, and each sweep's checkpoint which cells. So this
keeps no state: it asks for the experiments one at a time, and kills the build when the time is up.
"""

import re
import subprocess
import time
from contextlib import suppress
from datetime import date
from itertools import chain, count
from pathlib import Path

from breakeven.data import documents, run_folders
from breakeven.data.root import project_root, typed
from breakeven.harness.child import CallError, Child
from breakeven.harness.experiment import cells_kept
from breakeven.studies import config
from breakeven.words import counted
from helpers.errors import InputError
from helpers.system import machine, processes

CONFIG = "config/gpu.yaml"
_CLOSING_S = 10  # beyond the deadline, for a job that has only its bookkeeping left


def card_name() -> str | None:
    """Asked in another process, so that this one holds none of the card's memory."""
    if not machine.may_have_gpu():
        return None
    child = Child(machine.allowed_cpus())
    try:
        return child.call(machine.gpu_name, 120, machine.free_bytes())
    except CallError as error:
        raise InputError(f"JAX could not open the GPU: {error}") from None
    finally:
        child.close()


class GpuRun:
    """Each kind of card has a run folder of its own, so that no run mixes two."""

    def __init__(self, limit_s: float, smoke: bool) -> None:
        self._deadline = time.monotonic() + limit_s
        self._root, self._smoke = project_root(), smoke
        self._experiments = _listed_in(self._root / CONFIG)
        self._card = card_name()
        if not (self._card or smoke):
            install = typed('pip install "jax[cuda12]"')
            raise InputError(
                f"JAX sees no GPU here, so nothing was measured. With a card, run `{install}`. To "
                "check this command on the CPU, add --smoke."
            )
        words = re.findall(r"[a-z0-9]+", (self._card or "cpu").lower())
        self._device = "-".join(word for word in words if word != "nvidia")
        protocol = "smoke" if smoke else "full"
        self._name = f"{protocol}-{self._device}"
        self._folder = Path(run_folders.BUILT, self._name)
        self._options = ["--configfile", CONFIG, "--config", f"protocol={protocol}"]
        self._options += [f"run={self._name}", "measure=true"]

    def opening(self) -> str:
        device = self._card or "the CPU, with no GPU"
        return f"Measuring on {device}, into {self._folder}."

    def measure(self) -> list[str]:
        """Returns the experiments that are left."""
        for place, experiment in enumerate(self._experiments):
            try:
                is_done = time.monotonic() < self._deadline and self._build(experiment)
            except KeyboardInterrupt:
                is_done = False
            if not is_done:
                return self._experiments[place:]
            print(f"{experiment}: finished.", flush=True)
        return []

    def unfinished(self, left: list[str]) -> str:
        lines = [f"Stopped, with {len(left)} of {len(self._experiments)} experiments left:"]
        for experiment in left:
            kept = cells_kept(self._checkpoint(experiment))
            saved = f" ({counted(kept, 'cell')} saved)" if kept else ""
            lines.append(f"  {experiment}{saved}")
        lines.append("The same command goes on from there. If it gets no further, raise --minutes.")
        return "\n".join(lines)

    def finished(self) -> str:
        lines = []
        for experiment in self._experiments:
            samples = run_folders.read(self._root / self._folder, experiment).samples
            if failed := samples.cell[samples.status != "ok"].nunique():
                lines.append(f"{experiment}: {counted(failed, 'cell')} failed, as its rows record.")
        if lines:
            cores = f"--cores {machine.usable_cores()}"
            retry = typed(f"snakemake retry {cores} {' '.join(self._options)}")
            lines.append(f"To try those again: {retry}")
        if self._smoke:
            lines.append("This was only the check, at sizes too small for its times to count.")
        lines.append("Nothing is left. To archive the run:")
        lines.append(typed(f"breakeven archive {self._name} {self._free_name()}"))
        return "\n".join(lines)

    def _build(self, experiment: str) -> bool:
        """Whether it finished in time."""
        samples = self._folder / f"{experiment}.csv"
        cpus = machine.allowed_cpus()[: machine.usable_cores()]
        words = [str(samples), "--cores", str(len(cpus)), "--quiet", "rules", "progress", "host"]
        # In a session of its own, Ctrl-C reaches only us, and no cell records it as a failure.
        build = processes.start(
            "snakemake", *words, *self._options, cpus=cpus, cwd=self._root, start_new_session=True
        )
        try:
            with suppress(subprocess.TimeoutExpired):
                build.wait(self._deadline - time.monotonic())
            # Killed between its checkpoint's end and Snakemake's record, it would start afresh.
            if (self._root / samples).exists() and not self._checkpoint(experiment).exists():
                with suppress(subprocess.TimeoutExpired):
                    build.wait(_CLOSING_S)
            status = build.poll()
        finally:
            processes.stop(build)
        if status:
            raise InputError(
                f"The build of {experiment} stopped, for the reason above. Once that is mended, "
                "the same command goes on."
            )
        return status == 0

    def _checkpoint(self, experiment: str) -> Path:
        return self._root / run_folders.checkpoint(self._folder, experiment)

    def _free_name(self) -> str:
        """The card's, with the date if an archived run has that already."""
        name = self._name if self._smoke else self._device
        dated = f"{name}-{date.today()}"
        names = chain([name, dated], (f"{dated}-{number}" for number in count(2)))
        return next(x for x in names if not (self._root / run_folders.ARCHIVE / x).exists())


def _listed_in(path: Path) -> list[str]:
    """The experiments that have a block under the protocol `full`, in the file's order."""
    document = documents.parse(path)
    config.load(document)  # only to check it
    studies = document.get("protocols", {}).get("full", {})
    names = [f"{study}-{name}" for study, experiments in studies.items() for name in experiments]
    if not names:
        raise InputError(f"{CONFIG}: names no experiment. List them under 'protocols.full'.")
    return names
