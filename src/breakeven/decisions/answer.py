"""What an advising command ends in, before it is laid out for a terminal, a page or a report."""

from dataclasses import dataclass
from typing import NamedTuple


class Grid(NamedTuple):
    """A small table, with its cells written out."""

    caption: str
    header: list[str]
    rows: list[list[str]]
    text_columns: tuple[int, ...] = ()  # the others hold numbers


@dataclass(frozen=True)
class Answer:
    """All of it is plain text, and may hold a user's own words."""

    question: str
    recommendation: str
    details: list[str]
    cost: list[str]
    cautions: list[str]
    grids: list[Grid]
    assumed: list[str]
    unchecked: list[str]

    @property
    def advice(self) -> str:
        return " ".join([self.recommendation, *self.details, *self.cost])
