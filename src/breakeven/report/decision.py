"""What the decisions that have a calculator share.

Each is a frozen dataclass that holds a fitted model. Its `advise` picks phrases and works out their
values. The script beside its module does the same sums in the browser, with the same phrases.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Protocol

from breakeven.words import filled

# An input this many times beyond what was checked never gets a sure answer.
FAR = 10


class Field(NamedTuple):
    """One input. With `choices` its value is a place among them, and otherwise a number."""

    name: str
    label: str
    hint: str = ""
    least: float = 1e-6
    is_whole: bool = False
    choices: Sequence[str] = ()
    is_optional: bool = False  # it may be left empty, and its value is then 0
    unit: str = ""  # of the value: with s, ms, MB or Mbit/s, the reader may type a related one
    # From 1, in a table of the reader's own timings. Its defaults are an example, which counts only
    # until any of them is changed.
    row: int = 0


class Cell(NamedTuple):
    """Of a chart. One without a verdict is a heading."""

    text: str
    verdict: str = ""


class Advice(NamedTuple):
    """The texts are keys of the decision's phrases."""

    recommendation: str
    details: list[str]
    cautions: list[str]
    values: dict[str, Any]
    chart: Sequence[Sequence[Cell]] = ()  # by rows


class Said(NamedTuple):
    recommendation: str
    details: str
    cautions: str


class Decision(Protocol):
    phrases: ClassVar[Mapping[str, str]]
    script: ClassVar[Path]

    def fields(self) -> list[Field]: ...

    def advise(self, *inputs: Any, **named: Any) -> Advice: ...


def said(decision: Decision, **inputs: float) -> Said:
    """The advice in sentences."""
    return worded(decision, decision.advise(**inputs), inputs)


def worded(decision: Decision, advice: Advice, inputs: dict[str, float]) -> Said:
    def sentences(keys: Sequence[str]) -> str:
        return " ".join(filled(decision.phrases[key], inputs | advice.values) for key in keys)

    return Said(*map(sentences, ([advice.recommendation], advice.details, advice.cautions)))
