"""NumPy's own file format, opened without reading it."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from helpers.errors import InputError


def open_npy(path: Path) -> NDArray[Any]:
    try:
        return np.lib.format.open_memmap(path, mode="r")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None
    except (ValueError, EOFError) as error:
        raise InputError(f"{path}: not a .npy of numbers ({error}). Use numpy.save.") from None
