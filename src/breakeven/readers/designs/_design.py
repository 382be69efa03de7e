"""Putting a table or a matrix together with its labels, and saying what was done."""

import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from breakeven.readers.designs import _sheets
from breakeven.readers.designs._classes import read_cls
from breakeven.readers.designs._covariates import described, read_covariate
from breakeven.readers.designs._expression import LIMITS, READ_TALLIES, read_data
from breakeven.readers.designs._labels import Labels, two_groups
from breakeven.readers.designs._layouts import Layout, SamplesInColumns, SamplesInRows
from helpers.errors import InputError, listed
from helpers.formats.files import shown
from helpers.formats.npy import open_npy
from helpers.formats.tables import OF_RUNS, Table, read_table
from helpers.formats.text import matches


@dataclass(frozen=True)
class Request:
    """The options of `breakeven permute` that say how to read its files."""

    group: str | None = None
    block: str | None = None
    paired: bool = False
    samples: Path | None = None
    compare: tuple[str, str] | None = None
    one_sample: bool = False
    ignore: Sequence[str] = ()
    features_in_rows: bool = False
    sheet: str | None = None
    decimal: str | None = None
    adjust: Sequence[str] = ()
    adjust_categories: Sequence[str] = ()

    def covariate_names(self) -> list[str]:
        return list(dict.fromkeys([*self.adjust, *self.adjust_categories]))

    def label_names(self) -> list[str]:
        names = (self.group, self.block, *self.covariate_names())
        return [name for name in names if name is not None]


@dataclass
class Design:
    X: Any = None
    groups: pd.Categorical | None = None
    blocks: list[str] | None = None
    labels_from: str = ""
    exchanged: str = ""  # a sentence on the pairs or blocks, if there are any
    left_out: list[tuple[str, str]] = field(default_factory=list)  # why, and what
    covariates: pd.DataFrame | None = None

    def leave_out(self, names_by_reason: dict[str, list[str]]) -> None:
        for reason, names in names_by_reason.items():
            if names:
                self.left_out.append((reason, listed(dict.fromkeys(names))))

    def told(self, statistic: str) -> Iterator[str]:
        n, p = len(self.X), self.X.shape[1] if self.X.ndim > 1 else 1
        features = "1 feature" if p == 1 else f"{p:,} features"
        if self.groups is None:
            yield f"Testing {features} in {n:,} samples: {statistic} against zero."
        else:
            first, second = (
                f"{x!r} ({count:,})" for x, count in self.groups.value_counts().items()
            )
            yield f"Testing {features} in {n:,} samples: {statistic} of {second} minus {first}."
        if self.labels_from:
            yield f"Labels are from {self.labels_from}."
        if self.covariates is not None:
            unless = "" if self.blocks is None else ", unless the blocks are the only covariate"
            caveat = f"The p-values are approximate{unless}."
            yield f"Adjusting for {described(self.covariates)}. {caveat}"
        if self.exchanged:
            yield self.exchanged
        for reason, names in self.left_out:
            yield f"Left out, {reason}: {names}."


@dataclass
class _Labelled:
    """The samples that have labels, as positions in the data, and those labels."""

    samples: Sequence[int]
    group: Labels | None
    block: Labels | None
    covariates: dict[str, Labels]
    sheet_rows: Sequence[int] = ()  # each one's row in a sample sheet, if there is one


