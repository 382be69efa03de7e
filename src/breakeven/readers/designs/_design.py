"""Putting a table or a matrix together with its labels, and saying what was done."""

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
from breakeven.readers.designs._expression import LIMITS, read_data
from breakeven.readers.designs._labels import Labels, two_groups
from breakeven.readers.designs._layouts import Layout, SamplesInColumns, SamplesInRows
from breakeven.readers.designs._logs import logs_told, take_log2
from breakeven.readers.designs._missing import Missing
from breakeven.readers.designs._pairs import check_one_order, pairs_by_ids
from breakeven.readers.designs._request import Request
from breakeven.readers.designs._sources import Sources
from breakeven.words import counted
from helpers.errors import InputError, listed
from helpers.formats.files import shown
from helpers.formats.npy import open_npy, scratch_copy
from helpers.formats.tables import OF_RUNS, read_table


@dataclass
class Design:
    X: Any = None
    groups: pd.Categorical | None = None
    blocks: list[str] | None = None
    labels_from: str = ""
    exchanged: str = ""  # a sentence on the pairs or blocks, if there are any
    left_out: list[tuple[str, str]] = field(default_factory=list)  # why, and what
    covariates: pd.DataFrame | None = None
    notes: list[str] = field(default_factory=list)  # sentences on how the values were read

    def leave_out(self, names_by_reason: dict[str, list[str]]) -> None:
        for reason, names in names_by_reason.items():
            if names:
                self.left_out.append((reason, listed(dict.fromkeys(names))))

    def told(self, statistic: str) -> Iterator[str]:
        n, p = len(self.X), self.X.shape[1] if self.X.ndim > 1 else 1
        features = counted(p, "feature")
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
            yield f"Adjusting for {described(self.covariates)}."
        if self.exchanged:
            yield self.exchanged
        yield from self.notes
        for reason, names in self.left_out:
            yield f"Left out, {reason}: {names}."


@dataclass
class _Labelled:
    """The samples that have labels, as positions in the data, and those labels."""

    samples: Sequence[int]
    group: Labels | None
    block: Labels | None
    covariates: dict[str, Labels]


def read_design(path: Path, request: Request) -> Design:
    classes = read_cls(request.samples) if request.samples else None
    request.check(has_classes=classes is not None)
    design = Design(labels_from=f"{request.samples}, in the samples' order" if classes else "")
    read = _from_matrix if path.suffix.lower() == ".npy" else _from_table
    design.X = read(design, path, request, classes)
    if request.log2:
        design.notes.append(logs_told(request.pseudocount))
    return design


def _from_matrix(design: Design, path: Path, request: Request, classes: Labels | None) -> Any:
    if request.ignore or request.keep:
        raise InputError(f"{path}: a .npy has no named columns. Leave out --ignore and --keep.")
    if request.samples and not classes:
        raise InputError(f"{path}: a .npy has no ids to join on. Give --group a file of labels.")
    X, missing = np.atleast_1d(open_npy(path)), Missing.of(request.missing)
    X = X.T if request.features_in_rows else X
    labelled = _labelled(range(len(X)), partial(Labels.of_file, missing=missing), request, classes)
    _check_counts(path, labelled, request.features_in_rows)
    kept = _choose(design, labelled, request)
    X = X if len(kept) == len(X) else X[kept]
    is_testable = X.dtype.kind in "biuf" and X.ndim <= 2 and X.size  # or the test says why not
    if is_testable and (missing.numbers or request.log2):
        X = scratch_copy(X.reshape(len(X), -1))
        _convert(X, range(X.shape[1]), shown(path), missing, request)
    return X


def _from_table(
    design: Design, path: Path, request: Request, classes: Labels | None
) -> pd.DataFrame:
    by_sheet = request.samples is not None and classes is None
    data = read_data(path, request, by_sheet)
    missing = Missing.of(request.missing, data.missing)
    layout: Layout
    if request.features_in_rows or data.annotations is not None:
        layout = SamplesInColumns(data.table, request, missing, data.annotations)
    else:
        layout = SamplesInRows(data.table, request, missing)
    if not data.has_header:
        design.notes.append(f"{data.table.name} has no header, so its first line is tested too.")

    sources = _with_sheet(design, layout, request) if by_sheet else Sources.alone(layout, request)
    labelled = _labelled(sources.samples, sources.labels, request, classes)
    _check_counts(path, labelled, isinstance(layout, SamplesInColumns))
    design.notes += sources.notes
    kept = _choose(design, labelled, request)
    if request.paired and design.groups is not None and design.blocks is None:
        _pair(design, design.groups, sources, kept)

    names, X = layout.measurements([sources.samples[each] for each in kept])
    design.leave_out(layout.left_out)
    if missing.numbers or request.log2:
        X = X.astype(np.float64, copy=False)
        _convert(X, names, data.table.name, missing, request)
    return pd.DataFrame(X, columns=names, copy=False)


def _convert(X: Any, names: Sequence[Any], file: str, missing: Missing, request: Request) -> None:
    """In place. Codes go first, since -999 has no log."""
    missing.blank_out(X)
    if request.log2:
        take_log2(X, request.pseudocount, names, file)


def _labelled(
    samples: Sequence[int], read: Callable[[str], Labels], request: Request, classes: Labels | None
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


def _with_sheet(design: Design, layout: Layout, request: Request) -> Sources:
    assert request.samples is not None
    try:
        sheet = read_table(request.samples, LIMITS._replace(fix=OF_RUNS.fix), expect=request.group)
    except InputError as error:  # --sheet is for the data, so it must not be offered here
        raise InputError(str(error)) from None
    taken = [name for name in (request.group, request.block) if name]
    join = _sheets.join(layout, sheet, taken)
    design.labels_from = f"{sheet.name}, matched by its ids in {join.on!r}"
    design.leave_out(join.left_out)
    return Sources(layout, request, join.samples, sheet, join.rows)


def _choose(design: Design, labelled: _Labelled, request: Request) -> list[int]:
    """Give the design its groups, blocks and covariates, and return the positions that it uses."""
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
        design.exchanged = "The samples are paired by order: the first of each group, and so on."
    if labelled.covariates:
        coded = request.adjust_categories
        design.covariates = pd.DataFrame(
            {
                name: read_covariate(name, labels, kept, name in coded, request.decimal)
                for name, labels in labelled.covariates.items()
            }
        )
    return kept


def _pair(design: Design, groups: pd.Categorical, sources: Sources, kept: list[int]) -> None:
    """By the subjects' ids, where either file has them."""
    layout = sources.layout
    pairs = pairs_by_ids(sources.columns(kept), groups, layout.missing)
    if pairs is None:
        if sources.sheet is not None:
            check_one_order(sources.sheet.name, [sources.rows[each] for each in kept], groups)
        return
    if pairs.column.variable is not None:
        layout.holds_ids(pairs.column.variable)
    # In their order the pairs need no blocks, and a seed then flips the same ones either way.
    design.blocks = pairs.subjects if pairs.contradicts_order() else None
    design.exchanged = f"The samples are in {len(groups) // 2:,} pairs, by {pairs.where}."
