"""Tables and their labels as they come from a laboratory."""

import gzip
import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from breakeven.commands.cli import app

VALUES = "S1,1,9\nS2,2,7\nS3,3,8\nS4,7,8\nS5,5,9\nS6,6,7\n"
BY_SAMPLE = "sample,up,flat\n" + VALUES
BY_GENE = "gene,S1,S2,S3,S4,S5,S6\nup,1,2,3,7,5,6\nflat,9,7,8,8,9,7\n"
SHEET = "name,arm\nS6,b\nS1,a\nS5,b\nS2,a\nS4,b\nS3,a\n"
ARMS = "arm," + BY_SAMPLE.replace("\nS", "\na,S", 3).replace("\nS", "\nb,S")
RIGHT = {"up": 4, "flat": 0}
JOINED = ("--samples", "s", "--group", "arm")


@pytest.fixture
def permute(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(table, *options, sheet=SHEET):
        (tmp_path / "t").write_bytes(table if isinstance(table, bytes) else table.encode())
        (tmp_path / "s").write_text(sheet)
        return CliRunner().invoke(app, ["permute", "t", *options])

    return call


def differences(done):
    assert done.exit_code == 0, done.stderr
    return dict(pd.read_csv(io.StringIO(done.stdout), index_col=0).difference.round(9))


def refusal(done):
    assert (done.exit_code, done.stdout) == (2, "")
    return done.stderr


@pytest.mark.parametrize(
    "name",
    ["SubjID", "FID", "IID", "#IID", "patient_no", "Record ID", "eid", "mouseId", "ID", "USUBJID"],
)
def test_an_id_is_left_out_and_named(permute, name):
    done = permute(ARMS.replace("S", "10").replace("sample", name), "--group", "arm")
    assert differences(done) == RIGHT
    assert done.stderr == (
        "Testing 2 features in 6 samples: welch of 'b' (3) minus 'a' (3).\n"
        f"Left out, columns of ids or text: {name}.\n"
        "There are only 20 permutations, so no p-value is below 0.1.\n"
    )


@pytest.mark.parametrize("name", ["BID", "ID1", "lipid", "uric acid", "MID1", "MAT", "cell_number"])
def test_a_name_that_only_looks_like_one_is_tested(permute, name):
    assert differences(permute(ARMS.replace("up", name), "--group", "arm"))[name] == 4


def test_an_id_under_an_unknown_name_gets_a_warning(permute):
    done = permute(ARMS.replace("S", "10").replace("sample", "tag"), "--group", "arm")
    assert "as ids do, are tested in 'tag'" in done.stderr


def test_compare_gives_the_direction_and_names_the_rest(permute):
    table = ARMS + "c,S7,0,0\n,S8,0,0\n"
    done = permute(table, "--group", "arm", "--compare", "b", "a")
    assert differences(done) == {"up": -4, "flat": 0}
    assert "of 'a' (3) minus 'b' (3)" in done.stderr
    assert "samples of other groups: 'c' (1), no label (1)." in done.stderr
    assert "--compare A B" in refusal(permute(ARMS + "c,S7,0,0\n", "--group", "arm"))
    assert "label 'x'" in refusal(permute(table, "--group", "arm", "--compare", "a", "x"))
    slip = permute(table.replace("c,", "B,"), "--group", "arm", "--compare", "a", "b")
    assert "line 8, column 'arm': 'B' is nearly 'b'" in refusal(slip)


def test_compare_takes_numbers_by_their_value(permute):
    table = ARMS.replace("\na,", "\n10,").replace("\nb,", "\n2.0,")
    assert differences(permute(table, "--group", "arm", "--compare", "10", "2")) == RIGHT


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (BY_SAMPLE, ()),
        (BY_GENE, ("--features-in-rows",)),
        (BY_GENE.removeprefix("gene,"), ("--features-in-rows",)),
        pytest.param(gzip.compress(BY_GENE.encode()), ("--features-in-rows",), id="gzipped"),
        (
            "# Program:featureCounts\nGeneid,Chr,Start,Length,S1,S2,S3,S4,S5,S6\n"
            'up,1,"5,6",70,1,2,3,7,5,6\nflat,X,8,90,9,7,8,8,9,7\n',
            ("--features-in-rows",),
        ),
        (
            '"","gene",S1,S2,S3,S4,S5,S6\n"1","up",1,2,3,7,5,6\n"2","flat",9,7,8,8,9,7\n',
            ("--features-in-rows",),
        ),
    ],
)
def test_a_sheet_is_joined_by_id(permute, table, options):
    assert differences(permute(table, *options, *JOINED)) == RIGHT