def read_design(path: Path, request: Request) -> Design:
    classes = read_cls(request.samples) if request.samples else None
    _check(request, has_classes=classes is not None)
    design = Design(labels_from=f"{request.samples}, in the samples' order" if classes else "")
    if path.suffix.lower() == ".npy":
        X = _matrix(path, request, has_classes=classes is not None)
        labelled = _labelled(range(len(X)), Labels.of_file, request, classes)
        _check_counts(path, labelled, request.features_in_rows)
        kept = _choose(design, labelled, request)
        design.X = X if len(kept) == len(X) else X[kept]
        return design

    by_sheet = request.samples is not None and classes is None
    own_labels = [] if by_sheet else request.label_names()
    expect = None if request.features_in_rows or by_sheet else request.group
    table, annotations = read_data(path, expect, request.sheet)
    layout: Layout
    if request.features_in_rows or annotations is not None:
        layout = SamplesInColumns(table, own_labels, request.ignore, annotations)
        if not by_sheet:
            layout.drop_annotations()
    else:
        layout = SamplesInRows(table, own_labels, request.ignore)
    if by_sheet:
        labelled = _by_sheet(design, layout, table, request)
    else:
        of_column = partial(Labels.of_column, layout.traits)
        labelled = _labelled(range(layout.count), of_column, request, classes)
        _check_counts(path, labelled, isinstance(layout, SamplesInColumns))
    design.X = layout.values(_choose(design, labelled, request), request.decimal)
    design.leave_out(layout.left_out)
    if tallies := list(design.X.columns.intersection(READ_TALLIES)):
        design.X = design.X.drop(columns=tallies)
        design.leave_out({"counts of the reads that belong to no gene": tallies})
    if by_sheet:
        _drop_copies_of_labels(design, request)
    _warn_of_counters(table.name, design.X)
    return design


def _drop_copies_of_labels(design: Design, request: Request) -> None:
    """The data may hold the sheet's labels too, coded as numbers. A gene that only shares its name
    with them, as with a mutation's status, has more values than they do."""
    covariates = [] if design.covariates is None else design.covariates.items()
    for name, labels in (
        (request.group, design.groups),
        (request.block, design.blocks),
        *covariates,
    ):
        if name is None or labels is None:
            continue
        for column in reversed(matches(name, design.X.columns.tolist())):
            if design.X.iloc[:, column].nunique() <= len(set(labels)):
                design.leave_out({"a copy of the sheet's labels": [design.X.columns[column]]})
                design.X = design.X.iloc[:, np.arange(design.X.shape[1]) != column]


def _check(request: Request, has_classes: bool) -> None:
    if has_classes and (request.group is not None or request.one_sample):
        raise InputError(f"{request.samples} gives the groups. Leave out --group and --one-sample.")
    if not has_classes and (request.group is None) != request.one_sample:
        raise InputError("Give either --group COLUMN or --one-sample.")
    if request.compare and request.one_sample:
        raise InputError("--compare chooses two groups. Give --group in place of --one-sample.")
    if request.covariate_names() and request.one_sample:
        raise InputError("--adjust needs two groups. Give --group in place of --one-sample.")


def _matrix(path: Path, request: Request, has_classes: bool) -> Any:
    if request.ignore:
        raise InputError(f"{path}: a .npy has no named columns. Leave out --ignore.")
    if request.samples and not has_classes:
        raise InputError(f"{path}: a .npy has no ids to join on. Give --group a file of labels.")
    X = np.atleast_1d(open_npy(path))
    return X.T if request.features_in_rows else X


def _labelled(
    samples: Sequence[int],
    read: Callable[[str], Labels],
    request: Request,
    classes: Labels | None = None,
) -> _Labelled:
    """`read` gives the labels that an option names."""
    group, block = (None if x is None else read(x) for x in (request.group, request.block))
    covariates = {name: read(name) for name in request.covariate_names()}
    for name, labels in covariates.items():
        if group and labels.where == group.where:
            raise InputError(f"{group.where}: it holds the groups. Do not adjust for {name!r}.")
    return _Labelled(samples, classes or group, block, covariates)


