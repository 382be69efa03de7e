"""The promises of the layout: private modules, a build that names no study, and the manual."""

import ast
import json
import re
from pathlib import Path

from breakeven.compendium import shipped

ROOT = Path(__file__).parents[2]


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
            if (
                private
                and name.startswith(("helpers", "breakeven"))
                and not package.startswith(owner)
            ):
                reaches.append((path.name, name))
    assert len(files) > 100
    assert reaches == []


def test_the_strong_scaling_study_imports_only_names_that_the_manual_gives():
    pages = ("studies", "scale", "layout")
    manual = "".join((ROOT / f"docs/{page}.md").read_text() for page in pages)
    files = [*ROOT.glob("notebooks/strongscaling/*.py"), *ROOT.glob("notebooks/strongs*/*.ipynb")]
    ours = {x for path in files for x in imported_by(path) if x.startswith(("breakeven.", "help"))}
    assert len(ours) > 20
    for module, _, name in (each.rpartition(".") for each in ours - {"breakeven.scaling"}):
        assert module in manual
        assert re.search(rf"[`.]{name}\b", manual), name


def test_the_build_names_no_study():
    studies = [path.parent.name for path in ROOT.glob("notebooks/*/settings.py")]
    code = [*ROOT.glob("rules/*"), *ROOT.glob("src/breakeven/[bs]*/*.py"), ROOT / "Snakefile"]
    text = "".join(path.read_text() for path in [*code, ROOT / "src/breakeven/report/report.py"])
    assert len(studies) >= 5
    assert re.findall(rf"""["'/-]({"|".join(studies)}|peers)\b""", text) == []


def test_the_manuals_layout_names_every_folder_of_both_packages():
    manual = (ROOT / "docs/layout.md").read_text()
    shown = set(
        re.findall(r"(?<![\w/<>])(\w+)/", manual.partition("src/breakeven/")[2].split("```")[0])
    )
    folders = [*ROOT.glob("src/*/*/__init__.py"), *ROOT.glob("src/*/advice/*/__init__.py")]
    assert shown - {"src"} == {path.parent.name for path in folders}


def test_the_manual_that_init_writes_is_true_of_its_folder(tmp_path):
    shipped.copy_to(tmp_path)
    for page in [tmp_path / "README.md", *tmp_path.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), (page.name, target)
    for name, content in shipped.contents().items():
        if not name.startswith(("data/", "figures/")):
            of_a_clone = rb"\./run\b|pytest\b(?!-benchmark)|requirements\.lock|\.ci/"
            assert re.findall(of_a_clone, content) == [], name
