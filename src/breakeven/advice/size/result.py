"""Which nodes to buy, and how far the model behind that can be trusted."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import pandas as pd

from breakeven.advice.prices import HOURS_A_MONTH
from breakeven.advice.result import Drawn, Result
from breakeven.advice.size import counts
from breakeven.advice.size.checks import Check
from breakeven.advice.size.purchase import MEASURED, Offer, Option, Purchase
from breakeven.report.handout import Grid
from breakeven.words import about, milliseconds, money, plain

MOST_NODES_TRIED = 8  # in the blind experiment of the scale-out study
_FEW_SAMPLES = 200  # so that fewer than two are expected beyond the 99th percentile
_BUSY_CORES = 0.6  # one Python process cannot use much more than one
_MISFIT = 0.1
_SHARING = 0.2  # the contention from which slots are said to slow each other


class Origin(NamedTuple):
    """How a node was measured."""

    name: str
    node: str
    is_served_here: bool
    hardware: str
    is_emulated: bool
    seconds: float
    model: str
    shapes: str


class Doubts(NamedTuple):
    """The ways in which a node, or its measurement, was not as the model assumes."""

    offer: Offer
    failed: list[Check]
    slower: list[Check]
    faster: list[Check]
    is_bunched: bool
    is_misfit: bool
    is_generator_busy: bool
    is_speed_unsure: bool
    has_few_samples: bool

    @classmethod
    def of(cls, offer: Offer) -> "Doubts":
        node, checks = offer.node, offer.node.checks
        is_sent_late = any(check.is_sent_late for check in checks)
        return cls(
            offer,
            failed=[check for check in checks if check.outcome == "failed"],
            slower=[check for check in checks if check.outcome == "slower"],
            faster=[check for check in checks if check.outcome == "faster"],
            is_bunched=any(check.is_bunched for check in checks),
            is_misfit=node.fit.misfit > _MISFIT,
            is_generator_busy=node.generator_cores > _BUSY_CORES or is_sent_late,
            is_speed_unsure=node.fit.doubt > counts.LEAST_MARGIN,
            has_few_samples=node.fit.samples < _FEW_SAMPLES,
        )


@dataclass(frozen=True, repr=False)
class SizeResult(Result):
    purchase: Purchase
    origins: Sequence[Origin] = ()

    template, frame_key = "size/words.j2", "options"
    first_name, most_nodes_tried = MEASURED, MOST_NODES_TRIED
    scheduler_ms, hours_a_month = counts.SCHEDULER_MS, HOURS_A_MONTH

    @property
    def measured(self) -> list[Offer]:
        return [option.offer for option in self.purchase.options if option.offer.speed is None]

    @property
    def doubts(self) -> list[Doubts]:
        return list(map(Doubts.of, self.measured))

    @property
    def is_checked(self) -> bool:
        return any(offer.node.checks for offer in self.measured)

    @property
    def slots_slow_each_other(self) -> bool:
        model = self.measured[0].fit.model
        return model.slots > 1 and model.contention > _SHARING

    def is_surely_too_slow(self, offer: Offer) -> bool:
        return counts.is_surely_too_slow(offer.fit, self.purchase.limit_ms)

    def load(self, option: Option) -> float:
        """How busy each node is, as a share."""
        capacity_per_s = (option.count.nodes or 1) * option.offer.fit.model.capacity_per_s
        return self.purchase.rate_per_s / capacity_per_s

    def with_one_lost(self, option: Option) -> Literal["none left", "overload", "within", "over"]:
        lost_ms = option.one_lost_p99_ms or math.inf
        if option.count.nodes == 1:
            return "none left"
        if math.isinf(lost_ms):
            return "overload"
        return "within" if lost_ms <= self.purchase.limit_ms else "over"

    def cost_of_a_million(self, option: Option) -> float:
        return (option.monthly_cost or 0) / (self.purchase.rate_per_s * 3600 * HOURS_A_MONTH) * 1e6

    @property
    def others(self) -> list[Option]:
        """Those that would do too."""
        best = self.purchase.best
        return [x for x in self.purchase.options if x is not best and x.count.nodes]

    @property
    def runner_up(self) -> Option | None:
        priced = [option for option in self.others if option.monthly_cost is not None]
        return min(priced, key=lambda option: option.monthly_cost or 0, default=None)

    def is_cheaper_with_a_spare(self, option: Option) -> bool:
        best, cost = self.purchase.best, option.monthly_cost_with_spare
        return bool(best and cost is not None and cost < (best.monthly_cost_with_spare or 0) - 1e-6)

    @property
    def is_beyond_what_was_tried(self) -> bool:
        best = self.purchase.best
        return bool(best and (best.count.nodes or 0) > MOST_NODES_TRIED)

    def figures(self) -> dict[str, Any]:
        found = self.purchase
        options = [
            {
                "name": option.offer.name,
                "nodes": option.count.nodes,
                "low": option.count.nodes and option.count.low,
                "high": option.count.high,
                "monthly_cost": option.monthly_cost,
                "monthly_cost_with_spare": option.monthly_cost_with_spare,
                "p99_ms": option.p99_ms,
                "one_lost_p99_ms": option.one_lost_p99_ms,
                "speed_needed": None if option.count.nodes else found.speed_needed(option.offer),
                "capacity_per_s": option.offer.fit.model.capacity_per_s,
                "slots": option.offer.fit.model.slots,
                "is_measured": option.offer.speed is None,
            }
            for option in found.options
        ]
        checks = [
            {
                "name": option.offer.name,
                "rate_per_s": check.rate_per_s,
                "requests": check.requests,
                "predicted_p99_ms": check.predicted.p99_ms.value,
                "measured_p99_ms": check.p99_ms,
                "outcome": check.outcome,
            }
            for option in found.options
            if option.offer.speed is None
            for check in option.offer.node.checks
        ]
        return {
            "capacity_per_s": options[0]["capacity_per_s"],
            "options": options,
            "checks": checks,
        }

    def grids(self) -> list[Grid]:
        options = pd.DataFrame(map(self._option_cells, self.purchase.options))
        checks = pd.DataFrame(
            _check_cells(offer, check) for offer in self.measured for check in offer.node.checks
        )
        grids = [Grid("The nodes that each kind needs, modelled.", options, list(options)[2:])]
        if self.is_checked:
            caption = "The check: one node at loads that the model was not fitted on."
            grids.append(Grid(caption, checks, list(checks)[1:-1]))
        return grids

    def _option_cells(self, option: Option) -> dict[str, str]:
        offer, (nodes, low, high) = option.offer, option.count
        cells = {
            "node": offer.spoken,
            "speed": "probed" if offer.speed is None else f"stated, {plain(offer.speed)} times",
            "capacity/s": about(offer.fit.model.capacity_per_s, 3),
            "nodes": "none will do",
            "range": "–",
            "p99": milliseconds(option.p99_ms) if option.p99_ms else "–",
        }
        if nodes:
            cells["nodes"] = f"{nodes:,}"
            cells["range"] = f"{low:,} to {high:,}" if high else f"{low:,} or more"
        if any(each.offer.price_per_hour is not None for each in self.purchase.options):
            costs = {"a month": option.monthly_cost, "with a spare": option.monthly_cost_with_spare}
            cells |= {name: "–" if cost is None else money(cost) for name, cost in costs.items()}
        return cells

    def draw(self) -> Drawn:
        from breakeven.advice.size.figure import draw  # slow to import

        return draw(self.purchase)


def _check_cells(offer: Offer, check: Check) -> dict[str, str]:
    return {
        "node": offer.spoken,
        "rate/s": about(check.rate_per_s),
        "requests": f"{check.requests:,}",
        "predicted p99": milliseconds(check.predicted.p99_ms.value),
        "its range": " to ".join(about(end, 3) for end in check.allowed_ms),
        "measured p99": milliseconds(check.p99_ms) if check.p99_ms else "–",
        "outcome": check.outcome,
    }
