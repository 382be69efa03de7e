import getpass
import json
import shutil
import socket
from pathlib import Path

import pytest

from breakeven.compendium.shipped import copy_to
from breakeven.data import published, run_folders
from breakeven.readers import timings
from breakeven.report import claims, markup
from breakeven.studies import config
from helpers.errors import InputError

FORMAT_1 = Path(__file__).parents[1] / "formats/run-1"


@pytest.fixture
def project(tmp_path, monkeypatch):
    copy_to(tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new, 1))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seed:", "sead:", r"line \d+: unknown key 'sead'. Did you mean 'seed'"),
        ("protocols: {}", "protocols: {quik: {}}", "Did you mean 'quick'"),
        ("protocols: {}", "protocols: {full: {remot: {}}}", "Did you mean 'remote'"),
        ("protocols: {}", "protocols: {full: {remote: {mode: {}}}}", "Did you mean 'modes'"),
        ("protocols: {}", "protocols: {full: {remote: {modes: {passes: 1}}}}", "passes' is 1"),
        ("workers: []", "workers: [somewhere]", "as the worker prints it"),
        ("workloads: {}", "workloads: {a: {source: 'no.py:A'}}", "no such file"),
        ("workloads: {}", "workloads: {a: {remote: {prices: {other: 1}}}}", "Did you mean 'there'"),
        ("workloads: {}", "workloads: {a: {remote: 5}}", "pairs; the keys are 'speed'"),
        ("workloads: {}", "workloads: {a: {sorce: md5}}", "Did you mean 'source'"),
        ("workloads: {}", "workloads: {a: {gain: 2}}", "Give a 'source'"),
        ("workloads: {}", "workloads: {a: {source: md5, prices: {gpu: 1}}}", "by role"),
        ("workloads: {}", "workloads: {a: {timings: [no.csv]}}", "no such file"),
        ("workloads: {}", "workloads: {../a: {source: md5}}", "letters, digits"),
        ("measure: true", "measure: [", r"line \d+"),
    ],
)
def test_a_bad_setting_is_named_with_its_fix(project, old, new, message):
    edit("config/config.yaml", old, new)
    with pytest.raises(InputError, match=f"config/config.yaml.*{message}"):
        config.load()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("passes: 8", "pases: 8", "Did you mean 'passes'"),
        ("passes: 5", "passes: many", "'quick.modes.passes' is 'many'"),
        ("md5: 65536", "md6: 65536", "Did you mean 'md5'"),
        ("wires:", "wire:", "Did you mean 'wires'"),
    ],
)
def test_so_is_one_in_a_studys_own_file(project, old, new, message):
    edit("notebooks/remote/settings.yaml", old, new)
    with pytest.raises(InputError, match=rf"notebooks/remote/settings.yaml, line \d+: .*{message}"):
        config.load()


def test_every_unknown_key_is_named_in_the_order_of_the_file(project):
    edit("config/config.yaml", "seed:", "sead: 1\nmesure: true\nseed:")
    with pytest.raises(InputError, match=r"unknown key 'sead'.*\n.*unknown key 'mesure'"):
        config.load()


def test_an_experiment_can_take_only_a_key_that_the_config_has(project):
    edit("notebooks/permutation/settings.py", 'takes = ("seed",)', 'takes = ("sead",)')
    with pytest.raises(InputError, match=r"permutation/settings.py: 'takes' names 'sead'.*'seed'"):
        config.load()


def test_the_config_changes_only_the_settings_that_it_names(project):
    before = config.load().experiments()["remote-modes"].model_dump()
    given = "protocols: {quick: {remote: {modes: {sizes: {md5: 9}}}}}"
    edit("config/config.yaml", "protocols: {}", given)
    assert config.load().experiments()["remote-modes"].model_dump() == before | {
        "sizes": {"md5": 9}
    }


def test_a_block_with_every_required_setting_merges_too(project):
    block = "{sweeps: [{nodes: [1]}], run_s: 1, repeats: 2}"
    edit(
        "config/config.yaml",
        "protocols: {}",
        f"protocols: {{quick: {{scaleout: {{scaling: {block}}}}}}}",
    )
    assert config.load().experiments()["scaleout-scaling"].time_scale == 1.5
    edit("config/config.yaml", "format: 2", "")
    assert config.load().experiments()["scaleout-scaling"].time_scale == 1
    edit("config/config.yaml", "seed:", "format: 3\nseed:")
    with pytest.raises(InputError, match="'format' is 3"):
        config.load()


