"""NumPy arrays to and from the Open Inference Protocol's messages."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from helpers.errors import WireError
from helpers.transport.interface import DTYPES, NUMPY, Arrays, Notes, tensor_bytes

os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # its faults reach callers as errors

# These stubs serve both ends: a second copy of the protocol cannot share a process with them.
from tritonclient.grpc import service_pb2

pb: Any = service_pb2
SERVICE = "inference.GRPCInferenceService"
EXTENSION = "breakeven:"  # then `describe` as JSON, among the server's extensions


def pack(arrays: Arrays, tensors: Any) -> list[Any]:
    """Describe each array in `tensors`, and return a view of its bytes."""
    raw = []
    for name, given in arrays.items():
        array = np.asarray(given, order="C")
        tensors.add(name=name, datatype=DTYPES[array.dtype.name], shape=array.shape)
        little = array.astype(array.dtype.newbyteorder("<"), copy=False)
        raw.append(little.reshape(-1).view(np.uint8).data)
    return raw


def unpack(tensors: Sequence[Any], raw: Sequence[Any], numbers_only: bool = False) -> Arrays:
    """A message holds raw bytes for every tensor, or else typed contents in each.

    A tensor of text is refused, or with `numbers_only` passed over.
    """
    if raw and len(raw) != len(tensors):
        raise WireError("invalid_argument", "Give raw contents for every tensor or for none.")
    arrays = {}
    for place, tensor in enumerate(tensors):
        if numbers_only and tensor.datatype not in NUMPY:
            continue
        dtype, shape = NUMPY.get(tensor.datatype, tensor.datatype), list(tensor.shape)
        size = tensor_bytes(tensor.name, dtype, shape)
        try:
            if raw:
                flat = np.frombuffer(raw[place], np.dtype(dtype).newbyteorder("<"))
                flat = flat if flat.flags.aligned else flat.copy()
            else:
                flat = np.array([x for _, xs in tensor.contents.ListFields() for x in xs], dtype)
            arrays[tensor.name] = flat.reshape(shape)
        except (ValueError, OverflowError):
            raise WireError(
                "invalid_argument",
                f"Tensor {tensor.name!r:.80} does not hold what {tensor.datatype} {shape} needs. "
                f"Send {size:,} bytes.",
            ) from None
    return arrays


def write_notes(reply: Any, notes: Notes) -> None:
    """As text, the one kind of parameter with room for a fraction in every server."""
    for name, value in notes.items():
        reply.parameters[name].string_param = str(value)


def read_notes(reply: Any) -> Notes:
    notes: Notes = {name: value.string_param for name, value in reply.parameters.items()}
    for name in notes.keys() & {"run_ms", "total_ms"}:
        try:
            notes[name] = float(notes[name])
        except ValueError:
            del notes[name]
    return notes
