"""`breakeven size`."""

from typing import Annotated

from typer import Argument, Option

from breakeven.commands.common import Ca, Currency, Inputs, Json, Page, Shapes, TokenFile, plainly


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
    import breakeven
    from breakeven.commands.answers import deliver

    with plainly("--shape"):
        result = breakeven.size(
            node,
            rate=rate,
            p99_ms=p99_ms,
            model=model,
            price=price,
            candidates=list(map(_candidate, candidate or [])),
            currency=currency,
            shape=shape or (),
            inputs=inputs,
            size=size,
            seconds=seconds,
            max_concurrent=max_concurrent,
            seed=seed,
            token_file=token_file,
            ca=ca,
        )
        deliver(result, as_json, page)


def _candidate(text: str) -> tuple[str, tuple[str, str | None]]:
    """From NAME=SPEED@PER_HOUR, where the price may be left out."""
    name, _, rest = text.partition("=")
    node, sign, price = rest.rpartition("@")
    return name, (node, price) if sign else (rest, None)
