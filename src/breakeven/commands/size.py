"""`breakeven size`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from breakeven.commands.common import (
    BodiesFile,
    Ca,
    Currency,
    Headers,
    Inputs,
    Json,
    Page,
    Shapes,
    Title,
    TokenFile,
    TtftMs,
    note,
    plainly,
    refuse_stray_words,
)


def size(
    context: Context,
    node: Annotated[
        str,
        Argument(
            metavar="URL|MODEL.onnx|FILE.json",
            help="One node (http://, grpc://), a model to serve here, or trials that were saved.",
        ),
    ],
    rate: Annotated[
        float | None, Option(metavar="R", help="Requests a second that are to be served.")
    ] = None,
    p99_ms: Annotated[
        float | None, Option(metavar="T", help="The limit for 99% of them, in ms.")
    ] = None,
    ttft_ms: TtftMs = None,
    balancer: Annotated[
        str | None,
        Option(metavar="round-robin|random", help="In front of the nodes. Default: round-robin."),
    ] = None,
    bodies: BodiesFile = None,
    header: Headers = None,
    model: Annotated[
        str | None, Option(metavar="NAME", help="As an Open Inference server names it.")
    ] = None,
    name: Annotated[str | None, Option("--name", metavar="NAME", help="Of this node.")] = None,
    price: Annotated[str | None, Option(metavar="PER_HOUR", help="Of one such node.")] = None,
    candidate: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=SPEED@PER_HOUR",
            help="Another kind: so many times as fast, a URL, or saved trials. May be repeated.",
        ),
    ] = None,
    currency: Currency = None,
    save: Annotated[
        Path | None, Option(metavar="FILE.json", help="Keep the trials in this new file.")
    ] = None,
    page: Page = None,
    title: Title = "",
    as_json: Json = False,
    shape: Shapes = None,
    inputs: Inputs = None,
    size: Annotated[
        int | None,
        Option(min=1, max=2**30, help="Of a request: an input's first open dimension."),
    ] = None,
    seconds: Annotated[float, Option(metavar="S", help="The longest to load each node.")] = 300,
    max_concurrent: Annotated[
        int, Option(min=1, max=1024, help="The most requests that a node is sent at once.")
    ] = 512,
    seed: Annotated[int, Option(min=0)] = 0,
    token_file: TokenFile = None,
    ca: Ca = None,
) -> None:
    """How many nodes, and which kind is cheapest? Proves the count on one real node."""
    import breakeven
    from breakeven.commands.answers import deliver

    given_balancer: Any = balancer  # the function checks it
    with plainly("--shape"):
        refuse_stray_words(context)
        result = breakeven.size(
            node,
            rate=rate,
            p99_ms=p99_ms,
            ttft_ms=ttft_ms,
            balancer=given_balancer,
            bodies=bodies,
            headers=header or (),
            model=model,
            name=name,
            price=price,
            candidates=list(map(_candidate, candidate or [])),
            currency=currency,
            save=save,
            shape=shape or (),
            inputs=inputs,
            size=size,
            seconds=seconds,
            max_concurrent=max_concurrent,
            seed=seed,
            token_file=token_file,
            ca=ca,
        )
        if save:
            note(f"Wrote {save}")
        deliver(result, as_json, page, title)


def _candidate(text: str) -> tuple[str, tuple[str, str | None]]:
    """From NAME=SPEED@PER_HOUR, where the price may be left out."""
    from breakeven.commands.answers import node_and_price

    name, _, rest = text.partition("=")
    return name, node_and_price(rest)
