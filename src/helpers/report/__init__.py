"""What a report notebook writes with: prose, tables, figures, claims and findings."""

from helpers.report.study import Origin, Report

__all__ = ["Origin", "Report"]