def _check_counts(path: Path, labelled: _Labelled, in_columns: bool) -> None:
    """Labels that are matched by position must be as many as the samples."""
    count = len(labelled.samples)
    hint = "Leave out any column that is no sample with --ignore."
    if not in_columns:
        hint = "If the samples are columns, add --features-in-rows."
    elif path.suffix.lower() == ".npy":
        hint = "If the samples are rows, leave out --features-in-rows."
    for labels in filter(None, (labelled.group, labelled.block, *labelled.covariates.values())):
        if len(labels.texts) != count:
            if len(labels.texts) == count + 1 and labels.texts.count(labels.texts[0]) == 1:
                hint = f"If {labels.texts[0]!r} is a heading, remove it. {hint}"
            kind = "labels" if labels in (labelled.group, labelled.block) else "values"
            raise labels.error(
                0,
                f"{len(labels.texts)} {kind}, but {shown(path)} has {count} samples. Give one for "
                f"each. {hint}",
            )


def _by_sheet(design: Design, layout: Layout, table: Table, request: Request) -> _Labelled:
    assert request.samples is not None
    try:
        sheet = read_table(request.samples, LIMITS._replace(fix=OF_RUNS.fix), expect=request.group)
    except InputError as error:  # --sheet is for the data, so it must not be offered here
        raise InputError(str(error)) from None
    join = _sheets.join(layout, table, sheet, [x for x in (request.group, request.block) if x])
    design.labels_from = f"{sheet.name}, matched by its ids in {join.on!r}"
    design.leave_out(join.left_out)
    labelled = _labelled(join.samples, partial(Labels.of_column, sheet, rows=join.rows), request)
    labelled.sheet_rows = join.rows
    return labelled


def _choose(design: Design, labelled: _Labelled, request: Request) -> list[int]:
    """Give the design its groups, blocks and covariates, and return the samples that take part."""
    kept = list(range(len(labelled.samples)))
    if labelled.group:
        groups = two_groups(labelled.group, request.compare)
        kept, design.groups = groups.samples, groups.labels
        design.leave_out({"samples of other groups": [groups.left_out] if groups.left_out else []})
    if labelled.block:
        design.blocks = labelled.block.of(kept)
        count, where = len(set(design.blocks)), labelled.block.where
        kind = "pairs" if request.paired else "blocks"
        design.exchanged = f"The samples are in {count:,} {kind}, by {where}."
    elif request.paired and design.groups is not None:
        if labelled.sheet_rows:
            _check_one_order([labelled.sheet_rows[each] for each in kept], design.groups, request)
        design.exchanged = "The samples are paired by order: the first of each group, and so on."
    if labelled.covariates:
        coded = request.adjust_categories
        design.covariates = pd.DataFrame(
            {
                name: read_covariate(name, labels, kept, name in coded, request.decimal)
                for name, labels in labelled.covariates.items()
            }
        )
    return [labelled.samples[each] for each in kept]


def _check_one_order(sheet_rows: list[int], groups: pd.Categorical, request: Request) -> None:
    """Pairing by order needs the data and the sheet to give the same pairs."""
    rows = np.array(sheet_rows)
    first, second = (rows[groups == name].argsort() for name in groups.categories)
    if len(first) == len(second) and (first != second).any():
        raise InputError(
            f"{request.samples}: its order gives other pairs than the data's does. Give --block "
            "the column that names the pairs."
        )


def _warn_of_counters(name: str, X: pd.DataFrame) -> None:
    """An id under a name that we do not know still counts upwards, as data does only by chance."""
    values = X.to_numpy()
    # With so few samples, some column would rise by chance more than once in a hundred tables.
    if math.lgamma(len(values) + 1) < math.log(100 * values.shape[1]):
        return
    rising = np.arange(values.shape[1])
    for row in range(1, len(values)):
        now = values[row, rising]
        rising = rising[(now > values[row - 1, rising]) & (now == np.floor(now))]
        if not len(rising):
            return
    warnings.warn(
        f"{name}: whole numbers that rise from sample to sample, as ids do, are tested in "
        f"{listed(map(repr, X.columns[rising]))}. If those are ids, leave them out with --ignore.",
        stacklevel=1,
    )
