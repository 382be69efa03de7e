"""`breakeven run`."""

import json
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from breakeven.commands.common import Ca, Inputs, Json, Shapes, TokenFile, emit, note, plainly
from helpers.errors import InputError, listed


def run(
    workload: Annotated[str, Argument(help="A built-in, file.py:NAME or model.onnx.")],
    mode: Literal["local", "remote", "all", "auto"] = "auto",
    worker: Annotated[
        list[str] | None, Option(metavar="URL", help="As a worker prints it; may be repeated.")
    ] = None,
    size: Annotated[
        int | None,
        Option(min=1, help="Default: the workload's own, or else 2^20. For a model, the batch."),
    ] = None,
    passes: Annotated[int | None, Option(min=1, help="Default: 8.")] = None,
    as_json: Json = False,
    settings: Annotated[
        Path | None, Option(help="Where auto keeps what it learned. Default: the user's cache.")
    ] = None,
    link_mbit_per_s: Annotated[
        float | None, Option(min=0.1, max=1e6, help="Emulate a link this slow to each worker.")
    ] = None,
    round_trip_ms: Annotated[float, Option(min=0, max=2000, help="Emulate this delay.")] = 0,
    slowdown: Annotated[float, Option(min=1, max=1000, help="Emulate a slower client.")] = 1,
    silence_s: Annotated[
        float, Option(min=0.05, max=3600, help="A worker that is silent this long is lost.")
    ] = 5,
    timeout_s: Annotated[
        float, Option(min=0.05, max=1e6, help="So is one that holds a tile this long.")
    ] = 120,
    token_file: TokenFile = None,
    ca: Ca = None,
    shape: Shapes = None,
    inputs: Inputs = None,
) -> None:
    """Time a workload. `seconds` is the best pass; `checksum` and `tiles` are the last one's."""
    from helpers.placement import Session
    from helpers.transport import Credentials, connect
    from helpers.transport.launch import Servers
    from helpers.workloads import load

    with plainly(), Servers() as servers:
        credentials, given = Credentials.read(token_file, ca), list(dict.fromkeys(worker or []))
        if mode == "remote" and not given:
            raise InputError("Mode remote needs a worker. Give --worker URL.")
        for url in given:  # checks the address, and that no token would cross a network in clear
            connect(url, credentials).close()
        urls = given
        if shaped := bool(given and mode != "local" and (link_mbit_per_s or round_trip_ms)):
            urls = [servers.link(url, link_mbit_per_s or 1e6, round_trip_ms).url for url in given]
        loaded = load(workload, shape=shape or (), inputs=inputs)
        try:
            with Session(
                loaded,
                size,
                urls,
                slowdown=slowdown,
                settings=settings,
                credentials=credentials,
                silence_s=silence_s,
                timeout_s=timeout_s,
            ) as session:
                done = [session.run(mode) for _ in range(passes or loaded.passes)]
                session.verify()
        except MemoryError:
            raise InputError(
                f"{workload}: ran out of memory at size {size or loaded.size:,}. Give a smaller "
                "--size."
            ) from None
    if not loaded.has_check:
        note(f"warning: {workload} has no check, so no result was checked.")
    if mode in ("all", "auto") and not given:
        note("warning: no --worker was given, so every tile ran here.")
    names = dict(zip(urls, given, strict=True))
    idle = [names[url] for url in urls if not any(url in each.tiles for each in done)]
    if idle and mode == "all":
        note(f"warning: no tile came from {listed(idle)}, so this time is without it.")
    summary = {
        "workload": loaded.name,
        **({"shapes": session.shapes} if session.shapes else {}),
        "mode": mode,
        "checksum": done[-1].checksum,
        "seconds": min(each.seconds for each in done),
        "first_s": done[0].seconds,
        "tiles": {names.get(name, name): count for name, count in done[-1].tiles.items()},
        "evidence": "emulated" if shaped or slowdown > 1 else "measured",
    }
    with plainly():
        if as_json:
            each_pass = [{"mode": each.mode, "seconds": each.seconds} for each in done]
            emit(json.dumps(summary | {"passes": each_pass}) + "\n")
        else:
            emit("".join(f"{name}: {value}\n" for name, value in summary.items()))
