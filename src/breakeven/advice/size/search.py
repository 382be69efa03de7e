"""Which load to send a node next, until a count is proved or the time is up.

Short trials scout for the fewest nodes that have room to spare, and a long one proves that count.
What time is left goes on fewer nodes. Only `trials` decides what has passed.
"""

import math
from collections.abc import Callable, Sequence
from typing import Protocol

from breakeven.advice.size import model, trials
from breakeven.advice.size.counts import Count
from breakeven.advice.size.record import Limits, Load, Question, Step, Tried
from breakeven.advice.size.trials import LATE_SHARE, LONG_SHARE, RISK, Trial
from breakeven.words import about, counted, milliseconds
from helpers.cluster.slots import percentile

# Shares of the search's time: for one step of each kind, and by when those must be over.
_ALONE, _RAMP, _SCOUT = 0.04, 0.006, 0.035
_RAMP_BY, _SCOUT_BY = 0.15, 0.3
_MOST_ALONE = 1000  # requests in one step
_CLEAR_GAIN = 1.1  # in throughput, from twice as many requests at once
_STRIDE = 0.12  # from one count to the next, as a share
_FLOOD = 1.2  # no load is sent that is so many times what the node has been seen to complete
_ROOM = 0.15  # above the edge, as a share
_CLEAR_SHARE = 1e-4  # late, by its tail, of a count that needs no such room
_LIGHT = 0.5  # of the capacity

GivesUp = Callable[[list[int], int], bool]  # from the places of the late requests, and the count


class Node(Protocol):
    """Each step is added to `tried`."""

    @property
    def tried(self) -> Tried: ...

    @property
    def spent_s(self) -> float: ...

    def closed(self, at_once: int, seconds: float, most: int = ...) -> Step: ...

    def planned(self, load: Load, seconds: float, limits: Limits, gives_up: GivesUp) -> Step: ...


def survey(node: Node, budget_s: float, limits: Limits, say: Callable[[str], None]) -> None:
    """Lone requests, and then twice as many at once for as long as it completes more.

    A node that batches may gain nothing from one doubling, and much from the next.
    """
    step, idle_doublings = node.closed(1, _ALONE * budget_s, _MOST_ALONE), 0
    at_once, best_per_s = 1, step.completed_per_s
    alone_ms = percentile(step.latency_ms, 50)
    say(f"alone, a request takes {milliseconds(alone_ms)}")
    while idle_doublings < 2 and at_once < node.tried.most_at_once:
        usual_ms = percentile(step.latency_ms, 50)
        is_too_slow = at_once > 1 and usual_ms > 2 * max(limits.p99_ms, alone_ms)
        is_refusing = at_once > 1 and len(step.errors) > step.requests / 2
        is_out_of_time = node.spent_s + 3 * usual_ms / 1000 > _RAMP_BY * budget_s
        if is_too_slow or is_refusing or is_out_of_time or node.tried.repeat_speedup:
            break
        at_once = min(2 * at_once, node.tried.most_at_once)
        step = node.closed(at_once, _RAMP * budget_s)
        idle_doublings = (
            0 if step.completed_per_s > _CLEAR_GAIN * best_per_s else idle_doublings + 1
        )
        best_per_s = max(best_per_s, step.completed_per_s)
    say(f"with up to {at_once} at once, it completes {about(best_per_s, 3)} a second")


def _more(nodes: int, share: float) -> int:
    return nodes + max(1, round(share * nodes))


