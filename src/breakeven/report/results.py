"""The end of an experiment's notebook: what it saved, to plot and to sum up."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from breakeven.data import run_folders
from breakeven.data.root import project_root
from breakeven.data.run_folders import Record
from breakeven.report import _evidence, _stored, images, markup
from breakeven.words import counted
from helpers.errors import InputError


class Results:
    """One experiment's saved samples. Making it shows where they came from, and what failed.

    Until the notebook has been run by hand, they are the last build's, or else an archived run's.
    They are read when they are asked for, so a plot that is drawn again shows the latest sweep.
    """

    def __init__(self, experiment: str, run_folder: str = run_folders.BY_HAND) -> None:
        self._experiment, self._run_folder = experiment, run_folder
        self._edition: Any = None
        self._refresh()

    @property
    def record(self) -> Record:
        self._refresh()
        return self._held.record

    @property
    def samples(self) -> pd.DataFrame:
        """Every successful sample."""
        self._refresh()
        rows = _evidence.usable(self._held.samples)
        if rows.empty:
            raise InputError(
                f"{self._experiment}: every cell failed, so there is nothing to show. Mend the "
                "cause in the table above, and run the sweep again."
            )
        return rows

    @property
    def warm(self) -> pd.DataFrame:
        """The same without repeat 0, which pays for compilation and cold caches."""
        return _evidence.warm(self.samples)

    def say(self, *paragraphs: str) -> None:
        markup.show(*map(markup.paragraph, filter(None, paragraphs)))

    def figure(self, caption: str, alt: str = "") -> None:
        """Show the current figure, with its evidence label."""
        drawn = images.of_current_figure()
        markup.show(markup.figure(drawn, alt or caption, self._captioned(caption)))

    def table(self, frame: pd.DataFrame, caption: str, formats: Mapping[str, str] = {}) -> None:
        """Show a table, with its evidence label."""
        markup.show(markup.table(_stored.without_index(frame), self._captioned(caption), formats))

    def _captioned(self, caption: str) -> str:
        return _evidence.captioned(caption, [self._origin], csv=self._samples_file())

    def _samples_file(self) -> Path:
        return self._folder / f"{self._experiment}.csv"

    def _refresh(self) -> None:
        by_hand = project_root() / self._run_folder == project_root() / run_folders.BY_HAND
        folders = run_folders.at_hand() if by_hand else [run_folders.find(self._run_folder)]
        holding = [x for x in folders if self._experiment in run_folders.experiments_in(x)]
        if not holding:
            raise InputError(
                f"{self._run_folder}: holds no run of {self._experiment}. Run the cells above."
            )
        self._folder, files = holding[0], f"{self._experiment}.*"
        edition = [_evidence.edition(self._folder / x, files) for x in ("", run_folders.FAILED)]
        if edition != self._edition:
            self._edition, self._held = edition, _evidence.read(self._folder, self._experiment)
            self._origin = _evidence.origin_of(run_folders.label(self._folder), self._held)
            self._introduce()
            self._show_troubles()

    def _introduce(self) -> None:
        record, rows = self._held.record, self._held.samples
        how = "by hand" if record.by_hand else "by a build"
        told = markup.inline(
            f"Run **{self._origin.run}**, made {how} on {record.date[:10]}: {record.evidence} on "
            f"{_evidence.set_up_of(record)}."
        )
        samples = markup.link(self._samples_file(), f"Its {counted(len(rows), 'sample')} (CSV)")
        given = {"setting": list(record.settings), "value": map(str, record.settings.values())}
        settings = markup.table(pd.DataFrame(given), "What this run was given.")
        markup.show(
            f'<p class="origin">{told} {samples}.</p>', markup.folded("Its settings", settings)
        )

    def _show_troubles(self) -> None:
        if later := _evidence.later_failure(self._folder, self._experiment):
            markup.show(markup.warning(later))
        rows, failed = self._held.samples, _evidence.failed_cells(self._held)
        if len(failed):
            self.table(failed, f"Cells without a usable result, of {rows.cell.nunique()} in all.")
        warned = rows.query("status == 'ok' and detail != ''")[["cell", "detail"]]
        if len(warned):
            first = warned.detail.iloc[0].partition(". ")[0].removesuffix(".")
            every = markup.table(warned, "Each warning, as it was stored.")
            told = f"{len(warned)} of {len(rows)} samples came with a warning, such as “{first}”."
            markup.show(markup.warning(told), markup.folded("Every warning", every))
