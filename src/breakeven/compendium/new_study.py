"""A small working study, written from a template."""

from breakeven.compendium.shipped import TEMPLATES
from breakeven.data.root import project_root
from breakeven.studies.discovery import check_name
from helpers.errors import InputError
from helpers.formats.files import drafted

_PLACEHOLDER = b"STUDY_NAME"


def write_study(name: str) -> list[str]:
    """The names of its files. The folder appears whole or not at all."""
    check_name(name)
    root = project_root()
    folder = root / "notebooks" / name
    if folder.exists() or folder.is_symlink():
        raise InputError(f"notebooks/{name} exists already. Choose another name.")
    files = sorted(path for path in (TEMPLATES / "study").iterdir() if path.is_file())
    with drafted(folder) as draft:
        draft.mkdir()
        for path in files:
            (draft / path.name).write_bytes(path.read_bytes().replace(_PLACEHOLDER, name.encode()))
    return [path.name for path in files]
