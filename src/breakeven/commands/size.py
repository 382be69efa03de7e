"""`breakeven size`."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from breakeven.commands.common import Ca, Currency, Inputs, Json, Page, Shapes, TokenFile, plainly
from helpers.errors import InputError

if TYPE_CHECKING:
    from breakeven.decisions.purchase import Purchase

MOST_CANDIDATES = 12


def size(
    node: Annotated[
        str,
        Argument(
            metavar="URL|MODEL.onnx",
            help="One node: an Open Inference server (grpc://, http://), or a file to serve here.",
        ),
    ],
    rate: Annotated[float, Option(metavar="R", help="Requests a second that are to be served.")],
    p99_ms: Annotated[float, Option(metavar="T", help="The limit for 99% of them, in ms.")],
    model: Annotated[str | None, Option(metavar="NAME", help="As the server names it.")] = None,
    price: Annotated[str | None, Option(metavar="PER_HOUR", help="Of one such node.")] = None,
    candidate: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=SPEED@PER_HOUR",
            help="Another kind: so many times as fast, or a URL to measure. May be repeated.",
        ),
    ] = None,
    currency: Currency = None,
    page: Page = None,
    as_json: Json = False,
    shape: Shapes = None,
    inputs: Inputs = None,
    size: Annotated[
        int | None,
        Option(min=1, max=2**30, help="Of a request: an input's first open dimension."),
    ] = None,
    seconds: Annotated[float, Option(metavar="S", help="How long to measure each node.")] = 60,
    max_concurrent: Annotated[
        int, Option(min=1, max=1024, help="The most requests that a node is sent at once.")
    ] = 64,
    seed: Annotated[int, Option(min=0)] = 0,
    token_file: TokenFile = None,
    ca: Ca = None,
) -> None:
    """How many nodes, and which kind is cheapest? Measures one real node."""
    from breakeven.commands.answers import currency_of, deliver, price_in
    from breakeven.commands.nodes import Candidate, Measuring
    from breakeven.decisions.purchase import MEASURED, Purchase
    from breakeven.decisions.purchase_answer import answer
    from breakeven.handouts.page import Figure, check_target
    from helpers.transport import Credentials

    with plainly("--shape"):
        _within("--rate", rate, 1e-3, 1e9)
        _within("--p99-ms", p99_ms, 1e-3, 1e8)
        _within("--seconds", seconds, 2, 86_400)
        if len(candidate or []) > MOST_CANDIDATES:
            raise InputError(f"--candidate: the limit is {MOST_CANDIDATES}. Leave some out.")
        if page:
            check_target(page)
        first = Candidate(MEASURED, node, None if price is None else price_in(price, "--price"))
        kinds = [first, *map(Candidate.parse, candidate or [])]
        currency = currency_of(currency, [price or "", *(candidate or [])])
        credentials = Credentials.read(token_file, ca)
        measuring = Measuring(
            model, size, shape or [], inputs, seconds, max_concurrent, seed, credentials
        )
        offers = measuring.offers(kinds)
        print("Simulating clusters", file=sys.stderr)
        found = Purchase.of(offers, rate, p99_ms, currency)

        def draw() -> Figure:
            from breakeven.handouts.figures import of_purchase  # slow to import

            return of_purchase(found)

        deliver(measuring.told(answer(found)), _figures(found) if as_json else None, page, draw)


def _within(option: str, value: float, least: float, most: float) -> None:
    if not least <= value <= most:
        raise InputError(f"{option} {value:g}: give a number from {least:g} to {most:,.0f}.")


def _figures(found: "Purchase") -> dict[str, Any]:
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
    return {"capacity_per_s": options[0]["capacity_per_s"], "options": options, "checks": checks}
