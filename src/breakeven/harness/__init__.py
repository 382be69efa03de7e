"""What an experiment's notebook measures with. docs/studies.md shows how."""

from typing import TYPE_CHECKING

from breakeven._lazy import exports

if TYPE_CHECKING:
    from breakeven.harness.experiment import Experiment, grid
    from breakeven.harness.timing import interleaved

__all__ = ["Experiment", "grid", "interleaved"]
__getattr__ = exports(__name__, Experiment="experiment", grid="experiment", interleaved="timing")
