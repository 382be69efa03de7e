"""`--paired` without `--block`."""

import pytest
from permuting import IN_ROWS, JOINED, as_csv, permute, refusal, statistics

TUBES = "T1 T2 T3 T4 T5 T6"
ARMS = "pre pre pre post post post"
# By subject the differences are -1, -2 and -3, whose t is -2√3. By order they are -23, 9 and 8.
LEVELS = "10 20 30 33 11 22"
BY_SUBJECT = pytest.approx({"level": 2 * 3**0.5})
OPTIONS = ("--paired", "--compare", "pre", "post", "--statistic", "t")


@pytest.fixture(params=["columns", "rows", "sheet", "table_beside_sheet"])
def paired(request):
    def call(columns, *options):
        ids, arms, levels = {"tube": TUBES}, {"arm": ARMS}, {"level": LEVELS}
        if request.param in ("columns", "rows"):
            in_rows = request.param == "rows"
            table = as_csv(ids | arms | columns | levels, in_rows)
            layout = [IN_ROWS] if in_rows else []
            return permute(table, "--group", "arm", *layout, *OPTIONS, *options)
        of_sheet, of_table = (columns, {}) if request.param == "sheet" else ({}, columns)
        table, sheet = as_csv(ids | of_table | levels), as_csv(ids | arms | of_sheet)
        return permute(table, *JOINED, *OPTIONS, *options, sheet=sheet)

    return call


@pytest.mark.parametrize(
    ("name", "cells"),
    [("Subject", "P1 P2 P3 P3 p1 P2"), ("PID", "17 4 9 9 17 04"), ("pair", "1 2 3 3 1 2")],
)
def test_subjects_give_the_pairs(paired, name, cells):
    done = paired({name: cells, "lane": "x y z y z x"})
    assert statistics(done) == BY_SUBJECT
    assert "in 3 pairs, by " in done.stderr
    assert repr(name) in done.stderr


@pytest.mark.parametrize(("name", "cells"), [("who", "x y z z x y"), ("twin", "1 2 3 3 1 2")])
def test_a_column_that_may_name_subjects_stops_it(paired, name, cells):
    assert f"add --block {name}." in refusal(paired({name: cells}))
    assert statistics(paired({name: cells}, "--block", name)) == BY_SUBJECT


@pytest.mark.parametrize(
    "columns",
    [
        {"Subject": "P1 P2 P3 P4 P1 P2"},
        {"Subject": "P1 P1 P2 P2 P1 P1"},
        {"Subject": "P1 P2 P3 P3 P1 P2", "ID": "1 2 3 1 2 3"},
    ],
)
def test_subjects_that_make_no_one_set_of_pairs_stop_it(paired, columns):
    assert "would put 'P1' with" in refusal(paired(columns))


@pytest.mark.parametrize("columns", [{}, {"sex": "f f m m f f"}, {"Subject": "1 2 3 4 5 6"}])
def test_order_gives_the_pairs_where_nothing_speaks_against_it(paired, columns):
    done = paired(columns)
    assert statistics(done)["level"] == pytest.approx(2 / (331 / 3) ** 0.5)
    assert "paired by order" in done.stderr


def test_ignoring_the_subjects_does_not_pair_strangers():
    table = as_csv({"Subject": "1 2 3 3 1 2", "arm": ARMS, "level": LEVELS})
    done = permute(table, "--group", "arm", *OPTIONS, "--ignore", "Subject")
    assert statistics(done) == BY_SUBJECT


def test_counts_that_match_by_chance_do_not_stop_it():
    table = as_csv({"arm": ARMS, "level": LEVELS, "count": "9 7 8 8 9 7"})
    assert statistics(permute(table, "--group", "arm", "--paired"))["count"] == 0


def test_numbers_that_match_too_well_for_chance_stop_it():
    ages = "31 45 52 38 60 27 45 31 52 38 60 27"
    table = as_csv({"arm": "a a a a a a b b b b b b", "age": ages})
    assert "add --block age." in refusal(permute(table, "--group", "arm", "--paired"))


def named(names):
    table = as_csv({"gene": names, "arm": ARMS, "level": LEVELS}, features_in_rows=True)
    return permute(table, IN_ROWS, "--group", "arm", *OPTIONS)


def test_names_that_differ_only_by_the_label_give_the_pairs():
    done = named("P1_pre P2_pre P3_pre P3_post P1_post P2_post")
    assert statistics(done) == BY_SUBJECT
    assert "by the names in t, line 1." in done.stderr


@pytest.mark.parametrize(
    "names",
    [
        "1N 2N 3N 3T 1T 2T",
        "P1_v1 P2_v1 P3_v1 P3_v2 P1_v2 P2_v2",
        "P1_pre_S4 P2_pre_S5 P3_pre_S6 P3_post_S7 P1_post_S8 P2_post_S9",
        "P1_pre P2_pre P3_pre P4_post P1_post P2_post",
    ],
)
def test_other_names_that_speak_against_the_order_stop_it(names):
    assert "give it to --block" in refusal(named(names))


def test_a_subject_who_dropped_out_is_named():
    table = as_csv({"patient": "P1 P2 P3 P3 P1", "arm": "pre pre pre post post", "x": "1 2 3 5 8"})
    assert "have no partner: 'P2'." in refusal(permute(table, "--group", "arm", *OPTIONS))
