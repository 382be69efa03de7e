"""The caller's covariates, checked and turned into the terms of a linear model."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from helpers.errors import InputError, listed, suggest
from helpers.formats.numerals import is_number
from helpers.permutation._adjustment import Adjustment
from helpers.permutation._samples import Samples, aligned

Floats = NDArray[np.float64]

MAX_TERMS = 500
_MAX_CELLS = 2**27  # samples by terms: 1 GiB
_REDUNDANT = 1e-9  # what is left of a term of length 1, once the earlier ones are taken out
# Shares of the groups' variation that the covariates leave unexplained.
_DETERMINED, _NEARLY_DETERMINED = 1e-9, 0.1


class _Covariate(NamedTuple):
    name: str  # as a message gives it
    values: NDArray[Any]  # numbers, or the codes of categories
    categories: int  # 0 for numbers

    @property
    def terms(self) -> int:
        return self.categories - 1 if self.categories else 1

    def by_term(self) -> Floats:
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


def adjusted(samples: Samples, covariates: Any, data: Any) -> Samples:
    """`samples`, seen as residuals on the covariates. `data` is X as the caller gave it."""
    if samples.marked is None and samples.minus is None:
        raise InputError(
            "Covariates need groups: a test against zero has no group to adjust. Give the groups, "
            "or leave out the covariates."
        )
    table = _table(covariates, data, len(samples.matrix))
    checked = [_checked(name, values) for name, values in table.items()]
    _check_terms(checked, samples.n)

    # For pairs, the model is one of differences, in which the intercept is the group's effect.
    n, paired = samples.n, samples.marked is None
    basis = np.empty((0, n)) if paired else np.full((1, n), n**-0.5)
    labels = np.full(n, 0.5) if samples.marked is None else samples.marked.astype(float)
    variation = np.sum(_residuals(labels, basis) ** 2)
    used, redundant = list[str](), list[str]()
    for covariate in checked:
        terms = _in_order(covariate.by_term(), samples)
        new = _new_directions(terms, basis)
        (used if len(new) else redundant).append(covariate.name)
        basis = np.vstack([basis, new])
        _check_freedom(covariate, basis)
        if np.sum(_residuals(labels, basis) ** 2) < _DETERMINED * variation:
            raise _determined(covariate, used, terms, labels, paired)

    left = float(np.sum(_residuals(labels, basis) ** 2))
    marked, explained = 0 if paired else int(labels.sum()), float(1 - left / variation)
    _warn(redundant, explained, paired)
    if not used:
        return samples
    return replace(samples, adjustment=Adjustment(basis, marked, left**0.5, explained))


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
            "column for each covariate."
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
        for column in (column for column, cells in table.items() if all(map(is_number, cells))):
            raise InputError(
                f"covariates is an array of text, so the numbers in its column {column} would be "
                "taken for categories. Give a DataFrame, in which each column has its own type."
            )
    return table


def _checked(title: Any, column: pd.Series) -> _Covariate:
    name = repr(title) if isinstance(title, str) else f"in column {title}"
    if (missing := column.isna().to_numpy()).any():
        raise InputError(
            f"The covariate {name} has no value at position {missing.argmax()}. Fill it in, or "
            "drop that sample."
        )
    if column.dtype.kind in "mM":
        raise InputError(
            f"The covariate {name} holds dates or times. Give numbers, such as days since the "
            "first, or text for batches."
        )
    if column.dtype == object:
        numbers = np.array([isinstance(value, Real) for value in column])
        if not all(isinstance(value, str | Real | np.bool_) for value in column):
            raise InputError(f"The covariate {name} holds neither numbers nor text. Convert it.")
        if numbers.any() and not numbers.all():
            raise InputError(
                f"The covariate {name} mixes numbers with {column.iloc[numbers.argmin()]!r}, at "
                f"position {numbers.argmin()}. Give only numbers, or only text for categories."
            )
        column = column.astype(float) if numbers.all() else column
    if column.dtype.kind not in "iuf":
        codes, categories = pd.factorize(column)
        return _Covariate(name, codes, len(categories))
    values = column.to_numpy(float)
    if (infinite := np.isinf(values)).any():
        raise InputError(
            f"The covariate {name} is infinite at position {infinite.argmax()}. Mend it, or drop "
            "that sample."
        )
    return _Covariate(name, values, 0)


def _check_terms(covariates: list[_Covariate], n: int) -> None:
    terms, limit = sum(each.terms for each in covariates), min(MAX_TERMS, _MAX_CELLS // n)
    if terms > limit:
        most = max(covariates, key=lambda each: each.terms)
        fix = f"Merge categories of the covariate {most.name}" if most.terms > 1 else "Give fewer"
        raise InputError(
            f"The covariates make {terms:,} terms, over the limit of {limit}: one for each that "
            f"is a number, and one for each category after the first. {fix}."
        )


def _in_order(terms: Floats, samples: Samples) -> Floats:
    """As the kernels see the samples, and about zero."""
    if samples.minus is not None:
        return terms[:, samples.order] - terms[:, samples.minus]
    return (terms if samples.order is None else terms[:, samples.order]) - terms[:, :1]


def _residuals(rows: Floats, basis: Floats) -> Floats:
    """Twice, since the first time leaves rounding that is not orthogonal to the basis."""
    for _ in range(2):
        rows = rows - rows @ basis.T @ basis
    return rows


def _new_directions(terms: Floats, basis: Floats) -> Floats:
    """Orthonormal rows for what `terms` adds to the basis."""
    lengths = np.linalg.norm(terms, axis=1, keepdims=True)
    left = _residuals(terms / np.where(lengths > 0, lengths, 1), basis)
    _, sizes, directions = np.linalg.svd(left, full_matrices=False)
    return directions[sizes > _REDUNDANT]


def _check_freedom(covariate: _Covariate, basis: Floats) -> None:
    terms, n = basis.shape
    if n - terms - 1 >= 1:
        return
    fault = f"The covariate {covariate.name} leaves the model as many terms as it has samples."
    if covariate.categories > 2:
        raise InputError(
            f"{fault} It has {covariate.categories} categories. Merge some, give it as numbers if "
            "it is a measurement, or leave it out."
        )
    raise InputError(f"{fault} Give fewer covariates.")


def _determined(
    last: _Covariate, used: list[str], terms: Floats, labels: Floats, paired: bool
) -> InputError:
    intercept = np.full((0 if paired else 1, len(labels)), len(labels) ** -0.5)
    left = _residuals(labels, np.vstack([intercept, _new_directions(terms, intercept)]))
    is_alone = np.sum(left**2) < _DETERMINED * np.sum(labels**2)
    together = "" if is_alone else f", together with {listed(used[:-1])},"
    return InputError(
        f"The covariate {last.name}{together} determines the group, so their effects cannot be "
        "told apart. Leave it out, and read any difference as that of the group and the covariate "
        "together; or add samples that separate the two."
    )


def _warn(redundant: list[str], explained: float, paired: bool) -> None:
    if redundant:
        same = "the same within every pair" if paired else "constant"
        warnings.warn(
            f"These covariates change nothing, since they are {same} or follow from the others: "
            f"{listed(redundant)}.",
            stacklevel=4,
        )
    if explained > 1 - _NEARLY_DETERMINED:
        warnings.warn(
            f"The covariates explain {explained:.1%} of which group a sample is in. Little is "
            "left to test, so a real difference may well be missed.",
            stacklevel=4,
        )
