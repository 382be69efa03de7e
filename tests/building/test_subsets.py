"""A report shows whichever cells of another run succeeded, and keeps its answer."""

import numpy as np
import pandas as pd
import pytest
from lab import text_of

from breakeven.data import run_folders
from breakeven.data.root import project_root

STUDIES = ["scaleout", "permutation", "remote", "crossplatform", "strongscaling"]


def archived_answer(study):
    """With its key results, as the reference page has them."""
    page = (project_root() / f"reports/reference/{study}.html").read_text()
    answer = page.partition('id="The-answer">')[2].partition("</table>")[0]
    assert 'class="key"' in answer
    return text_of([answer])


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
        if name in (
            f"{study}-{x}" for x in ("policies", "benchmark", "modes", "suite", "backtest")
        ):
            column = {"scaleout": "throughput_per_s", "strongscaling": "error"}.get(
                study, "seconds"
            )
            rows = held.samples.copy()
            rows[column] *= rng.lognormal(0, 3, len(rows))
            run_folders.save(target, name, rows, **held.record.model_dump())


@pytest.mark.parametrize("study", STUDIES)
def test_a_run_that_failed_half_failed_or_was_noisy_leaves_the_answer_alone(new_project, study):
    project = new_project(archive=True)
    reference = project.root / "data/raw/runs/reference"
    spoilt(reference, project.root / "none", study, lambda place: True)
    spoilt(reference, project.root / "even", study, lambda place: place % 2 == 0)
    spoilt(reference, project.root / "odd", study, lambda place: place % 2 == 1)
    scattered(reference, project.root / "noisy", study)
    with project.open(f"{study}/report") as report:
        outputs = report.run_all(run_folders=["none", "even", "odd", "noisy"])
    answer = text_of(outputs[-1:])
    assert archived_answer(study) in answer
    assert "failed in run none, so this answer does not use it" in answer
    assert "over the limit of 1 s" in text_of(outputs)
    assert all(f"Run {run} is not archived" in answer for run in ("even", "odd", "noisy"))
    assert ("Run noisy was noisy" in text_of(outputs)) == (study in ("remote", "crossplatform"))
