"""Which nodes to buy, and the trials that show it."""

import math
import shlex
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import pandas as pd

from breakeven.advice.prices import HOURS_A_MONTH
from breakeven.advice.result import Drawn, Result
from breakeven.advice.size import model
from breakeven.advice.size.purchase import UNNAMED, Option, Purchase
from breakeven.advice.size.trials import Trial
from breakeven.report.handout import Grid
from breakeven.words import about, milliseconds, money, plain
from helpers.errors import option as spelt

_CHECK_REQUESTS, _CHECK_S = 3000, 120  # at least, in a check of the finished cluster


@dataclass(frozen=True, repr=False)
class SizeResult(Result):
    purchase: Purchase

    template, frame_key = "size/words.j2", "options"
    unnamed, hours_a_month, spelt = UNNAMED, HOURS_A_MONTH, staticmethod(spelt)

    @property
    def tried(self) -> list[Option]:
        return [option for option in self.purchase.options if option.count.speed is None]

    @property
    def lead(self) -> Option:
        """The best, or else the first that may yet do."""
        options = self.purchase.options
        hopeful = (option for option in options if option.count.status == "undecided")
        return self.purchase.best or next(hopeful, options[0])

    @property
    def others(self) -> list[Option]:
        return [option for option in self.purchase.options if option is not self.lead]

    @property
    def runner_up(self) -> Option | None:
        priced = [option for option in self.others if option.monthly_cost is not None]
        return min(priced, key=lambda option: option.monthly_cost or 0, default=None)

    def may_be_cheaper(self, option: Option) -> bool:
        """At the fewest nodes that its trials leave open."""
        least, lead = option.cost_of(option.count.low), self.lead.monthly_cost
        is_open = option.count.status != "impossible"
        return is_open and least is not None and lead is not None and least < lead - 1e-6

    def is_cheaper_with_a_spare(self, option: Option) -> bool:
        cost = option.monthly_cost_with_spare
        return cost is not None and cost < (self.lead.monthly_cost_with_spare or 0) - 1e-6

    def was_host_full(self, option: Option) -> bool:
        """In the trial that ruled out fewer nodes."""
        miss = option.count.miss
        return miss is not None and any(step.is_host_full for step in miss.steps)

    def seconds_to_ask_for(self, option: Option) -> int:
        return int(float(f"{1.05 * option.count.seconds_needed:.2g}"))

    @property
    def load_command(self) -> str | None:
        """That checks the finished cluster, once BALANCER and any hidden key are filled in."""
        if not (best := self.purchase.best):
            return None
        origin, asked = best.count.tried.origin, self.purchase.asked
        parts = urlsplit("grpc://" if origin.is_served_here else origin.node)
        url = f"{parts.scheme}://BALANCER{parts.path}{'?' if parts.query else ''}{parts.query}"
        numbers = {
            "rate": asked.rate_per_s,
            "p99-ms": asked.limits.p99_ms,
            "ttft-ms": asked.limits.ttft_ms,
            "seconds": max(_CHECK_S, math.ceil(_CHECK_REQUESTS / asked.rate_per_s)),
        }
        words = [x for name, its in numbers.items() if its for x in (f"--{name}", f"{its:.10g}")]
        return shlex.join(["breakeven", "load", url, *origin.options, *words])

    def __repr__(self) -> str:
        if not (command := self.load_command):
            return super().__repr__()
        how = "To check the finished cluster, fill in its address and any ***:"
        return f"{super().__repr__()}\n{how}\n{command}\n"

    def figures(self) -> dict[str, Any]:
        return {
            "capacity_per_s": self.purchase.options[0].capacity_per_s,
            "load_command": self.load_command,
            "options": list(map(_option_figures, self.purchase.options)),
            "checks": [_trial_figures(x, trial) for x in self.tried for trial in x.count.trials],
        }

    def grids(self) -> list[Grid]:
        options = pd.DataFrame(map(self._option_cells, self.purchase.options))
        grids = [Grid("The nodes that each kind needs.", options, list(options)[2:])]
        trials = pd.DataFrame(_trial_cells(x, each) for x in self.tried for each in x.count.trials)
        if len(trials):
            trials = trials.drop(columns=[] if len(self.tried) > 1 else "node").fillna("–")
            caption = "The trials of one node, measured."
            grids.append(
                Grid(caption, trials, list(trials.columns.difference(["node", "outcome"])))
            )
        return grids

    def _option_cells(self, option: Option) -> dict[str, str]:
        count = option.count
        nodes = f"{count.low:,} to {count.high:,}" if count.high else f"{count.low:,} or more"
        if count.status != "undecided":
            nodes = f"{count.nodes:,}" if count.nodes else "none will do"
        cells = {
            "node": option.name,
            "status": count.status + (f", at {plain(count.speed)}×" if count.speed else ""),
            "nodes": "–" if count.status == "undecided" and count.obstacle == "cache" else nodes,
            "p99": _time(option.latency_ms(option.proof)),
            "capacity/s": about(option.capacity_per_s, 3),
        }
        if any(each.price_per_hour is not None for each in self.purchase.options):
            costs = {"a month": option.monthly_cost, "with a spare": option.monthly_cost_with_spare}
            for name, cost in costs.items():
                cells[name] = "–" if cost is None else money(cost, self.purchase.currency)
        return cells

    def draw(self) -> Drawn:
        from breakeven.advice.size.figure import draw  # slow to import

        return draw(self.purchase)


