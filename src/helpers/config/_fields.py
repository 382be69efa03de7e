"""The kinds of value that settings hold."""

from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, BeforeValidator, Field

from helpers.documents import Strict
from helpers.errors import InputError
from helpers.transport._rules import Address
from helpers.workloads._loading import BUILT_IN, locate


def _no_switch(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("Give a number")
    return value


def _distinct(values: list[Any]) -> list[Any]:
    if len(set(values)) < len(values):
        raise ValueError("List each value once")
    return values


def _address(url: str) -> str:
    try:
        return str(Address.parse(url))
    except InputError:
        raise ValueError("Write it as the worker prints it, such as grpc://HOST:PORT") from None


def _workload(source: str) -> str:
    if source not in BUILT_IN and not source.endswith(".onnx"):
        locate(source)
    elif source not in BUILT_IN and not Path(source).is_file():
        raise ValueError("There is no such file. Check the path")
    return source


Whole = Annotated[int, Field(ge=0, lt=2**32), BeforeValidator(_no_switch)]
Count = Annotated[int, Field(gt=0, le=10**9), BeforeValidator(_no_switch)]
Amount = Annotated[float, Field(gt=0), BeforeValidator(_no_switch)]
SampleCount = Annotated[Count, Field(ge=40, le=10**6)]  # with fewer, a test may become exact
Listed = (Field(min_length=1), AfterValidator(_distinct))
Counts = Annotated[list[Count], *Listed]
Amounts = Annotated[list[Amount], *Listed]
Addresses = Annotated[list[Annotated[str, AfterValidator(_address)]], AfterValidator(_distinct)]
WorkloadName = Annotated[str, AfterValidator(_workload)]
Sizes = Annotated[dict[WorkloadName, Count], Field(min_length=1)]
Auto = BeforeValidator(lambda value: None if value == "auto" else value)


class Settings(Strict):
    """One experiment's."""

    notebook: ClassVar[str] = ""  # where several experiments share one; it is told their name
    uses_gpu: ClassVar[bool] = True  # if there is one
    takes: ClassVar[tuple[str, ...]] = ()  # top-level settings that it is given too

    def parameters(self) -> dict[str, Any]:
        return self.model_dump()

    def files(self) -> list[str]:
        """The user's files that the experiment reads."""
        return []

    def cost(self, threads: int) -> tuple[float, float]:
        """Roughly the seconds and bytes that the experiment needs."""
        raise NotImplementedError
