"""Whether one run of `breakeven load` kept its limits."""

from typing import NamedTuple

from breakeven.advice.size.record import Limits, Step
from breakeven.advice.size.trials import Tally
from helpers.cluster.sender import Run
from helpers.errors import InputError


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
    def late(self) -> int:
        return self.tally.late

    @property
    def has_passed(self) -> bool:
        return not self.tally.is_missed

    def __str__(self) -> str:
        word, tally = "Passed" if self.has_passed else "Failed", self.tally
        told = f"{word}: {tally.late:,} of {tally.requests:,} requests were late; a p99 allows 1%."
        if tally.is_missed and not self.excused.is_missed:
            return f"{told} The load generator or its host held them up, and not the server."
        if tally.is_growing:
            return f"{told} The latencies rose throughout, as when a queue grows for ever."
        if not (tally.is_surely_kept or tally.is_surely_missed):
            return f"{told} So short a run may have gone that way by chance."
        return told
