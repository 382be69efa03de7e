"""`breakeven.size`: its options, checked."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, get_args

from breakeven.advice.prices import Price, amount, currency_of, pairs_in, price_in
from breakeven.advice.size import saved
from breakeven.advice.size.nodes import Trying, is_a_node
from breakeven.advice.size.purchase import UNNAMED, Purchase
from breakeven.advice.size.record import Balancer, Limits, Question, Tried
from breakeven.advice.size.result import SizeResult
from breakeven.advice.size.saved import Kind, Saved
from breakeven.harness.requests import Requests
from helpers.errors import InputError, option
from helpers.formats.bodies import read_bodies
from helpers.transport.credentials import Credentials, Headers
from helpers.transport.secrets import public
from helpers.workloads.model_inputs import shape_texts

MOST_CANDIDATES = 12
_SLOWEST, _FASTEST = 1e-3, 1e4

File = str | PathLike[str]
Candidate = float | File | tuple[float | File, Price | None]  # a speed or a node, and its price


class _Named(NamedTuple):
    name: str
    node: str | float | Tried  # where it is, its speed, or its trials
    price_per_hour: float | None


def size(
    node: File,
    *,
    rate: float | None = None,
    p99_ms: float | None = None,
    ttft_ms: float | None = None,
    balancer: Balancer | None = None,
    bodies: File | Iterable[Any] | None = None,
    headers: Headers = (),
    model: str | None = None,
    name: str | None = None,
    price: Price | None = None,
    candidates: Mapping[str, Candidate] | Sequence[tuple[str, Candidate]] | None = None,
    currency: str | None = None,
    save: File | None = None,
    shape: Mapping[str, Any] | Sequence[str] = (),
    inputs: File | None = None,
    size: int | None = None,
    seconds: float = 300,
    max_concurrent: int = 512,
    seed: int = 0,
    token_file: File | None = None,
    ca: File | None = None,
) -> SizeResult:
    """How many nodes serve `rate` requests a second within `p99_ms`, and which kind is cheapest?

    `node` is a server's address or an ONNX file, which is loaded for up to `seconds`; or a file
    that `save` wrote, which needs no load. `bodies` are requests to POST to the address, as a list
    of dicts or a file of JSON Lines. `candidates` are other kinds, each with its speed or address
    and its price for an hour, as in {"big": (2.5, 0.17)}. The other keywords are the options of
    `breakeven size`, which docs/size.md describes.
    """
    before = saved.read(Path(node).expanduser()) if saved.is_saved(str(node)) else None
    asked = _question(rate, p99_ms, ttft_ms, balancer, before)
    _within("seconds", seconds, 2, 86_400)
    _within("max-concurrent", max_concurrent, 1, 1024)
    others = [(key, *_with_price(kind)) for key, kind in pairs_in(candidates, "candidate")]
    named = _with_candidates(_first(str(node), name, price, before), others, before)
    sign = _currency(currency, [price, *(its for *_, its in others)], named, before)
    if target := _path(save):
        saved.check_target(target)
    requests = Requests(
        Credentials.read(_path(token_file), _path(ca), headers=headers),
        bodies=None if bodies is None else read_bodies(bodies),
        model=model,
        size=size,
        shape=shape_texts(shape),
        inputs=_path(inputs),
        seed=seed,
    )
    trials = {x.name: x.node for x in named if isinstance(x.node, Tried)}
    for key, tried in trials.items():
        if asked.limits.ttft_ms and not tried.is_streamed:
            raise InputError(
                f"The saved replies of {key!r} were not streamed, so they cannot be held to "
                f"{asked.limits.ttft_ms:g} ms for a first token. Try it again with a stream."
            )

    def known() -> Saved:
        kinds = [_kind(x, trials) for x in named if x.name in trials or isinstance(x.node, float)]
        return Saved.of(asked, sign, kinds)

    to_try = {x.name: x.node for x in named if isinstance(x.node, str)}
    speeds = {named[0].name: [x.node for x in named if isinstance(x.node, float)]}
    try:
        for key, tried in Trying(requests, asked, seconds, max_concurrent).each(to_try, speeds):
            trials[key] = tried
    finally:  # a candidate that dies does not take the trials of the others with it
        if target and named[0].name in trials:
            known().write(target)
    return SizeResult(Purchase.of(known().kinds, asked, sign))


def _question(
    rate: float | None,
    p99_ms: float | None,
    ttft_ms: float | None,
    balancer: Balancer | None,
    before: Saved | None,
) -> Question:
    """A saved file supplies whatever is left out."""
    if before:
        rate = before.rate_per_s if rate is None else rate
        p99_ms = before.p99_ms if p99_ms is None else p99_ms
        ttft_ms = before.ttft_ms if ttft_ms is None else ttft_ms
        balancer = balancer or before.balancer
    if rate is None or p99_ms is None:
        raise InputError(
            f"Say what must be served, as with {option('rate', 300)} and {option('p99-ms', 250)}."
        )
    _within("rate", rate, 1e-3, 1e9)
    _within("p99-ms", p99_ms, 1e-3, 1e8)
    if ttft_ms is not None:
        _within("ttft-ms", ttft_ms, 1e-3, 1e8)
    if balancer not in (None, *get_args(Balancer)):
        raise InputError(f"{option('balancer', balancer)}: give round-robin or random.")
    return Question(rate, Limits(p99_ms, ttft_ms), balancer or "round-robin")


def _within(name: str, value: float, least: float, most: float) -> None:
    if not (isinstance(value, Real) and least <= value <= most):
        raise InputError(f"{option(name, value)}: give a number from {least:g} to {most:,.0f}.")


def _first(node: str, name: str | None, price: Price | None, before: Saved | None) -> _Named:
    if not (before or is_a_node(node)):
        raise InputError(
            f"{public(node)}: not an address, an ONNX file or saved trials. Write "
            "http://HOST:PORT/PATH, grpc://HOST:PORT, MODEL.onnx or FILE.json."
        )
    first = _of_saved(before.kinds[0]) if before else _Named(UNNAMED, node, None)
    if name is not None:
        if not (name.strip() and name.isprintable()):
            raise InputError(f"{option('name')} is {name!r}. Give one such as c7i.large.")
        first = first._replace(name=name.strip())
    return first if price is None else first._replace(price_per_hour=price_in(price, "The price"))


def _with_candidates(
    first: _Named, others: list[tuple[str, Any, Price | None]], before: Saved | None
) -> list[_Named]:
    """A candidate takes the place of a saved one of its name."""
    if len(others) > MOST_CANDIDATES:
        raise InputError(f"{option('candidate')}: the limit is {MOST_CANDIDATES}. Leave some out.")
    given = [_candidate(*each) for each in others]
    kept = [x for x in before.kinds[1:] if x.name not in (y.name for y in given)] if before else []
    named = [first, *map(_of_saved, kept), *given]
    names = [each.name for each in named]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"The candidate {twice[0]}: that name is taken. Choose another.")
    return named


def _with_price(kind: Any) -> tuple[Any, Price | None]:
    is_pair = isinstance(kind, tuple | list) and len(kind) == 2
    return (kind[0], kind[1]) if is_pair else (kind, None)


def _candidate(name: str, node: Any, price: Price | None) -> _Named:
    name, node = name.strip(), str(node).strip()
    place, speed = f"The candidate {public(name)!r}", amount(node.rstrip("x×"))
    is_speed = speed is not None and _SLOWEST <= speed <= _FASTEST
    is_name = name and name.isprintable() and "://" not in name
    if not (is_name and (is_speed or is_a_node(node) or saved.is_saved(node))):
        raise InputError(
            f"{place}: give a name, how many times as fast it is ({_SLOWEST:g} to "
            f"{_FASTEST:,.0f}) and its price, as in big=2.5@0.90 for the command or "
            '{"big": (2.5, 0.90)} in Python. An address may stand in place of the speed.'
        )
    found = _Named(name, speed or node, None)
    if saved.is_saved(node):
        kinds = [kind for kind in saved.read(Path(node).expanduser()).kinds if kind.tried]
        found = _of_saved(next((x for x in kinds if x.name == name), kinds[0]))._replace(name=name)
    return found._replace(price_per_hour=None if price is None else price_in(price, place))


def _currency(
    currency: str | None, prices: list[Price | None], named: list[_Named], before: Saved | None
) -> str:
    sign, old = currency_of(currency, prices), before.currency if before else ""
    given = sum(price is not None for price in prices)
    has_old_prices = sum(x.price_per_hour is not None for x in named) > given
    if sign and old and sign != old and has_old_prices:
        raise InputError(
            f"The saved prices are in {old}. Give every price again, or those in {old}."
        )
    return sign or old


def _of_saved(kind: Kind) -> _Named:
    return _Named(kind.name, kind.tried or kind.speed or 1.0, kind.price_per_hour)


def _kind(named: _Named, trials: Mapping[str, Tried]) -> Kind:
    speed = named.node if isinstance(named.node, float) else None
    return Kind(
        name=named.name,
        price_per_hour=named.price_per_hour,
        speed=speed,
        tried=trials.get(named.name),
    )


def _path(given: File | None) -> Path | None:
    return None if given is None else Path(given).expanduser()
