"""`breakeven upgrade`, from the folders that `init` wrote in earlier releases."""

import json
import tarfile
from pathlib import Path

import pytest

FORMATS = Path(__file__).parents[1] / "formats"


def contents(root):
    files = [x for x in root.rglob("*") if x.is_file() and ".snakemake" not in x.parts]
    return {x.relative_to(root).as_posix(): x.read_bytes() for x in files}


@pytest.fixture(params=["4915102", "be370d1"])
def old(empty_project, request):
    project = empty_project()
    with tarfile.open(FORMATS / f"init-{request.param}.tar.xz") as archive:
        archive.extractall(project.root, filter="data")
    return project


@pytest.mark.parametrize("old", ["be370d1"], indirect=True)
def test_a_build_in_an_old_folder_says_what_to_run(old):
    said = old.build(fails=True)
    assert "Run `breakeven upgrade` in it." in said
    assert "Traceback" not in said


def test_an_untouched_folder_becomes_what_init_writes_today(old, empty_project):
    fresh = empty_project()
    fresh.breakeven("init", ".")
    fresh.breakeven("upgrade", old.root)
    assert contents(old.root) == contents(fresh.root)
    assert old.breakeven("upgrade") == "This folder is up to date.\n"


def test_settings_data_and_own_files_stay_and_edits_are_set_aside(old):
    is_first = not (old.root / ".breakeven.json").exists()
    live = "scaleout/live.ipynb" if is_first else "scaleout/heat.ipynb"
    settings = "config/config.yaml" if is_first else "notebooks/remote/settings.yaml"
    old.edit("notebooks/remote/report.ipynb", "lends ", "My note. lends ")
    old.edit(f"notebooks/{live}", "A load generator", "My note. A load generator")
    old.edit("config/config.yaml", "protocol: quick", "protocol: smoke")
    old.edit(settings, "wires: {mib: 1,", "wires: {mib: 3,")
    old.edit("data/raw/published/remote/timings.csv", "md5,remote,71449", "md5,remote,1449")
    for own in ("notebooks/mine/notes.txt", "notebooks/remote/namespaces.py", "data/derived/x.csv"):
        (old.root / own).parent.mkdir(exist_ok=True)
        (old.root / own).write_text("mine")
    before = contents(old.root)

    said = old.breakeven("upgrade")
    after = contents(old.root)
    kept = ["config/config.yaml", settings, "data/raw/published/remote/timings.csv"]
    for name in [*kept, "notebooks/mine/notes.txt", "data/derived/x.csv"]:
        assert after[name] == before[name]
    edited = ["remote/namespaces.py", "remote/report.ipynb", live]
    for name in (f"notebooks/{each}" for each in edited):
        assert after[f"set-aside/1/{name}"] == before[name] != after.get(name)
        assert name in said.partition("Set aside")[2]

    old.build("data/derived/runs/smoke/remote-wires.csv")
    record = json.loads(old.read("data/derived/runs/smoke/remote-wires.json"))
    assert record["settings"]["mib"] == 3


def test_a_folder_of_a_later_release_follows_its_own_list(new_project):
    project = new_project()  # its archived runs were deleted
    listed = json.loads(project.read(".breakeven.json"))
    listed["files"]["docs/method.md"] = "as an earlier release wrote it"
    (project.root / ".breakeven.json").write_text(json.dumps(listed))
    project.edit("notebooks/remote/report.ipynb", "lends ", "My note. lends ")
    (project.root / "docs/method.md").unlink()
    assert "Run `breakeven upgrade`" in project.build("--dry-run")
    project.breakeven("upgrade")
    assert "breakeven upgrade" not in project.build("--dry-run")
    assert "My note" in project.read("notebooks/remote/report.ipynb")
    assert (project.root / "docs/method.md").is_file()
    assert (project.root / "data/raw/runs/reference/remote-wires.csv").is_file()  # reports need it


def test_what_is_not_such_a_folder_is_left_alone(old, empty_project):
    assert "not a folder that" in empty_project().breakeven("upgrade", ".", fails=True)
    assert "is a clone" in old.breakeven("upgrade", Path(__file__).parents[2], fails=True)
    (old.root / ".breakeven.json").write_text('{"format": 2}')
    before = contents(old.root)
    assert "written in format 2" in old.breakeven("upgrade", fails=True)
    assert contents(old.root) == before
