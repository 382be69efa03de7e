"""What notebooks show their results with. docs/studies.md shows how."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from breakeven.report._evidence import Origin
    from breakeven.report.report import Report
    from breakeven.report.results import Results

__all__ = ["Origin", "Report", "Results"]

# Imported on first use, so that a command can print its advice without loading Matplotlib.
_MODULES = {"Origin": "_evidence", "Report": "report", "Results": "results"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'breakeven.report' has no attribute {name!r}")
    return getattr(import_module(f"breakeven.report.{_MODULES[name]}"), name)
