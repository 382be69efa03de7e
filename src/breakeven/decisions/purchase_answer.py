"""A purchase in words: one recommendation, its cost, and how far the model can be trusted."""

import math

from breakeven.decisions.answer import Answer, Grid
from breakeven.decisions.prices import HOURS_A_MONTH
from breakeven.decisions.purchase import Offer, Option, Purchase
from breakeven.decisions.sizing import counts
from breakeven.decisions.sizing.checks import Probed
from breakeven.decisions.sizing.fit import Fit
from breakeven.words import about, counted, money, percent, plain

MOST_NODES_TRIED = 8  # in the blind experiment of the scale-out study
_FEW_SAMPLES = 200  # so that fewer than two are expected beyond the 99th percentile
_BUSY_CORES = 0.6  # one Python process cannot use much more than one
_MISFIT = 0.1


def answer(purchase: Purchase) -> Answer:
    best, first = purchase.best, purchase.options[0]
    measured = [option.offer for option in purchase.options if option.offer.speed is None]
    cautions = [
        f"On {offer.spoken}: {text}" if len(measured) > 1 else text
        for offer in measured
        for text in doubts(offer.node, has_count=best is not None)
    ]
    details = [_about_the_node(first.offer)]
    details += _about_the_count(purchase, best) if best else []
    details += [_why_not(purchase, x) for x in purchase.options if x.count.nodes is None]
    checked = [offer for offer in measured if offer.node.checks]
    return Answer(
        f"How many nodes serve {_goal(purchase)}?",
        _recommendation(purchase),
        details,
        _cost(purchase, best) if best else [],
        (_about_the_choice(purchase, best) if best else []) + cautions,
        [_options_grid(purchase), *([_checks_grid(checked)] if checked else [])],
        _assumed(purchase),
        _unchecked(purchase),
    )


def _ms(value: float) -> str:
    return f"{about(value, 3 if value >= 99.5 else 2)} ms"


def _goal(purchase: Purchase) -> str:
    rate = counted(purchase.rate_per_s, "request")
    return f"{rate} a second with a p99 of at most {plain(purchase.limit_ms)} ms"


def _nodes(purchase: Purchase, option: Option) -> str:
    kind = f" of {option.offer.spoken}" if len(purchase.options) > 1 else ""
    return counted(option.count.nodes or 1, "node") + kind


def _a_month(purchase: Purchase, cost: float) -> str:
    return f"{money(cost, purchase.currency)} a month"


def _recommendation(purchase: Purchase) -> str:
    best, first = purchase.best, purchase.options[0].offer
    if best and best.count.nodes:
        cost = "" if best.monthly_cost is None else f", at {_a_month(purchase, best.monthly_cost)}"
        stated = (
            f", if it really is {plain(speed)} times as fast" if (speed := best.offer.speed) else ""
        )
        return f"Use {_nodes(purchase, best)} for {_goal(purchase)}{cost}{stated}."
    if not counts.is_surely_too_slow(first.fit, purchase.limit_ms):
        return (
            f"Cannot tell whether any number of nodes holds a p99 of {plain(purchase.limit_ms)} "
            "ms: measure for longer, or allow a higher p99."
        )
    if (speed := purchase.speed_needed(first)) is None:
        return "More nodes cannot help, and nor can faster ones: allow a higher p99."
    return f"More nodes cannot help: a node must be at least {_up(speed)} times as fast."


def _up(value: float) -> str:
    """Rounded up, since it is a least value."""
    step = 10 ** (math.floor(math.log10(value)) - (2 if value < 2 else 1))
    return plain(math.ceil(value / step) * step)


def _about_the_node(offer: Offer) -> str:
    model = offer.fit.model
    least = "up to" if offer.fit.is_full else "at least"
    sharing = ", which slow each other" if model.slots > 1 and model.contention > 0.2 else ""
    return (
        f"One measured node completes {least} {about(model.capacity_per_s, 3)} requests a second, "
        f"{model.slots} at a time{sharing}. Alone, a request takes {_ms(model.alone_ms(50))}, and "
        f"{_ms(model.alone_ms(99))} at the 99th percentile."
    )


def _why_not(purchase: Purchase, option: Option) -> str:
    offer, limit = option.offer, f"{plain(purchase.limit_ms)} ms"
    name = offer.spoken if len(purchase.options) > 1 else "this node"
    if (speed := purchase.speed_needed(offer)) is None:
        overhead = _ms(offer.fit.model.transit_ms + counts.SCHEDULER_MS)
        return (
            f"On {name}, sending a request and its reply through a scheduler takes {overhead} "
            f"before any work is done, and the limit is {limit}."
        )
    if counts.is_surely_too_slow(offer.fit, purchase.limit_ms):
        return (
            f"On {name}, one request alone misses {limit} too often, so more nodes cannot help. "
            f"At {_up(speed)} times its speed it would just make it, with no time to queue."
        )
    return (
        f"On {name}, the slowest lone requests are too near {limit} to leave room for a queue, "
        f"and {offer.fit.samples:,} samples cannot show on which side the p99 lies."
    )


