"""What stands for no value, and `--log2`."""

import tracemalloc

import numpy as np
import pytest
from permuting import as_csv, permute, refusal, statistics

from breakeven.readers.designs import Request, read_design

ARMS = {"arm": "0 0 1 1"}
GCT = "#1.3\n2,4,0,2\nid,S1,S2,S3,S4\narm,a,a,b,b\ndose,1,2,4,3\nup,1,-666,7,5\nflat,9,7,8,8\n"


@pytest.fixture
def design(tmp_path):
    def call(table, **options):
        (tmp_path / "t").write_text(table)
        return read_design(tmp_path / "t", Request(group="arm", **options))

    return call


@pytest.mark.parametrize("word", ["Filtered", "n. def.", "N/F", "n.a.", "N.D.", "#N/A", "NaN"])
@pytest.mark.parametrize(("separator", "mark"), [(",", "."), (";", ",")])
def test_an_instruments_word_is_a_gap(design, word, separator, mark):
    table = "arm|up|gone\na|1:5|?\na|?|?\nb|7|?\nb|5|?\n"
    X = design(table.replace("|", separator).replace(":", mark).replace("?", word)).X
    np.testing.assert_array_equal(X.up, [1.5, np.nan, 7, 5])
    assert X.gone.isna().all()


def test_such_a_word_may_be_a_label():
    table = as_csv({"arm": "filtered filtered raw raw", "up": "1 3 7 5"})
    assert statistics(permute(table, "--group", "arm")) == {"up": 4}


def test_a_bound_is_a_gap_only_if_the_user_says_so(design):
    table = as_csv(ARMS | {"up": "1 <LOD -999.0 0"})
    assert 'add --missing "<LOD"' in refusal(permute(table, "--group", "arm"))
    X = design(table, missing=["<lod", "-999", "0"]).X
    np.testing.assert_array_equal(X.up, [1, np.nan, np.nan, np.nan])


def test_a_code_is_no_covariate():
    table = as_csv(ARMS | {"age": "30 -999 41 52", "up": "1 3 7 5"})
    said = refusal(permute(table, "--group", "arm", "--adjust", "age", "--missing", "-999"))
    assert "line 3, column 'age': the covariate is missing ('-999')" in said


def test_only_gct_13_writes_666_for_a_gap(design):
    np.testing.assert_array_equal(design(GCT).X.up, [1, np.nan, 7, 5])
    older = "#1.2\n2,4\nid,about,S1,S2,S3,S4\narm,,a,a,b,b\nup,,1,-666,7,5\n"
    assert design(older).X.up[1] == -666


@pytest.mark.parametrize("role", ["--adjust", "--adjust-categories", "--block"])
def test_666_is_no_annotation(role):
    done = permute(GCT.replace("2,4,3", "-666.0,4,3"), "--group", "arm", role, "dose")
    assert "is missing ('-666.0')" in refusal(done)


def test_666_is_no_group():
    done = permute(GCT.replace("a,a,b,b", "a,a,-666,-666"), "--group", "arm")
    assert "the label is missing ('-666')" in refusal(done)


def test_log2_gives_a_fold_change():
    done = permute(as_csv(ARMS | {"up": "1 4 8 32"}), "--group", "arm", "--log2")
    assert statistics(done) == {"up": 3}
    assert "tested as log2(value), so a difference is a log2 fold change" in done.stderr


def test_a_zero_is_settled_by_the_user(design):
    table = as_csv(ARMS | {"up": "0 1 7 3", "age": "-1 0 8 4"})
    said = refusal(permute(table, "--group", "arm", "--log2", "--ignore", "age"))
    assert "feature 'up' holds 0" in said
    assert "--pseudocount 1" in said
    assert "--missing 0" in said
    counted = design(table, log2=True, pseudocount=1, adjust=["age"])
    assert counted.X.up.tolist() == [0, 1, 3, 2]
    assert counted.covariates.age.tolist() == [-1, 0, 8, 4]
    undetected = design(table, log2=True, missing=["0"], adjust=["age"])
    np.testing.assert_array_equal(undetected.X.up, np.log2([np.nan, 1, 7, 3]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--log2"], "t: feature 'up' holds -0.5, which has no log. Are these already logs?"),
        (["--log2", "--pseudocount", "1"], "already logs?"),
        (["--pseudocount", "1"], "Give --log2 as well"),
        (["--log2", "--pseudocount", "0"], "Give a number above 0"),
        (["--log2", "--pseudocount", "1", "--missing", "0"], "leaves them out. Give one."),
        (["--log2", "--pseudocount", "nan"], "Give a number above 0"),
    ],
)
def test_logs_that_cannot_be_taken_are_refused(options, message):
    table = as_csv(ARMS | {"up": "1 -0.5 7 5"})
    assert message in refusal(permute(table, "--group", "arm", *options))


@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
@pytest.mark.parametrize("features_in_rows", [False, True])
def test_a_matrix_is_converted_outside_memory(tmp_path, dtype, features_in_rows):
    counts = np.random.default_rng(0).integers(0, 900, (40, 200_000)).astype(dtype)
    np.save(tmp_path / "x.npy", np.ascontiguousarray(counts.T) if features_in_rows else counts)
    request = Request(one_sample=True, log2=True, missing=["0"], features_in_rows=features_in_rows)
    tracemalloc.start()
    X = read_design(tmp_path / "x.npy", request).X
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < X.nbytes / 2
    expected = np.log2(np.where(counts[:, ::97] == 0, np.nan, counts[:, ::97]))
    np.testing.assert_allclose(X[:, ::97], expected, rtol=1e-6)
