"""NumPy's own file format, opened without reading it."""

import tempfile
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from helpers.errors import InputError
from helpers.formats.files import shown

_PART_CELLS = 2**20


def open_npy(path: Path) -> NDArray[Any]:
    try:
        return np.lib.format.open_memmap(path, mode="r")
    except OSError as error:
        raise InputError(f"{shown(path)}: {error.strerror}. Check the path.") from None
    except (ValueError, EOFError) as error:
        problem = f"{shown(path)}: not a .npy of numbers ({error})."
        raise InputError(f"{problem} Use numpy.save.") from None


def parts(matrix: NDArray[Any]) -> list[NDArray[Any]]:
    """Views that cover it in the order of its memory, each small enough to copy."""
    stored = matrix.T if np.isfortran(matrix) else matrix
    step = max(1, _PART_CELLS // stored.shape[1])
    return [stored[start : start + step] for start in range(0, len(stored), step)]


def scratch_copy(matrix: NDArray[Any]) -> NDArray[Any]:
    """As floats that may be changed. They are in a temporary file, as memory may be short."""
    is_narrow = matrix.dtype.kind == "f" and matrix.dtype.itemsize <= 4
    dtype = np.float32 if is_narrow else np.float64
    try:
        with tempfile.TemporaryFile() as file:
            # Written before it is mapped: through a map, a full disk would kill the process.
            for part in parts(matrix):
                file.write(part.astype(dtype).tobytes())
            file.flush()
            order: Literal["C", "F"] = "F" if np.isfortran(matrix) else "C"
            return np.memmap(file, dtype, "r+", shape=matrix.shape, order=order)
    except OSError as error:
        raise OSError(error.errno, error.strerror, tempfile.gettempdir()) from None
