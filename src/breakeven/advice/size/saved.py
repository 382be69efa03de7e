"""The file of `--save`: what was asked, and every trial. docs/size.md gives its format."""

import json
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, ValidationError, model_validator

from breakeven.advice.size.record import Balancer, Question, Tried
from breakeven.data.documents import Strict, dotted
from helpers.errors import InputError
from helpers.formats.files import check_writable, read_unzipped, shown, write_text
from helpers.formats.text import decode

FORMAT = 1
_MOST_BYTES = 256 * 2**20


class Kind(Strict):
    """A kind of node. It was tried, or else it is so many times as fast as the first."""

    name: str
    price_per_hour: Annotated[float, Field(ge=0)] | None = None
    speed: PositiveFloat | None = None
    tried: Tried | None = None


class Saved(Strict):
    format: Literal[1] = 1
    rate_per_s: PositiveFloat
    p99_ms: PositiveFloat
    ttft_ms: PositiveFloat | None = None
    balancer: Balancer
    currency: str = ""
    kinds: Annotated[list[Kind], Field(min_length=1)]

    @model_validator(mode="after")
    def _each_has_trials(self) -> Self:
        if not self.kinds[0].tried or any(bool(x.tried) == bool(x.speed) for x in self.kinds):
            raise ValueError("The first kind needs trials, and each other one those or a speed")
        return self

    @classmethod
    def of(cls, asked: Question, currency: str, kinds: list[Kind]) -> "Saved":
        return cls(
            rate_per_s=asked.rate_per_s,
            p99_ms=asked.limits.p99_ms,
            ttft_ms=asked.limits.ttft_ms,
            balancer=asked.balancer,
            currency=currency,
            kinds=kinds,
        )

    def write(self, path: Path) -> None:
        write_text(path, self.model_dump_json(exclude_none=True) + "\n")


def is_saved(node: str) -> bool:
    return "://" not in node and node.lower().endswith((".json", ".json.gz"))


def check_target(path: Path) -> None:
    """Before the trials, so that none is wasted."""
    if path.suffix.lower() != ".json":
        raise InputError(f"{shown(path)}: trials are saved as JSON. Name one such as trials.json.")
    if path.exists():
        raise InputError(f"{shown(path)}: exists already. Name a new file.")
    check_writable(path)


def read(path: Path) -> Saved:
    name = shown(path)
    text = decode(name, read_unzipped(path, _MOST_BYTES, "Is it the right file?"))
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        document = None
    if not (isinstance(document, dict) and {"format", "kinds"} <= set(document)):
        raise InputError(f"{name}: not a whole file of trials. Give one that `size --save` wrote.")
    if document["format"] != FORMAT:
        raise InputError(
            f"{name}: its format is {document['format']!r:.20}, and this release reads {FORMAT}. "
            "Upgrade Breakeven."
        )
    try:
        return Saved.model_validate(document)
    except ValidationError as failure:
        fault = failure.errors()[0]
        where = f" at {dotted(fault['loc'])}" if fault["loc"] else ""
        raise InputError(f"{name}: damaged{where} ({fault['msg']}). Try the node again.") from None