def test_a_sample_is_not_taken_for_the_features_names(permute):
    table = "S1,S2,S3,S4,S5,S6,gene\n1,2,3,7,5,6,up\n9,7,8,8,9,7,flat\n"
    assert "Put their names first" in refusal(permute(table, "--features-in-rows", *JOINED))


def test_an_aligners_tallies_are_no_genes(permute):
    table = BY_GENE + "__no_feature,900,100,500,300,700,200\nN_unmapped,5,90,40,70,10,30\n"
    done = permute(table, "--features-in-rows", *JOINED)
    assert differences(done) == RIGHT
    assert "belong to no gene: __no_feature, N_unmapped." in done.stderr


def test_row_numbers_in_both_files_are_not_joined_on(permute):
    def numbered(text):
        return "".join(f"{at or ''},{line}\n" for at, line in enumerate(text.splitlines()))

    assert differences(permute(numbered(BY_SAMPLE), *JOINED, sheet=numbered(SHEET))) == RIGHT
    other = numbered(SHEET.replace("S", "T"))
    assert "never matched by position" in refusal(
        permute(numbered(BY_SAMPLE), *JOINED, sheet=other)
    )


def test_a_counter_never_stands_in_for_ids_with_a_slip(permute):
    def counted(text):
        return "".join(f"{at or 'Seq'},{line}\n" for at, line in enumerate(text.splitlines()))

    table = counted(BY_SAMPLE)
    joined = permute(table, *JOINED, "--ignore", "Seq", sheet=counted(SHEET))
    assert differences(joined) == RIGHT
    slip = permute(table, *JOINED, sheet=counted(SHEET.replace("S5", "S5_redo")))
    assert "s lists 'S5_redo'" in refusal(slip)


def test_samples_named_by_numbers_are_not_joined_on_an_order_of_processing(permute):
    table, options = BY_GENE.replace("S", ""), ("--features-in-rows", *JOINED)
    sheet = "order_run,sample,arm\n1,006,b\n2,001,a\n3,005,b\n4,002,a\n5,004,b\n6,003,a\n"
    assert differences(permute(table, *options, sheet=sheet)) == RIGHT
    assert "s lists '055'" in refusal(permute(table, *options, sheet=sheet.replace("005", "055")))
    assert "no sample id" in refusal(permute(table, *options, sheet=sheet.replace(",00", ",T")))


def test_donors_with_several_samples_are_not_the_ids(permute):
    table = "name,donor,up\nS1,p,1\nS2,q,2\nS3,r,3\nS4,p,7\nS5,s,5\nS6,t,6\n"
    sheet = "name,donor,arm\nS6,t,b\nS1,p,a\nS5,s,b\nS2,q,a\nS4,p,b\nS3,r,a\n"
    assert differences(permute(table, *JOINED, sheet=sheet)) == {"up": 4}


def test_two_columns_that_both_could_be_the_ids_are_refused(permute):
    sheet = "name,mate,arm\nS1,S4,a\nS2,S5,a\nS3,S6,a\nS4,S1,b\nS5,S2,b\nS6,S3,b\n"
    assert "matched in two ways" in refusal(permute(BY_SAMPLE, *JOINED, sheet=sheet))


