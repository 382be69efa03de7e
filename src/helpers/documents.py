"""Reading YAML into a checked model, with errors that give the line."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError
from ruamel.yaml import YAML, YAMLError

from helpers.errors import InputError, suggest
from helpers.files import shown
from helpers.tables import decode

MAX_BYTES = 2**20


class Strict(BaseModel):
    """A model that refuses keys which it does not know."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


Model = TypeVar("Model", bound=Strict)


def read_yaml(path: Path, model: type[Model], overrides: Mapping[str, Any] | None = None) -> Model:
    """The file as `model`, after `overrides` from the command line are laid over it."""
    name, overrides = shown(path), overrides or {}
    document = _parse(path)
    try:
        return model.model_validate(_merged(document, overrides))
    except ValidationError as failure:
        # A misspelt key also shows as a missing one; the misspelling is the useful message.
        errors = failure.errors()
        unknown = [error for error in errors if error["type"] == "extra_forbidden"]
        messages = []
        for error in unknown or errors:
            keys = [key for key in error["loc"] if key != "[key]"]
            if _holds(overrides, keys):
                place = f"--config, laid over {name}"
            else:
                place = f"{name}, line {_line(document, keys)}"
            dotted = ".".join(map(str, keys))
            if unknown:
                fix = suggest(str(keys[-1]), _known_keys(model, keys[:-1]))
                messages.append(f"{place}: unknown key {dotted!r}. {fix}")
            elif error["type"] == "missing":
                messages.append(f"{place}: {dotted!r} is missing. Add it.")
            else:
                fix = error["msg"].removeprefix("Value error, ").rstrip(".")
                found = (
                    "incomplete" if isinstance(error["input"], Mapping) else repr(error["input"])
                )
                messages.append(f"{place}: {dotted!r} is {found:.80}. {fix}.")
        raise InputError("\n".join(messages[:10])) from None


def _parse(path: Path) -> Mapping[str, Any]:
    name = shown(path)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{name}: over the limit of 1 MiB. Is it the right file?")
        document = YAML().load(decode(name, path.read_bytes()))
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}. Restore it: git restore {name}") from None
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{name}, line {mark.line + 1}" if mark else name
        problem = getattr(error, "problem", None) or error
        raise InputError(
            f"{place}: {problem}. Write each key once, as 'key: value', indented with spaces."
        ) from None
    if not isinstance(document, Mapping):
        raise InputError(f"{name}, line 1: holds no settings. Write them as 'key: value'.")
    return document


def _merged(base: Any, overrides: Any) -> Any:
    if not (isinstance(base, Mapping) and isinstance(overrides, Mapping)):
        return overrides
    return {**base, **{key: _merged(base.get(key), value) for key, value in overrides.items()}}


def _holds(node: Any, keys: Sequence[str | int]) -> bool:
    for key in keys:
        if not isinstance(node, Mapping):
            break
        if key not in node:
            return False
        node = node[key]
    return True


def _line(node: Any, keys: Sequence[str | int]) -> int:
    """Line of the deepest of `keys` that the document has."""
    line = 0
    for key in keys:
        try:
            line, node = node.lc.data[key][0], node[key]
        except (AttributeError, LookupError, TypeError):
            break
    return line + 1


def _known_keys(kind: Any, keys: Sequence[str | int]) -> list[str]:
    for key in keys:
        is_model = hasattr(kind, "model_fields")
        kind = kind.model_fields[key].annotation if is_model else get_args(kind)[-1]
    return list(kind.model_fields)