class Search:
    """For a node that was surveyed. With a `speed`, it stands for one so many times as fast."""

    def __init__(
        self, node: Node, asked: Question, speed: float | None, say: Callable[[str], None]
    ) -> None:
        self._node, self._say = node, say
        self._count = Count(node.tried, asked, speed)
        self._question, self._budget_s = self._count.question, node.tried.budget_s
        self._long_s = LONG_SHARE * self._budget_s
        self._scout_by_s = node.spent_s + _SCOUT_BY * self._budget_s
        self._counts: set[int] = set()  # that have been tried
        self._has_begun_to_prove = False

    def run(self) -> None:
        while self._left_s > _SCOUT * self._budget_s and self._step():
            self._count = Count(self._node.tried, self._count.asked, self._count.speed)

    @property
    def _left_s(self) -> float:
        return self._budget_s - self._node.spent_s

    def _step(self) -> bool:
        """False once there is nothing more to learn in the time that is left."""
        if self._count.is_impossible or self._node.tried.repeat_speedup:
            return False
        if self._count.high:
            return self._try_fewer(self._count.high)
        if self._may_be_impossible():
            self._node.closed(1, _ALONE * self._budget_s, _MOST_ALONE)
            alone = trials.alone(self._node.tried, self._question.limits)
            self._say(f"alone: {alone.late:,} of {alone.requests:,} late")
            return True
        return self._try_one_node() or self._find_enough()

    def _may_be_impossible(self) -> bool:
        """Then lone requests are the quickest way to tell."""
        alone, loaded = self._count.alone, self._count.trials
        if self._count.has_kept_up_under_load or alone.is_surely_kept:
            return False
        light_per_s = _LIGHT * self._node.tried.capacity_per_s
        missed_s = sum(x.seconds for x in loaded if x.is_missed and x.load.rate_per_s < light_per_s)
        return alone.late_share > 0.8 * LATE_SHARE or alone.seconds < missed_s

    def _try_one_node(self) -> bool:
        """A low rate brings too few requests for the test. A node that carries more will do."""
        wanted_per_s = 1.5 * trials.requests_to_pass(0) / self._long_s
        load = Load(min(wanted_per_s, _LIGHT * self._node.tried.capacity_per_s))
        if load.rate_per_s <= self._question.rate_per_s or self._counts:
            return False
        before = next((x for x in self._count.trials if x.load.every == 1), None)
        if before and self._is_tight(before):
            return False
        return self._prove(before.load if before else load, before)

    def _find_enough(self) -> bool:
        """The edge is the fewest nodes that seem to do. A count just there may take hours to prove,
        so the long trial is of a few more, unless the edge has room to spare."""
        if not self._counts:
            return self._scout(self._first_guess())
        tried = self._tried()
        tight = max((n for n, its in tried.items() if self._is_tight(its)), default=0)
        edge = min((n for n in tried if n > tight), default=None)
        begun = [n for n in tried if n > tight and tried[n].is_long]
        if begun:
            return self._prove_count(min(begun))
        may_scout = self._node.spent_s < self._scout_by_s and not self._has_begun_to_prove
        if edge is None:
            misses = sum(map(self._is_tight, tried.values()))
            nodes = _more(tight, _STRIDE * min(misses, 3) if may_scout else _STRIDE + _ROOM)
            return self._scout(nodes) if may_scout else self._prove_count(nodes)
        if may_scout and (middle := self._between(tight, edge, closer=_STRIDE)):
            return self._scout(middle)
        clear = [n for n in tried if n >= edge and tried[n].tail_share < _CLEAR_SHARE]
        return self._prove_count(min([*clear, _more(edge, _ROOM)])) or self._prove_count(edge)

    def _try_fewer(self, enough: int) -> bool:
        tried = self._tried()
        tight = max((n for n in tried if n < enough and self._is_tight(tried[n])), default=0)
        if self._count.speed or not (nodes := self._between(tight, enough)):
            return False
        return self._prove_count(nodes) if nodes in tried else self._scout(nodes)

    def _tried(self) -> dict[int, Trial]:
        return {nodes: trial for nodes in self._counts if (trial := self._count.at(nodes))}

    def _first_guess(self) -> int:
        busy = self._question.rate_per_s / self._node.tried.capacity_per_s
        if self._count.alone.is_missed:  # but not in company, so it needs a heavy load
            return math.floor(busy / 0.8) + 1
        guess = model.fewest_in_turn(model.fitted(self._node.tried), self._question)
        half_busy = math.floor(busy / _LIGHT) + 1
        return min(guess or half_busy, half_busy)

    def _between(self, too_few: int, enough: int, closer: float = 0.05) -> int | None:
        """None once they are next to each other, or `closer` than that share."""
        carried = [x.load.rate_per_s for x in self._tried().values() if not self._is_tight(x)]
        most_per_s = _FLOOD * max([self._node.tried.capacity_per_s, *carried])
        too_few = max(too_few, math.floor(self._question.rate_per_s / most_per_s))
        return (too_few + enough + 1) // 2 if enough - too_few > max(1, closer * enough) else None

    def _is_tight(self, trial: Trial) -> bool:
        """Whether it is unlikely to pass in the time that is left."""
        late_at = (trial.shares > 1).nonzero()[0].tolist()
        if trial.is_overloaded or self._gives_up(trial.load, late_at, trial.requests):
            return True
        if trial.is_long:
            return trial.seconds_to_pass - trial.seconds > self._left_s
        return trial.excused.tail_share > LATE_SHARE

    def _gives_up(self, load: Load, late_at: list[int], requests: int) -> bool:
        """If too many are late already, or a long trial would not pass even with no more late."""
        if len(late_at) < 2:
            return False
        bunching = trials.bunching_of(late_at, requests)
        if trials.chance_of_so_many(len(late_at), requests, bunching) < RISK:
            return True
        whole = max(requests, math.ceil(1.5 * self._long_s * load.rate_per_s))
        return (
            trials.chance_of_so_few(len(late_at), whole, trials.bunching_of(late_at, whole)) > RISK
        )

    def _scout(self, nodes: int) -> bool:
        self._counts.add(nodes)
        load = self._question.share(nodes)
        self._send(load, min(self._left_s, max(_SCOUT * self._budget_s, 1 / load.rate_per_s)))
        return True

    def _prove_count(self, nodes: int) -> bool:
        if is_sent := self._prove(self._question.share(nodes), self._count.at(nodes)):
            self._counts.add(nodes)
            self._has_begun_to_prove = True
        return is_sent

    def _prove(self, load: Load, before: Trial | None) -> bool:
        """False if the time that is left is too short for it to pass."""
        least_s = self._long_s / 2 if before and before.is_long else self._long_s
        needed_s = trials.requests_to_pass(0) / load.rate_per_s
        done_s = before.seconds if before else 0
        if max(least_s, needed_s - done_s) > self._left_s:
            return False
        if before and before.is_long:
            needed_s = before.seconds_to_pass
        self._send(load, min(self._left_s, max(least_s, 1.1 * needed_s - done_s)))
        return True

    def _send(self, load: Load, seconds: float) -> None:
        limits = self._question.limits
        step = self._node.planned(
            load, seconds, limits, lambda late_at, count: self._gives_up(load, late_at, count)
        )
        nodes = counted(max(1, round(self._question.rate_per_s / load.rate_per_s)), "node")
        p99 = milliseconds(percentile(step.latency_ms, 99))
        self._say(
            f"as {nodes}, {about(load.rate_per_s, 3)} a second for {step.seconds:.1f} s: "
            f"{(step.against(limits) > 1).sum():,} of {step.requests:,} late, "
            + (f"{len(step.errors):,} of them failed" if step.errors else f"p99 {p99}")
        )


def search(
    node: Node,
    budget_s: float,
    asked: Question,
    speeds: Sequence[float],
    say: Callable[[str], None],
) -> Tried:
    """A kind of a stated speed gets trials of its own only where the node's leave it undecided."""
    survey(node, budget_s, asked.limits, say)
    Search(node, asked, None, say).run()
    for speed in speeds:
        if Count(node.tried, asked, speed).status == "undecided":
            say(f"standing for a node {speed:g} times as fast")
            Search(node, asked, speed, say).run()
    return node.tried.model_copy(update={"asked": asked})