def test_pairing_by_order_is_said_and_needs_one_order(permute):
    in_step = "name,arm\nS1,a\nS4,b\nS2,a\nS5,b\nS3,a\nS6,b\n"
    assert "paired by order" in permute(BY_SAMPLE, *JOINED, "--paired", sheet=in_step).stderr
    assert "gives other pairs" in refusal(permute(BY_SAMPLE, *JOINED, "--paired"))


def test_rs_table_with_spaces_and_decimal_commas(permute):
    rows = [f'"{at}" "{arm}" {at},5\n' for at, arm in enumerate("aabb", start=1)]
    assert differences(permute('"arm" "up"\n' + "".join(rows), "--group", "arm")) == {"up": 2}


def test_a_table_from_cbioportal(permute):
    table = "Hugo_Symbol,Entrez_Gene_Id,S1,S2,S3\nup,700,1,2,3\n,701,4,5,6\n"
    done = permute(table, "--features-in-rows", "--one-sample")
    assert differences(done) == {"up": 2, "line 3": 5}
    assert "describe the features: Entrez_Gene_Id." in done.stderr


def test_numbered_samples_are_joined_and_not_tested(permute):
    table, sheet = BY_SAMPLE.replace("sample", "name").replace("S", "7"), SHEET.replace("S", "7")
    assert differences(permute(table, *JOINED, sheet=sheet)) == RIGHT


def test_a_sheet_gives_the_pairs(permute):
    sheet = "name,arm,pair\nS6,b,x\nS1,a,x\nS5,b,y\nS2,a,y\nS4,b,z\nS3,a,z\n"
    done = permute(
        BY_SAMPLE, *JOINED, "--block", "pair", "--paired", "--statistic", "t", sheet=sheet
    )
    t = pd.read_csv(io.StringIO(done.stdout), index_col=0).statistic
    assert t["up"] == pytest.approx(4 * 3**0.5)  # the differences are 5, 3 and 4
    assert "in 3 pairs, by s, column 'pair'." in done.stderr


@pytest.mark.parametrize(
    ("table", "sheet", "message"),
    [
        (BY_SAMPLE, SHEET.replace("S4", "S04"), "s lists 'S04', which t lacks; and t has 'S4'"),
        (BY_SAMPLE, SHEET + "S1,b\n", "s, line 8, column 'name': 'S1' is listed twice"),
        (BY_SAMPLE + "S1,0,0\n", SHEET, "2 samples have the id 'S1'"),
        (BY_SAMPLE, SHEET.replace("S5,b", "S5,"), "s, line 4, column 'arm': the label is missing"),
        (BY_GENE, SHEET, "add --features-in-rows"),
    ],
)
def test_a_sheet_that_does_not_fit_is_refused(permute, table, sheet, message):
    assert message in refusal(permute(table, *JOINED, sheet=sheet))


def test_samples_that_only_one_file_has_are_named(permute):
    assert "Left out, not in s: S7." in permute(BY_SAMPLE + "S7,0,0\n", *JOINED).stderr
    assert "Left out, in s alone: S7." in permute(BY_SAMPLE, *JOINED, sheet=SHEET + "S7,a\n").stderr


GCT = (
    "#1.2\n2\t6\nNAME\tDescription\tS1\tS2\tS3\tS4\tS5\tS6\n"
    "up\t5\t1\t2\t3\t7\t5\t6\nflat\t6\t9\t7\t8\t8\t9\t7\n"
)


@pytest.mark.parametrize("labels", ["a a a b b b", "0 0 0 1 1 1", "x x x y y y"])
def test_gct_with_cls(permute, labels):
    assert differences(permute(GCT, "--samples", "s", sheet=f"6 2 1\n# a b\n{labels}\n")) == RIGHT


def test_a_cls_that_tools_read_in_two_ways_gets_a_warning(permute):
    done = permute(GCT, "--samples", "s", sheet="6 2 1\n# b a\n1 1 1 0 0 0\n")
    assert differences(done) == RIGHT
    assert "0 is read as 'b'" in done.stderr


