"""The ledger's column for our own run, from made-up runs of the talk's method."""

from pathlib import Path

import pandas as pd
import pytest
from lab import end_kernels, opened

from breakeven import published
from breakeven.compendium.shipped import copy_to
from breakeven.data import run_folders
from breakeven.report.claims import Ledger

from rerun import DEVICE, HOST, OF_THEIR_RECORDS, SHAPE, Rerun

TABLES = published("permutation")
RECORD = run_folders.read(Path("data/raw/runs/reference"), "permutation-map").record
ON_A_CARD = RECORD.model_copy(update={"accelerator": "Made-up card"})
JITTER = {1: 0.99, 2: 1.0, 3: 1.01}  # by repeat


def like_the_talk():
    """With its gains and its share for the product. On the card, half of a call is the survey."""
    rows = [{"part": "check", "path": DEVICE, "pvalue_gap": 0.0}]
    for cell in TABLES["grid"].to_dict("records"):
        shape = {name: cell[name] for name in SHAPE}
        if cell["status"] != "ok":
            rows.append(shape | {"part": "fit", "path": DEVICE, "status": "out_of_memory"})
            continue
        for repeat, jitter in JITTER.items():
            each = shape | {"part": "grid", "repeat": repeat, "survey_s": 1}
            rows.append(each | {"path": HOST, "seconds": cell["speedup"] * jitter})
            rows.append(each | {"path": DEVICE, "seconds": 2, "kernel_s": 0.19 * jitter})
    for cell in TABLES["batches"].to_dict("records"):
        each = {name: cell[name] for name in [*SHAPE, "batch"]} | {"part": "batches"}
        for repeat, jitter in JITTER.items():
            times = {"survey_s": 0, "seconds": jitter / cell["batch"]}
            rows.append(each | times | {"path": DEVICE, "repeat": repeat})
    return pd.DataFrame(rows).fillna({"status": "ok"}).assign(detail="", cell="made up")


def outcomes(samples):
    claims = Ledger("permutation", TABLES["claims"])
    claims.beyond_a_rerun(*OF_THEIR_RECORDS)
    Rerun(run_folders.Measurement(samples, ON_A_CARD), TABLES).answer(claims)
    return claims.frame().set_index("id").replication


def test_the_talks_own_results_hold_and_leave_no_claim_waiting():
    assert outcomes(like_the_talk()).value_counts().to_dict() == {"holds": 13, "not applicable": 9}


def test_a_slower_host_moves_the_gains_but_not_the_best_size():
    samples = like_the_talk()
    samples.loc[samples.path == HOST, "seconds"] *= 2
    found = outcomes(samples)
    differing = {"best-speedup", "break-even-r", "decomposition-cpu-wins"}
    assert set(found.index[found == "differs"]) == differing


def test_a_size_that_was_not_timed_can_leave_a_claim_open_but_never_confirms_it():
    found = outcomes(like_the_talk().query("not (p == 10000 and resamples == 1000)"))
    assert set(found[["break-even-r", "best-p", "best-r"]]) == {"cannot tell"}
    assert (found["break-even-p"], found["product-share-small"]) == ("holds", "not run")


@pytest.mark.parametrize(
    ("change", "outcome"),
    [({"status": "ok"}, "differs"), ({"status": "timeout"}, "not run"), ({"path": ""}, "not run")],
)
def test_only_the_cards_own_memory_counts(change, outcome):
    samples = like_the_talk()
    samples.loc[samples.part == "fit", list(change)] = list(change.values())
    assert outcomes(samples)["out-of-memory"] == outcome


def test_a_wrong_result_and_a_missed_tolerance_differ():
    samples = like_the_talk()
    samples.loc[0, "pvalue_gap"] = 1 / 129
    samples.loc[samples.batch == 128, "status"] = "wrong_answer"
    assert set(outcomes(samples)[["checks-failed", "checks-tolerance"]]) == {"differs"}


def test_other_sizes_answer_no_claim_of_speed():
    found = outcomes(like_the_talk().assign(n=64))
    assert set(found.index[found == "holds"]) == {"checks-failed", "checks-tolerance"}


def test_the_report_takes_them_only_from_a_run_with_a_gpu(tmp_path):
    copy_to(tmp_path)
    slower = like_the_talk().eval("kernel_s = 2 * kernel_s")
    for run, samples, record in [("cpu", slower, RECORD), ("card", like_the_talk(), ON_A_CARD)]:
        about = record.model_dump(exclude={"format", "columns", "rows"})
        run_folders.save(tmp_path / run, "permutation-talk", samples, **about)
    with opened(tmp_path / "notebooks/permutation/report.ipynb") as report:
        report.run_all(run_folders=["cpu", "card"])
    end_kernels()
    claims = pd.read_csv(tmp_path / "data/derived/scratch/tables/permutation/claims.csv")
    assert claims.replication.value_counts().to_dict() == {"holds": 13, "not applicable": 9}
    notes = claims.replication_note.dropna()
    assert notes.str.contains("another card and host: Made-up card with").all()
