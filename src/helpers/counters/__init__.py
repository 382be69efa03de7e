"""Reading CrayPat, `perf stat` and LIKWID output, which is recognised by its content."""

from helpers.counters.profile import Profile
from helpers.counters.reading import read

__all__ = ["Profile", "read"]
