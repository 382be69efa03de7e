"""What report notebooks use to write prose, tables, figures, claims and findings."""
