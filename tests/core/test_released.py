"""What each release stored still opens, whole. tests/building/test_upgrade.py upgrades it."""

import json
import shutil
import tarfile
from pathlib import Path

import pandas as pd
import pytest

from breakeven.compendium import shipped
from breakeven.data import run_folders
from breakeven.data.documents import parse
from breakeven.studies import config

FORMATS = Path(__file__).parents[1] / "formats"


@pytest.fixture(scope="module", params=["4915102", "be370d1"])
def released(request, tmp_path_factory):
    """The folder that its `init` wrote, which holds its archived runs."""
    folder = tmp_path_factory.mktemp("released") / request.param
    with tarfile.open(FORMATS / f"init-{request.param}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


def test_every_cell_of_its_runs_opens(released):
    tables = list(released.glob("data/raw/runs/*/*.csv"))
    assert len(tables) > 10
    for path in tables:
        samples = run_folders.read(path.parent, path.stem).samples
        written = pd.read_csv(path, dtype=str, keep_default_na=False)
        assert samples.shape == written.shape
        for name, column in samples.items():
            if column.dtype.kind in "if":
                assert column.dropna().tolist() == [float(x) for x in written[name] if x]
            else:
                assert ["" if pd.isna(x) else str(x) for x in column] == written[name].tolist()


def test_its_config_gives_the_settings_that_it_gave(released, tmp_path, monkeypatch):
    """As the code of be370d1 worked them out. `added` is a block that gives every required one."""
    shipped.copy_to(tmp_path)
    monkeypatch.chdir(tmp_path)
    stored = json.loads((FORMATS / f"settings-{released.name}.json").read_text())
    for name in (
        "config/config.yaml",
        *(x.relative_to(released) for x in released.glob("notebooks/*/settings.yaml")),
    ):
        shutil.copy(released / name, name)
    own = Path("config/config.yaml")
    own.write_text(own.read_text().replace("protocols: {}", stored["added"]))
    for file, expected in stored["settings"].items():
        found = config.load(parse(released / file)).experiments()
        for name, settings in expected.items():  # one that is newer than the config has its default
            now = found[name].model_dump(mode="json")
            if name == "scaleout-sizing":
                kinds = {its["name"]: its["node"] for its in now["services"]}
                assert all(kinds[x].items() >= its.items() for x, its in settings["kinds"].items())
                limits_ms = {its["questions"][0][1] for its in now["services"]}
                assert limits_ms == {max(settings["limits_ms"])}
                assert (now["seconds"], now["run_s"]) == (settings["probe_s"], settings["run_s"])
            elif name == "scaleout-real_model":
                cases = [(x["server"], x["p99_ms"]) for x in now["cases"]]
                assert cases == [(server, settings["p99_ms"]) for server in settings["servers"]]
                assert (now["url"], now["sha256"]) == (settings["url"], settings["sha256"])
            else:
                assert {key: now[key] for key in settings} == settings
