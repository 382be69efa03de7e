"""What notebooks show their results with. docs/studies.md shows how.

Start at `report`, which a study's report calls, or `results`, for an experiment's notebook. Both
label each number through `_evidence`. A report reads `_runs`, and words its `answers` from its
`findings`. Figures get their `style` and `theme`, and become `images`;
tables become `markup`. `claims` holds the verdicts, and a `decision` becomes a `calculator`.
`handout` lays out the advice of `compare`, `size`, `scale` and `forecast`.
"""

from typing import TYPE_CHECKING

from breakeven._lazy import exports

if TYPE_CHECKING:
    from breakeven.report._evidence import Origin
    from breakeven.report.answers import KeyResult
    from breakeven.report.decision import Advice, Cell, Field
    from breakeven.report.report import Report
    from breakeven.report.results import Results

__all__ = ["Advice", "Cell", "Field", "KeyResult", "Origin", "Report", "Results"]
__getattr__ = exports(
    __name__,
    Advice="decision",
    Cell="decision",
    Field="decision",
    KeyResult="answers",
    Origin="_evidence",
    Report="report",
    Results="results",
)
