"""Naming files in messages, reading them up to a limit, and writing them whole or not at all."""

import gzip
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from helpers.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_GZIP = b"\x1f\x8b"


def shown(path: Path) -> str:
    """`path` as a user in this folder would type it."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def read_unzipped(path: Path, limit_bytes: int, if_too_large: str) -> bytes:
    """The content of a file or a pipe. The limit counts what a gzipped one unpacks to."""
    try:
        with path.open("rb") as file:
            zipped = file.peek(2).startswith(_GZIP)
            too_large = path.stat().st_size > limit_bytes
            source = gzip.GzipFile(fileobj=file) if zipped else file
            content = b"" if too_large else source.read(limit_bytes + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{shown(path)}: damaged gzip ({error}). Fetch it again.") from None
    except OSError as error:
        raise InputError(f"{shown(path)}: {error.strerror}. Check the path.") from None
    if too_large or len(content) > limit_bytes:
        limit = f"{limit_bytes // 2**20} MiB" + (", once unzipped" if zipped else "")
        raise InputError(f"{shown(path)}: over the limit of {limit}. {if_too_large}")
    return content


def check_writable(path: Path) -> None:
    """Its folder may be yet to be made."""
    folder = next(each for each in path.absolute().parents if each.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"{shown(path)}: cannot be written there. Name another folder.")


@contextmanager
def drafted(target: Path) -> Iterator[Path]:
    """Where to write a file or folder that then becomes `target` in one step.

    So a kill or a full disk never leaves half of it, and an error leaves no draft.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        yield draft
        draft.replace(target)
    except OSError as error:
        if error.strerror and (not error.filename or draft.name in str(error.filename)):
            raise OSError(error.errno, error.strerror, shown(target)) from None
        raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        with suppress(OSError):
            draft.unlink()


def write_bytes(path: Path, content: bytes) -> None:
    with drafted(path) as draft:
        draft.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def csv_text(frame: "pd.DataFrame") -> str:
    """CSV in which no text cell can run as a spreadsheet formula."""

    def as_text(cell: object) -> object:
        risky = isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS)
        return f"'{cell}" if risky else cell

    safe = frame.copy()
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        safe[name] = frame[name].astype(object).map(as_text)
    return safe.rename(columns=as_text).to_csv(index=False, lineterminator="\n")


def write_csv(path: Path, frame: "pd.DataFrame") -> None:
    write_text(path, csv_text(frame))
