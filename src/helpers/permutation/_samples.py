"""The caller's data and labels, checked and put in the order that the kernels want."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from helpers.errors import InputError, listed, suggest
from helpers.formats.identifiers import named_as_ids
from helpers.formats.npy import open_npy
from helpers.permutation._adjustment import Adjustment
from helpers.permutation._arrays import Array, Flags, Floats, Indexes, Ints
from helpers.permutation._loops import Loops, loops
from helpers.permutation._stream import Stream

MAX_SAMPLES = 1_000_000  # the cpu kernel's int32 sums overflow at about twice this


@dataclass(frozen=True)
class Samples:
    """A view of X in which blocks are runs of rows. X itself is never copied whole."""

    matrix: Array
    features: pd.Index
    order: Indexes | None  # rows of X, where they are not in order already
    minus: Indexes | None  # for paired data, the row to subtract from each
    edges: Ints  # where the blocks start and end
    marked: Flags | None  # the smaller group; None in a test of signs
    sign: int  # -1 where the marked group has the earlier label
    chosen: Indexes | None = None  # where given, only these columns of X are seen; they rise
    widened: bool = False  # whether they are seen in float64, though X is not
    adjustment: Adjustment | None = None  # where given, the columns are seen as residuals
    compiled: bool = True

    @property
    def loops(self) -> Loops:
        return loops(self.compiled)

    @property
    def n(self) -> int:
        return int(self.edges[-1])

    @property
    def p(self) -> int:
        return self.matrix.shape[1] if self.chosen is None else len(self.chosen)

    @property
    def dtype(self) -> type[np.floating[Any]]:
        """The precision of the arithmetic: that of the input."""
        narrow = self.matrix.dtype.kind == "f" and self.matrix.dtype.itemsize <= 4
        return np.float32 if narrow and not self.widened else np.float64

    @property
    def input_eps(self) -> float:
        """How finely the caller's values were rounded."""
        return float(np.finfo(self.matrix.dtype if self.matrix.dtype.kind == "f" else float).eps)

    def only(self, columns: Indexes) -> "Samples":
        if len(columns) == self.p:
            return self
        chosen = columns if self.chosen is None else self.chosen[columns]
        return replace(self, features=self.features[columns], chosen=chosen)

    def stored(self, columns: slice, rows: slice | Indexes = slice(None)) -> Array:
        """Those columns as the caller gave them."""
        if self.chosen is None:
            return self.matrix[rows, columns]
        if isinstance(rows, slice):
            return self.matrix[rows, self.chosen[columns]]
        return self.matrix[np.ix_(rows, self.chosen[columns])]

    def stream(self, wanted: int, seed: int | None) -> Stream:
        log_odds = self.adjustment.log_odds if self.adjustment else None
        return Stream.of(self.edges, self.marks(), wanted, seed, log_odds)

    def marks(self) -> Ints | None:
        """How many samples of each block are marked."""
        if self.marked is None:
            return None
        return np.add.reduceat(self.marked.astype(np.int64), self.edges[:-1])

    def panels(self, width: int) -> list[slice]:
        return [slice(start, min(start + width, self.p)) for start in range(0, self.p, width)]

    def panel(self, columns: slice, out: Array | None = None) -> Array:
        """Those columns as they are tested, written to the left of `out` or to a new array."""
        x = self.unadjusted(columns, out)
        if self.adjustment:
            self.adjust(x)
        return x

    def adjust(self, x: Array) -> Floats:
        """Take the covariates out of a panel, in place. For each column, give how many terms its
        samples can tell apart, and the share of the labels' variation that they keep."""
        assert self.adjustment
        width, model = x.shape[1], self.adjustment.model
        if width % 16 == 0:
            return self.loops.residualise(x, model, self.input_eps, self.minus is None)
        padded = np.pad(x, ((0, 0), (0, -width % 16)))  # to whole vectors
        kept = self.adjust(padded)
        x[:] = padded[:, :width]
        return kept[:, :width]

    def unadjusted(self, columns: slice, out: Array | None = None) -> Array:
        picked = np.arange(columns.start, columns.stop)
        picked = picked[picked < self.p]
        picked = picked if self.chosen is None else self.chosen[picked]
        if out is None:
            out = np.empty((self.n, len(picked)), self.dtype)
        used = out[:, : len(picked)]
        if self.matrix.dtype == self.dtype and self.matrix.flags.c_contiguous:
            source = np.asarray(self.matrix).view()
            source.flags.writeable = False  # as a memory map is, so that one compilation serves
            rows = np.arange(self.n) if self.order is None else self.order
            self.loops.copy_columns(source, rows, picked, out)
        else:
            used[:] = self.stored(columns, slice(None) if self.order is None else self.order)
        if self.minus is not None:
            with np.errstate(invalid="ignore", over="ignore"):  # such columns are reported later
                used -= self.stored(columns, self.minus)
        return out

    def band(self, rows: slice, columns: slice) -> Array:
        """Those rows of those columns, unadjusted. It may be the user's array: do not change it."""
        band = self.stored(columns, rows if self.order is None else self.order[rows])
        band = np.asarray(band, self.dtype)
        if self.minus is None:
            return band
        with np.errstate(invalid="ignore", over="ignore"):
            return (band - self.stored(columns, self.minus[rows])).astype(self.dtype, copy=False)