def _about_the_count(purchase: Purchase, best: Option) -> list[str]:
    nodes, low, high = best.count
    load = purchase.rate_per_s / ((nodes or 1) * best.offer.fit.model.capacity_per_s)
    if high is None:
        span = f"As few as {low:,} may do, but the limit is so tight that possibly none will."
    elif low == high:
        span = "The doubt in the measurement does not change it."
    else:
        span = f"The doubt in the measurement gives a range of {low:,} to {high:,} nodes."
    return [
        f"With {_nodes(purchase, best)}, each is {percent(load)} busy, and the modelled p99 is "
        f"{_ms(best.p99_ms or 0)}. The count allows for nodes {percent(best.offer.margin)} slower "
        f"than that. {span}"
    ]


def _cost(purchase: Purchase, best: Option) -> list[str]:
    nodes, lost_ms = best.count.nodes or 1, best.one_lost_p99_ms or math.inf
    if nodes == 1:
        loss = "With that node lost, nothing is served"
    elif math.isinf(lost_ms):
        loss = "With one node lost, the rest cannot keep up"
    else:
        side = "within" if lost_ms <= purchase.limit_ms else "over"
        loss = f"With one node lost, the p99 is {_ms(lost_ms)}, which is {side} the limit"
    if best.monthly_cost is None or best.monthly_cost_with_spare is None:
        return [f"{loss}; a spare makes {nodes + 1:,}. No price was given, so there is no cost."]
    million = best.monthly_cost / (purchase.rate_per_s * 3600 * HOURS_A_MONTH) * 1e6
    sentences = [
        f"The cost is {_a_month(purchase, best.monthly_cost)}, or "
        f"{money(million, purchase.currency)} for a million requests.",
        f"{loss}; with a spare, {nodes + 1:,} nodes cost "
        f"{_a_month(purchase, best.monthly_cost_with_spare)}.",
    ]
    others = [x for x in purchase.options if x is not best and x.monthly_cost is not None]
    if runner_up := min(others, key=lambda x: x.monthly_cost or 0, default=None):
        sentences.append(
            f"The next cheapest is {_nodes(purchase, runner_up)}, at "
            f"{_a_month(purchase, runner_up.monthly_cost or 0)}."
        )
    return sentences


def _about_the_choice(purchase: Purchase, best: Option) -> list[str]:
    cautions = []
    if best.offer.speed is not None:
        cautions.append(
            f"{best.offer.name} was not measured: its speed is the {plain(best.offer.speed)} "
            "times that you stated. Measure one before you buy."
        )
    if best.monthly_cost is None:
        return cautions
    for other in purchase.options:
        if other is best or other.count.nodes is None:
            continue
        if other.monthly_cost_with_spare is None:
            cautions.append(f"No price is given for {other.offer.spoken}, which may be cheaper.")
        elif other.monthly_cost_with_spare < (best.monthly_cost_with_spare or 0) - 1e-6:
            cautions.append(f"If you keep a spare node, {other.offer.spoken} is the cheaper.")
    return cautions


def _failed_checks(node: Probed, has_count: bool) -> list[str]:
    found = [
        f"At {about(check.rate_per_s)} requests a second, {check.failed:,} of {check.requests:,} "
        "requests failed or timed out, which the model does not foresee. Do not rely on this count."
        for check in node.checks
        if check.outcome == "failed"
    ]
    effects = {
        "slower": f"The count is for nodes {percent(counts.margin(node.fit, node.slowdown))} "
        "slower than was measured. To be safe, take the top of the range.",
        "faster": "The count may be higher than is needed.",
    }
    for outcome, effect in effects.items():
        misses = [
            f"{_ms(check.p99_ms or 0)} at {about(check.rate_per_s)} requests a second "
            f"({_ms(check.predicted.p99_ms.value)} was predicted)"
            for check in node.checks
            if check.outcome == outcome
        ]
        if misses:
            caution = (
                f"The p99 was {' and '.join(misses)}. The node does not behave as the model "
                "assumes, or its speed changed meanwhile."
            )
            found.append(f"{caution} {effect}" if has_count else caution)
    return found


def stalls(fit: Fit) -> list[str]:
    if not fit.stall_ms:
        return []
    return [
        f"One stall of {_ms(fit.stall_ms)} was left out, since one sample cannot show how often "
        "that happens. If it is one request in a hundred, it sets the p99."
    ]


