"""Bringing a folder that an earlier `init` wrote up to this release.

Each file is compared three ways: as it was written, as it is now, and as it is shipped today.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path, PurePosixPath

from breakeven.compendium import manifest, shipped
from breakeven.compendium.lock import take_lock
from helpers.errors import InputError, told
from helpers.formats.files import shown, write_bytes

# Settings and data. A later release still reads them, so the user's version stays in place.
_USERS = ("config/", "profiles/", "data/", "examples/", ".gitignore")


@dataclass
class Upgrade:
    """What an upgrade does, as paths within the folder."""

    aside_folder: Path
    write: list[str] = field(default_factory=list)
    remove: list[str] = field(default_factory=list)
    keep: list[str] = field(default_factory=list)
    set_aside: list[str] = field(default_factory=list)

    def told(self) -> str:
        if not (self.write or self.remove or self.set_aside):
            return "This folder is up to date."
        lines = [f"Wrote {len(self.write)} files, and removed {len(self.remove)} that are unused."]
        if self.keep:
            lines += ["Kept as you changed them:", *(f"  {name}" for name in self.keep)]
        if "config/config.yaml" in self.keep:
            lines.append(
                "config/config.yaml gives the settings that it gave before. If it has no line "
                "`format: 2`, docs/settings.md says why to add one."
            )
        if self.set_aside:
            lines.append(
                f"Set aside in {shown(self.aside_folder)}, since this release replaces or removes "
                "what you had under these names. Carry over what you still need:"
            )
            lines += [f"  {name}" for name in self.set_aside]
        return "\n".join([*lines, "Next: snakemake --cores 8"])


def upgrade_folder(folder: Path) -> Upgrade:
    """An upgrade that is cut short loses nothing, and running it again finishes it."""
    _check(folder)
    files = shipped.contents()
    try:
        lock = take_lock(folder)
        try:
            upgrade = _planned(folder, manifest.read(folder).files, manifest.digests(files))
            _carry_out(upgrade, folder, files)
        finally:
            lock.release()
    except OSError as error:
        raise InputError(told(error)) from None
    return upgrade


def _check(folder: Path) -> None:
    if (folder / "src/helpers").is_dir() and (folder / "pyproject.toml").is_file():
        raise InputError(f"{folder} is a clone, which `init` did not write. Use git pull.")
    ours = [manifest.NAME, "rules/common.smk", "notebooks/index.ipynb"]
    if not any((folder / name).is_file() for name in ours):
        raise InputError(f"{folder}: not a folder that `breakeven init` wrote. Check the path.")


def _planned(folder: Path, before: Mapping[str, str], today: Mapping[str, str]) -> Upgrade:
    places = (folder / "set-aside" / str(number) for number in count(1))
    upgrade = Upgrade(aside_folder=next(place for place in places if not place.exists()))
    for name in sorted({*before, *today}):
        was, wanted, now = before.get(name), today.get(name), _digest(folder / name)
        if now == wanted:
            continue
        if now is None:
            if not _deleted_on_purpose(folder, name, before):
                upgrade.write.append(name)
        elif now == was:
            (upgrade.write if wanted else upgrade.remove).append(name)
        elif was == wanted or _is_users(name):
            upgrade.keep.append(name)
        else:
            upgrade.set_aside.append(name)
            if wanted:
                upgrade.write.append(name)
    return upgrade


def _digest(path: Path) -> str | None:
    if path.is_file():
        return manifest.digest(path.read_bytes())
    return "not a file" if path.exists() or path.is_symlink() else None


def _is_users(name: str) -> bool:
    return name.startswith(_USERS) or PurePosixPath(name).match("notebooks/*/settings.yaml")


def _deleted_on_purpose(folder: Path, name: str, before: Mapping[str, str]) -> bool:
    """A study that was deleted whole stays deleted."""
    parent = PurePosixPath(name).parent
    was_there = any(each.startswith(f"{parent}/") for each in before)
    return parent.match("notebooks/*") and was_there and not (folder / parent).exists()


def _carry_out(upgrade: Upgrade, folder: Path, files: Mapping[str, bytes]) -> None:
    for name in upgrade.set_aside:
        (upgrade.aside_folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).rename(upgrade.aside_folder / name)
    for name in upgrade.write:
        write_bytes(folder / name, files[name])
    for name in upgrade.remove:
        (folder / name).unlink()
    manifest.write(folder, files)
