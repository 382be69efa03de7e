"""Small files that are easy to misread, each with its command and right values in cases.json."""

import io
import json
from contextlib import redirect_stdout
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from breakeven.commands.cli import app

FOLDER = Path(__file__).parents[1] / "cases"
CASES = json.loads((FOLDER / "cases.json").read_text())


def outcome(case):
    if "command" in case:
        return CliRunner().invoke(app, case["command"])
    with redirect_stdout(io.StringIO()) as printed:
        exec(case["python"], {})
    return SimpleNamespace(exit_code=0, stdout=printed.getvalue(), stderr="")


def check(done, expect):
    if list(expect) in (["output_names"], ["output_names", "why"]):  # it may be refused, or read
        expect = {"exit": done.exit_code and 2, "output_names": expect["output_names"]}
    assert done.exit_code == expect.pop("exit", 0), done.stderr
    assert expect.pop("stderr_has", "") in done.stderr
    assert expect.pop("output_names", "") in done.stdout + done.stderr
    if done.exit_code:
        return
    if done.stdout.startswith("{"):
        check_timings(json.loads(done.stdout), expect)
        return
    table = pd.read_csv(io.StringIO(done.stdout))
    if "event" in table:
        check_counters(table, expect)
    for quantity, value in expect.pop("totals", {}).items():
        assert table.set_index("quantity").value[quantity] == pytest.approx(value)
    for feature, values in expect.pop("features", {}).items():
        found = table.set_index("feature").loc[feature, list(values)].to_numpy(float)
        np.testing.assert_allclose(found, np.array(list(values.values()), float), rtol=1e-6)
    assert len(table) == expect.pop("n_features", len(table))
    assert expect == {}


def check_timings(found, expect):
    rows, baseline = found["rows"], found["baseline"]
    assert baseline == expect.pop("baseline", baseline)
    means = [(row["device"], row["size"], row["seconds"]) for row in rows]
    means += [(baseline, row["size"], row["baseline_s"]) for row in rows]
    for each in expect.pop("mean_s", []):
        assert (each["device"], each["size"], pytest.approx(each["seconds"], rel=1e-5)) in means
    if seconds := expect.pop("some_seconds", None):
        assert pytest.approx(seconds, rel=1e-5) in [row["seconds"] for row in rows]
    if expect.pop("has_costs", False):
        assert all(row["cost"] for row in rows)
    if expect.pop("none_pays", False):
        assert "pays" not in [row["verdict"] for row in rows]
    assert expect.pop("recommendation_has", "") in found["recommendation"]
    assert expect == {}


def check_counters(table, expect):
    def starting(start):
        return table.value[table.event.str.startswith(start)]

    assert table.run.nunique() == expect.pop("runs", 1)
    for event, value in expect.pop("values", {}).items():
        assert table.set_index("event").value[event] == pytest.approx(value, rel=1e-12)
    for start, total in expect.pop("sum_of_events_starting_with", {}).items():
        assert starting(start).sum() == total
    for start, value in expect.pop("some_event_starting_with_has", []):
        assert value in list(starting(start))
    assert not table.event.isin(expect.pop("absent", [])).any()
    assert expect.pop("no_value_equals", None) not in list(table.value)


@pytest.mark.parametrize("case", CASES, ids=[case["file"] for case in CASES])
@pytest.mark.filterwarnings("always")
def test_a_case_gives_its_right_values(case, monkeypatch):
    monkeypatch.chdir(FOLDER)
    done, failures = outcome(case), []
    for expect in (allowed := case["expect"].get("either", [case["expect"]])):
        try:
            check(done, dict(expect))
        except AssertionError as failure:
            failures.append(failure)
    assert len(failures) < len(allowed), failures
