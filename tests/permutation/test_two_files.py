"""Covariates and blocks that are in the table, while the groups are in another file."""

import pytest
from permuting import IN_ROWS, JOINED, as_csv, permute, refusal, statistics

IDS = {"tube": "T1 T2 T3 T4 T5 T6"}
ARMS = {"arm": "a a a b b b"}
UP = {"up": "1 2 3 7 5 6"}
AGE = {"age": "30 52 41 47 33 60"}


def backwards(columns):
    return as_csv({title: " ".join(cells.split(" ")[::-1]) for title, cells in columns.items()})


@pytest.fixture(params=[False, True], ids=["samples_in_rows", "features_in_rows"])
def split(request):
    def call(of_table, of_sheet, *options):
        layout = [IN_ROWS] if request.param else []
        table, sheet = as_csv(IDS | of_table | UP, request.param), backwards(IDS | ARMS | of_sheet)
        return permute(table, *JOINED, *layout, *options, sheet=sheet)

    return call


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        (AGE, ("--adjust", "age")),
        ({"batch": "1 2 2 1 1 2"}, ("--adjust-categories", "batch")),
        ({"batch": "1 2 2 1 1 2"}, ("--block", "batch")),
    ],
)
def test_either_file_gives_the_same_test(split, columns, options):
    in_sheet, in_table = split({}, columns, *options), split(columns, {}, *options)
    assert list(statistics(in_table)) == ["up"]
    assert in_table.stdout == in_sheet.stdout == split(columns, columns, *options).stdout
    assert f"{options[1]!r} is from t, " in in_table.stderr


def test_a_cls_file_leaves_the_covariate_to_the_table(split):
    options = (IN_ROWS, "--samples", "s", "--adjust", "age")
    done = permute(as_csv(IDS | AGE | UP, True), *options, sheet="6 2 1\n# a b\na a a b b b\n")
    assert statistics(done) == statistics(split({}, AGE, "--adjust", "age"))


@pytest.mark.parametrize(
    ("name", "ours", "theirs"),
    [("sex", "0 1 1 0 0 1", "f m m f f m"), ("age", "30.0 NA 41 47 33 60", AGE["age"])],
)
def test_a_copy_may_be_written_in_another_way(split, name, ours, theirs):
    done = split({name: ours}, {name: theirs}, "--adjust", name)
    assert list(statistics(done)) == ["up"]


@pytest.mark.parametrize(
    ("role", "ours", "theirs"),
    [
        ("--adjust", "30 52 41 47 33 61", AGE["age"]),
        ("--adjust", "m f f m m f", "f m m f f m"),
        ("--block", "0 1 1 0 1 1", "f m m f f m"),
    ],
)
def test_files_that_disagree_are_refused(split, role, ours, theirs):
    files = {"trait": ours}, {"trait": theirs}
    assert "disagrees with" in refusal(split(*files, role, "trait"))
    assert list(statistics(split(*files, role, "trait", "--ignore", "trait"))) == ["up"]


def test_a_gene_may_share_a_covariates_name(split):
    files = {"TP53": "5.1 6.3 4.4 7.9 6.1 5.5"}, {"TP53": "wt mut mut wt wt mut"}
    assert "--keep TP53" in refusal(split(*files, "--adjust", "TP53"))
    assert list(statistics(split(*files, "--adjust", "TP53", "--keep", "TP53"))) == ["TP53", "up"]


def test_groups_that_disagree_are_refused(split):
    assert "'a' disagrees with 'b' in s, line 4" in refusal(split({"arm": "a a a a b b"}, {}))
