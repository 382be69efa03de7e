import io

import numpy as np
import pandas as pd
import pytest
from scipy.stats import wilcoxon
from statsmodels.stats.multitest import multipletests

from breakeven.advice.forecast import run_features
from breakeven.advice.forecast.fallback import shows_gain
from breakeven.advice.forecast.from_counters import error_factor, leave_each_out
from breakeven.data import published
from breakeven.readers import profiled_runs
from notebooks.crossplatform import analytic
from notebooks.crossplatform.scoring import against_constant, pseudomedian


def planted(seed=0, applications=12):
    """The target's time is the source's times the fourth root of bytes per flop, with 1% noise."""
    rng, count = np.random.default_rng(seed), 4 * applications
    intensity = np.repeat(np.geomspace(0.1, 10, applications), 4)
    old = pd.DataFrame(
        {
            "platform": "old",
            "application": np.repeat([f"code{i}" for i in range(applications)], 4),
            "size": "",
            "cores": [1, 2, 4, 8] * applications,
            "threads": 1,
            "runtime_s": rng.uniform(10, 20, count),
            "flops": 1e9,
            "memory_bytes": 1e9 * intensity,
            "cycles": rng.uniform(1e9, 2e9, count),
        }
    )
    ratio = intensity**0.25 * rng.lognormal(0, 0.01, count)
    return pd.concat([old, old.assign(platform="new", runtime_s=old.runtime_s * ratio)])


def scored(shuffle=None):
    before, after = profiled_runs.paired(profiled_runs.table_of(planted()), "old", "new")
    ratio = after.runtime_s / before.runtime_s
    ratio = (
        ratio if shuffle is None else ratio.sample(frac=1, random_state=shuffle, ignore_index=True)
    )
    rows = leave_each_out(run_features.with_rates(before), ratio, before.application)
    errors = {name: error_factor(rows[name], ratio) for name in ("forecast", "constant")}
    rows = rows.assign(
        family="ours", case="", error=errors["forecast"], constant=errors["constant"]
    )
    return rows, against_constant(rows, ["case"], np.random.default_rng(0)).iloc[0]


def test_a_planted_signal_is_found_and_its_range_covers():
    rows, verdict = scored()
    assert rows.terms.str.contains("log bytes_per_flop").all()
    assert (verdict.verdict, verdict.error < 1.02, verdict.gain.low > 0) == ("better", True, True)
    within = rows[~rows.application.isin(["code0", "code11"])]  # those two are out of range
    assert (within.error <= within.range_factor).mean() >= 0.8


@pytest.mark.parametrize("seed", range(3))
def test_shuffled_targets_beat_no_constant(seed):
    assert scored(seed)[1].verdict != "better"


def test_a_left_out_application_cannot_move_its_own_forecast():
    before, after = profiled_runs.paired(
        profiled_runs.table_of(planted(applications=5)), "old", "new"
    )
    ratio, out = after.runtime_s / before.runtime_s, before.application == "code2"
    first, second = (
        leave_each_out(run_features.with_rates(before), its, before.application).drop(
            columns="ratio"
        )[out]
        for its in (ratio, ratio * np.where(out, 50, 1))
    )
    pd.testing.assert_frame_equal(first, second)


def test_the_pseudomedian_is_the_shift_at_which_wilcoxon_finds_nothing():
    assert pseudomedian([1, 2, 9]) == 3.5  # of 1, 1.5, 2, 5, 5.5 and 9
    values = np.random.default_rng(0).lognormal(size=40)
    assert wilcoxon(values - pseudomedian(values)).pvalue > 0.99


def test_p_values_are_scipys_with_holm_within_each_family():
    rng = np.random.default_rng(1)
    index = pd.MultiIndex.from_product(
        [list("abc"), ["f", "g"], range(20)], names=["case", "family", "application"]
    )
    rows = pd.DataFrame(
        {"error": rng.random(120), "constant": rng.random(120) + 0.15}, index
    ).reset_index()
    table = against_constant(rows, ["case"], rng).xs("g", level="family")
    raw = [
        wilcoxon(x.constant, x.error).pvalue for _, x in rows.query("family == 'g'").groupby("case")
    ]
    assert list(table.holm_p) == pytest.approx(multipletests(raw, method="holm")[1])


def test_the_efficiency_factor_uses_the_peak_clock():
    row = {"cores": 4, "runtime_s": 10, "cycles": 60e9, "peak_ghz": 3}
    assert analytic.efficiency(profiled_runs.table_of([row])).item() == pytest.approx(0.5)


@pytest.fixture
def forecast(breakeven, tmp_path):
    def call(profile, table=None):
        (planted() if table is None else table).to_csv(tmp_path / "runs.csv", index=False)
        pd.DataFrame([profile]).to_csv(tmp_path / "mine.csv", index=False)
        return breakeven("forecast", "mine.csv", "--train", "runs.csv", cwd=tmp_path)

    return call


