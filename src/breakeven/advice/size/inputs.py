"""`breakeven.size`: its options, checked."""

import sys
from collections.abc import Mapping, Sequence
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

from breakeven.advice.prices import Price, amount, currency_of, pairs_in, price_in
from breakeven.advice.size.nodes import Candidate, Measuring, is_a_node
from breakeven.advice.size.purchase import MEASURED, Purchase
from breakeven.advice.size.result import SizeResult
from helpers.errors import InputError, option
from helpers.transport import Credentials
from helpers.workloads.model_inputs import shape_texts

MOST_CANDIDATES = 12
_SLOWEST, _FASTEST = 1e-3, 1e4

File = str | PathLike[str]
Kind = float | str | tuple[float | str, Price | None]  # a speed or an address, and its price


def size(
    node: File,
    *,
    rate: float,
    p99_ms: float,
    model: str | None = None,
    price: Price | None = None,
    candidates: Mapping[str, Kind] | Sequence[tuple[str, Kind]] | None = None,
    currency: str | None = None,
    shape: Mapping[str, Any] | Sequence[str] = (),
    inputs: File | None = None,
    size: int | None = None,
    seconds: float = 60,
    max_concurrent: int = 64,
    seed: int = 0,
    token_file: File | None = None,
    ca: File | None = None,
) -> SizeResult:
    """How many nodes serve `rate` requests a second within `p99_ms`, and which kind is cheapest?

    `node` is a server's address, or an ONNX file to serve here. It is loaded for `seconds`.
    `candidates` are other kinds, each with its speed or address and its price for an hour, as in
    {"big": (2.5, 0.17)}. The other keywords are the options of `breakeven size`, which
    docs/size.md describes.
    """
    _within("rate", rate, 1e-3, 1e9)
    _within("p99-ms", p99_ms, 1e-3, 1e8)
    _within("seconds", seconds, 2, 86_400)
    _within("max-concurrent", max_concurrent, 1, 1024)
    others = [(name, *_with_price(kind)) for name, kind in pairs_in(candidates, "candidate")]
    if len(others) > MOST_CANDIDATES:
        raise InputError(f"{option('candidate')}: the limit is {MOST_CANDIDATES}. Leave some out.")
    first = Candidate(MEASURED, str(node), None if price is None else price_in(price, "The price"))
    kinds = [first, *(_candidate(*each) for each in others)]
    names = [kind.name for kind in kinds]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"The candidate {twice[0]}: that name is taken. Choose another.")
    sign = currency_of(currency, [price, *(its_price for *_, its_price in others)])
    credentials = Credentials.read(_path(token_file), _path(ca))
    measuring = Measuring(
        model, size, shape_texts(shape), _path(inputs), seconds, max_concurrent, seed, credentials
    )
    offers, origins = measuring.offers(kinds)
    print("Simulating clusters", file=sys.stderr)
    return SizeResult(Purchase.of(offers, rate, p99_ms, sign), origins)


def _within(name: str, value: float, least: float, most: float) -> None:
    if not (isinstance(value, Real) and least <= value <= most):
        raise InputError(f"{option(name, value)}: give a number from {least:g} to {most:,.0f}.")


def _with_price(kind: Any) -> tuple[Any, Price | None]:
    is_pair = isinstance(kind, tuple | list) and len(kind) == 2
    return (kind[0], kind[1]) if is_pair else (kind, None)


def _candidate(name: str, node: Any, price: Price | None) -> Candidate:
    place, speed = f"The candidate {name!r}", amount(str(node).strip().rstrip("x×"))
    is_speed = speed is not None and _SLOWEST <= speed <= _FASTEST
    if not (name.strip() and name.isprintable() and (is_speed or is_a_node(str(node)))):
        raise InputError(
            f"{place}: give a name, how many times as fast it is ({_SLOWEST:g} to "
            f"{_FASTEST:,.0f}) and its price, as in big=2.5@0.90 for the command or "
            '{"big": (2.5, 0.90)} in Python. An address may stand in place of the speed.'
        )
    return Candidate(
        name.strip(), speed or str(node), None if price is None else price_in(price, place)
    )


def _path(given: File | None) -> Path | None:
    return None if given is None else Path(given).expanduser()
