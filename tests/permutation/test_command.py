import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from typer.testing import CliRunner

from breakeven.commands.cli import app

ROWS = [
    ["id", "arm", "größe", "=1+1"],
    *(
        [i + 1, "ab"[i // 3], x, y]
        for i, (x, y) in enumerate(zip([3.5, 5.5, 0.5, 4.5, 0.5, 1.5], range(6), strict=True))
    ),
]
PLAIN = "".join(",".join(map(str, row)) + "\n" for row in ROWS)
EXPECTED = [["größe", -1, 0.8], ["'=1+1", 3, 0.1]]


def permute(path, *options):
    return CliRunner().invoke(app, ["permute", str(path), *(options or ["--group", "arm"])])


def rows_of(result):
    assert result.exit_code == 0, result.stderr
    table = pd.read_csv(io.StringIO(result.stdout))
    assert list(table) == [
        "feature",
        "statistic",
        "pvalue",
        "pvalue_fwer",
        "pvalue_fdr",
        "difference",
    ]
    return table.round(9)[["feature", "difference", "pvalue"]].to_numpy().tolist()


@pytest.mark.parametrize(
    "content",
    [
        PLAIN.encode(),
        PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
        PLAIN.replace(",", "\t").encode("utf-16"),
        PLAIN.replace(",", ";").replace(".", ",").encode("cp1252"),
        PLAIN.replace(",", " ").encode(),
        ("Trial 7, week 2\n\n" + PLAIN.replace("\n4", "\n,,,\n4") + "\n\n").encode(),
        PLAIN.replace("id,", ",").encode(),
        PLAIN.replace("id,", "").encode(),
    ],
)
def test_tables_as_people_save_them(tmp_path, content):
    (tmp_path / "t.csv").write_bytes(content)
    assert rows_of(permute(tmp_path / "t.csv")) == EXPECTED


def test_a_workbook_with_a_title_and_a_sheet_of_notes(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes", "none"])
    sheet = book.create_sheet("data")
    for row in [["Trial 7"], [], *ROWS]:
        sheet.append(row)
    sheet["D3"].data_type = "s"
    book.save(tmp_path / "t.xlsx")
    assert rows_of(permute(tmp_path / "t.xlsx")) == EXPECTED


def test_features_in_rows(tmp_path):
    text = "".join(",".join(map(str, row)) + "\n" for row in zip(*ROWS, strict=True))
    (path := tmp_path / "t.csv").write_text(text)
    assert rows_of(permute(path, "--group", "arm", "--features-in-rows")) == EXPECTED
    path.write_text(text.replace("5.5", "5.5x"))
    assert "line 3, column '2'" in permute(path, "--group", "arm", "--features-in-rows").stderr


def test_npy_with_a_file_of_labels(tmp_path):
    np.save(tmp_path / "x.npy", [row[2:] for row in ROWS[1:]])
    (tmp_path / "labels.txt").write_text("a\na\na\nb\nb\nb\n")
    result = permute(tmp_path / "x.npy", "--group", str(tmp_path / "labels.txt"))
    assert rows_of(result) == [[0, -1, 0.8], [1, 3, 0.1]]
    # And no progress bar, since this is no terminal.
    assert result.stderr == (
        "Testing 2 features in 6 samples: welch of 'b' (3) minus 'a' (3).\n"
        "There are only 20 permutations, so no p-value is below 0.1.\n"
    )


def test_a_feature_with_too_few_values_has_an_empty_row_and_a_warning(tmp_path):
    (tmp_path / "t.csv").write_text(PLAIN.replace("5.5", "NA").replace("3.5", ""))
    result = permute(tmp_path / "t.csv")
    assert result.stdout.splitlines()[1] == "größe,,,,,"
    assert rows_of(result)[1] == EXPECTED[1]
    assert result.stderr.count("too few values") == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLAIN.replace("arm", "arms"), "line 1: no column 'arm'. Did you mean 'arms'?"),
        (PLAIN.replace("5.5", "5.5 kg"), "line 3, column 'größe': '5.5 kg' is not a number"),
        (PLAIN.replace("5,b", "5,B"), "line 6, column 'arm': a test needs exactly two labels"),
        (PLAIN.replace("5,b", "5,"), "line 6, column 'arm': the label is missing"),
        (PLAIN[:-5], "line 7: 3 cells"),
        ('arm,x\na,"1,234"\nb,"2,345"\n', "Say which with --decimal"),
        ("arm,note\na,x\nb,y\n", "no column of numbers"),
        ("", "no data"),
        ("\0\1\2", "not a text file"),
    ],
)
def test_a_bad_table_is_named_with_its_place(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    result = permute(tmp_path / "t.csv")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "t.csv" in result.stderr
    assert message in result.stderr


def test_a_table_past_the_limit_is_refused(tmp_path):
    with (tmp_path / "t.csv").open("wb") as file:
        file.truncate(2**28 + 1)
    assert "over the limit of 256 MiB" in permute(tmp_path / "t.csv").stderr


def test_an_accent_is_one_label_however_it_is_encoded(tmp_path):
    text = PLAIN.replace(",b,", ",e\u0301,", 1).replace(",b,", ",\u00e9,")
    (tmp_path / "t.csv").write_text(text, encoding="utf-8")
    assert rows_of(permute(tmp_path / "t.csv")) == EXPECTED