SERIES = (
    '!Series_title\t"A, B; and C"\n\n!Sample_taxid_ch1' + '\t"9606"' * 6 + "\n"
    '!Sample_characteristics_ch1' + '\t"age: 5"' * 6 + "\n"
    '!Sample_characteristics_ch1' + '\t"arm: a"' * 3 + '\t"arm: b"' * 3 + "\n"
    "!series_matrix_table_begin\n" + BY_GENE.replace(",", "\t") + "!series_matrix_table_end\n"
)  # fmt: skip


def test_a_series_matrix_is_grouped_by_a_characteristic(permute):
    assert differences(permute(gzip.compress(SERIES.encode()), "--group", "arm")) == RIGHT


def test_a_characteristic_may_move_between_lines(permute):
    moved = SERIES.replace('"age: 5"', '"arm: a"', 1).replace(
        '"arm: a"\t"arm: a"', '""\t"arm: a"', 1
    )
    assert differences(permute(moved, "--group", "arm")) == RIGHT


def test_a_sheet_may_name_a_series_samples_by_their_titles(permute):
    titles = "!Sample_title" + "".join(f'\t"T{i}"' for i in range(1, 7)) + "\n!Sample_taxid"
    series = SERIES.replace("!Sample_taxid", titles)
    assert differences(permute(series, *JOINED, sheet=SHEET.replace("S", "T"))) == RIGHT


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (GCT.rpartition("flat")[0], "line 2: promises 2 rows of 6 samples, but 1 rows"),
        (SERIES[:-30], "the file ends before !series_matrix_table_end"),
        # Named, since gzip writes the time, and every test process must collect the same names.
        pytest.param(gzip.compress(ARMS.encode())[:-9], "damaged gzip", id="gzipped"),
    ],
)
def test_a_file_that_was_cut_short_is_refused(permute, table, message):
    assert message in refusal(permute(table, "--group", "arm"))


def test_the_limit_applies_after_unzipping(permute):
    bomb = gzip.compress(b"1" * 2**20) * 257
    assert "limit of 256 MiB, once unzipped" in refusal(permute(bomb, "--group", "arm"))


def test_annotation_columns_need_no_ignore_where_they_hold_text(permute):
    table = "id,symbol,S1,S2,S3,S4,S5,S6,score\narm,,a,a,a,b,b,b,\n"
    table += "up,U,1,2,3,7,5,6,0.5\nflat,F,9,7,8,8,9,7,0.1\n"
    options = ("--features-in-rows", "--group", "arm")
    assert "column 'score': the label is missing" in refusal(permute(table, *options))
    assert differences(permute(table, *options, "--ignore", "score")) == RIGHT


@pytest.mark.parametrize(
    ("separator", "mark", "odd"),
    [(",", ".", "NA"), ("\t", ".", ""), (";", ",", "1.234,5"), (" ", ".", "−3"), (",", ".", "3e9")],
)
def test_a_large_table_gives_the_numbers_that_a_small_one_would(permute, separator, mark, odd):
    counts = np.random.default_rng(0).integers(0, 900, (8, 40_000)).astype(object)
    cells, value = counts.astype(str).astype(object), {"1.234,5": 1234.5, "−3": -3, "3e9": 3e9}
    cells[7, 5], counts[7, 5] = odd, value.get(odd, np.nan)
    tiny = 12345e-23
    cells[:, 6], counts[:, 6] = ["0"] * 7 + [f"{tiny:.23f}".replace(".", mark)], [0] * 7 + [tiny]
    if odd == "NA":  # so that the first rows are whole numbers, and the last are not
        cells[7, 6] = counts[7, 6] = 0
    rows = [["arm", *(f"g{i}" for i in range(40_000))]]
    rows += [[f'"{arm}"', *map(str, row)] for arm, row in zip("aaaabbbb", cells, strict=True)]
    done = permute("".join(separator.join(row) + "\n" for row in rows), "--group", "arm")
    expected = np.nanmean(counts[4:].astype(float), axis=0) - counts[:4].astype(float).mean(axis=0)
    found = pd.read_csv(io.StringIO(done.stdout)).difference
    np.testing.assert_allclose(found[:7], expected[:7], rtol=1e-9)
    np.testing.assert_allclose(found, expected, atol=1e-6)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the peak from /proc")
