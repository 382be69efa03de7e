"""What a study's settings.py is written with. docs/studies.md shows one."""

from breakeven.studies.fields import Amount, Amounts, Count, Counts
from breakeven.studies.study import Settings, Study

__all__ = ["Amount", "Amounts", "Count", "Counts", "Settings", "Study"]
