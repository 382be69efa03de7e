"""What each job really used, so that it runs again when one of those files changes, and only then.

While a job runs, `watcher/` logs every file that its processes import or open. Afterwards their
contents are kept in a record. Snakemake is told of all that through one parameter, the job's
*edition*, which stays as it is until one of the files means something else.
"""

import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from breakeven.build.sources import digest, meaning
from helpers.errors import listed
from helpers.formats.files import shown, write_text

_FOLDER = Path(".snakemake/used")  # beside Snakemake's own records of each job's parameters
_WATCHER = Path(__file__).with_name("watcher")


class _File(NamedTuple):
    modified_ns: int
    content: str | None  # the text of code, or else a digest; None if it changed during the job


def edition(job: str) -> str:
    """The one that `job` last ran as, or else a new one. A dry run shows it as its reason."""
    last, files = _record(job)
    changed = [name for name, file in files.items() if _has_changed(Path(name), file)]
    return f"{listed(changed, 3)} changed ({digest(last, *changed)})" if changed else last


@contextmanager
def watching(
    job: str, its_edition: str, *, named: Sequence[str] = (), checkpoint: Path | None = None
) -> Iterator[dict[str, str]]:
    """Gives the environment variables for the job's kernel. If it succeeds, the record is written.

    `named` files count whether Python opens them or not. A job with a `checkpoint` is an
    experiment, which keeps what it measured before if that used the files as they still are.
    """
    log = _FOLDER.absolute() / f"{job}.log"
    log.parent.mkdir(parents=True, exist_ok=True)
    earlier = _logged(log)
    can_resume = earlier and all(_modified_ns(path) == ns for path, ns in earlier.items())
    if not (checkpoint and checkpoint.exists() and can_resume):
        if checkpoint:
            checkpoint.unlink(missing_ok=True)
        log.unlink(missing_ok=True)
    used = {Path(name).absolute(): _modified_ns(Path(name)) for name in named}
    yield {
        "PYTHONPATH": os.pathsep.join(filter(None, [str(_WATCHER), os.environ.get("PYTHONPATH")])),
        "BREAKEVEN_USED_LOG": str(log),
        "BREAKEVEN_USED_ROOT": str(Path.cwd()),
    }
    files = {
        shown(path): _File(ns, _content(path) if ns == _modified_ns(path) else None)
        for path, ns in (_logged(log) | used).items()
        if path.is_file()
    }
    write_text(_FOLDER / f"{job}.json", json.dumps([its_edition, files]))
    log.unlink(missing_ok=True)


def files_of(job: str) -> list[str]:
    return list(_record(job)[1])


def _record(job: str) -> tuple[str, dict[str, _File]]:
    path = _FOLDER / f"{job}.json"
    last, files = json.loads(path.read_bytes()) if path.exists() else ("first", {})
    return last, {name: _File(*file) for name, file in files.items()}


def _logged(log: Path) -> dict[Path, int]:
    """When each file had last been modified, as it was first opened."""
    opened: dict[Path, int] = {}
    written = set()
    for entry in log.read_bytes().split(b"\0")[:-1] if log.exists() else []:
        use, modified_ns, name = os.fsdecode(entry).split(" ", 2)
        path = Path(name)
        # A study's settings.py is read to check the settings, and those count by their values.
        is_a_check = use == "read" and path.match("notebooks/*/settings.py")
        if use == "write":
            written.add(path)
        elif not is_a_check:
            opened.setdefault(path, int(modified_ns))
    return {path: ns for path, ns in opened.items() if path not in written and path.is_file()}


def _has_changed(path: Path, file: _File) -> bool:
    """In code, comments, docstrings and layout do not count."""
    if file.content is None or not path.is_file():
        return True
    if _modified_ns(path) == file.modified_ns:
        return False
    now = _content(path)
    return meaning(now) != meaning(file.content) if path.suffix == ".py" else now != file.content


def _content(path: Path) -> str:
    if path.suffix == ".py":
        return path.read_text(encoding="utf-8-sig", errors="backslashreplace")
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _modified_ns(path: Path) -> int:
    return path.stat().st_mtime_ns if path.exists() else 0
