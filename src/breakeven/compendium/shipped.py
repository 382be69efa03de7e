"""The compendium's own files, which a wheel carries so that `breakeven init` can write them."""

import re
from contextlib import suppress
from pathlib import Path

from breakeven.compendium import manifest
from breakeven.data.root import shipped_root
from helpers.errors import InputError
from helpers.formats.files import write_bytes

# pyproject.toml puts the same into the wheel.
PARTS = (
    "Snakefile",
    ".gitignore",
    "CHANGELOG.md",
    "config",
    "rules",
    "profiles",
    "notebooks",
    "examples",
    "docs",
    "data/raw/published",
    "data/raw/runs",
    "figures/reference",
)
TEMPLATES = Path(__file__).parent / "templates"
_CLUTTER = {"__pycache__", ".ipynb_checkpoints"}
_PROSE = (".md", ".ipynb", ".yaml", ".smk")
_CLONE_ONLY = re.compile(rb"<!-- clone only -->.*?<!-- end -->\n*", re.DOTALL)


def contents() -> dict[str, bytes]:
    """What `init` writes, by path."""
    top = shipped_root()
    found = [path for part in PARTS for path in (top / part, *sorted((top / part).rglob("*")))]
    files = [path.relative_to(top) for path in found if path.is_file()]
    kept = {x.as_posix(): _for_init(top / x) for x in files if not _CLUTTER & set(x.parts)}
    return kept | {"README.md": (TEMPLATES / "README.md").read_bytes()}


def _for_init(path: Path) -> bytes:
    """A folder that `init` wrote has no ./run, no source code and no tests."""
    content = path.read_bytes()
    if path.suffix not in _PROSE:
        return content
    return _CLONE_ONLY.sub(b"", content).replace(b"./run ", b"")


def copy_to(folder: Path) -> int:
    """All of them, or none if any is there already."""
    files = contents()
    for target in (folder / name for name in [*files, manifest.NAME]):
        blocking = [each for each in target.parents if each.exists() and not each.is_dir()]
        if blocking or target.exists() or target.is_symlink():
            there = [*blocking, target][0]
            raise InputError(
                f"{there} exists already, so nothing was written. Name a new folder, or bring a "
                "compendium up to date with `breakeven upgrade`."
            )
    above = {each for name in files for each in (folder / name).parents}
    new_folders = sorted((each for each in above if not each.exists()), reverse=True)
    try:
        for name, content in files.items():
            write_bytes(folder / name, content)
        manifest.write(folder, files)
    except OSError as error:
        for undo in [(folder / name).unlink for name in files] + [x.rmdir for x in new_folders]:
            with suppress(OSError):
                undo()
        fix = "Nothing was kept. Name another folder."
        raise InputError(f"{error.filename}: {error.strerror}. {fix}") from None
    return len(files)


def is_behind(folder: Path, within: str = "") -> bool:
    """Whether `init` or `upgrade` last wrote this folder, or that part, from another release."""
    if not (folder / manifest.NAME).is_file():
        return False  # a clone
    differing = manifest.read(folder).files.items() ^ manifest.digests(contents()).items()
    return any(name.startswith(within) for name, _ in differing)
