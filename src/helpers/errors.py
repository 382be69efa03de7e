"""The errors that are shown to users without a traceback."""

import errno
import traceback
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches
from typing import Literal

Caller = Literal["command", "config", "function"]
_caller: ContextVar[Caller] = ContextVar("caller", default="function")
# Where they differ from the option.
_KEYWORDS = {"price": "prices", "candidate": "candidates", "header": "headers"}


@contextmanager
def called_from(caller: Caller) -> Iterator[None]:
    token = _caller.set(caller)
    try:
        yield
    finally:
        _caller.reset(token)


def caller() -> Caller:
    return _caller.get()


def option(name: str, value: object = "") -> str:
    """An option as this user would write it, for a message that asks for it or refuses it."""
    if _caller.get() == "function":
        keyword = _KEYWORDS.get(name, name.replace("-", "_"))
        return f"`{keyword}`" if value == "" else f"{keyword}={value!r}"
    text = f"{value:g}" if isinstance(value, float) else str(value)
    text = f'"{text}"' if set(text) & set(" *[]()<>|&;$") else text
    if _caller.get() == "config":
        return f"`{name}: {text}`" if text else f"`{name}`"
    return f"--{name} {text}".strip()


class InputError(ValueError):
    """Bad input. The message names the file, the place and the fix."""

    def _render_traceback_(self) -> list[str]:
        """What a notebook shows. The message is enough, unless the user's own code raised."""
        cause = traceback.format_exception(self.__cause__) if self.__cause__ else []
        return [*cause, f"{type(self).__name__}: {self}"]


class ChoiceError(InputError):
    """The file leaves something open, which only some commands have an option to settle.

    The message ends in a `fix` that always works. A command that has `flag` offers that too.
    """

    def __init__(self, problem: str, fix: str, flag: str) -> None:
        super().__init__(f"{problem} {fix}")
        self.problem, self._fix, self.option = problem, fix, flag
        spelt = flag if _caller.get() == "command" else option(flag.split()[0].removeprefix("--"))
        self.with_option = f"{problem} Say which with {spelt}, or {fix[0].lower()}{fix[1:]}"

    def __reduce__(self) -> tuple[type, tuple[str, ...]]:
        return type(self), (self.problem, self._fix, self.option)


class WireError(RuntimeError):
    """A call to a server failed. `code` is a gRPC status name in lower case, on either wire."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code

    def __reduce__(self) -> tuple[type, tuple[str, ...]]:
        return type(self), (self.code, str(self))


def told(error: Exception, options: Collection[str] = ()) -> str:
    """The message for the user of a command that has `options`."""
    if isinstance(error, ChoiceError) and error.option.split()[0] in options:
        return error.with_option
    if not (isinstance(error, OSError) and error.strerror):
        return str(error)
    full = error.errno in (errno.ENOSPC, errno.EDQUOT)
    fix = "Free some room, and run it again." if full else "Mend that, and run it again."
    place = f"{error.filename}: " if error.filename else ""
    return f"{place}{error.strerror}. {fix}"


def listed(names: Iterable[object], most: int = 8) -> str:
    """The first few of `names`, and how many more there are."""
    texts = list(map(str, names))
    more = f", and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more


def as_sentence(error: Exception) -> str:
    """Its message, such that another sentence can follow. A library's may have no full stop."""
    return str(error).rstrip(". ") + ("" if str(error).endswith("?") else ".")


def suggest(word: str, known: Iterable[str]) -> str:
    """The fix for a name that is not among `known`."""
    if not (names := list(known)):
        return "There is none to choose from; add one."
    if close := get_close_matches(word, names, n=1):
        return f"Did you mean {close[0]!r}?"
    more = ", ..." if len(names) > 12 else "."
    return "Use one of: " + ", ".join(map(repr, names[:12])) + more
