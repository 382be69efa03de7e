"""NumPy's own file format, opened without reading it."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from helpers.errors import InputError
from helpers.formats.files import shown


def open_npy(path: Path) -> NDArray[Any]:
    try:
        return np.lib.format.open_memmap(path, mode="r")
    except OSError as error:
        raise InputError(f"{shown(path)}: {error.strerror}. Check the path.") from None
    except (ValueError, EOFError) as error:
        problem = f"{shown(path)}: not a .npy of numbers ({error})."
        raise InputError(f"{problem} Use numpy.save.") from None
