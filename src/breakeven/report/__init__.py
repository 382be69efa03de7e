"""What notebooks show their results with. docs/studies.md shows how."""

from typing import TYPE_CHECKING

from breakeven._lazy import exports

if TYPE_CHECKING:
    from breakeven.report._evidence import Origin
    from breakeven.report.report import Report
    from breakeven.report.results import Results

__all__ = ["Origin", "Report", "Results"]
__getattr__ = exports(__name__, Origin="_evidence", Report="report", Results="results")
