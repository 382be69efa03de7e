"""The list of what `init` wrote into a folder, from which `upgrade` tells what the user changed.

docs/data.md gives the format.
"""

import hashlib
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from pydantic import field_validator

from helpers.formats.files import write_text
from helpers.formats.versioned import Versioned, read_versioned

NAME, FORMAT = ".breakeven.json", 1
_FIRST_RELEASE = Path(__file__).with_name("first_release.json")  # whose `init` wrote no list


class Manifest(Versioned):
    files: dict[str, str]  # the digest of each, by its path

    @field_validator("files")
    @classmethod
    def _inside_the_folder(cls, files: dict[str, str]) -> dict[str, str]:
        for path in map(PurePosixPath, files):
            if path.is_absolute() or ".." in path.parts:
                raise ValueError(f"{path} is outside the folder")
        return files


def digest(content: bytes) -> str:
    """Line endings do not count, since git may change them."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]


def digests(files: Mapping[str, bytes]) -> dict[str, str]:
    return {name: digest(content) for name, content in files.items()}


def write(folder: Path, files: Mapping[str, bytes]) -> None:
    listed = Manifest(format=FORMAT, files=digests(files))
    write_text(folder / NAME, listed.model_dump_json(indent=1) + "\n")


def read(folder: Path) -> Manifest:
    return read_versioned(
        folder / NAME if (folder / NAME).exists() else _FIRST_RELEASE,
        Manifest,
        FORMAT,
        if_damaged="Delete it and run `breakeven upgrade`, which sets aside any file in doubt.",
        if_newer="Update Breakeven.",
    )
