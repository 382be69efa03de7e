"""Which cells of a table are measurements, with its samples in rows or in columns."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from breakeven.readers.designs._expression import GEO_TITLES, Annotations
from breakeven.readers.designs._labels import is_blank
from helpers.errors import ChoiceError, InputError, listed, suggest
from helpers.formats.identifiers import named_as_ids
from helpers.formats.numerals import read_numbers
from helpers.formats.tables import Table
from helpers.formats.text import find, fold, is_missing, is_number, matches

_WHOLE = re.compile(r"-?\d+([.,]0+)?")
_ROW_NUMBER = r"|#|x|unnamed: \d+|index|idx|row|line|order|((s|sl|sr)\.? ?)?(n|no|nr|num|number)\.?"
# Columns of numbers that tools put beside the samples: featureCounts, BED, DESeq2 and edgeR.
_ABOUT_A_GENE = re.compile(
    r"#?chr(om(osome)?)?|(chrom|gene)?[ _.]?(start|end|length)|stop|width|strand"
    r"|(gene|entrez|entrez[ _.]?gene)[ _.]?id|entrez|gc([ _.]?content)?"
    r"|basemean|log2foldchange|lfcse|logfc|logcpm|p[ _.]?value|padj|fdr"
)


class SamplesInRows:
    """`taken` names the columns that are labels, and `ignore` those that the user left out."""

    def __init__(self, table: Table, taken: Sequence[str], ignore: Sequence[str]) -> None:
        self.traits = self._table = table
        self.count = len(table)
        labels, ignored = ({table.find(name) for name in names} for names in (taken, ignore))
        free = [i for i in range(len(table.header)) if i not in labels and i not in ignored]
        by_name = named_as_ids(table.header)
        unnamed_first = set() if table.header[0] else {0}
        ids = [i for i in free if i in by_name or i in unnamed_first]
        ids = [i for i in ids if _could_be_ids(table.column(i))]
        others = {*ids, *(i for i in free if _is_text(table.grid[:, i]))}
        self._features = [i for i in free if i not in others]
        self._naming = sorted(others | ignored)
        self.left_out = {
            "columns of ids or text": _titles(table, sorted(others)),
            "by --ignore": _titles(table, sorted(ignored)),
        }

    def ids(self, titles: Sequence[str]) -> dict[str, list[str]]:
        """Each column that may name the samples: ids, text, or one with any of `titles`."""
        known = set(map(fold, titles))
        shared = [i for i in self._features if self._table.header[i].casefold() in known]
        return {self._table.header[i]: self._table.column(i) for i in [*self._naming, *shared]}

    def joined_on(self, title: str) -> None:
        if ids := [i for i in self._features if self._table.header[i] == title]:
            self._features.remove(ids[0])
            self.left_out["columns of ids or text"].append(title)

    def is_annotation(self, sample: int) -> bool:
        return False

    def values(self, samples: Sequence[int], decimal: str | None) -> pd.DataFrame:
        names = [self._table.header[column] for column in self._features]
        _check_names(names, self._table.header_place(), "column")
        values = _numbers(self._table, samples, self._features, decimal)
        return pd.DataFrame(values, columns=names, copy=False)


class SamplesInColumns:
    """The first column names the features. `ignore` may name rows and columns."""

    def __init__(
        self,
        table: Table,
        taken: Sequence[str],
        ignore: Sequence[str],
        annotations: Annotations | None,
    ) -> None:
        self._table = table = _without_row_numbers(table)
        self._names, self._place = table.column(0), f"{table.name}, first column"
        stated_rows, stated_columns = annotations or (0, 0)
        # The header may itself be the row of labels, so it is row -1.
        titles = [table.header[0], *self._names]
        labels = [find(name, titles, self._place, "row") - 1 for name in taken]
        ignored_rows, ignored_columns = self._ignored(ignore)
        skipped = {*labels, *ignored_rows}
        self._rows = [i for i in range(stated_rows, len(table)) if i not in skipped]
        self._columns = [
            i for i in range(1 + stated_columns, len(table.header)) if i not in ignored_columns
        ]
        self.left_out = {
            "columns that describe the features": _titles(table, range(1, 1 + stated_columns)),
            "rows that describe the samples": [
                self._names[i] for i in range(stated_rows) if i not in skipped
            ],
            "by --ignore": list(ignore),
        }
        if _may_be_a_sample(table.header[0], (self._names[row] for row in self._rows)):
            self.left_out["as its numbers are taken for the features' names"] = [table.header[0]]
        self._labels = [row for row in dict.fromkeys(labels) if row >= 0]

    @property
    def count(self) -> int:
        return len(self._columns)

    @property
    def traits(self) -> Table:
        """The rows of labels, as a table with a sample a row."""
        return self._table.transposed(self._labels, [0, *self._columns])

    def drop_annotations(self) -> None:
        """Columns that have no label, and hold text or have a name such as Length."""
        labels = [self._table.grid[row] for row in self._labels]
        unlabelled = [
            sample
            for sample, column in enumerate(self._columns)
            if all(is_blank(row[column]) for row in labels)
        ]
        dropped = [self._columns[sample] for sample in unlabelled if self.is_annotation(sample)]
        self.left_out["columns that describe the features"] += _titles(self._table, dropped)
        self._columns = [column for column in self._columns if column not in dropped]

    def is_annotation(self, sample: int) -> bool:
        column = self._columns[sample]
        if _ABOUT_A_GENE.fullmatch(fold(self._table.header[column])):
            return True
        return _is_text(self._table.grid[row, column] for row in self._rows)

    def ids(self, titles: Sequence[str]) -> dict[str, list[str]]:
        """The header; and in a series matrix the titles, which are the submitter's own ids."""
        found = {"header": [self._table.header[column] for column in self._columns]}
        for row in matches(GEO_TITLES, self._names):
            found[GEO_TITLES] = self._table.grid[row, self._columns].tolist()
        return found

    def joined_on(self, title: str) -> None:
        """The header is no feature in any case."""

    def values(self, samples: Sequence[int], decimal: str | None) -> pd.DataFrame:
        table, names = self._table, self._names
        columns = [self._columns[sample] for sample in samples]
        like_ids = named_as_ids(names)

        def is_a_feature(row: int) -> bool:
            if row in like_ids and _could_be_ids(table.grid[row, columns]):
                return False
            return not _is_text(table.grid[row, column] for column in columns)

        kept = list(filter(is_a_feature, self._rows))
        others = sorted({*self._rows} - {*kept})
        self.left_out["rows of ids or text"] = [names[row] for row in others]
        features = [names[row] or f"line {table.line(row)}" for row in kept]
        if unnamed := [table.line(row) for row in kept if not names[row]]:
            warnings.warn(
                f"{self._place}: these rows have no name, and are tested under their line numbers: "
                f"{listed(unnamed)}.",
                stacklevel=1,
            )
        _check_names(features, self._place, "row")
        values = _numbers(table, kept, columns, decimal)
        return pd.DataFrame(values.T, columns=features, copy=False)

    def _ignored(self, ignore: Sequence[str]) -> tuple[set[int], set[int]]:
        rows: set[int] = set()
        columns: set[int] = set()
        header = self._table.header
        for name in ignore:
            found = matches(name, [*header, *self._names])
            if not found:
                fix = suggest(name, [*header, *self._names])
                raise InputError(f"{self._table.name}: no row or column {name!r}. {fix}")
            columns |= {i for i in found if i < len(header)}
            rows |= {i - len(header) for i in found if i >= len(header)}
        return rows, columns


