"""Will more hardware pay for this work? docs/notebooks.md shows these functions in a notebook."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from breakeven.advice.compare.inputs import compare
    from breakeven.advice.forecast.inputs import forecast
    from breakeven.advice.size.inputs import size
    from breakeven.data.shelf import published, samples

__all__ = ["compare", "forecast", "published", "samples", "size"]

# Each is imported on first use, since every worker and every job of a build imports this package.
_MODULES = {
    "compare": "breakeven.advice.compare.inputs",
    "forecast": "breakeven.advice.forecast.inputs",
    "size": "breakeven.advice.size.inputs",
    "published": "breakeven.data.shelf",
    "samples": "breakeven.data.shelf",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'breakeven' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__
