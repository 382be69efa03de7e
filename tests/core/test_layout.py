"""The promises of the layout: private modules, old names, and what is measured again."""

import ast
import json
import re
import shutil
import subprocess
import sys
import tarfile
from importlib import import_module
from pathlib import Path

import pytest

from breakeven.build import sources
from breakeven.compendium import shipped
from breakeven.data.documents import parse
from breakeven.harness.child import Child
from breakeven.studies import config
from helpers.system.machine import allowed_cpus

ROOT = Path(__file__).parents[2]
RELEASED = json.loads((ROOT / "tests/formats/modules-4915102.json").read_text())


def imported_by(path):
    texts = [path.read_text()]
    if path.suffix == ".ipynb":
        cells = json.loads(texts[0])["cells"]
        texts = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    for node in (node for text in texts for node in ast.walk(ast.parse(text))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_no_package_or_notebook_imports_what_another_keeps_private():
    files = [*ROOT.glob("src/**/*.py"), *ROOT.glob("notebooks/**/*.py")]
    reaches = []
    for path in [*files, *ROOT.glob("notebooks/[!.]*/*.ipynb"), ROOT / "notebooks/index.ipynb"]:
        package = ".".join(path.parent.relative_to(ROOT).parts[1:])
        for name in imported_by(path):
            owner, private, _ = name.partition("._")
            if private and name.startswith(("helpers", "breakeven")) and owner != package:
                reaches.append((path.name, name))
    assert len(files) > 100
    assert reaches == []


def test_the_build_names_no_study():
    studies = [path.parent.name for path in ROOT.glob("notebooks/*/settings.py")]
    code = [*ROOT.glob("rules/*"), *ROOT.glob("src/breakeven/[bs]*/*.py"), ROOT / "Snakefile"]
    text = "".join(path.read_text() for path in [*code, ROOT / "src/breakeven/report/report.py"])
    assert len(studies) >= 5
    assert re.findall(rf"""["'/-]({"|".join(studies)}|peers)\b""", text) == []


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_module_keeps_its_name_and_its_public_names(name):
    module = import_module(name)
    assert [each for each in RELEASED[name] if not hasattr(module, each)] == []


def test_an_old_name_is_the_same_module_and_can_still_be_run():
    assert import_module("helpers.stats") is import_module("breakeven.stats")
    command = [sys.executable, "-m", "helpers.workflow.execute", "--help"]
    assert "papermill" in subprocess.check_output(command, text=True)


def test_a_module_that_moved_into_a_study_still_works_in_the_measuring_process():
    problem = import_module("helpers.permutation.trial").problem
    child = Child(allowed_cpus())
    try:
        assert child.call(lambda: problem(4, 3, 1, 0).X.shape, 120, 2**32) == (4, 3)
    finally:
        child.close()


def test_the_config_files_of_the_first_release_still_mean_the_same(tmp_path, monkeypatch):
    shipped.copy_to(tmp_path)
    monkeypatch.chdir(tmp_path)
    with tarfile.open(ROOT / "tests/formats/init-4915102.tar.xz") as archive:
        archive.extractall("old", filter="data")
    shutil.copy("old/config/config.yaml", "config")
    own = Path("config/config.yaml")
    own.write_text(own.read_text().replace("mandelbrot: 786432, md5: 2097152, ", ""))
    settings = config.load(parse(Path("old/config/reference.yaml"))).experiments()
    assert (list(settings["remote-modes"].sizes), settings["remote-modes"].passes) == (
        ["mandel_deep", "saxpy"],
        16,
    )
    on_gpu = config.load(parse(Path("old/config/gpu.yaml"))).experiments()
    assert on_gpu["permutation-map"].resamples == [1000, 3000, 9000]


@pytest.mark.parametrize(
    ("file", "added", "measured_again"),
    [
        ("helpers/formats/tables.py", "CHANGED = 1", set()),
        ("helpers/counters/_perf.py", "CHANGED = 1", set()),
        ("breakeven/data/schema.py", "CHANGED = 1", set()),
        ("breakeven/report/results.py", "CHANGED = 1", set()),
        ("notebooks/crossplatform/scoring.py", "CHANGED = 1", set()),
        ("helpers/permutation/_screen.py", "# a comment", set()),
        (  # it is also a built-in workload, which the others can be told to load
            "helpers/permutation/_screen.py",
            "CHANGED = 1",
            {"permutation/map", "remote/wires", "crossplatform/suite"},
        ),
        ("notebooks/permutation/rig.py", "CHANGED = 1", {"permutation/map"}),
        ("helpers/placement/worker.py", "CHANGED = 1", {"remote/wires"}),
        (
            "breakeven/harness/timing.py",
            "CHANGED = 1",
            {"permutation/map", "remote/wires", "crossplatform/suite"},
        ),
    ],
)
def test_only_code_that_is_measured_measures_again(
    tmp_path, monkeypatch, file, added, measured_again
):
    shipped.copy_to(tmp_path)
    monkeypatch.chdir(tmp_path)
    for package in ("breakeven", "helpers"):
        shutil.copytree(ROOT / "src" / package, package, ignore=shutil.ignore_patterns("__py*"))
        monkeypatch.setitem(sources._PACKAGES, package, tmp_path / package)

    def digests():
        names = ("permutation/map", "remote/wires", "crossplatform/suite")
        return {(name, sources.measured_digest(f"notebooks/{name}.ipynb")) for name in names}

    before = digests()
    Path(file).write_text(f"{Path(file).read_text()}\n{added}\n")
    assert {name for name, _ in digests() - before} == measured_again


def test_the_manual_that_init_writes_is_true_of_its_folder(tmp_path):
    shipped.copy_to(tmp_path)
    for page in [tmp_path / "README.md", *tmp_path.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), (page.name, target)
    for name, content in shipped.contents().items():
        if not name.startswith(("data/", "figures/")):
            of_a_clone = rb"\./run\b|pytest\b(?!-benchmark)|requirements\.lock|\.ci/"
            assert re.findall(of_a_clone, content) == [], name
