"""A plain function and a maker of its inputs, as a workload."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from helpers.workloads._protocol import Arrays


class FunctionWorkload:
    """The maker gives one array, a tuple of arguments or a dict of keywords, and the function gives
    one of the same three. A wire carries only named arrays, so the names say which it was."""

    def __init__(self, function: Callable[..., Any], maker: Callable[[int], Any]) -> None:
        self._function, self._maker = function, maker

    def inputs(self, size: int) -> Arrays:
        return _named(self._maker(size))

    def run(self, tile: Arrays) -> Arrays:
        given = _as_given(tile)
        if isinstance(given, tuple):
            return _named(self._function(*given))
        if isinstance(given, dict) and _takes_keywords(self._function, given):
            return _named(self._function(**given))
        return _named(self._function(given))


class CheckedFunctionWorkload(FunctionWorkload):
    def __init__(
        self,
        function: Callable[..., Any],
        maker: Callable[[int], Any],
        check: Callable[[Any, Any], Any],
    ) -> None:
        super().__init__(function, maker)
        self._check = check

    def check(self, tile: Arrays, result: Arrays) -> Any:
        return self._check(_as_given(tile), _as_given(result))


def _named(value: Any) -> Arrays:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, tuple):
        return {f"_{place}": each for place, each in enumerate(value)}
    return {"_": value}


def _as_given(arrays: Arrays) -> Any:
    """A number travels as an array with no dimension, and is a number again here."""
    values = {name: x.item() if np.ndim(x) == 0 else x for name, x in arrays.items()}
    places = [f"_{place}" for place in range(len(values))]
    if list(values) == ["_"]:
        return values["_"]
    return tuple(values[place] for place in places) if set(values) == set(places) else values


def _takes_keywords(function: Callable[..., Any], keywords: Arrays) -> bool:
    """Unless it has one parameter of another name, which then takes the whole dict."""
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        return True
    first = parameters[0] if len(parameters) == 1 else None
    return first is None or first.kind is first.VAR_KEYWORD or first.name in keywords
