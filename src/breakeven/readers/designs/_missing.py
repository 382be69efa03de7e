"""What stands for no value."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from helpers.formats.npy import parts
from helpers.formats.text import is_missing, is_number

# Beside NA, NaN and #N/A. A bound such as "< LOD" is not here, since it says that a value is low.
_OF_INSTRUMENTS = frozenset(
    {
        "filtered",  # Spectronaut
        *("n. def.", "n.def."),  # MaxQuant's NaN on a German Windows
        "n/f",  # not found, in targeted metabolomics
        "n.a.",  # Chromeleon
        *("nd", "n.d.", "n/d"),  # not detected, or not determined
    }
)
_NO_LABEL = ("", "na", "n/a", "#n/a", "nan", "null")  # "none", "-" and "filtered" are labels
_USUAL_LABELS = (0, 1)


@dataclass(frozen=True)
class Missing:
    """The codes of `--missing` and of the file's format. Words are in lower case."""

    words: frozenset[str] = frozenset()
    numbers: tuple[float, ...] = ()

    @classmethod
    def of(cls, given: Iterable[str], of_format: Sequence[float] = ()) -> "Missing":
        codes = [as_number(text.strip().lower()) for text in given]
        words = frozenset(code for code in codes if isinstance(code, str))
        return cls(words, (*of_format, *(code for code in codes if isinstance(code, float))))

    @property
    def among_measurements(self) -> frozenset[str]:
        return self.words | _OF_INSTRUMENTS

    def is_no_value(self, cell: str) -> bool:
        return is_missing(cell) or cell.lower() in _OF_INSTRUMENTS or self._is_code(cell)

    def is_no_label(self, cell: str) -> bool:
        """An intensity of 0 may stand for none, while 0 still names a group or a sex."""
        if cell.lower() in _NO_LABEL:
            return True
        return self._is_code(cell) and as_number(cell) not in _USUAL_LABELS

    def is_text(self, cells: Iterable[str]) -> bool:
        """Some words, and no number but a code."""
        words = False
        for cell in cells:
            if is_number(cell) and not self._is_code(cell):
                return False
            words = words or not self.is_no_value(cell)
        return words

    def blank_out(self, X: Any) -> None:
        """Put NaN for the numeric codes, in place."""
        for part in parts(X):
            for number in self.numbers:
                part[part == number] = math.nan

    def _is_code(self, cell: str) -> bool:
        return cell.lower() in self.words or (
            bool(self.numbers) and as_number(cell) in self.numbers
        )


def as_number(text: str) -> float | str:
    """With either decimal mark. Any other text stays as it is."""
    if "_" in text:  # float() would read both 1_12 and 11_2 as 112
        return text
    try:
        return float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        return text