def arrange(
    data: Any, groups: Any, blocks: Any, paired: bool, no_features: Sequence[Any] = ()
) -> Samples:
    """`no_features` names further columns of a DataFrame that are not to be tested."""
    if isinstance(data, pd.Series):
        data = data.to_frame()
    named = [*no_features, *(labels for labels in (groups, blocks) if isinstance(labels, str))]
    groups, blocks = _labels(groups, "groups", data), _labels(blocks, "blocks", data)
    blocks = None if blocks is None else np.asarray(blocks)
    matrix, features = _matrix(data.drop(columns=named) if named else data)
    _warn_of_ids(matrix, features)
    n = len(matrix)
    for name, labels in (("groups", groups), ("blocks", blocks)):
        if labels is not None and len(labels) != n:
            raise InputError(
                f"{name} has {len(labels)} labels, but X has {n} rows. Give one label a row; "
                "if X has its features in rows, transpose it."
            )
    block = None if blocks is None else pd.factorize(blocks)[0]
    later = None if groups is None else _later(groups)
    if paired:
        after, before = _pairs(later, block, blocks)
        return Samples(matrix, features, after, before, np.arange(len(after) + 1), None, 1)
    if block is None:
        order, edges = None, np.arange(n + 1) if later is None else np.array([0, n])
    else:
        order, edges = np.argsort(block, kind="stable"), np.r_[0, np.bincount(block).cumsum()]
    if later is None:
        return Samples(matrix, features, order, None, edges, None, 1)
    later = later if order is None else later[order]
    sign = 1 if 2 * later.sum() <= n else -1
    return Samples(matrix, features, order, None, edges, later if sign > 0 else ~later, sign)


def _matrix(data: Any) -> tuple[Array, pd.Index]:
    features = None
    if isinstance(data, str | os.PathLike):
        data = open_npy(Path(data))
    elif isinstance(data, pd.DataFrame):
        features, kinds = data.columns, set(data.dtypes)
        if wrong := [name for name, kind in data.dtypes.items() if kind.kind not in "biuf"]:
            raise InputError(f"X: column {wrong[0]!r} does not hold numbers. Drop or convert it.")
        plain = len(kinds) == 1 and isinstance(kinds.pop(), np.dtype)
        data = data.to_numpy() if plain else data.to_numpy(np.float64, na_value=np.nan)
    elif np.ma.is_masked(data):
        data = np.where(data.mask, np.nan, data.data)
    matrix = np.asarray(data)
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"X holds {matrix.dtype} values. Give a dense array of real numbers.")
    if matrix.ndim not in (1, 2) or not matrix.size:
        raise InputError(f"X has shape {matrix.shape}. Give samples by features, neither empty.")
    if len(matrix) > MAX_SAMPLES:
        raise InputError(
            f"X has {len(matrix):,} rows, over the limit of {MAX_SAMPLES:,} samples. "
            "If its features are in rows, transpose it."
        )
    matrix = matrix[:, None] if matrix.ndim == 1 else matrix
    return matrix, pd.RangeIndex(matrix.shape[1]) if features is None else features


