"""What an experiment's notebook measures with. docs/studies.md shows how.

Start at `experiment`. It checks its `_parameters`, sends each of its `_cells` to a `child` process,
and ends in `_saving`. Within a cell, `timing` is the one clock. `servers`, `worker_rig` and
`platforms` start the other processes that a cell may need.
"""

from typing import TYPE_CHECKING

from breakeven._lazy import exports

if TYPE_CHECKING:
    from breakeven.harness.experiment import Experiment, grid
    from breakeven.harness.timing import interleaved

__all__ = ["Experiment", "grid", "interleaved"]
__getattr__ = exports(__name__, Experiment="experiment", grid="experiment", interleaved="timing")