MINE = {"cores": 2, "runtime_s": 15, "flops": 1e9, "memory_bytes": 4e9, "cycles": 1.5e9}


def test_the_command_forecasts_and_warns_outside_the_training_range(forecast):
    done = forecast(MINE)
    row = pd.read_csv(io.StringIO(done.stdout)).iloc[0]
    assert (row.target, row.in_range, done.stderr) == ("new", True, "")
    assert row.low_s < 15 * 4**0.25 < row.high_s
    assert "bytes_per_flop is 400, outside" in forecast(MINE | {"memory_bytes": 4e11}).stderr


def test_the_command_says_what_is_lacking(forecast):
    assert "too few features" in forecast({"runtime_s": 3, "page_faults": 9}).stderr
    assert "Give at least 3" in forecast(MINE, planted(applications=2)).stderr
    assert "two platforms" in forecast(MINE, planted().query("platform == 'old'")).stderr


def test_a_table_of_runs_may_point_at_profiles(tmp_path):
    (tmp_path / "p.txt").write_text(
        "8,,cycles,9,100.00,,\n2000000000,ns,duration_time,9,100.00,,\n"
    )
    (tmp_path / "runs.csv").write_text(
        "platform,application,cores,peak_ghz,profile\nA,x,4,2.5,p.txt\n"
    )
    row = profiled_runs.read_runs(tmp_path / "runs.csv").iloc[0]
    assert (row.cores, row.cycles, row.runtime_s, row.peak_ghz) == (4, 8, 2, 2.5)


def test_runs_and_columns_that_are_not_used_are_named(forecast):
    table = planted().assign(flopz=5, compiler="gcc", l1_misses=3, instructions=9).iloc[:-1]
    said = forecast(MINE | {"cylces": 4}, table).stderr
    assert "runs on old have none on new" in said
    assert "left out: code11 (cores 8, threads 1)." in said
    assert "runs.csv, line 1: these columns" in said
    assert "are not used: 'compiler'." in said
    assert "flops_per_instruction, flopz." in said
    assert "too few of the source's runs in runs.csv give them: cylces." in said
    assert "mine.csv does not give them for every run: instructions_per_cycle, l1_misses" in said


@pytest.mark.parametrize(
    ("columns", "cells"), [("cores,threads", "8,2"), ("ranks,threads", "4,2"), ("cores", "8")]
)
def test_cores_mean_the_same_in_both_files(tmp_path, columns, cells):
    (path := tmp_path / "runs.csv").write_text(
        f"platform,application,runtime_s,{columns}\nA,x,3,{cells}\n"
    )
    assert profiled_runs.read_runs(path).cores.item() == 8
    assert profiled_runs.read_profile(path).cores.item() == 8


def test_a_rows_ranks_and_suspect_count_beside_its_profile(tmp_path):
    (tmp_path / "p.txt").write_text("8,,cycles,9,100.00,,\n")
    (tmp_path / "runs.csv").write_text(
        "platform,application,ranks,threads,runtime_s,suspect,profile\n"
        "A,x,4,2,3,no,p.txt\nA,y,4,2,3,yes,p.txt\n"
    )
    with pytest.warns(UserWarning, match="1 suspect runs are left out: line 3"):
        (row,) = profiled_runs.read_runs(tmp_path / "runs.csv").itertuples()
    assert (row.cores, row.threads, row.runtime_s, row.cycles) == (8, 2, 3, 8)


def test_a_profiles_rows_from_the_target_or_under_suspicion_are_left_out(breakeven, tmp_path):
    planted().to_csv(tmp_path / "runs.csv", index=False)
    rows = pd.DataFrame([MINE] * 3).assign(platform=["new", "old", "Old"], suspect=[0, 1, 0])
    rows.to_csv(tmp_path / "mine.csv", index=False)
    done = breakeven("forecast", "mine.csv", "--train", "runs.csv", cwd=tmp_path)
    assert list(pd.read_csv(io.StringIO(done.stdout)).run) == [3]
    assert "not from old, and are left out: 1." in done.stderr
    assert "suspect runs are left out: line 3" in done.stderr


def test_a_range_that_missed_its_own_runs_gets_a_warning(forecast):
    assert "too narrow to rely on" in forecast(MINE, planted(applications=3)).stderr


def test_rounding_noise_is_no_gain():
    errors = np.random.default_rng(0).uniform(1, 2, 60)
    rows = pd.DataFrame(
        {"constant": errors, "error": errors * (1 - 1e-15), "application": range(60)}
    )
    assert wilcoxon(rows.constant - rows.error).pvalue < 1e-9
    found = against_constant(rows.assign(family="f", case=""), ["case"]).iloc[0]
    assert (found.verdict, found.p, found.gain.high) == ("cannot tell", 1, 0)


