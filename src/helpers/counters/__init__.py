"""Reading CrayPat, `perf stat`, LIKWID, PAPI and plain tables, each recognised by its content."""

from helpers.counters.profile import Profile
from helpers.counters.reading import read

__all__ = ["Profile", "read"]
