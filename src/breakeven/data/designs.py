"""From a user's file to the X, groups and blocks of a permutation test."""

import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from helpers.errors import InputError
from helpers.formats.npy import open_npy
from helpers.formats.numerals import is_missing, is_number, read_numbers
from helpers.formats.tables import Table, decode, fold, read_table

_UNIT = "(sample|subject|patient|participant|row|case)"
_ID = re.compile(rf"|#|unnamed: \d+|index|no\.?|{_UNIT}|{_UNIT}?[ _.-]?id")


def read_design(
    path: Path,
    group: str | None,
    block: str | None,
    ignore: Sequence[str],
    features_in_rows: bool,
    sheet: str | None,
    decimal: str | None,
) -> tuple[Any, Any, Any]:
    if path.suffix.lower() == ".npy":
        if ignore:
            raise InputError(f"{path}: a .npy has no named columns. Leave out --ignore.")
        X = open_npy(path)
        return X.T if features_in_rows else X, _label_file(group), _label_file(block)
    table = read_table(path, expect=None if features_in_rows else group, sheet=sheet)
    if features_in_rows:
        table = table.transposed()
    named = {name: table.find(name) for name in [group, block, *ignore] if name is not None}
    groups = None if group is None else _two_groups(table, named[group])
    blocks = None if block is None else _labels(table, named[block])
    features = _features(table, set(named.values()))
    values = read_numbers(table, features, decimal)
    return pd.DataFrame(values, columns=[table.header[i] for i in features]), groups, blocks


def _features(table: Table, taken: set[int]) -> list[int]:
    """Every other column, but for those with no number in them and one that numbers the rows."""
    features, left_out, free = [], [], [i for i in range(len(table.header)) if i not in taken]
    for column in free:
        cells = (row[column] for row in table.rows if not is_missing(row[column]))
        first = next(cells, "0")
        if _is_id(table, column) or not (is_number(first) or any(map(is_number, cells))):
            left_out.append(table.header[column] or f"{table.across} {column + 1}")
        else:
            features.append(column)
    place = table.header_place()
    if not features:
        raise InputError(f"{place}: no {table.across} of numbers is left to test. Add one.")
    names = Counter(table.header[column] for column in features)
    if "" in names:
        raise InputError(f"{place}: a {table.across} of numbers has no name. Name or remove it.")
    if repeated := [name for name, count in names.items() if count > 1]:
        warnings.warn(
            f"{place}: {repeated[0]!r} names several features; each is tested.", stacklevel=1
        )
    if left_out:
        warnings.warn(
            f"{table.name}: not tested, as ids or text: {', '.join(left_out)}", stacklevel=1
        )
    return features


def _is_id(table: Table, column: int) -> bool:
    if not _ID.fullmatch(fold(table.header[column])):
        return False
    cells = [row[column] for row in table.rows]
    return (bool(table.header[column]) or column == 0) and all(
        cell.isdigit() or not is_number(cell) for cell in cells
    )


def _labels(table: Table, column: int) -> list[str]:
    cells = [unicodedata.normalize("NFC", row[column]) for row in table.rows]  # case may matter
    for row, cell in enumerate(cells):
        if cell.lower() in ("", "na", "n/a", "#n/a", "nan", "null"):  # "none" and "-" are labels
            raise table.error(row, column, "the label is missing. Fill it in or remove the sample.")
    return cells


def _two_groups(table: Table, column: int) -> Any:
    labels = _typed(_labels(table, column))
    counts = Counter(labels)
    if len(counts) != 2:
        common = counts.most_common()
        row = labels.index(common[min(2, len(common) - 1)][0])
        found = ", ".join(f"{label!r} ({count})" for label, count in common[:6])
        if len(counts) > 6:
            found += ", ..."
        raise table.error(
            row,
            column,
            f"a test needs exactly two labels, and there are {len(counts)}: {found}. "
            "Mend the labels, or keep the samples of two groups.",
        )
    return labels


def _typed(labels: list[str]) -> list[Any]:
    """Numbers where all are, so that 2 sorts before 10 and 1.0 is 1."""
    try:
        return [float(label.replace(",", ".").replace("−", "-")) for label in labels]
    except ValueError:
        return labels


def _label_file(name: str | None) -> Any:
    if name is None:
        return None
    path = Path(name)
    if path.suffix.lower() == ".npy":
        return np.asarray(open_npy(path))
    try:
        lines = decode(name, path.read_bytes()).splitlines()
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}. With a .npy, give a file of labels.") from None
    return _typed([line.strip() for line in lines if line.strip()])