def _option_figures(option: Option) -> dict[str, Any]:
    count, tokens = option.count, option.count.tried.tokens_a_request
    is_open = count.status != "impossible"
    return {
        "name": option.name,
        "status": count.status,
        "nodes": count.nodes,
        "low": count.low if is_open else None,
        "high": count.high,
        "as_few_as": option.as_few_as,
        "monthly_cost": option.monthly_cost,
        "monthly_cost_with_spare": option.monthly_cost_with_spare,
        "cost_per_million_requests": option.cost_of_a_million(),
        "cost_per_million_input_tokens": option.cost_of_a_million(tokens("input")),
        "cost_per_million_output_tokens": option.cost_of_a_million(tokens("output")),
        "p99_ms": option.latency_ms(option.proof),
        "ttft_p99_ms": option.latency_ms(option.proof, of_first_token=True),
        "one_lost_p99_ms": option.latency_ms(option.one_lost),
        "speed_needed": count.speed_needed,
        "seconds_needed": count.seconds_needed if count.status == "undecided" else None,
        "capacity_per_s": option.capacity_per_s,
        "slots": option.model.slots,
        "is_measured": count.speed is None,
    }


def _trial_figures(option: Option, trial: Trial) -> dict[str, Any]:
    return {
        "name": option.name,
        "share_of": round(option.count.share_of(trial), 6),
        "rate_per_s": trial.load.rate_per_s,
        "seconds": trial.seconds,
        "requests": trial.requests,
        "late": trial.late,
        "predicted_p99_ms": model.p99_ms(option.model, trial.load),
        "measured_p99_ms": trial.latency_ms(99),
        "ttft_p99_ms": trial.latency_ms(99, of_first_token=True),
        "outcome": trial.outcome,
    }


def _trial_cells(option: Option, trial: Trial) -> dict[str, str]:
    cells = {
        "node": option.name,
        "as 1 of": plain(float(f"{option.count.share_of(trial):.2f}")),
        "rate/s": about(trial.load.rate_per_s, 3),
        "seconds": f"{trial.seconds:,.0f}",
        "requests": f"{trial.requests:,}",
        "late": f"{trial.late:,}",
        "p99": _time(trial.latency_ms(99)),
    }
    if option.count.tried.is_streamed:
        cells["TTFT p99"] = _time(trial.latency_ms(99, of_first_token=True))
    return cells | {"outcome": trial.outcome}


def _time(ms: float | None) -> str:
    if ms is None:
        return "–"
    return milliseconds(ms) if math.isfinite(ms) else "failed"
