"""The columns that `--adjust` names, as numbers or as categories."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from breakeven.readers.designs._labels import Labels, key_for
from helpers.errors import ChoiceError, listed
from helpers.formats.numerals import read_numbers
from helpers.formats.tables import Table
from helpers.formats.text import is_missing, is_number

# As in a series matrix: 45 years, 45y, 80%.
_WITH_UNIT = re.compile(r"(-?[\d.,]+)(?: +([^\W\d]+?)s?| *(%|y|yr|yo|kg|cm)s?)", re.IGNORECASE)


@dataclass(frozen=True)
class _OneColumn(Table):
    """Cells that were picked from a table, and whose errors name their places in it."""

    place_of: Callable[[int], str] = field(default=str)

    def place(self, row: int, column: int) -> str:
        return self.place_of(row)


def read_covariate(
    name: str, labels: Labels, samples: Sequence[int], as_categories: bool, decimal: str | None
) -> Any:
    """Its value for each of those samples: numbers if all are, and otherwise categories."""
    texts = [labels.texts[sample] for sample in samples]
    texts = texts if as_categories else without_their_unit(texts)
    numeric = not as_categories and any(map(is_number, texts))
    for sample, text in zip(samples, texts, strict=True):
        if labels.is_blank(text) or (numeric and is_missing(text)):
            raise labels.lacking(sample, "covariate")
    if as_categories:
        key, spelling = key_for(texts), dict[Any, str]()  # so that 1 and 1.0 are one
        return pd.Categorical([spelling.setdefault(key(text), text) for text in texts])
    if not numeric:
        return texts
    for sample, text in zip(samples, texts, strict=True):
        if not is_number(text):
            raise labels.error(
                sample,
                f"{text!r} is not a number, as other values of this covariate are. Write a plain "
                f"number; or if they all name categories, give --adjust-categories {name!r}.",
            )
    values = _numbers(texts, labels, samples, decimal)
    if (infinite := np.isinf(values)).any():
        raise labels.error(samples[infinite.argmax()], "the covariate is infinite. Mend it.")
    return values


def described(covariates: pd.DataFrame) -> str:
    """How each was taken."""

    def kind(values: pd.Series) -> str:
        if values.dtype.kind == "f":
            return f"a number, from {values.min():g} to {values.max():g}"
        return f"categories: {listed(map(repr, sorted(set(values))), most=6)}"

    return " and ".join(f"{name!r} ({kind(values)})" for name, values in covariates.items())


def without_their_unit(texts: list[str]) -> list[str]:
    """Where all are numbers with the same one."""
    found = [match for text in texts if (match := _WITH_UNIT.fullmatch(text))]
    units = {(match[2] or match[3]).lower() for match in found}
    return [match[1] for match in found] if len(found) == len(texts) and len(units) == 1 else texts


def _numbers(texts: list[str], labels: Labels, samples: Sequence[int], decimal: str | None) -> Any:
    """A sample sheet need not share the data's decimal mark, so --decimal only settles a doubt."""
    column = _OneColumn(
        labels.where,
        pd.DataFrame({"": texts}, dtype=object),
        header_line=0,
        separator=labels.separator,
        place_of=lambda row: labels.place(samples[row]),
    )
    try:
        return read_numbers(column, [0])[:, 0]
    except ChoiceError:
        if decimal is None:
            raise
        return read_numbers(column, [0], decimal)[:, 0]
