"""Which cells of a table are measurements, with its samples in rows or in columns.

A variable is what every sample has a value of: a column in one layout, and a row in the other.
"""

import re
import warnings
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from breakeven.readers.designs._expression import GEO_TITLES, Annotations
from breakeven.readers.designs._labels import Labels
from breakeven.readers.designs._missing import Missing
from breakeven.readers.designs._request import Request
from breakeven.readers.designs._roles import (
    READ_TALLIES,
    Role,
    counts_rows,
    left_open,
    role_under_an_ids_name,
    warn_of_counters,
)
from helpers.errors import InputError, listed, option, suggest
from helpers.formats.identifiers import named_as_ids
from helpers.formats.numerals import NotANumberError, read_numbers
from helpers.formats.tables import Table
from helpers.formats.text import find, fold, is_number, matches

# Columns of numbers that tools put beside the samples: featureCounts, BED, DESeq2 and edgeR.
_ABOUT_A_GENE = re.compile(
    r"#?chr(om(osome)?)?|(chrom|gene)?[ _.]?(start|end|length)|stop|width|strand"
    r"|(gene|entrez|entrez[ _.]?gene)[ _.]?id|entrez|gc([ _.]?content)?"
    r"|basemean|log2foldchange|lfcse|logfc|logcpm|p[ _.]?value|padj|fdr"
)
# Rows that describe the samples stand above the genes or below them, and never deep among them.
_EDGE_ROWS = 50


class Column(NamedTuple):
    """A variable of the table, or a column of the sheet, with a cell for each sample."""

    title: str
    where: str
    cells: list[str]
    variable: int | None = None  # where it is the table's
    is_measurement: bool = False  # whatever its title suggests
    is_ignored: bool = False


class Layout(ABC):
    kind: str  # what a variable is to the user

    def __init__(
        self, table: Table, titles: list[str], place: str, request: Request, missing: Missing
    ) -> None:
        self.table, self.titles, self.missing = table, titles, missing
        self.left_out: dict[str, list[str]] = defaultdict(list)
        self._place, self._decimal = place, request.decimal
        self._kept = {at for name in request.keep for at in self._all_named(name)}
        self._first_feature = 0
        self._measured: Sequence[int] = ()  # those that are measurements by where they stand
        self._ignored: set[int] = set()
        self._aside: set[int] = set()  # those that have another role
        self._ids: set[int] = set()
        self._like_ids = named_as_ids(titles)

    @property
    @abstractmethod
    def count(self) -> int:
        """Of the samples."""

    @abstractmethod
    def labels(self, name: str, samples: Sequence[int]) -> Labels: ...

    @abstractmethod
    def ids(self, titles: Sequence[str]) -> dict[str, list[str]]:
        """What may name the samples, for a sheet with those titles."""

    @abstractmethod
    def is_annotation(self, sample: int) -> bool:
        """Whether it describes the features, and is no sample at all."""

    @abstractmethod
    def drop_annotations(self, labels: Sequence[str]) -> None:
        """Leave out those that have none of these labels."""

    @abstractmethod
    def _cells(self, variable: int) -> Any:
        """An array, with one for each sample."""

    @abstractmethod
    def _read(self, samples: Sequence[int], features: list[int]) -> tuple[list[str], Any]: ...

    def is_settled(self, name: str) -> bool:
        """Whether --ignore or --keep names it."""
        return all(at in self._ignored or at in self._kept for at in self._all_named(name))

    def set_aside(self, name: str, reason: str = "") -> None:
        variable = self._find(name)
        if reason and variable not in self._aside:
            self.left_out[reason].append(self.titles[variable])
        self._aside.add(variable)

    def holds_ids(self, variable: int) -> None:
        """Samples were joined or paired by it, so its numbers are no measurements."""
        self._ids.add(variable)

    def columns(self, samples: Sequence[int]) -> Iterator[Column]:
        chosen = np.array(samples, int)
        for at, title in enumerate(self.titles):
            yield Column(
                title,
                self._where(at),
                self._cells(at)[chosen].tolist(),
                variable=at,
                is_measurement=at in self._kept or at in self._measured,
                is_ignored=at in self._ignored,
            )

    def measurements(self, samples: Sequence[int]) -> tuple[list[str], Any]:
        """The features' names, and those samples by features."""
        chosen = np.array(samples, int)
        by_role: dict[Role, list[int]] = {role: [] for role in Role}
        for at in self._free():
            if self.titles[at] in READ_TALLIES and at not in self._kept:
                self.left_out["counts of the reads that belong to no gene"].append(self.titles[at])
            else:
                by_role[self._role(at, chosen)].append(at)
        if by_role[Role.OPEN]:
            raise left_open(self._place, [self.titles[at] for at in by_role[Role.OPEN]])
        self.left_out[f"{self.kind}s of ids or text"] = self._shown(by_role[Role.NAMES])
        if not by_role[Role.MEASUREMENT]:
            raise InputError(f"{self._place}: no {self.kind} of numbers is left to test. Add one.")
        names, X = self._read(samples, by_role[Role.MEASUREMENT])
        if repeated := [repr(name) for name, count in Counter(names).items() if count > 1]:
            warnings.warn(
                f"{self._place}: several features are named {listed(repeated)}; each is tested.",
                stacklevel=1,
            )
        warn_of_counters(self.table.name, names, X, {self.titles[at] for at in self._kept})
        return names, X

    def _role(self, variable: int, samples: Any) -> Role:
        if variable in self._kept:
            return Role.MEASUREMENT
        title, every = self.titles[variable], self._cells(variable)
        if variable in self._ids or self.missing.is_text(every[sample] for sample in samples):
            return Role.NAMES
        if variable in self._measured:
            return Role.MEASUREMENT
        if variable in self._like_ids:
            role = role_under_an_ids_name(every, self._like_ids[variable], self.missing)
            return role if title or role is Role.NAMES else Role.MEASUREMENT
        # One letter, such as x or n, names a measurement as readily.
        return Role.NAMES if len(title) > 1 and counts_rows(title, every) else Role.MEASUREMENT

    def _free(self) -> Iterator[int]:
        """The variables that may be features."""
        for at in range(self._first_feature, len(self.titles)):
            if at not in self._aside and at not in self._ignored:
                yield at

    def _find(self, name: str) -> int:
        return find(name, self.titles, self._place, self.kind)

    def _all_named(self, name: str) -> list[int]:
        return matches(name, self.titles) or [self._find(name)]

    def _where(self, variable: int) -> str:
        title = self.titles[variable]
        return f"{self.table.name}, {self.kind} {repr(title) if title else variable + 1}"

    def _shown(self, variables: Iterable[int]) -> list[str]:
        return [self.titles[at] or f"{self.kind} {at + 1}" for at in variables]

    def _numbers(self, rows: Sequence[int], columns: Sequence[int]) -> Any:
        words = self.missing.among_measurements
        try:
            return read_numbers(
                self.table, columns, self._decimal, rows, compact=True, missing=words
            )
        except NotANumberError as error:
            raise InputError(
                f"{error} If it stands for no value, add {option('missing', error.cell)}. Leave "
                "out what is no measurement with --ignore."
            ) from None


