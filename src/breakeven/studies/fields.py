"""The kinds of value that settings hold."""

from contextlib import chdir
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from breakeven.data.root import project_root
from helpers.errors import InputError

# Each check imports what it needs. An experiment without such a setting then does not use that
# code, and is not measured again when it changes.


def _no_switch(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("Give a number")
    return value


def _distinct(values: list[Any]) -> list[Any]:
    if len(set(values)) < len(values):
        raise ValueError("List each value once")
    return values


def _address(url: str) -> str:
    from helpers.transport.address import Address

    try:
        return str(Address.parse(url))
    except InputError:
        raise ValueError("Write it as the worker prints it, such as grpc://HOST:PORT") from None


def _workload(source: str) -> str:
    from helpers.workloads.loading import BUILT_IN, locate

    if source.endswith(".onnx"):
        return _file(source)
    if source not in BUILT_IN:
        with chdir(project_root()):
            locate(source)
    return source


def _file(path: str) -> str:
    if not (project_root() / path).is_file():
        raise ValueError("There is no such file. Give its path from the Snakefile's folder")
    return path


def _shapes(given: Any) -> Any:
    """From {ids: 1x128}, {ids: [1, 128]}, or INPUT=1x128 as on the command line."""
    from helpers.workloads.model_inputs import Feed, shape_texts

    if not isinstance(given, str | list | dict) or not all(isinstance(x, str) for x in given):
        raise ValueError("Give each input's shape, as in {input_ids: 1x128}")
    texts = shape_texts(given)
    Feed.of(texts, None)
    return dict(text.rsplit("=", 1) for text in texts)


def _npz(path: str) -> str:
    from helpers.workloads.model_inputs import Feed

    Feed.of((), project_root() / _file(path))
    return path


def _name(name: str) -> str:
    if not (name.replace("_", "").isalnum() and name.isascii()):
        raise ValueError("A name is letters, digits and _")
    return name


Whole = Annotated[int, Field(ge=0, lt=2**32), BeforeValidator(_no_switch)]
Count = Annotated[int, Field(gt=0, le=10**9), BeforeValidator(_no_switch)]
Amount = Annotated[float, Field(gt=0), BeforeValidator(_no_switch)]
Price = Annotated[float, Field(ge=0, le=1e12), BeforeValidator(_no_switch)]
Delay = Annotated[float, Field(ge=0, le=1e5), BeforeValidator(_no_switch)]  # in ms
Listed = (Field(min_length=1), AfterValidator(_distinct))
Counts = Annotated[list[Count], *Listed]
Amounts = Annotated[list[Amount], *Listed]
Addresses = Annotated[list[Annotated[str, AfterValidator(_address)]], AfterValidator(_distinct)]
WorkloadName = Annotated[str, AfterValidator(_workload)]
Sizes = Annotated[dict[WorkloadName, Count], Field(min_length=1)]
Auto = BeforeValidator(lambda value: None if value == "auto" else value)
File = Annotated[str, AfterValidator(_file)]
Shapes = Annotated[dict[str, str], BeforeValidator(_shapes)]
Npz = Annotated[str, AfterValidator(_npz)]
Name = Annotated[str, AfterValidator(_name)]
Slowdown = Annotated[Amount, Field(gt=1, le=1000)]
