"""What a model is sent: the user's arrays, or else seeded ones. Every guess is announced."""

import math
import re
import warnings
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from helpers.errors import InputError, suggest
from helpers.formats.files import shown
from helpers.system import machine
from helpers.workloads._protocol import Arrays

TOKENS = 128  # the guess for a dynamic axis of an input of integers
PIXELS = 224  # and for an image's open height and width
_SHAPE = re.compile(
    r"(?P<name>.+)=(?P<lengths>[1-9]\d{0,11}([x×,][1-9]\d{0,11})*)(:(?P<dtype>\w+))?"
)

Shape = tuple[int, ...]


class Input(NamedTuple):
    name: str
    dtype: str
    shape: Sequence[int]  # -1 is an open dimension

    def first_open(self) -> int | None:
        return next((axis for axis, length in enumerate(self.shape) if length < 0), None)


def is_numeric(dtype: str) -> bool:
    return bool(re.fullmatch(r"bool|float(16|32|64)|u?int(8|16|32|64)", dtype))


def as_text(shape: Sequence[int]) -> str:
    return "x".join("?" if length < 0 else str(length) for length in shape) or "scalar"


def shapes_of(arrays: Arrays) -> str:
    return " ".join(f"{name}={as_text(np.shape(array))}" for name, array in arrays.items())


@dataclass(frozen=True)
class Feed:
    """What the user said of a model's inputs, by their names."""

    shapes: dict[str, Shape] = field(default_factory=dict)
    dtypes: dict[str, str] = field(default_factory=dict)
    arrays: Arrays = field(default_factory=dict)

    @classmethod
    def of(cls, shape: Mapping[str, Any] | Sequence[str], inputs: Path | str | None) -> "Feed":
        feed = cls(arrays=_read_npz(Path(inputs)) if inputs else {})
        for name, array in feed.arrays.items():
            feed.shapes[name], feed.dtypes[name] = array.shape, array.dtype.name
        for text in shape_texts(shape):
            found = _SHAPE.fullmatch(text.strip())
            lengths = tuple(map(int, re.split("[x×,]", found["lengths"]))) if found else ()
            if not found:
                raise InputError(
                    f"{text!r} is no shape. Write INPUT=1x128, or with a type, INPUT=1x128:int64."
                )
            if not is_numeric(found["dtype"] or "bool"):
                raise InputError(f"{text!r}: no such type. Use NumPy's name, such as float16.")
            if found["name"] in feed.shapes:
                raise InputError(f"Input {found['name']!r} is given twice. Keep one of the two.")
            feed.shapes[found["name"]] = lengths
            if found["dtype"]:
                feed.dtypes[found["name"]] = found["dtype"]
        return feed

    def as_inputs(self) -> list[Input]:
        """For a server that does not describe its model. The first dimension is the batch."""
        return [
            Input(name, self.dtypes.get(name, "float32"), [-1, *shape[1:]] if shape else [])
            for name, shape in self.shapes.items()
        ]


def shape_texts(shape: Mapping[str, Any] | Sequence[str]) -> list[str]:
    """As the command line has them."""
    if not isinstance(shape, Mapping):
        return [shape] if isinstance(shape, str) else list(shape)
    return [
        f"{name}=" + ("x".join(map(str, its)) if isinstance(its, list | tuple) else str(its))
        for name, its in shape.items()
    ]


def _read_npz(path: Path) -> Arrays:
    try:
        with zipfile.ZipFile(path) as archive:
            _refuse_if_too_large(shown(path), sum(x.file_size for x in archive.infolist()))
        with np.load(path, allow_pickle=False) as stored:
            arrays = {name: np.asarray(stored[name]) for name in stored.files}
    except OSError as error:
        raise InputError(f"{shown(path)}: {error.strerror}. Check the path.") from None
    except InputError:
        raise
    except Exception:  # from zip, zlib and NumPy alike
        arrays = {}
    if not arrays or not all(is_numeric(array.dtype.name) for array in arrays.values()):
        raise InputError(
            f"{shown(path)}: not a .npz of numbers. Write it with numpy.savez(FILE, INPUT=array)."
        )
    return arrays


def _refuse_if_too_large(what: str, size: int) -> None:
    if size > machine.free_bytes() / 2:
        raise InputError(
            f"{what}: the inputs would take {size / 2**30:,.1f} GiB, which is over half of the "
            "free memory. Make them smaller."
        )


class Made(NamedTuple):
    arrays: Arrays
    guesses: list[str]

    def announced(self, model: str) -> Arrays:
        if self.guesses:
            warnings.warn(
                f"{model}: {'; '.join(self.guesses)}. A model's time depends on what it is sent: "
                "shapes settle the lengths, and a .npz of real inputs the values too. "
                "docs/workloads.md says how to give them.",
                stacklevel=1,
            )
        return self.arrays