def test_an_error_offers_only_options_that_forecast_has(forecast):
    said = forecast(
        MINE | {"runtime_s": "1,234", "flops": 1, "memory_bytes": 4, "cycles": 1}
    ).stderr
    assert "Save the table with plain numbers" in said
    assert "--" not in said


def test_repeats_that_are_far_apart_are_named_and_close_ones_are_not(forecast):
    table = planted()
    again = table.iloc[[0]]
    close = pd.concat([table, again.assign(runtime_s=1.1 * again.runtime_s)])
    assert "repeats" not in forecast(MINE, close).stderr
    far = pd.concat([table, again.assign(runtime_s=100 * again.runtime_s)])
    said = forecast(MINE, far).stderr
    assert f"far apart: {again.application.item()} on {again.platform.item()}" in said
    assert f"(line 2, {len(far) + 1})" in said


def test_two_commands_in_one_profile_do_not_pass_for_repeats(tmp_path):
    run = " Performance counter stats for './a':\n 8 cycles\n {} seconds time elapsed\n"
    (tmp_path / "p.txt").write_text(run.format(2) + run.format(200))
    (tmp_path / "runs.csv").write_text("platform,application,profile\nA,x,p.txt\n")
    with pytest.warns(UserWarning, match=r"x on A, 2 to 200 s \(line 2\)"):
        profiled_runs.read_runs(tmp_path / "runs.csv")


@pytest.mark.parametrize(("platform", "warned"), [("old", False), ("new", True)])
def test_a_profile_that_the_table_has_under_the_target_gets_a_warning(forecast, platform, warned):
    table = planted()
    run = table[table.platform == platform].iloc[0].drop(["platform", "application"])
    said = forecast(run.to_dict(), table).stderr
    assert ("has the time and the counts of a run on new" in said) == warned


def test_a_further_column_is_a_feature_even_if_it_is_negative(forecast):
    table = planted()
    table = table.assign(Stall_Score=np.log(table.memory_bytes / 1e9), repeat=1)
    table = table.drop(columns=["flops", "memory_bytes", "cycles"])
    done = forecast({"cores": 2, "runtime_s": 15, "stall_score": -1, "repeat": 1}, table)
    row = pd.read_csv(io.StringIO(done.stdout)).iloc[0]
    assert row.features == "stall_score"
    assert row.runtime_s == pytest.approx(15 * np.exp(-1 / 4), rel=0.02)
    assert done.stderr == "note: These further columns are offered as features: stall_score.\n"


def test_without_a_gain_the_forecast_is_the_constant_and_says_so(forecast):
    table = planted(applications=13)
    old = table[table.platform == "old"]
    # The ratio goes up and down from one application to the next, so no line follows it.
    ratio = np.repeat([0.5, 0.4, 0.6] * 4 + [0.5], 4)
    done = forecast(
        MINE, pd.concat([old, old.assign(platform="new", runtime_s=old.runtime_s * ratio)])
    )
    row = pd.read_csv(io.StringIO(done.stdout)).iloc[0]
    assert (row.features, row.runtime_s) == ("none", pytest.approx(7.5))
    assert "the forecast is its constant ratio" in done.stderr


def test_from_a_cpu_to_a_gpu_the_forecast_is_no_worse_than_the_constant():
    runs = profiled_runs.read_runs(published.folder("crossplatform") / "rajaperf.csv")
    cpu, gpu = profiled_runs.paired(runs, "Quartz_core", "Lassen_V100")
    features = run_features.with_rates(cpu)
    rows = leave_each_out(features, gpu.runtime_s / cpu.runtime_s, cpu.application)
    ours, constant = (error_factor(rows[x], rows.ratio).median() for x in ("forecast", "constant"))
    assert "topdown_memory_bound" in run_features.held(features)
    assert ours <= constant == pytest.approx(1.378, abs=5e-4)


@pytest.mark.parametrize(
    ("model", "margin", "shown"),
    [
        ([0.9, 0.8, 0.9, 0.8], 0, True),
        ([0.9, 0.8, 0.9, 0.8], 0.2, False),  # the median falls by 15%
        ([0.5, 0.5, 0.5, 2.0], 0, False),  # a mean gain of 0.125, with a standard error of 0.375
    ],
)
def test_a_gain_must_stand_out_from_its_noise(model, margin, shown):
    assert shows_gain(np.ones(4), np.array(model), np.arange(4), margin) is shown


def test_many_runs_of_one_program_are_one_piece_of_evidence():
    model, programs = np.array([0.5] * 50 + [1.4] * 2), np.array([0] * 50 + [1] * 2)
    assert shows_gain(np.ones(52), model, np.arange(52))
    assert not shows_gain(np.ones(52), model, programs)


def test_the_implied_clock_is_cycles_a_core_over_the_time():
    runs = profiled_runs.table_of([{"cores": 4, "runtime_s": 10, "cycles": 100e9}])
    assert analytic.implied_ghz(runs).item() == 2.5
