"""No measurement is left out as an id by a guess, and no id is tested unannounced."""

import pytest
from permuting import IN_ROWS, JOINED, as_csv, permute, refusal, statistics

BASE = {"tube": "T1 T2 T3 T4 T5 T6", "arm": "a a a b b b", "up": "1 2 3 7 5 6"}
WHOLE = "10 14 12 52 50 54"


@pytest.fixture(params=[False, True], ids=["samples_in_rows", "features_in_rows"])
def with_column(request):
    def call(name, cells, *options):
        layout = [IN_ROWS] if request.param else []
        table = as_csv(BASE | {name: cells}, request.param)
        return permute(table, "--group", "arm", *layout, *options)

    return call


@pytest.mark.parametrize("name", ["NO", "SID", "index", "PID", "CASE", "MRN", "FID", "donor"])
def test_a_name_with_two_meanings_is_settled_by_the_user(with_column, name):
    said = refusal(with_column(name, WHOLE))
    assert f"add --ignore {name}. To test them, add --keep {name}." in said
    assert statistics(with_column(name, WHOLE, "--ignore", name)) == {"up": 4}
    kept = with_column(name, WHOLE, "--keep", name)
    assert statistics(kept) == {"up": 4, name: 40}
    assert "warning" not in kept.stderr


@pytest.mark.parametrize(
    ("cells", "difference"), [("1.5 2 2.5 3 4 5", 2), ("-1 0 1 3 5 4", 4), ("0 1 0 1 1 0", 1 / 3)]
)
def test_values_that_cannot_be_ids_are_tested(with_column, cells, difference):
    assert statistics(with_column("NO", cells))["NO"] == pytest.approx(difference)


@pytest.mark.parametrize(
    ("name", "cells"),
    [("index", "0 1 2 3 4 5"), ("PID", "7 8 9 10 11 12"), ("S.No", "1 2 3 4 5 6"), ("IID", WHOLE)],
)
def test_plain_ids_are_left_out_and_named(with_column, name, cells):
    done = with_column(name, cells)
    assert statistics(done) == {"up": 4}
    assert f"{name}.\n" in done.stderr


@pytest.mark.parametrize(
    ("name", "cells"), [("sample_id", "1.1 1.2 1.3 2.1 2.2 2.3"), ("NO", "10 <LOD 12 52 50 54")]
)
def test_a_name_at_odds_with_its_values_is_not_passed_over(with_column, name, cells):
    assert f"--keep {name}" in refusal(with_column(name, cells))


def test_keep_settles_numbers_that_rise(with_column):
    assert "as ids do" in with_column("age", "20 31 35 47 50 62").stderr
    assert "as ids do" not in with_column("age", "20 31 35 47 50 62", "--keep", "age").stderr


def test_keep_must_name_something_that_is_not_ignored(with_column):
    assert "Did you mean 'index'?" in refusal(with_column("index", WHOLE, "--keep", "indx"))
    assert "both name" in refusal(with_column("NO", WHOLE, "--keep", "NO", "--ignore", "NO"))


def test_plinks_columns_are_known_beside_iid():
    table = as_csv({"FID": WHOLE, "IID": WHOLE, "PAT": WHOLE} | BASE)
    assert statistics(permute(table, "--group", "arm")) == {"up": 4}


def test_a_join_shows_that_they_are_ids():
    table, sheet = as_csv({"SID": WHOLE, "up": BASE["up"]}), {"SID": WHOLE, "arm": BASE["arm"]}
    assert statistics(permute(table, *JOINED, sheet=as_csv(sheet))) == {"up": 4}


def test_a_gene_deep_among_genes_is_one():
    genes = [(f"g{at}", BASE["up"]) for at in range(120)]
    table = as_csv(BASE | dict([*genes[:60], ("PID", WHOLE), *genes[60:]]), features_in_rows=True)
    assert statistics(permute(table, IN_ROWS, "--group", "arm"))["PID"] == 40


def test_a_gct_file_states_which_rows_are_genes():
    table = "#1.3\n1,6,0,1\n" + as_csv({"id": BASE["tube"], "arm": BASE["arm"], "MRN": WHOLE}, True)
    assert statistics(permute(table, "--group", "arm")) == {"MRN": 40}
