"""How a result shows itself in a notebook."""

from collections.abc import Mapping, Sequence
from typing import Any


def as_table(rows: Sequence[Mapping[str, Any]]) -> str:
    """HTML with a column for each key. All text is escaped."""
    import pandas as pd  # slow to import, and only a notebook asks for this

    return pd.DataFrame(rows).to_html(index=False, na_rep="", float_format="{:.4g}".format)
