"""Reading YAML into a checked model, with errors that give the line."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from types import NoneType
from typing import Any, Self, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError
from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.reader import ReaderError

from helpers.errors import InputError, listed, suggest
from helpers.formats.files import shown

MAX_BYTES, MAX_VALUES, MAX_DEPTH = 2**20, 100_000, 30
MAX_FAULTS = 10  # listed in one message
_TOO_DEEP = f"nested over the limit of {MAX_DEPTH} levels. Is it the right file?"
RESTORE = "Restore it from git, or with `breakeven upgrade` in a folder that `init` wrote."


class Strict(BaseModel):
    """A model that refuses keys which it does not know."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def checked(cls, **parameters: Any) -> Self:
        """From a notebook's parameters. A fault is worded as it is for a file."""
        return validated(cls, parameters, lambda keys: ("The parameters cell", keys))

    @classmethod
    def from_notebook(cls) -> Self:
        """From the notebook's variables that are named as its fields."""
        return cls.checked(**notebook_values(cls.model_fields))


def notebook_values(names: Iterable[str]) -> dict[str, Any]:
    """Those of these variables that the running notebook has."""
    variables = vars(sys.modules["__main__"])
    return {name: variables[name] for name in names if name in variables}


Model = TypeVar("Model", bound=Strict)
Keys = Sequence[str | int]  # the way down to one value


def read_yaml(path: Path, model: type[Model]) -> Model:
    document = parse(path)
    return validated(model, document, lambda keys: (place_in(path, document, keys), keys))


def validated(model: type[Model], values: Any, locate: Callable[[Keys], tuple[str, Keys]]) -> Model:
    """`values` as `model`. `locate` says where a value was written, and under which keys."""
    try:
        return model.model_validate(values)
    except ValidationError as failure:
        # A misspelt key also shows as a missing one; the misspelling is the useful message.
        errors = failure.errors()
        unknown = [error for error in errors if error["type"] == "extra_forbidden"]
        messages = []
        for error in (unknown or errors)[:MAX_FAULTS]:
            keys = [key for key in error["loc"] if key != "[key]"]
            place, there = locate(keys)
            messages.append(f"{place}: {_problem(model, error, keys, dotted(there))}")
        raise InputError("\n".join(messages)) from None


def dotted(keys: Keys) -> str:
    return ".".join(map(str, keys))


def _problem(model: type[Strict], error: Any, keys: Keys, name: str) -> str:
    given = error["input"]
    if error["type"] == "extra_forbidden":
        return f"unknown key {name!r}. {suggest(str(keys[-1]), _known_keys(model, keys[:-1]))}"
    if error["type"] == "missing":
        return f"{name!r} is missing. Add it."
    found = "incomplete" if isinstance(given, Mapping) else f"{given!r:.80}"
    if error["type"] == "list_type":
        return f"{name!r} is {given!r:.80}. Give a list, such as [{given!r:.80}]."
    if error["type"] == "model_type":
        known = listed([repr(key) for key in _known_keys(model, keys)])
        return f"{name!r} is {found}. Give 'key: value' pairs; the keys are {known}."
    fix = error["msg"].removeprefix("Value error, ").rstrip(".")
    return f"{name!r} is {found}. {fix}."


def parse(path: Path) -> Mapping[str, Any]:
    name = shown(path)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{name}: over the limit of 1 MiB. Is it the right file?")
        document = YAML().load(path.read_bytes())
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}. {RESTORE}") from None
    except RecursionError:
        raise InputError(f"{name}: {_TOO_DEEP}") from None
    except ReaderError as error:
        raise InputError(
            f"{name}, byte {error.position}: {error.reason}. Save it as UTF-8."
        ) from None
    except (YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{name}, line {mark.line + 1}" if mark else name
        problem = getattr(error, "problem", None) or error
        raise InputError(
            f"{place}: {problem}. Write each key once, as 'key: value', indented with spaces."
        ) from None
    if not isinstance(document, Mapping):
        raise InputError(f"{name}, line 1: holds no settings. Write them as 'key: value'.")
    check_size(name, document)
    return document


def check_size(name: str, document: Any) -> None:
    """An alias counts each time that it is used, since a few lines can stand for billions."""
    level, count = [document], 0
    for _ in range(MAX_DEPTH):
        nested = [each for each in level if isinstance(each, Mapping | list | tuple)]
        count += sum(map(len, nested))
        if count > MAX_VALUES:
            raise InputError(
                f"{name}: over the limit of {MAX_VALUES:,} values, with its aliases written out. "
                "Is it the right file?"
            )
        level = [part for each in nested for part in _parts(each)]
    if level:
        raise InputError(f"{name}: {_TOO_DEEP}")


def _parts(nested: Any) -> list[Any]:
    return [*nested, *nested.values()] if isinstance(nested, Mapping) else list(nested)


def merged(base: Any, overrides: Any) -> Any:
    if not (isinstance(base, Mapping) and isinstance(overrides, Mapping)):
        return overrides
    return {**base, **{key: merged(base.get(key), value) for key, value in overrides.items()}}


def holds(node: Any, keys: Keys) -> bool:
    for key in keys:
        if not isinstance(node, Mapping):
            break
        if key not in node:
            return False
        node = node[key]
    return True


def place_in(path: Path, node: Any, keys: Keys) -> str:
    """The file, and the line of the deepest of `keys` that the document has."""
    line = 0
    for key in keys:
        try:
            line, node = node.lc.data[key][0], node[key]
        except (AttributeError, LookupError, TypeError):
            break
    return f"{shown(path)}, line {line + 1}"


def _known_keys(kind: Any, keys: Keys) -> list[str]:
    for key in keys:
        is_model = hasattr(kind, "model_fields")
        kind = kind.model_fields[key].annotation if is_model else get_args(kind)[-1]
        if NoneType in get_args(kind):  # an optional block
            kind = get_args(kind)[0]
    return list(kind.model_fields)
