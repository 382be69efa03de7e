"""What the rules of the first release import. Their build stops here, with one line."""

from pathlib import Path
from typing import Any

from helpers.errors import InputError

ADVICE = "An earlier release wrote this folder. Run `breakeven upgrade` in it."
# Those rules import these names beside Plan, before they get as far as making one.
EXTERNAL, MODELS, STUDIES = "data/raw/external", "data/derived/models", ()


class Plan:
    def __init__(self, *_: Any, **__: Any) -> None:
        raise InputError(ADVICE)


def found_in(folder: Path) -> bool:
    rules = folder / "rules/common.smk"
    return rules.is_file() and b"helpers.workflow.plan" in rules.read_bytes()
