"""The end of an experiment's notebook: what it saved, to plot and to sum up."""

from collections.abc import Mapping

import pandas as pd

from breakeven.data import run_folders
from breakeven.data.root import project_root
from breakeven.report import _evidence, images, markup
from helpers.errors import InputError


class Results:
    """One experiment's saved samples. Making it shows where they came from, and what failed.

    Until the notebook has been run by hand, they are the last build's, or else an archived run's.
    """

    def __init__(self, experiment: str, run_folder: str = run_folders.BY_HAND) -> None:
        by_hand = project_root() / run_folder == project_root() / run_folders.BY_HAND
        folders = run_folders.at_hand() if by_hand else [run_folders.find(run_folder)]
        holding = [each for each in folders if experiment in run_folders.experiments_in(each)]
        if not holding:
            raise InputError(f"{run_folder}: holds no run of {experiment}. Run the cells above.")
        self._experiment, self._folder = experiment, holding[0]
        self._held = run_folders.read(self._folder, experiment)
        self._origin = _evidence.origin_of(run_folders.label(self._folder), self._held)
        self.record = self._held.record
        self._introduce()

    @property
    def samples(self) -> pd.DataFrame:
        """Every successful sample."""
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

    def figure(self, caption: str) -> None:
        """Show the current figure, with its evidence label."""
        labelled = _evidence.captioned(caption, [self._origin])
        markup.show(markup.figure(images.of_current_figure(), caption, labelled))

    def table(self, frame: pd.DataFrame, caption: str, formats: Mapping[str, str] = {}) -> None:
        """Show a table, with its evidence label."""
        frame = frame.reset_index() if any(frame.index.names) else frame
        markup.show(markup.table(frame, _evidence.captioned(caption, [self._origin]), formats))

    def _introduce(self) -> None:
        record, failed = self.record, _evidence.failed_cells(self._held)
        how = "by hand" if record.by_hand else "by a build"
        cells = self._held.samples.cell.nunique()
        settings = markup.table(
            pd.DataFrame(
                {"setting": list(record.settings), "value": map(str, record.settings.values())}
            ),
            "What this run was given.",
        )
        markup.show(
            markup.paragraph(
                f"Run **{self._origin.run}**, made {how} on {record.date[:10]}: {record.evidence} "
                f"on {_evidence.set_up_of(record)}. Cells: {cells}, of which "
                f"{failed.cell.nunique()} failed."
            ),
            markup.folded("Its settings", settings),
        )
        if warning := _evidence.later_failure(self._folder, self._experiment):
            markup.show(markup.paragraph(warning, "warning"))
        if len(failed):
            self.table(failed, "Cells without a usable result.")