Layout = SamplesInRows | SamplesInColumns


def counts_rows(title: str, cells: Iterable[str]) -> bool:
    """Whether a column is only the row numbers that R, pandas or a person wrote."""
    if not re.fullmatch(_ROW_NUMBER, fold(title)):
        return False
    held = list(cells)
    return any(held == [str(first + i) for i in range(len(held))] for first in (0, 1))


def _without_row_numbers(table: Table) -> Table:
    """Where they stand before the features' real names."""
    numbered = len(table.header) > 2 and counts_rows(table.header[0], table.column(0))
    if numbered and _is_text(table.column(1)):
        return table.with_columns(range(1, len(table.header)))
    return table


def _may_be_a_sample(title: str, cells: Iterable[str]) -> bool:
    """Numbers, under a title that does not say that they are ids."""
    names_genes = _ABOUT_A_GENE.fullmatch(fold(title)) or named_as_ids([title])
    return bool(title) and not names_genes and all(map(is_number, cells))


def _titles(table: Table, columns: Sequence[int]) -> list[str]:
    return [table.header[i] or f"column {i + 1}" for i in columns]


def _could_be_ids(cells: Sequence[str]) -> bool:
    return all(_WHOLE.fullmatch(cell) or not is_number(cell) for cell in cells)


def _is_text(cells: Iterable[str]) -> bool:
    """Some words, and no number."""
    words = False
    for cell in cells:
        if is_number(cell):
            return False
        words = words or not is_missing(cell)
    return words


def _check_names(features: list[str], place: str, kind: str) -> None:
    if not features:
        raise InputError(f"{place}: no {kind} of numbers is left to test. Add one.")
    names = Counter(features)
    if "" in names:
        raise InputError(f"{place}: a {kind} of numbers has no name. Name or remove it.")
    if repeated := [repr(name) for name, count in names.items() if count > 1]:
        warnings.warn(
            f"{place}: several features are named {listed(repeated)}; each is tested.", stacklevel=1
        )


def _numbers(table: Table, rows: Sequence[int], columns: Sequence[int], decimal: str | None) -> Any:
    try:
        return read_numbers(table, columns, decimal, rows, compact=True)
    except ChoiceError:
        raise
    except InputError as error:
        raise InputError(f"{error} Leave out what is no measurement with --ignore.") from None