class SamplesInRows(Layout):
    kind = "column"

    def __init__(self, table: Table, request: Request, missing: Missing) -> None:
        super().__init__(table, table.header, table.header_place(), request, missing)
        self._ignored = set(map(table.find, request.ignore))
        self.left_out["by --ignore"] = self._shown(sorted(self._ignored))
        if not table.header[0]:
            self._like_ids[0] = True

    @property
    def count(self) -> int:
        return len(self.table)

    def labels(self, name: str, samples: Sequence[int]) -> Labels:
        return Labels.of_column(self.table, name, samples, self.missing)

    def ids(self, titles: Sequence[str]) -> dict[str, list[str]]:
        """Columns of ids or text, and then any with one of `titles`."""
        known, everyone = set(map(fold, titles)), range(self.count)
        naming = [
            at
            for at in range(len(self.titles))
            if at in self._ignored or self._role(at, everyone) is not Role.MEASUREMENT
        ]
        shared = [at for at, title in enumerate(self.titles) if title.casefold() in known]
        return {self.titles[at]: self.table.column(at) for at in [*naming, *shared]}

    def is_annotation(self, sample: int) -> bool:
        return False

    def drop_annotations(self, labels: Sequence[str]) -> None:
        """Every row is a sample."""

    def _cells(self, variable: int) -> Any:
        return self.table.grid[:, variable]

    def _read(self, samples: Sequence[int], features: list[int]) -> tuple[list[str], Any]:
        names = [self.titles[at] for at in features]
        if "" in names:
            raise InputError(f"{self._place}: a column of numbers has no name. Name or remove it.")
        return names, self._numbers(samples, features)


