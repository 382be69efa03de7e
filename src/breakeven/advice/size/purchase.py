"""Which kind of node to buy, and how many, from the nodes that were measured."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from breakeven.advice.prices import HOURS_A_MONTH
from breakeven.advice.size import counts
from breakeven.advice.size.checks import Probed
from breakeven.advice.size.fit import Fit

MEASURED = "measured"  # the name of the first node, which the user does not name


@dataclass(frozen=True)
class Offer:
    """A kind of node. One with a `speed` was not measured: it is `node`, so many times as fast."""

    name: str
    node: Probed
    price_per_hour: float | None = None
    speed: float | None = None

    @property
    def spoken(self) -> str:
        return "the measured kind" if self.name == MEASURED else self.name

    @cached_property
    def fit(self) -> Fit:
        return replace(self.node.fit, model=self.node.fit.model.sped_up(self.speed or 1))

    @property
    def margin(self) -> float:
        """Its count is for nodes that are slower than `fit` by this share."""
        return counts.margin(self.fit, self.node.slowdown)

    def monthly_cost(self, nodes: int | None) -> float | None:
        if nodes is None or self.price_per_hour is None:
            return None
        return nodes * self.price_per_hour * HOURS_A_MONTH


@dataclass(frozen=True)
class Option:
    """An offer, sized. Where no count will do, it has no nodes, costs or latencies."""

    offer: Offer
    count: counts.Count
    p99_ms: float | None
    one_lost_p99_ms: float | None  # infinite if the others could not keep up

    @property
    def monthly_cost(self) -> float | None:
        return self.offer.monthly_cost(self.count.nodes)

    @property
    def monthly_cost_with_spare(self) -> float | None:
        """Of a cluster that still has the advised count after it has lost a node."""
        return self.offer.monthly_cost(self.count.nodes and self.count.nodes + 1)


@dataclass(frozen=True)
class Purchase:
    rate_per_s: float
    limit_ms: float
    options: list[Option]  # the measured node first
    currency: str = ""

    @classmethod
    def of(
        cls, offers: Sequence[Offer], rate_per_s: float, limit_ms: float, currency: str = ""
    ) -> "Purchase":
        options = [_sized(offer, rate_per_s, limit_ms) for offer in offers]
        return cls(rate_per_s, limit_ms, options, currency)

    @property
    def best(self) -> Option | None:
        """The cheapest that will do. Without a price to go by, the one with the fewest nodes."""

        def burden(option: Option) -> tuple[float, int]:
            cost = option.monthly_cost
            return math.inf if cost is None else round(cost, 6), option.count.nodes or 0

        return min((x for x in self.options if x.count.nodes), key=burden, default=None)

    def speed_needed(self, offer: Offer) -> float | None:
        """How many times as fast it must be for a lone request to make the limit. None where the
        way there and back takes all of that."""
        model = offer.fit.model
        room_ms = self.limit_ms - model.transit_ms - counts.SCHEDULER_MS
        return (model.alone_ms(99) - model.transit_ms) / room_ms if room_ms > 0 else None


def _sized(offer: Offer, rate_per_s: float, limit_ms: float) -> Option:
    slowdowns = offer.node.slowdown, offer.node.tail_slowdown
    count = counts.with_range(offer.fit, rate_per_s, limit_ms, *slowdowns)
    if count.nodes is None:
        return Option(offer, count, None, None)
    model, left = offer.fit.model, count.nodes - 1
    p99_ms = counts.p99_ms(model, count.nodes, rate_per_s)
    one_lost_ms = counts.p99_ms(model, left, rate_per_s) if left else math.inf
    # In a large cluster, chance moves a simulated p99 by more than one node does.
    return Option(offer, count, p99_ms, max(p99_ms, one_lost_ms))
