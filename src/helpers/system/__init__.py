"""This machine, its processes and its clock. Private."""
