"""How many boards a rate needs under a limit on p99, from a table of simulated clusters."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from breakeven.advice.prices import HOURS_A_MONTH
from breakeven.report.decision import Advice, Field


@dataclass(frozen=True)
class NodeCount:
    counts: list[int]  # the sizes of cluster that were simulated, rising
    loads_per_s: list[float]  # arrivals for each node, rising
    # By count, then by load. It never falls with the load, or rises with the count.
    p99_ms: list[list[float]]
    capacity_per_s: list[float]  # by count: the most that each node completes
    p99_errors: tuple[float, float]  # the least and greatest of simulated / published - 1
    rate_error: float  # the worst, either way
    checked_nodes: int  # the largest real cluster
    scheduler_per_s: float  # what one scheduler's host can pass on

    script = Path(__file__).with_suffix(".js")
    phrases = {
        "count": """To serve {rate_per_s:counted request} a second at a p99 of {p99_ms:plain} ms,
            you need {nodes:counted board}.""",
        "tight": """The simulator gives {nodes:counted board}, but time one before you buy: your
            limit of {p99_ms:plain} ms is within its error of an idle board's p99, so it may be out
            of reach.""",
        "too slow": """More boards cannot help: an idle board's p99 is {idle_ms:about} ms, and your
            limit is {p99_ms:plain} ms.""",
        "borderline": """More boards are unlikely to help: an idle board's p99 is about
            {idle_ms:about} ms, and your limit is {p99_ms:plain} ms.""",
        "time one": "That gap is within the simulator's error, so time one board to be sure.",
        "faster board": "You need a board that is at least {faster:about} times as fast.",
        "cost": "At {price:plain} an hour for each, that is {monthly:money} a month.",
        "spare": """To allow for the simulator's worst error, plan for {most:counted board}, or
            {monthly_most:money} a month.""",
        "no spare": "The simulator's worst known error would not change that.",
        "extrapolated": """This is an extrapolation: no more than {checked:counted board} were ever
            run together, so any further loss in a larger cluster is not included.""",
        "schedulers": """One scheduler's host would be full at roughly {scheduler_per_s:about}
            requests a second, so allow for {schedulers:counted host}. They are not in the cost.""",
    }

    def fields(self) -> list[Field]:
        return [
            Field("rate_per_s", "Requests a second", unit="/s"),
            Field("p99_ms", "Limit on p99 latency, ms", unit="ms"),
            Field("price", "Price of a board for an hour", "in any currency", 0, unit="money"),
        ]

    @property
    def idle_ms(self) -> float:
        """The p99 of one node at the lightest load. Larger clusters come out a few ms lower, which
        is about the simulator's noise, and no reason to buy them."""
        return self.p99_ms[0][0]

    def per_node(self, place: int, p99_ms: float) -> float:
        """What each node of `counts[place]` sustains; 0 if even an idle one is too slow."""
        if p99_ms < self.idle_ms:
            return 0
        curve, loads = self.p99_ms[place], self.loads_per_s
        over = next((at for at, ms in enumerate(curve) if ms > p99_ms), None)
        if over is None:
            return min(loads[-1], self.capacity_per_s[place])
        share = (p99_ms - curve[over - 1]) / (curve[over] - curve[over - 1])
        load = loads[over - 1] + share * (loads[over] - loads[over - 1])
        return min(load, self.capacity_per_s[place])

    def sustained(self, count: int, p99_ms: float) -> float:
        """By `count` nodes. Past the largest simulated, a node does as it did there."""
        each = [self.per_node(place, p99_ms) for place in range(len(self.counts))]
        return count * float(np.interp(count, self.counts, each))

    def nodes(self, rate_per_s: float, p99_ms: float) -> int | None:
        """None if no count will do."""
        for count in range(1, self.counts[-1] + 1):
            if self.sustained(count, p99_ms) >= rate_per_s:
                return count
        each = self.per_node(len(self.counts) - 1, p99_ms)
        return math.ceil(rate_per_s / each) if each else None

    def extremes(self, rate_per_s: float, p99_ms: float) -> tuple[int | None, int | None]:
        """The fewest and the most nodes, if the simulator errs as much as it ever did."""
        too_low, too_high = min(0, self.p99_errors[0]), max(0, self.p99_errors[1])
        return (
            self.nodes(rate_per_s / (1 + self.rate_error), p99_ms * (1 + too_high)),
            self.nodes(rate_per_s / (1 - self.rate_error), p99_ms * (1 + too_low)),
        )

    def advise(self, rate_per_s: float, p99_ms: float, price: float) -> Advice:
        nodes, (fewest, most) = self.nodes(rate_per_s, p99_ms), self.extremes(rate_per_s, p99_ms)
        if nodes is None:
            slow = {"idle_ms": self.idle_ms, "faster": self.idle_ms / p99_ms}
            if fewest is None:
                return Advice("too slow", ["faster board"], [], slow)
            return Advice("borderline", ["time one"], [], slow)

        values: dict[str, Any] = {
            "nodes": nodes,
            "monthly": nodes * price * HOURS_A_MONTH,
            "checked": self.checked_nodes,
            "scheduler_per_s": self.scheduler_per_s,
            "schedulers": math.ceil(rate_per_s / self.scheduler_per_s),
        }
        details, cautions = ["cost"], []
        if most is not None:
            details.append("spare" if most > nodes else "no spare")
            values |= {"most": most, "monthly_most": most * price * HOURS_A_MONTH}
        if nodes > self.checked_nodes:
            cautions.append("extrapolated")
        if values["schedulers"] > 1:
            cautions.append("schedulers")
        return Advice("tight" if most is None else "count", details, cautions, values)
