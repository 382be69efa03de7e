"""From a user's files to the X, groups and blocks of a permutation test."""

from breakeven.readers.designs._design import Design, read_design
from breakeven.readers.designs._request import Request

__all__ = ["Design", "Request", "read_design"]
