"""`breakeven load`."""

import json
import os
import warnings
from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from breakeven.commands.common import Ca, Inputs, Json, Shapes, TokenFile, emit, plainly
from helpers.errors import InputError, WireError


def load(
    url: Annotated[str, Argument(help="A scheduler, a worker, or any Open Inference server.")],
    model: Annotated[str, Option(help="As the server names it.")],
    clients: Annotated[
        int | None, Option(min=1, max=1024, help="Requests under way. Default: 8; 64 with --rate.")
    ] = None,
    rate: Annotated[
        float | None, Option(min=1e-3, help="Poisson arrivals a second, not a closed loop.")
    ] = None,
    seconds: Annotated[float, Option(min=0.01, max=1e5)] = 10,
    warm_up_s: Annotated[float, Option(min=0, max=1e5)] = 1,
    workload: Annotated[
        str | None, Option(help="Send this workload's first tile, not random arrays.")
    ] = None,
    size: Annotated[
        int | None, Option(min=1, max=2**30, help="Its size, or an input's first open dimension.")
    ] = None,
    requests: Annotated[Path | None, Option(help="Write every request to this new CSV.")] = None,
    timeout_s: Annotated[float, Option(min=0.001, max=1e5)] = 10,
    seed: Annotated[int, Option(min=0)] = 0,
    as_json: Json = False,
    token_file: TokenFile = None,
    ca: Ca = None,
    shape: Shapes = None,
    inputs: Inputs = None,
) -> None:
    """Load a server, and give its throughput, latencies and errors."""
    from breakeven.harness.requests import request_for
    from helpers.cluster.load import Request, generate
    from helpers.transport import Credentials, connect
    from helpers.workloads.model_inputs import shapes_of

    with plainly("--shape"):
        if requests and (requests.exists() or not os.access(requests.parent, os.W_OK)):
            raise InputError(f"{requests}: exists already, or cannot be written. Name a new file.")
        credentials = Credentials.read(token_file, ca)
        with closing(connect(url, credentials)) as client:
            arrays = request_for(client, model, workload, size, seed, shape or [], inputs)
            client.infer(model, arrays, max(timeout_s, 60))  # a fault shows here, with its message
        summary, every = generate(
            url,
            model,
            arrays,
            seconds,
            clients=clients or (64 if rate else 8),
            rate_per_s=rate,
            warm_up_s=warm_up_s,
            timeout_s=timeout_s,
            seed=seed,
            credentials=credentials,
        )
        if failed := sum(summary["errors"].values()):
            summary["warnings"].append(
                f"{failed:,} of {summary['requests']:,} requests failed. The throughput and the "
                "latencies are of the others alone."
            )
        for text in summary["warnings"]:
            warnings.warn(text, stacklevel=1)
        shown = {"shapes": shapes_of(arrays)} | summary
        try:  # the summary goes first, and neither is lost if the other's disk is full
            emit(json.dumps(shown, indent=None if as_json else 2) + "\n")
        finally:
            if requests:
                import pandas as pd

                from helpers.formats.files import write_csv

                write_csv(requests, pd.DataFrame(every, columns=Request._fields))
        if summary["errors"] and not summary["nodes"]:
            raise WireError("unavailable", f"{url}: every request failed.")
