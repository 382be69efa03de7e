"""The one reader for JSON that a release stores and every later release must open."""

import json
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from helpers.errors import InputError
from helpers.formats.files import shown


class Versioned(BaseModel):
    """Unknown keys are passed over, so that a release may add some without a new format."""

    format: int


Stored = TypeVar("Stored", bound=Versioned)


def read_versioned(
    path: Path, model: type[Stored], newest: int, *, if_damaged: str, if_newer: str
) -> Stored:
    """The file as `model`. An error ends in the advice `if_damaged` or `if_newer`."""
    name = shown(path)
    try:
        document = json.loads(path.read_bytes())
        version = Versioned.model_validate(document).format
        if version > newest:
            raise InputError(
                f"{name}: written in format {version}, but this release reads up to {newest}. "
                + if_newer
            )
        return model.model_validate(document)
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}. {if_damaged}") from None
    except json.JSONDecodeError as error:
        raise InputError(f"{name}, line {error.lineno}: {error.msg}. {if_damaged}") from None
    except (UnicodeDecodeError, RecursionError):
        raise InputError(f"{name}: not JSON as we write it. {if_damaged}") from None
    except ValidationError as failure:
        first = failure.errors()[0]
        key = ".".join(map(str, first["loc"]))
        place = f"{name}, key {key!r}" if key else name
        raise InputError(f"{place}: {first['msg']}. {if_damaged}") from None