def doubts(node: Probed, has_count: bool = True) -> list[str]:
    """Each way in which the node, or its measurement, was not as the model assumes."""
    fit, found = node.fit, _failed_checks(node, has_count)
    if any(check.is_bunched for check in node.checks):
        found.append(
            "Its replies come in bunches, as with dynamic batching. The model serves each request "
            "by itself, so load a real cluster before you rely on the count."
        )
    if fit.misfit > _MISFIT:
        found.append(
            f"No number of slots explains its latencies: the best model misses one mean by "
            f"{percent(fit.misfit)}. It may batch requests, or its speed may have changed."
        )
    if node.generator_cores > _BUSY_CORES or any(check.is_sent_late for check in node.checks):
        found.append(
            "The load generator was near its own limit, so the node may be faster than it seems. "
            "Run this on an idle machine, or send larger requests."
        )
    if node.refused_at_once:
        found.append(
            f"It turned requests away at {node.refused_at_once} at once. The model lets them "
            "queue, so give the node, or the scheduler before it, a longer queue."
        )
    elif not fit.is_full:
        found.append(
            f"By the model, it was still gaining at {fit.most_at_once} requests at once, the most "
            "that it was sent. It may do more, and then fewer nodes will do."
        )
    found += stalls(fit)
    if fit.doubt > counts.LEAST_MARGIN:
        found.append(
            f"Its times vary so much that its speed is known only to {percent(fit.doubt)} either "
            "way. The count allows for that; a longer measurement may lower it."
        )
    if fit.samples < _FEW_SAMPLES:
        found.append(
            f"Only {fit.samples} requests show the service times, which is few for a 99th "
            "percentile. Measure for longer."
        )
    return found


def _options_grid(purchase: Purchase) -> Grid:
    def cells(option: Option) -> list[str]:
        offer, (nodes, low, high) = option.offer, option.count
        costs = option.monthly_cost, option.monthly_cost_with_spare
        return [
            offer.spoken,
            "probed" if offer.speed is None else f"stated, {plain(offer.speed)} times",
            about(offer.fit.model.capacity_per_s, 3),
            f"{nodes:,}" if nodes else "none will do",
            "–" if not nodes else f"{low:,} to {high:,}" if high else f"{low:,} or more",
            _ms(option.p99_ms) if option.p99_ms else "–",
            *("–" if cost is None else money(cost) for cost in costs if is_priced),
        ]

    is_priced = any(option.offer.price_per_hour is not None for option in purchase.options)
    header = ["node", "speed", "capacity/s", "nodes", "range", "p99"]
    header += ["a month", "with a spare"] if is_priced else []
    caption = "The nodes that each kind needs, modelled."
    return Grid(caption, header, list(map(cells, purchase.options)), (0, 1))


def _checks_grid(offers: list[Offer]) -> Grid:
    rows = [
        [
            offer.spoken,
            about(check.rate_per_s),
            f"{check.requests:,}",
            _ms(check.predicted.p99_ms.value),
            " to ".join(about(end, 3) for end in check.allowed_ms),
            _ms(check.p99_ms) if check.p99_ms else "–",
            check.outcome,
        ]
        for offer in offers
        for check in offer.node.checks
    ]
    header = ["node", "rate/s", "requests", "predicted p99", "its range", "measured p99"]
    header += ["outcome"]
    caption = "The check: one node at loads that the model was not fitted on."
    return Grid(caption, header, rows, (0, 6))


def _assumed(purchase: Purchase) -> list[str]:
    offers = [option.offer for option in purchase.options]
    assumed = [
        "Requests arrive at random (Poisson) at a steady rate, and are like those that were timed.",
        "Each node is a machine of its own. A scheduler sends each request to the one with the "
        f"shortest queue, and adds {plain(counts.SCHEDULER_MS)} ms.",
    ]
    if best := purchase.best:
        assumed.append(
            f"For safety, the count is for nodes {percent(best.offer.margin)} slower than was "
            "measured or stated. Each p99 is without that allowance."
        )
    if any(offer.speed for offer in offers):
        assumed.append(
            "A node of a stated speed does every request so many times as fast, and works on as "
            "many at once as the measured one."
        )
    if priced := [x for x in offers if x.price_per_hour is not None]:
        each = ", ".join(f"{plain(x.price_per_hour or 0)} for {x.spoken}" for x in priced)
        assumed.append(
            f"An hour costs {each}, in {purchase.currency or 'your currency'}, and a month has "
            f"{HOURS_A_MONTH} hours."
        )
    return assumed


def _unchecked(purchase: Purchase) -> list[str]:
    best = purchase.best
    unchecked = [
        "A cluster of these nodes. Only single nodes were measured, and the rest is simulated.",
        "Bursts above the rate, other inputs, and slowing over hours, as from heat or neighbours.",
        "Whether the replies are right, and the cost of the scheduler, the network and storage.",
    ]
    if not any(option.offer.node.checks for option in purchase.options):
        unchecked.append("The node under load: its model was not held against a measured p99.")
    if best and (best.count.nodes or 0) > MOST_NODES_TRIED:
        unchecked.append(
            f"The method beyond {MOST_NODES_TRIED} nodes, the most that it was tested on, and "
            "whether one scheduler can carry this rate."
        )
    return unchecked
