"""Which runs a notebook shows, and the label that says where each number came from."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from breakeven.data import run_folders
from breakeven.data.notebooks import anchor_of, heading_of
from breakeven.data.root import from_root
from breakeven.data.run_folders import Measurement, Record
from breakeven.report import markup
from breakeven.words import counted
from helpers.errors import InputError

_VERSION = version("breakeven")


class Origin(NamedTuple):
    evidence: str  # quoted, measured, emulated or modelled
    machine: str
    run: str = ""
    experiment: str = ""  # within its study, so that a label can link to that run of it

    def __str__(self) -> str:
        whence = f"{self.evidence}: {_without_frills(self.machine)}"
        return f"{whence}, run `{self.run}`" if self.run else whence


def _without_frills(machine: str) -> str:
    return re.sub(r"\((R|TM)\)| Processor\b|( CPU)? @ [\d.]+GHz", "", machine)


def origin_of(run: str, held: Measurement, evidence: str | None = None) -> Origin:
    return Origin(evidence or held.record.evidence, set_up_of(held.record), run)


def earlier_release(record: Record) -> str:
    """The release that made a run, such as "0.1", unless that is this one."""
    then, now = (
        ".".join(each.split(".")[:2]) for each in (record.versions.get("breakeven", ""), _VERSION)
    )
    return "" if then == now else then


def set_up_of(record: Record) -> str:
    """The hardware, and the release if its figures may not hold for today's code."""
    release = earlier_release(record)
    return f"{record.hardware()}, with our release {release}" if release else record.hardware()


def machine_in_words(record: Record) -> str:
    """For a sentence, as in "2 threads of an AMD EPYC"."""
    cpu = _without_frills(record.machine.cpu)
    article = "an" if cpu.upper().startswith(tuple("AEIOU")) else "a"
    return f"{counted(record.threads, 'thread')} of {article} {cpu}"


def captioned(
    text: str,
    origins: Sequence[Origin],
    notebooks: Mapping[str, Path] = {},
    csv: Path | None = None,
) -> str:
    """Each experiment's name links to that run on its page. `notebooks` goes by experiment."""
    experiments: dict[Origin, list[str]] = {}
    for origin in origins:
        experiments.setdefault(origin._replace(experiment=""), []).append(origin.experiment)
    labels = "; ".join(
        _label(origin, {name: notebooks[name] for name in names if name in notebooks})
        for origin, names in experiments.items()
    )
    parts = [markup.inline(text), f"<i>({labels})</i>" if labels else ""]
    return " ".join(filter(None, [*parts, markup.link(csv, "CSV") if csv else ""]))


def _label(origin: Origin, notebooks: Mapping[str, Path]) -> str:
    anchor = anchor_of(heading_of(origin.run))
    links = [markup.link(path, name, anchor) for name, path in notebooks.items()]
    label = markup.inline(str(origin))
    return f"{label} of {markup.listed(links)}" if links else label


def edition(folder: Path, pattern: str) -> tuple[Any, ...]:
    """Changes when one of those files is written."""
    return tuple((path, path.stat().st_mtime_ns) for path in sorted(folder.glob(pattern)))


def read(folder: Path, experiment: str) -> Measurement:
    """As it is now. The files are parsed again only if they have changed."""
    return _read(folder, experiment, edition(folder, f"{experiment}.*"))


@lru_cache(maxsize=64)
def _read(folder: Path, experiment: str, _edition: Any) -> Measurement:
    return run_folders.read(folder, experiment)


def named_folders(given: Sequence[str] | str | None) -> dict[str, Path]:
    """By label, the run folders that a notebook's parameter names; for None, those at hand."""
    if given is None:
        folders = run_folders.at_hand()
    else:
        names = [given] if isinstance(given, str | Path) else given
        folders = list(map(run_folders.find, names))
    labelled: dict[str, Path] = {}
    for folder in folders:
        if labelled.setdefault(run_folders.label(folder), folder) != folder:
            raise InputError(f"{from_root(folder)}: another run has this name. Rename one.")
    return labelled


def usable(samples: pd.DataFrame) -> pd.DataFrame:
    return samples[samples.status == "ok"].reset_index(drop=True)


def warm(samples: pd.DataFrame) -> pd.DataFrame:
    """Without repeat 0, which pays for compilation and cold caches."""
    return (
        samples[samples["repeat"] != 0].reset_index(drop=True) if "repeat" in samples else samples
    )


def failed_cells(held: Measurement) -> pd.DataFrame:
    rows = held.samples[held.samples.status != "ok"]
    return rows[["cell", "status", "detail"]].drop_duplicates()


def later_failure(folder: Path, experiment: str) -> str:
    """A warning, if the latest sweep was set aside so as not to replace this one."""
    aside = folder / run_folders.FAILED
    if experiment not in run_folders.experiments_in(aside):
        return ""
    first = failed_cells(run_folders.read(aside, experiment)).iloc[0]
    return (
        f"A later sweep of `{experiment}` had failed cells, so this earlier one is shown. That "
        f"sweep is in `{from_root(aside)}`. It first failed at {first.cell}, with the status "
        f"`{first.status}`: {first.detail}"
    )
