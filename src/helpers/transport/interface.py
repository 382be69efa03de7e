"""What both wires share: arrays, limits, and what a server and a client offer."""

import math
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, Protocol

import numpy as np

from helpers.errors import WireError

Arrays = dict[str, Any]
Notes = dict[str, Any]  # what a reply says of itself, such as the time that it took

RELEASE = version("breakeven")
DTYPES = {  # NumPy's names, and the Open Inference Protocol's
    "bool": "BOOL",
    **{f"float{bits}": f"FP{bits}" for bits in (16, 32, 64)},
    **{f"{kind}{n}": f"{kind.upper()}{n}" for kind in ("int", "uint") for n in (8, 16, 32, 64)},
}
NUMPY = {theirs: ours for ours, theirs in DTYPES.items()}


@dataclass(frozen=True)
class Limits:
    request_bytes: int = 128 * 2**20
    stall_s: float = 10
    calls: int = 128  # open at once on a wire; for tcp these are connections

    def stalled(self) -> WireError:
        message = f"The request stalled for {self.stall_s:g} s. Send it at once."
        return WireError("deadline_exceeded", message)

    def refuse_if_oversized(self, size: int) -> None:
        if size > self.request_bytes:
            raise WireError(
                "invalid_argument",
                f"{size:,} bytes is over the limit of {self.request_bytes:,} for a request. "
                "Send smaller tiles, or start the server with a higher limit.",
            )


class Service(Protocol):
    """What a wire serves. Its methods raise WireError."""

    def describe(self) -> dict[str, Any]:
        """Models, lanes, hardware and present load."""

    def signature(self, model: str) -> list[list[tuple[str, str, list[int]]]]:
        """Name, dtype and shape of the inputs, then of the outputs."""

    def infer(
        self, model: str, arrays: Arrays, peer: str, timeout_s: float | None = None
    ) -> tuple[Arrays, Notes]:
        """`timeout_s` is how long the caller will wait, where it has said."""


class Client(Protocol):
    """One connection, which is made on first use, and again after a failure. Its methods raise
    WireError."""

    def describe(self, timeout_s: float = 5) -> dict[str, Any]: ...

    def signature(self, model: str) -> list[list[tuple[str, str, list[int]]]]: ...

    def infer(self, model: str, arrays: Arrays, timeout_s: float = 120) -> tuple[Arrays, Notes]: ...

    def close(self) -> None: ...


def tensor_bytes(name: Any, dtype: Any, shape: Any) -> int:
    """The size that a tensor claims, once its description has been checked."""
    whole = isinstance(shape, list) and all(type(n) is int and 0 <= n < 2**40 for n in shape)
    if not (isinstance(name, str) and whole and len(shape) <= 16 and str(dtype) in DTYPES):
        raise WireError(
            "invalid_argument",
            f"Tensor {name!r:.80} is {dtype!r:.40} of shape {shape!r:.80}. Give it a real or "
            "integer type, and up to 16 lengths of zero or more.",
        )
    return np.dtype(dtype).itemsize * math.prod(shape)
