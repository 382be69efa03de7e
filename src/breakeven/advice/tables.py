"""The tables of timings that `compare` and `scale` are given, and the options for reading them."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from breakeven.readers.timings import Choices
from helpers.errors import InputError, listed, option
from helpers.formats.durations import UNITS_S, unit_named

Timed: TypeAlias = pd.DataFrame | str | PathLike[str]
Columns = str | Sequence[str] | None


def sources_in(timings: Any, or_else: str) -> list[Path | pd.DataFrame]:
    """`or_else` is what the caller also takes."""
    kinds = pd.DataFrame | str | PathLike
    is_one = isinstance(timings, kinds | Mapping) or not isinstance(timings, Iterable)
    given = [timings] if is_one else list(timings)
    if not (given and all(isinstance(each, kinds) for each in given)):
        raise InputError(
            f"This {type(timings).__name__} holds no timings that can be read. Give a DataFrame or "
            f"a file's path, a list of those, or {or_else}."
        )
    return [x if isinstance(x, pd.DataFrame) else Path(x).expanduser() for x in given]


def choices_of(**options: Any) -> Choices:
    """From keywords, where one column may stand for a list, and a dict for COLUMN=VALUE."""
    unit, decimal, runs = map(options.get, ("unit", "decimal", "runs"))
    if unit is not None and not unit_named(unit):
        raise InputError(f"{option('unit', unit)}: no unit of time. Use one of {listed(UNITS_S)}.")
    if decimal not in (None, ".", ","):
        raise InputError(f"{option('decimal', decimal)}: no decimal mark. Use a point or a comma.")
    if runs is not None and not 2 <= runs <= 10**9:
        raise InputError(f"{option('runs', runs)}: give the runs behind each mean, from 2 up.")
    repeated = {name: _several(x) for name, x in options.items() if getattr(Choices, name) == ()}
    return Choices().plus(options | repeated | {"unit": unit and unit_named(unit)})


def _several(given: Any) -> tuple[str, ...]:
    if given is None:
        return ()
    if isinstance(given, Mapping):
        return tuple(f"{name}={x}" for name, values in given.items() for x in _several(values))
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    return tuple(map(str, given)) if is_several else (str(given),)
