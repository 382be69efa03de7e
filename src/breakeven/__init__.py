"""Will more hardware pay for this work? docs/notebooks.md shows these functions in a notebook."""

from typing import TYPE_CHECKING

from breakeven._lazy import exports

if TYPE_CHECKING:
    from breakeven.advice.compare.inputs import compare
    from breakeven.advice.forecast.inputs import forecast
    from breakeven.advice.scale.inputs import scale
    from breakeven.advice.size.inputs import size
    from breakeven.data.shelf import published, samples

__all__ = ["compare", "forecast", "published", "samples", "scale", "size"]
__getattr__ = exports(
    __name__,
    compare="advice.compare.inputs",
    forecast="advice.forecast.inputs",
    scale="advice.scale.inputs",
    size="advice.size.inputs",
    published="data.shelf",
    samples="data.shelf",
)


def __dir__() -> list[str]:
    return __all__
