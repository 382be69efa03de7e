"""Tables without a header, and headers of numbers."""

import pytest
from permuting import IN_ROWS, JOINED, permute, refusal, statistics

CLS = "4 2 1\n# a b\na a b b\n"


def classed(table, *options):
    return permute(table, IN_ROWS, "--samples", "s", *options, sheet=CLS)


@pytest.mark.parametrize(
    ("table", "first"),
    [
        ("ENSG03\t1\t3\t7\t5\nENSG05\t9\t7\t8\t8\n__no_feature\t5\t6\t7\t9\n", "ENSG03"),
        ("A1BG\t0\t0\t3\t5\nA2M\t9\t7\t8\t8\n__no_feature\t5\t6\t7\t9\n", "A1BG"),
        ("N_unmapped\t5\t6\t7\t9\nA1BG\t1\t3\t7\t5\nA2M\t9\t7\t8\t8\n", "A1BG"),
        ("GENE_A,1,3,7,5,\nGENE_B,9,7,8,8,\n", "GENE_A"),
        ("g1\t1\tg1\t3\tg1\t7\tg1\t5\ng2\t9\tg2\t7\tg2\t8\tg2\t8\n", "g1"),
        ("# counts\ng1\tTP53\t1\t3\t7\t5\ng2\t\t9\t7\t8\t8\n", "g1"),
    ],
)
def test_counts_without_a_header_keep_their_first_gene(table, first):
    done = classed(table)
    found = statistics(done)
    assert (list(found.values()), next(iter(found))) == ([4, 0], first)
    assert "t has no header" in done.stderr


def test_first_rows_with_gaps_are_no_titles():
    assert list(statistics(classed("g1,1,,,\ng2,1,3,7,5\ng3,9,7,8,8\n"))) == ["g1", "g2", "g3"]


def test_a_word_among_the_first_numbers_makes_no_header():
    assert "line 1, column 'column 3': '<LOD'" in refusal(classed("g1,1,<LOD,7,5\ng2,9,7,8,8\n"))


def test_a_line_that_may_be_either_is_settled_by_the_user():
    table = "ACTB,1,3,7,5\nTP53,9,7,8,8\n"
    assert "t, line 1: 'ACTB', '1', '3', '7', and 1 more may be a header" in refusal(classed(table))
    assert statistics(classed(table, "--no-header")) == {"ACTB": 4, "TP53": 0}
    assert statistics(classed(table, "--header")) == {"TP53": 0}


@pytest.mark.parametrize(
    "header",
    ["gene,11,35,72,54", "Gene ID,0,0,1,1", ",11,35,72,54", "11,35,72,54", "analyte,5,6,7,8"],
)
def test_a_header_of_numbers_is_one(header):
    assert statistics(classed(f"{header}\ng1,1,3,7,5\ng2,9,7,8,8\n")) == {"g1": 4, "g2": 0}


def test_options_and_sheets_show_a_header():
    assert statistics(permute("dose,0,0,5,5\nup,1,3,7,5\n", IN_ROWS, "--group", "dose")) == {
        "up": 4
    }
    sheet = "sample,arm\n11,a\n35,a\n72,b\n54,b\n"
    done = permute("analyte,11,35,72,54\nup,1,3,7,5\n", IN_ROWS, *JOINED, sheet=sheet)
    assert statistics(done) == {"up": 4}


@pytest.mark.parametrize("table", ["g1,1,3,7,5\ng2,9,7,8,8\n", "ACTB,1,3,7,5\nTP53,9,7,8,8\n"])
def test_a_sheet_needs_a_header_to_be_joined_to(table):
    sheet = "sample,arm\nS1,a\nS2,a\nS3,b\nS4,b\n"
    assert "header" in refusal(permute(table, IN_ROWS, *JOINED, sheet=sheet))


def test_a_first_sample_is_not_lost_either():
    assert statistics(permute("S1,6\nS2,1\nS3,2\n", "--one-sample")) == {"column 2": 3}
    assert "--no-header" in refusal(permute("6,5\n1,0\n2,1\n", "--one-sample"))
    sheet = "name,arm\nAnn,a\nBo,a\nCy,b\nDee,b\n"
    assert "must be a header" in refusal(
        permute("Ann,6\nBo,1\nCy,2\nDee,4\n", *JOINED, sheet=sheet)
    )
