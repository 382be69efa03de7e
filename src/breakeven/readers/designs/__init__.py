"""From a user's files to the X, groups and blocks of a permutation test."""

from breakeven.readers.designs._design import Design, Request, read_design

__all__ = ["Design", "Request", "read_design"]
