"""The compendium's own files, which a wheel carries so that `breakeven init` can write them."""

import shutil
from pathlib import Path

from helpers.errors import InputError
from helpers.workflow.sources import package_folder

# pyproject.toml puts the same into the wheel.
PARTS = (
    *("Snakefile", "README.md", ".gitignore", "config", "rules", "profiles", "notebooks"),
    *("examples", "docs", "data/raw/published", "data/raw/runs", "figures/reference"),
)


def copy_to(folder: Path) -> int:
    """All of them, or none if any is there already."""
    packed = package_folder() / "_compendium"
    root = packed if packed.is_dir() else package_folder().parents[1]
    found = [path for part in PARTS for path in (root / part, *(root / part).rglob("*"))]
    files = [path.relative_to(root) for path in found if path.is_file()]
    files = [x for x in files if not {"__pycache__", ".ipynb_checkpoints"} & set(x.parts)]
    for target in (folder / file for file in files):
        blocking = [each for each in target.parents if each.exists() and not each.is_dir()]
        if blocking or target.exists() or target.is_symlink():
            there = [*blocking, target][0]
            raise InputError(f"{there} exists already, so nothing was written. Name a new folder.")
    try:
        for file in files:
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(root / file, folder / file)
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}. Name another folder.") from None
    return len(files)