def _warn_of_ids(matrix: Array, features: pd.Index) -> None:
    if isinstance(features, pd.RangeIndex):
        return
    named = sorted(named_as_ids(list(map(str, features.tolist()))))
    if ids := [repr(features[i]) for i in named if (matrix[:, i] % 1 == 0).all()]:
        warnings.warn(
            f"X: {listed(ids)} may hold ids, which are tested as features and can rule the "
            "family-wise p-values. Drop such columns, or make them the index.",
            stacklevel=4,
        )


def aligned(values: Any, name: str, data: Any) -> Any:
    """A Series or DataFrame in the order of X's index, if X has one."""
    if not isinstance(data, pd.DataFrame) or values.index.equals(data.index):
        return values
    if not (values.index.is_unique and data.index.isin(values.index).all()):
        absent = data.index.difference(values.index, sort=False).tolist()
        fault = f"lacks {listed(map(repr, absent), most=3)}" if absent else "repeats an id"
        raise InputError(
            f"{name} and X have different indexes: that of {name} {fault}. Index both by the "
            f"samples' ids, with set_index. Only if the order is surely the same, pass "
            f"{name}.to_numpy() to match by position."
        )
    return values.loc[data.index]


def _labels(labels: Any, name: str, data: Any) -> Any:
    """An array, or a Categorical where the labels have an order of their own."""
    if labels is None:
        return None
    frame = isinstance(data, pd.DataFrame)
    if isinstance(labels, str):
        if not frame:
            raise InputError(f"{name} is {labels!r}, but X has no named columns. Give the labels.")
        if labels not in data.columns:
            fix = suggest(labels, map(str, data.columns))
            raise InputError(f"{name}: X has no column {labels!r}. {fix}")
        labels = data[labels]
    elif isinstance(labels, pd.Series):
        labels = aligned(labels, name, data)
    # As objects, so that a NaN among strings stays missing and does not become the label "nan".
    values = np.asarray(labels, dtype=object if isinstance(labels, list | tuple) else None)
    if values.ndim != 1:
        raise InputError(f"{name} has shape {values.shape}. Give one label for each row of X.")
    missing = np.ma.getmaskarray(labels) if np.ma.is_masked(labels) else pd.isna(values)
    if missing.any():
        raise InputError(f"{name}: no label at position {missing.argmax()}. Fill or drop the row.")
    kind = getattr(labels, "dtype", None)
    return pd.Categorical(labels) if getattr(kind, "ordered", False) else values


def _later(groups: Any) -> Flags:
    if isinstance(groups, pd.Categorical):
        used = groups.remove_unused_categories()
        labels, codes = used.categories, used.codes
    else:
        try:
            labels, codes = np.unique(groups, return_inverse=True)
        except TypeError:
            raise InputError("groups mixes text and numbers. Use labels of one kind.") from None
    if len(labels) != 2:
        raise InputError(
            f"groups holds {len(labels)} different labels ({labels[:6].tolist()}). "
            "Give exactly two, or None for a one-sample test."
        )
    return codes == 1


def _pairs(later: Any, block: Any, names: Any) -> tuple[Indexes, Indexes]:
    if later is None:
        raise InputError("paired=True needs groups. For differences, give groups=None alone.")
    after, before = np.flatnonzero(later), np.flatnonzero(~later)
    if block is None:
        if len(after) != len(before):
            raise InputError(
                f"Paired groups have {len(before)} and {len(after)} samples. Drop the unpaired."
            )
        return after, before
    broken = (np.bincount(block) != 2) | (np.bincount(block, later) != 1)
    if broken.any():
        first, *more = (f"'{name}'" for name in pd.unique(names[broken[block]]))
        others = f" The same goes for {listed(more)}." if more else ""
        raise InputError(
            f"Pair {first} needs exactly one sample of each group. Mend or drop it.{others}"
        )
    return after[np.argsort(block[after])], before[np.argsort(block[before])]
