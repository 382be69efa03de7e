"""What an experiment's notebook measures with. docs/studies.md shows how."""

from breakeven.harness.experiment import Experiment, grid
from breakeven.harness.timing import interleaved

__all__ = ["Experiment", "grid", "interleaved"]
