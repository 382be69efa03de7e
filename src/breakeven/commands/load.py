"""`breakeven load`."""

import json
import math
import os
import warnings
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Exit, Option

from breakeven.commands.common import (
    BodiesFile,
    Ca,
    Headers,
    Inputs,
    Json,
    Shapes,
    TokenFile,
    TtftMs,
    emit,
    note,
    plainly,
    refuse_stray_words,
)
from helpers.errors import InputError, WireError


def load(
    context: Context,
    url: Annotated[str, Argument(help="An Open Inference server, or with --bodies any HTTP one.")],
    model: Annotated[str | None, Option(help="As an Open Inference server names it.")] = None,
    bodies: BodiesFile = None,
    header: Headers = None,
    clients: Annotated[
        int | None,
        Option(min=1, max=1024, help="Requests under way. Default: 8; 512 with --rate."),
    ] = None,
    rate: Annotated[
        float | None, Option(min=1e-3, help="Poisson arrivals a second, not a closed loop.")
    ] = None,
    p99_ms: Annotated[
        float | None, Option(metavar="T", help="Exit with 1 if over 1% take longer, or fail.")
    ] = None,
    ttft_ms: TtftMs = None,
    seconds: Annotated[float, Option(min=0.01, max=1e5)] = 10,
    warm_up_s: Annotated[float, Option(min=0, max=1e5)] = 1,
    workload: Annotated[
        str | None, Option(help="Send this workload's first tile, not random arrays.")
    ] = None,
    size: Annotated[
        int | None, Option(min=1, max=2**30, help="Its size, or an input's first open dimension.")
    ] = None,
    requests: Annotated[Path | None, Option(help="Write every request to this new CSV.")] = None,
    timeout_s: Annotated[
        float | None, Option(min=0.001, max=1e5, help="Default: 10, or twice --p99-ms if more.")
    ] = None,
    seed: Annotated[int, Option(min=0)] = 0,
    as_json: Json = False,
    token_file: TokenFile = None,
    ca: Ca = None,
    shape: Shapes = None,
    inputs: Inputs = None,
) -> None:
    """Load a server, and give its throughput, latencies and errors."""
    from breakeven.advice.size.record import Limits
    from breakeven.advice.size.verdict import Verdict
    from breakeven.harness.requests import Requests
    from helpers.cluster import load as generator
    from helpers.cluster.sender import Sender
    from helpers.formats.bodies import read_bodies
    from helpers.transport import Credentials

    with plainly("--shape"):
        refuse_stray_words(context)
        if requests and (requests.exists() or not os.access(requests.parent, os.W_OK)):
            raise InputError(f"{requests}: exists already, or cannot be written. Name a new file.")
        if not all(x is None or 0 < x < 1e8 for x in (p99_ms, ttft_ms)):
            raise InputError("--p99-ms and --ttft-ms take a time above 0, in ms.")
        credentials = Credentials.read(token_file, ca, headers=header or ())
        own = read_bodies(bodies) if bodies else None
        given = Requests(credentials, own, model, workload, size, shape or (), inputs, seed)
        traffic = given.to(url, must_stream=bool(ttft_ms))
        timeout_s = timeout_s or max(10, 2 * max(p99_ms or 0, ttft_ms or 0) / 1000)
        with Sender(traffic.target, traffic.source, clients or (512 if rate else 8)) as sender:
            run = generator.run(sender, seconds, rate, warm_up_s, timeout_s, seed)
        summary: dict[str, Any] = {"shapes": traffic.shapes} | generator.summary(run)
        if failed := sum(summary["errors"].values()):
            summary["warnings"].append(
                f"{failed:,} of {summary['requests']:,} requests failed. The throughput and the "
                f"latencies are of the others alone. The last: {sender.last_failure or 'not sent'}"
            )
        verdict = (
            Verdict.of(run, Limits(p99_ms or math.inf, ttft_ms)) if p99_ms or ttft_ms else None
        )
        if verdict:
            summary |= {"late": verdict.tally.late, "passed": verdict.has_passed}
        _deliver(summary, as_json, run.requests, requests)
        if summary["errors"] and not summary["nodes"]:
            raise WireError("unavailable", "Every request failed.")
        if verdict:
            note(str(verdict))
            raise Exit(0 if verdict.has_passed else 1)


def _deliver(summary: dict[str, Any], as_json: bool, every: list[Any], table: Path | None) -> None:
    for text in summary["warnings"]:
        warnings.warn(text, stacklevel=1)
    try:  # the summary goes first, and neither is lost if the other's disk is full
        emit(json.dumps(summary, indent=None if as_json else 2) + "\n")
    finally:
        if table:
            import pandas as pd

            from helpers.cluster.sender import Request
            from helpers.formats.files import write_csv

            write_csv(table, pd.DataFrame(every, columns=Request._fields))
