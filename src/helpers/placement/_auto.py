"""How `auto` chooses a mode, and where it remembers the choice."""

import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import BaseModel, PositiveFloat, ValidationError

from helpers.errors import InputError
from helpers.files import write_text

FORMAT = 1
TRIALS = 2  # passes for each candidate, of which the best counts
_WORTH_TRYING = 1.3  # a mode is tried only if its estimate is within this of the best time
_MARGIN = 1.05  # by which a mode must beat a simpler one
_GONE_BAD, _STRIKES = 1.5, 3
_LINK_CHANGED = 3

Mode = Literal["local", "remote", "all"]


class Choice(BaseModel):
    """What is known of one workload at one size on one set of hardware."""

    trials_s: dict[Mode, list[PositiveFloat]] = {}
    mode: Mode | None = None
    bytes_per_s: float = 0  # of the link, when the trials were made
    strikes: int = 0

    def next_mode(self, estimates_s: Mapping[Mode, float]) -> Mode:
        """`estimates_s` holds the modes that can still win. Trials go to the likeliest first."""
        if self.mode:
            return self.mode
        best = {mode: min(times) for mode, times in self.trials_s.items() if times}
        bar = _WORTH_TRYING * min(best.values(), default=float("inf"))
        for mode in sorted(estimates_s, key=lambda mode: estimates_s[mode]):
            if len(self.trials_s.get(mode, [])) < TRIALS and estimates_s[mode] <= bar:
                return mode
        handicap = {"local": 1, "remote": _MARGIN, "all": _MARGIN}
        self.mode = min(best, key=lambda mode: best[mode] * handicap[mode])
        return self.mode

    def record(self, mode: Mode, seconds: float) -> None:
        if not self.mode:
            self.trials_s.setdefault(mode, []).append(seconds)
            return
        expected = max(self.trials_s.get(self.mode) or [0])
        self.strikes = self.strikes + 1 if seconds > _GONE_BAD * expected else 0
        if self.strikes >= _STRIKES:
            self.forget()

    def doubts(self, local_s: float) -> bool:
        """Drop the trials of `local` if its tiles now show that they fell in a bad spell."""
        tried = min(self.trials_s.get("local") or [float("inf")])
        chosen = min(self.trials_s.get(self.mode or "local") or [0])
        if doubted := _GONE_BAD * local_s < tried and _MARGIN**2 * local_s < chosen:
            self.trials_s["local"], self.mode = [], None
        return doubted

    def note_link(self, bytes_per_s: float) -> None:
        """A choice to stay local never slows down, but a new link can make it wrong."""
        if not self.bytes_per_s / _LINK_CHANGED < bytes_per_s < self.bytes_per_s * _LINK_CHANGED:
            self.forget()
            self.bytes_per_s = bytes_per_s

    def forget(self) -> None:
        self.trials_s, self.mode, self.strikes = {}, None, 0


class _Version(BaseModel):
    format: int


class _Stored(_Version):
    choices: dict[str, Choice]


def default_path() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "breakeven/auto.json"


def recall(path: Path, key: str) -> Choice:
    return _read(path).choices.get(key, Choice())


def remember(path: Path, key: str, choice: Choice) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{path}.lock", timeout=10):
            stored = _read(path)
            stored.choices[key] = choice
            write_text(path, stored.model_dump_json(indent=1) + "\n")
    except OSError as error:
        warnings.warn(f"{path}: the choice was not saved ({error}).", stacklevel=1)


def _read(path: Path) -> _Stored:
    fix = "Delete it to start afresh, or name another with --settings."
    try:
        if not path.exists() or not (text := path.read_bytes().removeprefix(b"\xef\xbb\xbf")):
            return _Stored(format=FORMAT, choices={})
        if (found := _Version.model_validate_json(text).format) > FORMAT:
            raise InputError(
                f"{path}: written in format {found}, but this release reads up to {FORMAT}. "
                "Update Breakeven, or name another file with --settings."
            )
        return _Stored.model_validate_json(text)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. {fix}") from None
    except ValidationError as failure:
        first = failure.errors()[0]
        place = f", key {'.'.join(map(str, first['loc']))!r}" * bool(first["loc"])
        raise InputError(f"{path}{place}: {first['msg']}. {fix}") from None
