"""What was asked, and what one node did under each load. Nothing here depends on a limit."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from breakeven.data.documents import Strict
from helpers.cluster.load import BUSY_CORES, SATURATED
from helpers.cluster.sender import Request, Run

Balancer = Literal["round-robin", "random"]
_Times = list[Annotated[float, Field(ge=0)]]


class Limits(NamedTuple):
    p99_ms: float
    ttft_ms: float | None = None  # for the first token of a streamed reply

    def are_missed_by(self, request: Request) -> bool:
        is_slow_to_start = request.ttft_ms > (self.ttft_ms or math.inf)
        return bool(request.error) or request.latency_ms > self.p99_ms or is_slow_to_start


class Load(NamedTuple):
    """What one node gets: each `every`th of a Poisson stream, which makes `rate_per_s`."""

    rate_per_s: PositiveFloat
    every: PositiveInt = 1


class Question(NamedTuple):
    rate_per_s: float
    limits: Limits
    balancer: Balancer = "round-robin"

    def share(self, nodes: int) -> Load:
        """A stream that is thinned at random is Poisson again."""
        return Load(self.rate_per_s / nodes, nodes if self.balancer == "round-robin" else 1)

    def for_speed(self, speed: float) -> "Question":
        """What the node that was tried must do, to stand for one that is so many times as fast."""
        p99_ms, ttft_ms = self.limits
        limits = Limits(speed * p99_ms, ttft_ms and speed * ttft_ms)
        return Question(self.rate_per_s / speed, limits, self.balancer)


def completed_per_s(ends_s: Sequence[float], clients: int) -> float:
    """From when a closed loop's replies came. It is their count over the time, at the best moment
    after the first client had stopped, so that one straggler does not lower it."""
    rates = np.arange(1, len(ends_s) + 1) / np.sort(ends_s)
    return float(rates[max(len(rates) // 2, len(rates) - clients - 1) :].max(initial=0))


class Step(Strict):
    """One unbroken run. Its lists have an item for each request, in the order of the plan."""

    load: Load | PositiveInt  # or so many clients in a closed loop
    seconds: PositiveFloat
    latency_ms: Annotated[_Times, Field(min_length=1)]
    held_ms: _Times
    ttft_ms: _Times = []  # if the replies were streamed
    errors: dict[int, str] = {}  # by the request's place
    completed_per_s: float = 0  # in a closed loop
    repeats: int = 0  # requests that had been sent before
    input_tokens: int = 0
    output_tokens: int = 0
    host_idle_share: float | None = None
    generator_cores: float = 0
    was_capped: bool = False

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        count = len(self.latency_ms)
        is_even = len(self.held_ms) == count and len(self.ttft_ms) in (0, count)
        if not (is_even and all(0 <= place < count for place in self.errors)):
            raise ValueError("Its lists differ in length")
        return self

    @classmethod
    def of(cls, load: Load | int, run: Run) -> "Step":
        requests = [each for each in run.requests if each.planned_s >= 0]
        firsts_ms = [x.latency_ms if math.isnan(x.ttft_ms) else x.ttft_ms for x in requests]
        ends_s = [x.planned_s + x.latency_ms / 1000 for x in requests if not x.error]
        is_streamed = not all(math.isnan(each.ttft_ms) for each in requests)
        return cls(
            load=load,
            seconds=run.seconds,
            latency_ms=[round(each.latency_ms, 3) for each in requests],
            held_ms=[round(each.held_ms, 1) for each in requests],
            ttft_ms=[round(ms, 3) for ms in firsts_ms] if is_streamed else [],
            errors={place: each.error for place, each in enumerate(requests) if each.error},
            completed_per_s=completed_per_s(ends_s, load) if isinstance(load, int) else 0,
            repeats=sum(each.is_repeat for each in requests),
            input_tokens=sum(each.input_tokens for each in requests),
            output_tokens=sum(each.output_tokens for each in requests),
            host_idle_share=run.used.host_idle_share,
            generator_cores=run.used.generator_cores,
            was_capped=run.was_capped,
        )

    @property
    def requests(self) -> int:
        return len(self.latency_ms)

    @property
    def is_generator_full(self) -> bool:
        return self.generator_cores > BUSY_CORES

    @property
    def is_host_full(self) -> bool:
        return self.host_idle_share is not None and self.host_idle_share < SATURATED

    @cached_property
    def answered_ms(self) -> Any:
        return np.delete(self.latency_ms, list(self.errors))

    def against(self, limits: Limits, is_excused: bool = False) -> Any:
        """Each request's time as a share of its limit, so that over 1 is late. A failure is
        infinite. `is_excused` takes off what the generator or its host may have caused."""
        held_ms = np.array(self.held_ms) if is_excused else 0
        shares = (np.array(self.latency_ms) - held_ms) / limits.p99_ms
        if limits.ttft_ms:
            firsts_ms = np.array(self.ttft_ms or self.latency_ms)
            shares = np.maximum(shares, (firsts_ms - held_ms) / limits.ttft_ms)
        for place, code in self.errors.items():
            shares[place] = 0 if is_excused and code == "not_sent" else math.inf
        return shares


class Origin(Strict):
    """Where a node was, and what it was sent. It holds no password or key, and no request."""

    node: str
    date: str = ""
    is_served_here: bool = False
    hardware: str = ""
    is_emulated: bool = False
    model: str = ""
    sent: str = ""  # the arrays' shapes, or the name of the file of bodies
    bodies: int | None = None  # how many differ; None where each request was made to
    options: list[str] = []  # those that `load` needs to send the same


class Tried(Strict):
    origin: Origin
    asked: Question | None = None  # that the search was for
    budget_s: PositiveFloat  # that it was given
    spent_s: float = 0
    most_at_once: int = 1
    steps: Annotated[list[Step], Field(min_length=1)]
    repeat_speedup: float | None = None  # if repeated requests were much faster: how many times
    was_cached_before: bool = False  # if so, those were repeats of an earlier run's

    @model_validator(mode="after")
    def _has_a_reply(self) -> Self:
        if not (any(len(step.answered_ms) for step in self.alone) and self.capacity_per_s > 0):
            raise ValueError("No request that it was sent alone was answered")
        return self

    @property
    def alone(self) -> list[Step]:
        return [step for step in self.steps if step.load == 1]

    @property
    def alone_ms(self) -> Any:
        return np.concatenate([step.answered_ms for step in self.alone])

    @property
    def fullest(self) -> Step:
        """The closed loop in which it completed most."""
        return max(self.steps, key=lambda step: step.completed_per_s)

    @property
    def capacity_per_s(self) -> float:
        return self.fullest.completed_per_s

    @property
    def is_streamed(self) -> bool:
        return any(step.ttft_ms for step in self.steps)

    @property
    def requests(self) -> int:
        return sum(step.requests for step in self.steps)

    @property
    def repeats(self) -> int:
        return sum(step.repeats for step in self.steps)

    def tokens_a_request(self, side: Literal["input", "output"]) -> float:
        """As the server counted them; 0 if it did not."""
        total = sum(getattr(step, f"{side}_tokens") for step in self.steps)
        return total / sum(len(step.answered_ms) for step in self.steps)

    @property
    def errors(self) -> Counter[str]:
        """Not those of the survey, which sends more at once until it is refused."""
        steps = [step for step in self.steps if step.load == 1 or isinstance(step.load, Load)]
        return Counter(code for step in steps for code in step.errors.values())
