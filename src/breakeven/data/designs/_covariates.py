"""The columns that `--adjust` names, as numbers or as categories."""

import re
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from breakeven.data.designs._labels import Labels, is_blank, key_for
from helpers.errors import ChoiceError, listed
from helpers.formats.numerals import is_missing, is_number, read_numbers
from helpers.formats.rows import Rows
from helpers.formats.tables import Table, fold

_FEW_VALUES = 10
_NAMES_CODES = re.compile(r"batch|plate|site|cent(re|er)|lane|chip|scanner|cohort|donor|patient")


@dataclass(frozen=True)
class _OneColumn(Table):
    """Cells that were picked from a table, and whose errors name their places in it."""

    place_of: Callable[[int], str] = field(default=str)

    def place(self, row: int, column: int) -> str:
        return self.place_of(row)


def read_covariate(
    name: str, labels: Labels, samples: Sequence[int], as_categories: bool, decimal: str | None
) -> Any:
    """Its value for each of those samples: numbers if all are, and otherwise a Categorical."""
    texts = [labels.texts[sample] for sample in samples]
    numeric = not as_categories and any(map(is_number, texts))
    for sample, text in zip(samples, texts, strict=True):
        if is_blank(text) or (numeric and is_missing(text)):
            raise labels.error(sample, f"the covariate is missing. {labels.if_blank}")
    if not numeric:
        return _categories(labels.where, texts)
    for sample, text in zip(samples, texts, strict=True):
        if not is_number(text):
            raise labels.error(
                sample,
                f"{text!r} is not a number, as other values of this covariate are. Write a plain "
                f"number; or if they all name categories, give --adjust-categories {name!r}.",
            )
    values = _numbers(labels, samples, decimal)
    if (infinite := np.isinf(values)).any():
        raise labels.error(samples[infinite.argmax()], "the covariate is infinite. Mend it.")
    _warn_of_codes(name, labels.where, values)
    return values


def described(covariates: pd.DataFrame) -> str:
    """How each was taken."""

    def kind(values: pd.Series) -> str:
        if values.dtype != "category":
            return f"a number, from {values.min():g} to {values.max():g}"
        return f"categories: {listed(map(repr, values.cat.categories), most=6)}"

    return " and ".join(f"{name!r} ({kind(values)})" for name, values in covariates.items())


def _categories(where: str, texts: list[str]) -> pd.Categorical:
    key, spelling = key_for(texts), dict[Any, str]()
    categories = pd.Categorical([spelling.setdefault(key(text), text) for text in texts])
    folded = Counter(map(fold, categories.categories))
    if alike := [repr(name) for name in categories.categories if folded[fold(name)] > 1]:
        warnings.warn(
            f"{where}: {listed(alike)} are taken for different categories. If they are the same, "
            "spell them alike.",
            stacklevel=1,
        )
    return categories


def _numbers(labels: Labels, samples: Sequence[int], decimal: str | None) -> Any:
    """A sample sheet need not share the data's decimal mark, so --decimal only settles a doubt."""
    rows = Rows.of([[labels.texts[sample]] for sample in samples])
    column = _OneColumn(
        labels.where,
        [""],
        rows,
        [],
        0,
        labels.separator,
        place_of=lambda row: labels.place(samples[row]),
    )
    try:
        return read_numbers(column, [0])[:, 0]
    except ChoiceError:
        if decimal is None:
            raise
        return read_numbers(column, [0], decimal)[:, 0]


def _warn_of_codes(name: str, where: str, values: Any) -> None:
    """Batches 1, 2 and 3 are not a trend. With two values, both readings give the same."""
    found = np.unique(values)
    counts_up = found[0] in (0, 1) and (np.diff(found) == 1).all()
    looks_coded = (counts_up and len(found) <= _FEW_VALUES) or _NAMES_CODES.search(fold(name))
    if len(found) > 2 and (found % 1 == 0).all() and looks_coded:
        warnings.warn(
            f"{where}: the values {listed((f'{x:.0f}' for x in found), most=6)} are taken for "
            f"amounts. If they are codes, as of batches, give --adjust-categories {name!r}.",
            stacklevel=1,
        )
