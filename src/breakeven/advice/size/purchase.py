"""Which kind of node to buy, and how many."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from breakeven.advice.prices import HOURS_A_MONTH
from breakeven.advice.size import model
from breakeven.advice.size.counts import Count
from breakeven.advice.size.record import Question
from breakeven.advice.size.saved import Kind
from breakeven.advice.size.trials import Trial
from helpers.cluster.slots import NodeModel

UNNAMED = "measured"  # the first node, unless the user names it


@dataclass(frozen=True)
class Option:
    """A kind of node, sized. Its times and rates are its own, where its speed was only stated."""

    name: str
    count: Count
    price_per_hour: float | None = None

    @property
    def spoken(self) -> str:
        return "the measured node" if self.name == UNNAMED else self.name

    @property
    def capacity_per_s(self) -> float:
        return self.count.tried.capacity_per_s * (self.count.speed or 1)

    def latency_ms(
        self, trial: Trial | None, percent: float = 99, of_first_token: bool = False
    ) -> float | None:
        found_ms = trial.latency_ms(percent, of_first_token) if trial else None
        return None if found_ms is None else found_ms / (self.count.speed or 1)

    @property
    def proof(self) -> Trial | None:
        return self.count.proof if self.count.nodes else None

    @property
    def one_lost(self) -> Trial | None:
        """The trial of one node fewer, if there was one."""
        nodes = self.count.nodes or 1
        return self.count.at(nodes - 1) if nodes > 1 else None

    @cached_property
    def model(self) -> NodeModel:
        return model.fitted(self.count.tried)

    @cached_property
    def as_few_as(self) -> int | None:
        """Behind a least-queue balancer. The model gives only the share of the nodes that this
        saves, since it knows nothing of batches or slow spells."""
        nodes, question = self.count.nodes, self.count.question
        if not nodes or nodes == 1:
            return nodes
        in_turn = model.fewest_in_turn(self.model, question)
        if not (in_turn and (by_queue := model.fewest_by_queue(self.model, question))):
            return None
        by_capacity = math.floor(self.count.asked.rate_per_s / self.capacity_per_s) + 1
        return min(nodes, max(by_capacity, math.ceil(nodes * by_queue / in_turn)))

    def cost_of(self, nodes: int | None) -> float | None:
        """For a month."""
        if nodes is None or self.price_per_hour is None:
            return None
        return nodes * self.price_per_hour * HOURS_A_MONTH

    @property
    def monthly_cost(self) -> float | None:
        return self.cost_of(self.count.nodes)

    @property
    def monthly_cost_with_spare(self) -> float | None:
        """Of a cluster that still has the advised count after it has lost a node."""
        return self.cost_of(self.count.nodes and self.count.nodes + 1)

    def cost_of_a_million(self, in_a_request: float = 1) -> float | None:
        """Of requests, or of anything that each holds so many of."""
        if self.monthly_cost is None or not in_a_request:
            return None
        a_month = in_a_request * self.count.asked.rate_per_s * 3600 * HOURS_A_MONTH
        return 1e6 * self.monthly_cost / a_month


@dataclass(frozen=True)
class Purchase:
    asked: Question
    options: list[Option]  # the user's own node first
    currency: str = ""

    @classmethod
    def of(cls, kinds: Sequence[Kind], asked: Question, currency: str = "") -> "Purchase":
        first = next(kind.tried for kind in kinds if kind.tried)
        options = [
            Option(x.name, Count(x.tried or first, asked, x.speed), x.price_per_hour) for x in kinds
        ]
        return cls(asked, options, currency)

    @property
    def best(self) -> Option | None:
        """The cheapest that will do. Without a price to go by, the one with the fewest nodes."""

        def burden(option: Option) -> tuple[float, int]:
            cost = option.monthly_cost
            return math.inf if cost is None else round(cost, 6), option.count.nodes or 0

        return min((x for x in self.options if x.count.nodes), key=burden, default=None)