class SamplesInColumns(Layout):
    """The first column names the variables. The header may hold labels, so it is variable 0."""

    kind = "row"

    def __init__(
        self, table: Table, request: Request, missing: Missing, annotations: Annotations | None
    ) -> None:
        table = _without_row_numbers(table, missing)
        titles = [table.header[0], *table.column(0)]
        super().__init__(table, titles, f"{table.name}, first column", request, missing)
        stated_rows, stated_columns = annotations or (0, 0)
        self._first_feature = 1 + stated_rows
        edge = _EDGE_ROWS if annotations is None else 0
        self._measured = range(self._first_feature + edge, len(titles) - edge)
        ignored_columns = self._ignore(request.ignore)
        after_the_names = range(1 + stated_columns, len(table.header))
        self._columns = np.array([at for at in after_the_names if at not in ignored_columns], int)
        self._describe_features(range(1, 1 + stated_columns))
        self.left_out["by --ignore"] = list(request.ignore)

    @property
    def count(self) -> int:
        return len(self._columns)

    def labels(self, name: str, samples: Sequence[int]) -> Labels:
        variable = self._find(name)
        traits = self.table.transposed([variable - 1] if variable else [], [0, *self._columns])
        return Labels.of_column(traits, name, samples, self.missing)

    def ids(self, titles: Sequence[str]) -> dict[str, list[str]]:
        """The header; and in a series matrix the titles, which are the submitter's own ids."""
        found = {"header": self._cells(0).tolist()}
        for variable in matches(GEO_TITLES, self.titles):
            found[GEO_TITLES] = self._cells(variable).tolist()
        return found

    def is_annotation(self, sample: int) -> bool:
        """It holds text, or has a name such as Length."""
        column = self._columns[sample]
        if _ABOUT_A_GENE.fullmatch(fold(self.table.header[column])):
            return True
        return self.missing.is_text(self.table.grid[at - 1, column] for at in self._free())

    def drop_annotations(self, labels: Sequence[str]) -> None:
        variables = set(map(self._find, labels))
        self._aside |= variables
        rows = [self._cells(variable) for variable in variables if variable]
        dropped = [
            sample
            for sample in range(self.count)
            if all(self.missing.is_no_label(row[sample]) for row in rows)
            and self.is_annotation(sample)
        ]
        self._describe_features(self._columns[dropped])
        self._columns = np.delete(self._columns, dropped)

    def _cells(self, variable: int) -> Any:
        row = self.table.grid[variable - 1] if variable else np.array(self.table.header, object)
        return row[self._columns]

    def _where(self, variable: int) -> str:
        return super()._where(variable) if variable else self.table.header_place()

    def _read(self, samples: Sequence[int], features: list[int]) -> tuple[list[str], Any]:
        stated = set(range(1, self._first_feature)) - self._aside - self._ignored
        self.left_out["rows that describe the samples"] = self._shown(sorted(stated))
        if _may_be_a_sample(self.titles[0], (self.titles[at] for at in features)):
            self.left_out["as its numbers are taken for the features' names"] = self.titles[:1]
        line = self.table.line
        if unnamed := [line(at - 1) for at in features if not self.titles[at]]:
            warnings.warn(
                f"{self._place}: these rows have no name, and are tested under their line numbers: "
                f"{listed(unnamed)}.",
                stacklevel=1,
            )
        names = [self.titles[at] or f"line {line(at - 1)}" for at in features]
        columns = self._columns[list(samples)].tolist()
        return names, self._numbers([at - 1 for at in features], columns).T

    def _ignore(self, names: Sequence[str]) -> set[int]:
        """They may name rows and columns. The columns are returned."""
        columns: set[int] = set()
        header = self.table.header
        known = [*header, *self.titles[1:]]
        for name in names:
            if not (found := matches(name, known)):
                fix = suggest(name, known)
                raise InputError(f"{self.table.name}: no row or column {name!r}. {fix}")
            columns |= {at for at in found if at < len(header)}
            self._ignored |= {at - len(header) + 1 for at in found if at >= len(header)}
        return columns

    def _describe_features(self, columns: Iterable[int]) -> None:
        titles = [self.table.header[at] or f"column {at + 1}" for at in columns]
        self.left_out["columns that describe the features"] += titles


def _without_row_numbers(table: Table, missing: Missing) -> Table:
    """Where they stand before the features' real names."""
    numbered = len(table.header) > 2 and counts_rows(table.header[0], table.column(0))
    if numbered and missing.is_text(table.column(1)):
        return table.with_columns(range(1, len(table.header)))
    return table


def _may_be_a_sample(title: str, cells: Iterable[str]) -> bool:
    """Numbers, under a title that does not say that they are ids."""
    names_genes = _ABOUT_A_GENE.fullmatch(fold(title)) or named_as_ids([title])
    return bool(title) and not names_genes and all(map(is_number, cells))
