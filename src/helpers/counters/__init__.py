"""Reading CrayPat, `perf stat` and LIKWID output, which is recognised by its content."""

from helpers.counters._files import read
from helpers.counters._profile import Profile

__all__ = ["Profile", "read"]