def make_inputs(
    model: str,
    inputs: Sequence[Input],
    feed: Feed,
    size: int | None,
    seed: int,
    batch_axes: Mapping[str, int] | None = None,
) -> Made:
    """`size` rules over the axis that `batch_axes` has for an input. A server does not say which
    that is, so without them it rules over each input's first open dimension."""
    _check(model, inputs, feed)
    rng, made, shapes = np.random.default_rng(seed), Made({}, []), {}
    leading = {each.name: 0 for each in inputs if each.first_open() == 0}
    batches = leading if batch_axes is None else batch_axes
    for each in inputs:
        sized_axis = each.first_open() if batch_axes is None else batch_axes.get(each.name)
        lengths = _lengths(each, inputs, feed, batches)
        if size and sized_axis is not None:
            lengths[sized_axis] = size
        shapes[each.name] = tuple(lengths)
        settled = sized_axis if size else None
        if each.name not in feed.shapes and _is_guessed(each, batches.get(each.name), settled):
            guess = f"{each.name} has a dynamic axis, and is sent as {as_text(lengths)}"
            made.guesses.append(guess)
    _refuse_if_too_large(model, sum(8 * math.prod(shape) for shape in shapes.values()))
    for each in inputs:
        if (given := feed.arrays.get(each.name)) is not None:
            made.arrays[each.name] = _stretched(given, shapes[each.name]).astype(each.dtype)
        else:
            made.arrays[each.name] = _filled(each, shapes[each.name], rng, made.guesses)
    return made


def _check(model: str, inputs: Sequence[Input], feed: Feed) -> None:
    by_name = {each.name: each for each in inputs}
    for each in inputs:
        if not is_numeric(each.dtype):
            raise InputError(
                f"{model}: input {each.name!r} is {each.dtype}. Only numbers can be sent."
            )
    for name, shape in feed.shapes.items():
        if name not in by_name:
            raise InputError(f"{model}: has no input {name!r}. {suggest(name, by_name)}")
        wanted, dtype = by_name[name], feed.dtypes.get(name)
        fits = len(shape) == len(wanted.shape) and all(
            theirs in (-1, ours) for ours, theirs in zip(shape, wanted.shape, strict=True)
        )
        if wanted.shape and not fits:  # a model may state no shape at all
            key = ", where ? is any length" if wanted.first_open() is not None else ""
            raise InputError(
                f"{model}: input {name!r} takes {as_text(wanted.shape)}{key}, but is given "
                f"{as_text(shape)}. Give that shape."
            )
        given = feed.arrays.get(name)
        if dtype not in (None, wanted.dtype) and (
            given is None or not _keeps_values(given, wanted.dtype)
        ):
            raise InputError(
                f"{model}: input {name!r} takes {wanted.dtype}, not {dtype}. Give that type."
            )


def _keeps_values(array: Any, dtype: str) -> bool:
    with np.errstate(invalid="ignore"):
        return dtype.startswith("float") or bool((array.astype(dtype) == array).all())


def _lengths(
    wanted: Input, inputs: Sequence[Input], feed: Feed, batch_axes: Mapping[str, int]
) -> list[int]:
    """An input's shape: as it was given, as that of one like it, or else as a guess."""
    if wanted.name in feed.shapes:
        return list(feed.shapes[wanted.name])
    batch = batch_axes.get(wanted.name)
    # A mask has the shape of the tokens that it masks.
    alike = [
        x.name
        for x in inputs
        if x.name in feed.shapes and list(x.shape) == list(wanted.shape)
        if batch_axes.get(x.name) == batch
    ]
    if alike and wanted.first_open() is not None:
        return list(feed.shapes[alike[0]])
    batches = [feed.shapes[x][axis] for x, axis in batch_axes.items() if x in feed.shapes]
    lengths = [_guessed_length(wanted) if length < 0 else length for length in wanted.shape]
    if batch is not None:
        lengths[batch] = batches[0] if batches else 1
    return lengths


def _is_guessed(wanted: Input, batch_axis: int | None, sized_axis: int | None) -> bool:
    """Whether it has a dynamic axis that is neither its batch nor set by the size."""
    settled = {sized_axis}
    if len(wanted.shape) > 1:  # a lone dimension is as likely a length as a batch
        settled.add(batch_axis)
    return any(length < 0 and axis not in settled for axis, length in enumerate(wanted.shape))


def _guessed_length(wanted: Input) -> int:
    if wanted.dtype.startswith("int") or _is_mask(wanted):
        return TOKENS
    inner = list(wanted.shape[1:])
    is_image = any(inner in ([colours, -1, -1], [-1, -1, colours]) for colours in (1, 3, 4))
    return PIXELS if is_image else 1


def _is_mask(wanted: Input) -> bool:
    return "mask" in wanted.name.lower()


def is_a_flag(name: str) -> bool:
    """Whether an input, by its name, marks the elements of another and holds no data itself."""
    return bool(re.search("mask|type|segment", name.lower()))


def _stretched(array: Any, shape: Shape) -> Any:
    """Cut short or repeated, along whichever axis has another length."""
    for axis, length in enumerate(shape):
        if length != array.shape[axis]:
            array = array.take(np.arange(length), axis, mode="wrap")
    return array


def _filled(wanted: Input, shape: Shape, rng: np.random.Generator, guesses: list[str]) -> Any:
    if not _is_mask(wanted) and (wanted.dtype == "uint8" or wanted.dtype.startswith("float")):
        top = 256 if wanted.dtype == "uint8" else 1
        return np.asarray(top * rng.random(shape)).astype(wanted.dtype)
    # An integer is most often an index into a table of unknown length, which may be 1 for a type.
    value = 0 if re.search("type|segment", wanted.name.lower()) else 1
    guesses.append(f"{wanted.name} is filled with {value}s")
    return np.full(shape, value, wanted.dtype)