def nine_lines(form):
    lines = [f"k{at}: &k{at} " + form % ", ".join([f"*k{at - 1}"] * 9) for at in range(1, 10)]
    return "\n".join(["k0: &k0 {a: 1}", *lines])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (nine_lines("[%s]").encode(), "limit of 100,000 values"),
        (b"seed: " + b"[" * 50 + b"]" * 50, "limit of 30 levels"),
        (b"seed: " + b"[" * 600 + b"]" * 600, "limit of 30 levels"),
        ("# Größe\nseed: 1".encode("cp1252"), "Save it as UTF-8"),
    ],
    ids=["aliases", "deep", "deeper", "a code page"],
)
def test_yaml_past_a_limit_is_refused(project, content, message):
    Path("config/config.yaml").write_bytes(content)
    with pytest.raises(InputError, match=f"config/config.yaml.*{message}"):
        config.load()


def test_false_from_the_command_line_is_false(project):
    assert config.load({"measure": "false"}).measure is False


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("49300", "4930O", "line 2, column 'best_us'"),
        ("best_us", "best", "best_us"),
        ("v0.85,page,M4 Max,mandel_deep,local,49300,pages\n", "", "443 rows"),
    ],
)
def test_a_damaged_table_is_named(project, old, new, message):
    edit("data/raw/published/remote/timings.csv", old, new)
    with pytest.raises(InputError, match=f"timings.csv.*{message}"):
        published.load("remote")


def test_a_run_of_format_1_opens_whole():
    held = run_folders.read_all(FORMAT_1)["remote-wires"]
    assert (held.record.format, len(held.samples)) == (1, held.record.rows)
    assert held.samples.seconds.gt(0).all()


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("json", '"format": 1', '"format": 2', "written in format 2"),
        ("json", '"threads"', "threads", "line"),
        ("csv", ",ok,", ",fine,", "line 2, column 'status'"),
    ],
)
def test_a_newer_or_damaged_run_is_refused_by_name(project, file, old, new, message):
    shutil.copytree(FORMAT_1, "theirs")
    edit(f"theirs/remote-wires.{file}", old, new)
    with pytest.raises(InputError, match=f"theirs/remote-wires.{file}.*{message}"):
        run_folders.archive(Path("theirs"), "new")
    assert not Path("data/raw/runs/new").exists()


def test_archive_never_overwrites(project, breakeven):
    assert breakeven("archive", FORMAT_1, "mine").returncode == 0
    assert "exists already" in breakeven("archive", FORMAT_1, "mine").stderr


def test_archived_runs_name_no_user_host_or_path():
    records = [
        path.read_text() for folder in run_folders.archived() for path in folder.glob("*.json")
    ]
    words = {word for text in records for word in json.dumps(json.loads(text)).split('"')}
    assert records
    assert not {getpass.getuser(), socket.gethostname()} & words
    assert not [word for word in words if word.startswith("/")]


def test_init_overwrites_nothing(tmp_path, breakeven):
    (tmp_path / "Snakefile").write_text("mine")
    assert "nothing was written" in breakeven("init", tmp_path).stderr
    assert [(x.name, x.read_text()) for x in tmp_path.iterdir()] == [("Snakefile", "mine")]


def test_a_device_may_be_spelt_in_any_case(tmp_path):
    (path := tmp_path / "t.csv").write_text("size,device,seconds\n1,CPU,2\n1,cpu,3\n1,gpu,1\n")
    assert list(timings.read([path]).steps) == ["CPU", "gpu"]


def test_timings_need_two_devices_at_one_size(tmp_path):
    (path := tmp_path / "t.csv").write_text("size;device;seconds\n1;cpu;0,5\n2;gpu;0,1\n")
    with pytest.raises(InputError, match="nothing to compare"):
        timings.read([path])


@pytest.mark.parametrize(
    ("recomputed", "expected"),
    [(112.94, "reproduced"), (112.96, "contradicted"), (float("nan"), "unverifiable")],
)
def test_a_verdict_allows_the_published_rounding(recomputed, expected):
    assert claims.verdict("equals", 112.9, recomputed, claims.rounding("112.9")) == expected


def test_text_cannot_become_markup():
    assert "<script" not in markup.paragraph("**<script>**")


def test_a_hyphen_becomes_a_minus_except_in_code():
    assert markup.inline("-9, by `xz -9`") == "−9, by <code>xz -9</code>"
