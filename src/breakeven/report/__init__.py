"""What notebooks show their results with. docs/studies.md shows how."""

from breakeven.report._evidence import Origin
from breakeven.report.report import Report
from breakeven.report.results import Results

__all__ = ["Origin", "Report", "Results"]
