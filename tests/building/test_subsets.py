"""A report works with whichever of its experiments ran, and whichever of their cells."""

import numpy as np
import pandas as pd
import pytest
from lab import text_of

from breakeven.data import run_folders

STUDIES = ["scaleout", "permutation", "remote", "crossplatform"]


def spoilt(source, target, study, fails):
    """A copy of a run in which the cell at each place that `fails` has timed out."""
    for name, held in run_folders.read_all(source).items():
        if name.startswith(study):
            rows, cells = held.samples, list(held.samples.cell.unique())
            lost = rows.cell.isin([cell for place, cell in enumerate(cells) if fails(place)])
            # As in a real run, such a cell is one row, with only its own settings.
            own = [x for x in rows if rows.cell.str.contains(rf"\b{x}=").any()]
            failed = rows[lost].drop_duplicates("cell")[[*own, "cell"]]
            failed = failed.assign(status="timeout", detail="over the limit of 1 s")
            rows = pd.concat([rows[~lost], failed]).dropna(axis=1, how="all")
            run_folders.save(target, name, rows, **held.record.model_dump())


def scattered(source, target, study):
    """A copy of a run with each time and rate off by a factor of about twenty, either way."""
    rng = np.random.default_rng(0)
    for name, held in run_folders.read_all(source).items():
        if name in (f"{study}-{x}" for x in ("policies", "benchmark", "modes")):
            column = "throughput_per_s" if study == "scaleout" else "seconds"
            rows = held.samples.copy()
            rows[column] *= rng.lognormal(0, 3, len(rows))
            run_folders.save(target, name, rows, **held.record.model_dump())


@pytest.mark.parametrize("study", STUDIES)
def test_no_run_a_run_that_failed_one_that_half_failed_and_a_noisy_one(new_project, study):
    project = new_project(archive=True)
    reference = project.root / "data/raw/runs/reference"
    spoilt(reference, project.root / "none", study, lambda place: True)
    spoilt(reference, project.root / "half", study, lambda place: place % 2 == 0)
    with project.open(f"{study}/report") as report:
        assert "Not measured: no run shown here holds" in text_of(report.run_all(run_folders=[]))
        outputs = report.run_all(run_folders=["none"])
        assert "Not measured: every cell failed" in text_of(outputs)
        assert "failed in run none, so this answer does not use it" in text_of(outputs[-1:])
        shown = text_of(report.run_all(run_folders=["half"]))
        if study != "crossplatform":  # whose answer rests on no timing of ours
            scattered(reference, project.root / "noisy", study)
            answer = text_of(report.run_all(run_folders=["noisy"])[-1:])
            assert "noisy was too noisy to tell" in answer
    assert "over the limit of 1 s" in shown
    assert "Run half:" in shown
