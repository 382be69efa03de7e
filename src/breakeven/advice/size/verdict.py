"""Whether one run of `breakeven load` kept its limits."""

from typing import NamedTuple

from breakeven.advice.size.record import Limits, Step
from breakeven.advice.size.trials import Tally
from helpers.cluster.sender import Run
from helpers.cluster.slots import percentile
from helpers.errors import InputError

_ON_ITS_WAY = 0.1  # of the limit; latencies that rise below that are no sign of a queue


class Verdict(NamedTuple):
    """It goes by the p99 that was seen, and says whether chance could have decided it."""

    tally: Tally
    excused: Tally  # as if the generator and its host had delayed nothing

    @classmethod
    def of(cls, run: Run, limits: Limits) -> "Verdict":
        if not any(each.planned_s >= 0 for each in run.requests):
            raise InputError("No request was due in that time. Raise --seconds or --rate.")
        step = Step.of(1, run)
        return cls(Tally(step.against(limits)), Tally(step.against(limits, is_excused=True)))

    @property
    def has_passed(self) -> bool:
        return not (self.tally.is_missed or self.is_overloaded)

    @property
    def is_overloaded(self) -> bool:
        """A queue that grows can stay within the limit for as long as a run lasts."""
        return self.tally.is_growing and percentile(self.tally.shares, 90) > _ON_ITS_WAY

    def __str__(self) -> str:
        word, tally = "Passed" if self.has_passed else "Failed", self.tally
        told = f"{word}: {tally.late:,} of {tally.requests:,} requests were late; a p99 allows 1%."
        if tally.is_missed and not self.excused.is_missed:
            return f"{told} The load generator or its host held them up, and not the server."
        if self.is_overloaded:
            return f"{told} The latencies rose throughout, as when a queue grows for ever."
        if not (tally.is_surely_kept or tally.is_surely_missed):
            return f"{told} So short a run may have gone that way by chance."
        return told
