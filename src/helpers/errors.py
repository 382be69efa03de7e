"""The errors that are shown to users without a traceback."""

import traceback
from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the file, the place and the fix."""

    def _render_traceback_(self) -> list[str]:
        """What a notebook shows. The message is enough, unless the user's own code raised."""
        cause = traceback.format_exception(self.__cause__) if self.__cause__ else []
        return [*cause, f"{type(self).__name__}: {self}"]


class WireError(RuntimeError):
    """A call to a server failed. `code` is a gRPC status name in lower case, on either wire."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def suggest(word: str, known: Iterable[str]) -> str:
    """The fix for a name that is not among `known`."""
    names = list(known)
    if close := get_close_matches(word, names, n=1):
        return f"Did you mean {close[0]!r}?"
    more = ", ..." if len(names) > 12 else "."
    return "Use one of: " + ", ".join(map(repr, names[:12])) + more
