"""The one table reader, its limits, and what the commands print."""

import gzip
import os
import re
import resource
import subprocess
import sys
from zipfile import ZipFile

import openpyxl
import pytest

from helpers.errors import InputError
from helpers.formats.tables import read_table

TIMES = "platform,application,runtime_s\n" + "".join(
    f"{machine},p{at},{(at + 1) * speed}\n"
    for at in range(4)
    for machine, speed in (("old", 9), ("new\x1b]0;x\x07", 4))
)
COMMANDS = {
    "compare": ["compare", "t"],
    "permute": ["permute", "t", "--group=a"],
    "forecast": ["forecast", "--timed", "a=1", "--train", "t"],
    "counters": ["counters", "t"],
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_table_is_a_dataframe_that_knows_its_lines(tmp_path):
    (tmp_path / "t").write_text('Title\n\nn;note\n# c\n1;"two\nlines"\n\n 007 ;x\n')
    cells = read_table(tmp_path / "t").cells
    assert cells.to_dict("index") == {
        5: {"n": "1", "note": "two\nlines"},
        8: {"n": "007", "note": "x"},
    }


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1251", ["группа", "контроль", "лечение"]),
        ("cp1251", ["device", "Сервер", "gpu"]),
        ("cp1252", ["device", "Größe", "gpu"]),
        ("cp1252", ["durée (µs)", "témoin", "traité"]),
        ("cp1252", ["time (µs)", "cpu", "gpu"]),
        ("cp1252", ["dose", "à jeun", "€ – 5°"]),
        ("cp1252", ["año", "São Paulo", "Ærø"]),
        ("cp1252", ["device", "hyvää", "gpu"]),
        ("cp1252", ["device", "cpu (côté)", "gpu"]),
        ("utf-8", ["µ", "e\u0301", "→"]),
        ("utf-16", ["группа", "Größe", "对照"]),
    ],
)
def test_names_keep_their_letters_and_a_guess_is_said(tmp_path, recwarn, encoding, names):
    title, *labels = names
    rows = [f"{title};n", *(f"{label};{at}" for at in range(3) for label in labels)]
    (tmp_path / "t").write_bytes("\r\n".join(rows).encode(encoding))
    cells = read_table(tmp_path / "t").cells
    assert [cells.columns[0], *cells.iloc[:2, 0]] == names
    assert any(encoding in str(x.message) for x in recwarn) == ("cp" in encoding)


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("content", "limit"),
    [
        (gzip.compress(b"a,runtime_s\n" + b"1,2\n" * 2_100_000), "(rows|lines)"),
        (gzip.compress(b"a,runtime_s" + b",1" * 1_000_000 + b"\n"), "columns"),
    ],
    ids=["long", "wide"],
)
def test_a_table_past_a_limit_is_refused(breakeven, tmp_path, command, content, limit):
    (tmp_path / "t").write_bytes(content)
    done = breakeven(*COMMANDS[command])
    assert done.returncode == 2
    assert re.search(rf"t: over the limit of [\d,]+ {limit}", done.stderr)


def far_to_the_right(path, rows, value):
    book = openpyxl.Workbook()
    book.active.append(["n", "cpu_s", "gpu_s"])
    for row in range(2, rows):
        book.active.cell(row, 1, 1), book.active.cell(row, 2, 4), book.active.cell(row, 3, 2)
        book.active[f"XFD{row}"] = value
    book.save(path)


@pytest.mark.parametrize("title", ["Host;box1;\n;;\n", "Date;2026-03-01;\nHost;box1;\n"])
def test_a_title_of_two_cells_is_not_the_header_of_three_columns(tmp_path, title):
    (tmp_path / "t").write_text(title + "n;cpu;gpu\n" + "1;2;3\n" * 4)
    assert read_table(tmp_path / "t").header == ["n", "cpu", "gpu"]


def test_a_header_stays_the_header_above_a_row_with_a_note(tmp_path):
    (tmp_path / "t").write_text("id,group,\ns1,a,\ns2,b,odd\n3,a,\ns4,b,\n")
    table = read_table(tmp_path / "t")
    assert (table.header, len(table)) == (["id", "group", ""], 4)


def test_a_first_row_of_missing_values_is_not_the_header(tmp_path):
    (tmp_path / "t").write_text("s1,s2,\ng1,NA,NA\ng2,1,2\ng3,1,2\ng4,3,4\n")
    assert read_table(tmp_path / "t").column(0) == ["g1", "g2", "g3", "g4"]


def test_a_version_does_not_settle_the_decimal_mark_of_runtimes(breakeven, tmp_path):
    rows = [f"p{at};{run};12.4" for at in range(4) for run in ("old;1.250", "new;950")]
    (tmp_path / "t").write_text("\n".join(["application;platform;runtime_s;gcc", *rows]))
    done = breakeven("forecast", "--timed", "old=1200", "--train", tmp_path / "t")
    assert "line 2, column 'runtime_s': '1.250' may hold a decimal mark" in done.stderr


def test_a_formula_is_its_saved_value_and_one_without_is_refused(tmp_path):
    book = openpyxl.Workbook()
    for row in (["a", "b", "c"], [8, "=A2/4", '=""']):
        book.active.append(row)
    book.save(tmp_path / "unsaved")
    with pytest.raises(InputError, match="sheet 'Sheet', cell B2: a formula that was never"):
        read_table(tmp_path / "unsaved")

    with ZipFile(tmp_path / "unsaved") as old, ZipFile(tmp_path / "saved", "w") as new:
        for part in old.namelist():  # as a spreadsheet saves a number, and an empty text
            xml = re.sub(rb"(A2/4</f>)<v ?(/|></v)>", rb"\1<v>2</v>", old.read(part))
            new.writestr(part, xml.replace(b'r="C2"', b'r="C2" t="str"'))
    assert read_table(tmp_path / "saved").grid.tolist() == [["8", "2", ""]]


def test_cells_in_a_workbooks_last_column_are_read_or_refused(breakeven, tmp_path, monkeypatch):
    far_to_the_right(tmp_path / "t", 100, "a note")
    assert "Choose gpu" in breakeven("compare", "t").stdout
    monkeypatch.setattr("helpers.formats.workbooks._MOST_SPANNED", 10**6)
    assert "row 63: over the limit of 1,000,000 cells" in breakeven("compare", "t").stderr


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (TIMES, ["forecast", "--timed", "old=5", "--train", "t"]),
        (TIMES, ["forecast", "--machines", "--train", "t"]),
        ("a,id\x9b,x\x1b[2J\nu,s,1\nu,t,2\nv,w,3\nv,z,5\n", COMMANDS["permute"]),
    ],
)
def test_no_control_character_reaches_the_terminal(breakeven, tmp_path, text, words):
    (tmp_path / "t").write_text(text, encoding="utf-8")
    done = breakeven(*words)
    assert done.returncode == 0
    assert (done.stdout + done.stderr).replace("\n", "").isprintable()


def test_a_short_write_without_a_buffer_is_an_error(tmp_path):
    rows = [["a", *(f"gene{at}" for at in range(500))], *([x, *x * 500] for x in "1122")]
    (tmp_path / "t").write_text("\n".join(map(",".join, rows)))
    program = "from breakeven.commands.cli import app; app()"
    with (tmp_path / "out.csv").open("w") as out:
        done = subprocess.run(
            [sys.executable, "-B", "-c", program, *COMMANDS["permute"]],
            stdout=out,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {"PYTHONUNBUFFERED": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
        )
    assert done.returncode == 1
    assert "error: standard output: File too large" in done.stderr