def test_a_table_of_100_mb_takes_under_800_mb(tmp_path):
    rng = np.random.default_rng(0)
    lines = ["\t".join(map(str, row)) for row in rng.poisson(2, (500, 1000)).tolist()]
    with (tmp_path / "t").open("w") as file:
        file.write("arm" + "\ta\tb" * 500 + "\n")
        file.writelines(f"g{i}\t{lines[i % 500]}\n" for i in range(50_000))
    assert (tmp_path / "t").stat().st_size > 10**8
    program = (
        "from breakeven.commands.cli import app; app(standalone_mode=False); "
        "print(open('/proc/self/status').read().partition('VmHWM:')[2].split()[0])"
    )
    options = ["--features-in-rows", "--group", "arm", "--resamples", "9", "--backend", "cpu"]
    command = [sys.executable, "-c", program, "permute", tmp_path / "t", *options]
    *rows, peak_kib = subprocess.check_output(command, text=True).splitlines()
    assert len(rows) == 50_001
    assert int(peak_kib) * 1024 < 800e6


def test_real_gene_tables(shared, permute):
    folder = shared / "formats/expression"
    golub = permute(
        (folder / "golub_write_table.txt").read_bytes(), "--group", "class", "--statistic", "welch"
    )
    theirs = pd.read_csv(folder / "golub_maxT_multtest.csv").sort_values("index")
    ours = pd.read_csv(io.StringIO(golub.stdout))
    np.testing.assert_allclose(ours.statistic, theirs.teststat, atol=1e-4)
    assert 80 <= (ours.pvalue_fwer <= 0.05).sum() <= 100

    gct = permute((folder / "phantasus_test.gct").read_bytes(), "--group", "condition")
    assert differences(gct)["1415673_at"] == pytest.approx(376.0325 - 330.96)

    counts = (folder / "pasilla_gene_counts.tsv").read_bytes()
    sheet = (folder / "pasilla_sample_annotation.csv").read_text()
    options = ("--features-in-rows", "--samples", "s", "--group", "condition")
    said = refusal(permute(counts, *options, sheet=sheet))
    assert "'treated1fb'" in said
    assert "'treated1'" in said
    mended = permute(counts, *options, sheet=sheet.replace('fb"', '"'))
    assert differences(mended)["FBgn0000008"] == pytest.approx(399 / 4 - 298 / 3)


@pytest.mark.parametrize(("cells", "tested"), [("0,0,0,1,1,1", {}), ("1,2,3,4,5,9", {"arm": 4})])
def test_the_sheets_labels_are_no_feature_but_a_gene_of_that_name_is(permute, cells, tested):
    done = permute(f"{BY_GENE}arm,{cells}\n", "--features-in-rows", *JOINED)
    assert differences(done) == RIGHT | tested
    assert ("a copy of the sheet's labels: arm." in done.stderr) == (not tested)


def test_a_sheets_sample_column_rules_over_one_that_names_partners(permute):
    sheet = "control_id,sample,arm\nS4,S1,a\nS5,S2,a\nS6,S3,a\nS1,S4,b\nS2,S5,b\nS3,S6,b\n"
    assert differences(permute(BY_GENE, "--features-in-rows", *JOINED, sheet=sheet)) == RIGHT


def test_a_first_column_of_counts_is_not_taken_for_names_without_a_word(permute):
    table = BY_GENE.replace("gene", "S0").replace("up", "100").replace("flat", "90")
    said = permute(table, "--features-in-rows", *JOINED).stderr
    assert "taken for the features' names: S0." in said
