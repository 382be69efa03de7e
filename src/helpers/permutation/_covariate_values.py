"""The caller's covariates, in whatever form, as checked numbers or categories."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from helpers.errors import InputError, listed, suggest
from helpers.formats.text import fold, is_number
from helpers.permutation._samples import aligned

_FEW_VALUES = 10
_NAMES_CODES = re.compile(r"batch|plate|site|cent(re|er)|lane|chip|scanner|cohort|donor|patient")
_NUMBERS_FOR_MISSING = [-9999, -999, -99, -9, 999, 9999]
_WORDS_FOR_MISSING = {"", "?", "na", "n/a", "nan", "unknown", "missing"}


class Covariate(NamedTuple):
    name: str  # as a message gives it
    values: NDArray[Any]  # numbers, or the codes of categories
    categories: int  # 0 for numbers

    @property
    def terms(self) -> int:
        return self.categories - 1 if self.categories else 1

    def by_term(self) -> NDArray[np.float64]:
        """A row for each term. The first category needs none."""
        if self.categories:
            return (self.values == np.arange(1, self.categories)[:, None]).astype(float)
        return self.values[None, :] / (np.abs(self.values).max() or 1)


def column_names(covariates: Any, data: Any) -> list[Any]:
    """The columns of X that `covariates` names, if it is names and not values."""
    names = [covariates] if isinstance(covariates, str) else covariates
    if not isinstance(names, list | tuple | pd.Index) or not all(isinstance(x, str) for x in names):
        return []
    if not isinstance(data, pd.DataFrame):
        if isinstance(covariates, str):
            raise InputError(
                f"covariates is {covariates!r}, but X has no named columns. Give the values."
            )
        return []
    absent = [name for name in names if name not in data.columns]
    if absent and len(names) != len(data):  # or else they are each sample's category
        fix = suggest(absent[0], map(str, data.columns))
        raise InputError(f"covariates: X has no column {absent[0]!r}. {fix}")
    return [] if absent else list(dict.fromkeys(names))


def read(covariates: Any, data: Any, groups: Any, n: int) -> list[Covariate]:
    """`data` and `groups` are as the caller gave them, and X has `n` rows."""
    if not isinstance(data, pd.DataFrame):
        parts = covariates.values() if isinstance(covariates, Mapping) else [covariates]
        _check_one_order([groups, *parts])
    found = []
    for title, column in _table(covariates, data, n).items():
        found.append(_checked(title, column))
        for doubt in _doubts(title, column, found[-1]):
            warnings.warn(f"The covariate {found[-1].name} {doubt}", stacklevel=4)
    return found


def _check_one_order(parts: list[Any]) -> None:
    """With no index of X to align them by, they are matched by position."""
    indexes = [part.index for part in parts if isinstance(part, pd.Series | pd.DataFrame)]
    for index in indexes[1:]:
        if not index.equals(indexes[0]) and set(index) == set(indexes[0]):
            raise InputError(
                "The groups and covariates list the same samples in different orders, and X has "
                "no index to say which is right. Give X as a DataFrame with the samples' ids as "
                "its index, or put them all in the order of X's rows."
            )


def _table(covariates: Any, data: Any, n: int) -> pd.DataFrame:
    if names := column_names(covariates, data):
        return data[names]
    if isinstance(covariates, Mapping):
        parts = [_table(values, data, n) for values in covariates.values()]
        if any(part.shape[1] != 1 for part in parts):
            raise InputError("covariates: each entry must be one column. Give a value a sample.")
        columns = (part.iloc[:, 0].reset_index(drop=True) for part in parts)
        return pd.DataFrame(dict(zip(covariates, columns, strict=True)))
    if isinstance(covariates, pd.Series | pd.DataFrame):
        table = pd.DataFrame(aligned(covariates, "covariates", data))
    elif isinstance(covariates, pd.Categorical | pd.Index):
        table = pd.DataFrame(pd.Series(covariates))
    else:
        table = _from_array(covariates)
    if table.shape != (0, 0) and len(table) != n:
        raise InputError(
            f"covariates has {len(table)} rows, but X has {n}. Give a row for each sample and a "
            "column for each covariate, or a dict of columns."
        )
    return table


def _from_array(covariates: Any) -> pd.DataFrame:
    # As objects, so that a list's numbers stay numbers beside its text.
    kind = object if isinstance(covariates, list | tuple) else None
    values = np.asarray(covariates, dtype=kind)
    if values.ndim not in (1, 2):
        raise InputError(f"covariates has shape {values.shape}. Give samples by covariates.")
    table = pd.DataFrame(values) if len(values) else pd.DataFrame()
    if np.ma.is_masked(covariates):
        table = table.mask(np.ma.getmaskarray(covariates).reshape(table.shape))
    if values.dtype.kind == "U" and table.shape[1] > 1:
        numeric = [column for column, cells in table.items() if all(map(is_number, cells))]
        if numeric:
            raise InputError(
                f"covariates is an array of text, so the numbers in its column {numeric[0]} would "
                "be taken for categories. Give a DataFrame, in which each column has its own type."
            )
    return table


def _checked(title: Any, column: pd.Series) -> Covariate:
    name = repr(title) if isinstance(title, str) else f"in column {title}"

    def refuse(where: NDArray[np.bool_], fault: str, fix: str) -> None:
        if where.any():
            at = int(where.argmax())
            sample = f" ({column.index[at]!r})" if isinstance(column.index[at], str) else ""
            fault = fault.format(column.iloc[at])
            raise InputError(f"The covariate {name} {fault} at position {at}{sample}. {fix}")

    refuse(column.isna().to_numpy(), "has no value", "Fill it in, or drop that sample.")
    if column.dtype.kind in "mM":
        raise InputError(
            f"The covariate {name} holds dates or times. Give numbers, such as days since the "
            "first, or text for batches."
        )
    if column.dtype.kind not in "biuf" and column.dtype != "category":
        if not all(isinstance(value, str | Real | np.bool_) for value in column):
            raise InputError(f"The covariate {name} holds neither numbers nor text. Convert it.")
        numbers = np.array([not isinstance(x, str) or is_number(x) for x in column])
        if numbers.any():
            fix = 'Give only numbers; or if they all name categories, use .astype("category").'
            refuse(~numbers, "mixes numbers with {!r}", fix)
        if not any(isinstance(value, str) for value in column):
            column = column.astype(float)
    if column.dtype.kind not in "iuf":
        codes, categories = pd.factorize(column)
        return Covariate(name, codes, len(categories))
    values = column.to_numpy(float)
    refuse(np.isinf(values), "is infinite", "Mend it, or drop that sample.")
    return Covariate(name, values, 0)


def _doubts(title: Any, column: pd.Series, covariate: Covariate) -> Iterator[str]:
    """Signs that it was taken for something else than the caller meant."""
    if covariate.categories:
        return _doubts_of_categories(list(map(str, column.unique())), column.dtype == "category")
    return _doubts_of_numbers(title, np.unique(covariate.values))


def _doubts_of_categories(names: list[str], declared: bool) -> Iterator[str]:
    folded = Counter(map(fold, names))
    if alike := sorted(repr(name) for name in names if folded[fold(name)] > 1):
        yield f"has {listed(alike)} as different categories. If they are one, spell them alike."
    if blank := [repr(name) for name in names if fold(name) in _WORDS_FOR_MISSING]:
        yield f"has {listed(blank)} as a category. If it means no value, drop those samples."
    are_amounts = all(re.match(r"-?[\d.,]+( |%|$)", name) for name in names)
    if are_amounts and len(names) > 2 and not declared:
        yield (
            f"is text, such as {names[0]!r}, so it is taken for {len(names)} categories. If it is "
            "an amount, give plain numbers in one unit."
        )


def _doubts_of_numbers(title: Any, values: NDArray[np.float64]) -> Iterator[str]:
    """`values` are sorted and distinct. With two, amounts and categories give the same."""
    if len(values) <= 2:
        return
    is_code = np.isin(values, _NUMBERS_FOR_MISSING)
    if len(rest := values[~is_code]):
        for code in values[is_code & (np.abs(values - rest.mean()) > 2 * np.ptp(rest))]:
            yield f"holds {code:g}, far from the rest. If it means no value, drop those samples."
    if isinstance(title, str) and (values % 1 == 0).all():
        counts_up = values[0] in (0, 1) and (np.diff(values) == 1).all()
        if (counts_up and len(values) <= _FEW_VALUES) or _NAMES_CODES.search(fold(title)):
            yield (
                f"holds {listed((f'{x:.0f}' for x in values), most=6)}, which are taken as "
                "continuous. If they are codes, as of batches, give it as a Categorical, or to the "
                "command with --adjust-categories."
            )
