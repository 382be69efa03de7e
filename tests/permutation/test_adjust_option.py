"""`breakeven permute --adjust`, in every layout that it reads."""

import io

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from breakeven.commands.cli import app
from helpers.permutation import permutation_test

RNG = np.random.default_rng(0)
IDS = pd.Index([f"S{i}" for i in range(18)], name="sample")
TRAITS = pd.DataFrame(
    {
        "arm": list("ab") * 9,
        "age": RNG.normal(50, 9, 18).round(1),
        "sex": list("ffm") * 6,
        "batch": np.arange(18) // 6 + 1,
    },
    IDS,
)
GENES = pd.DataFrame(RNG.normal(size=(18, 3)).round(3), IDS, ["g1", "g2", "g3"])
BOTH = ("--adjust", "age", "--adjust", "sex")
SHEET = ("--samples", "s.csv", "--group", "arm")


@pytest.fixture
def permute(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(table, *options, traits=TRAITS, **saved_as):
        table.to_csv("t.csv")
        traits[::-1].to_csv("s.csv", **saved_as)
        return CliRunner().invoke(app, ["permute", "t.csv", *options])

    return call


def assert_adjusted(done, covariates, rows=slice(None), **options):
    assert done.exit_code == 0, done.stderr
    expected = permutation_test(GENES[rows], TRAITS.arm, covariates=covariates, **options)
    np.testing.assert_allclose(
        pd.read_csv(io.StringIO(done.stdout), index_col=0), expected.to_frame()
    )


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (GENES.join(TRAITS), ("--group", "arm", "--ignore", "batch")),
        (GENES.join(TRAITS).T, ("--group", "arm", "--ignore", "batch", "--features-in-rows")),
        (GENES, SHEET),
        (GENES.join(TRAITS.age), SHEET),
        (GENES.T, (*SHEET, "--features-in-rows")),
    ],
)
def test_covariates_come_from_where_the_groups_do(permute, table, options):
    done = permute(table, *options, *BOTH)
    assert_adjusted(done, TRAITS[["age", "sex"]])
    assert "t of 'b' (9) minus 'a' (9)" in done.stderr
    assert "'sex' (categories: 'f', 'm')" in done.stderr


def test_a_sheet_may_have_its_own_decimal_mark(permute):
    done = permute(GENES, *SHEET, *BOTH, "--decimal", ".", sep=";", decimal=",")
    assert_adjusted(done, TRAITS[["age", "sex"]])


def test_a_matrix_takes_a_file_for_each(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", GENES)
    for name, column in TRAITS.items():
        column.to_csv(name, index=False, header=False)
    done = CliRunner().invoke(app, ["permute", "x.npy", "--group", "arm", *BOTH])
    assert_adjusted(done, TRAITS[["age", "sex"]])


def test_numbered_batches_get_a_warning_unless_they_are_given_as_categories(permute):
    as_amounts = permute(GENES, *SHEET, "--adjust", "batch")
    assert_adjusted(as_amounts, TRAITS.batch.to_numpy())
    assert "'batch' holds 1, 2, 3, which are taken as continuous" in as_amounts.stderr
    coded = permute(GENES, *SHEET, "--adjust-categories", "batch", "--block", "batch")
    assert_adjusted(coded, TRAITS.batch.astype("category"), blocks=TRAITS.batch)
    assert "warning" not in coded.stderr


@pytest.mark.parametrize("unit", [" years", "y", "%"])
def test_a_unit_that_all_values_share_is_passed_over(permute, unit):
    done = permute(GENES, *SHEET, *BOTH, traits=TRAITS.assign(age=TRAITS.age.astype(str) + unit))
    assert_adjusted(done, TRAITS[["age", "sex"]])


def changed(**cells):
    traits = TRAITS.astype(str)
    traits.loc["S16", list(cells)] = list(cells.values())
    return traits


def test_a_sample_that_is_left_out_needs_no_covariate(permute):
    done = permute(GENES, *SHEET, *BOTH, "--compare", "a", "b", traits=changed(arm="c", age=""))
    assert_adjusted(done, TRAITS[["age", "sex"]], rows=IDS != "S16")


def test_categories_that_differ_only_in_case_get_a_warning(permute):
    done = permute(GENES, *SHEET, *BOTH, traits=changed(sex="F"))
    assert "'sex' has 'F', 'f' as different categories" in done.stderr


@pytest.mark.parametrize(
    ("traits", "options", "message"),
    [
        (changed(age=""), BOTH, "s.csv, line 3, column 'age': the covariate is missing"),
        (changed(sex="NA"), BOTH, "s.csv, line 3, column 'sex': the covariate is missing"),
        (changed(age=">89"), BOTH, "s.csv, line 3, column 'age': '>89' is not a number"),
        (changed(age="inf"), BOTH, "s.csv, line 3, column 'age': the covariate is infinite"),
        (changed(age="4,5"), BOTH, "s.csv, line 3, column 'age': '4,5' is not a number"),
        (TRAITS.assign(sex=list("fm") * 9), BOTH, "s.csv: The covariate 'sex' determines the"),
        (TRAITS, ("--adjust", "agee"), "no column 'agee'. Did you mean 'age'?"),
        (TRAITS, ("--adjust", "age,sex"), "For several covariates, repeat --adjust."),
        (TRAITS, ("--adjust", "sample"), "It has 18 categories"),
        (TRAITS, ("--adjust", "arm"), "it holds the groups"),
        (TRAITS, (*BOTH, "--statistic", "welch"), "--statistic welch cannot be adjusted"),
    ],
)
def test_a_bad_covariate_is_named_with_its_place(permute, traits, options, message):
    done = permute(GENES, *SHEET, *options, traits=traits)
    assert (done.exit_code, done.stdout) == (2, "")
    assert message in done.stderr


def test_codes_with_underscores_stay_apart(permute):
    traits = TRAITS.assign(batch=TRAITS.batch.map({1: "1_12", 2: "11_2", 3: "2_1"}))
    done = permute(GENES, *SHEET, "--adjust-categories", "batch", traits=traits)
    assert_adjusted(done, traits.batch)
