"""`breakeven scheduler`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from breakeven.commands.common import (
    Ca,
    Cert,
    ForS,
    Key,
    MaxMib,
    StallS,
    TokenFile,
    plainly,
    run_alone,
)
from helpers.system.processes import share_freed_memory

_SPARE_CALLS = 32  # so that health checks and refusals get through when it is full


def scheduler(
    node: Annotated[list[str], Option(metavar="URL", help="grpc:// or http://; may be repeated.")],
    grpc: Annotated[str, Option(metavar="HOST:PORT", help="Port 0 is any.")] = "127.0.0.1:0",
    policy: Annotated[
        Literal["round-robin", "least-queue", "ect"], Option(help="ect: earliest completion.")
    ] = "least-queue",
    connections: Annotated[int, Option(min=1, max=64, help="To each node.")] = 2,
    stale: Annotated[
        bool, Option("--stale", help="Take load from heartbeats, to show herding.")
    ] = False,
    heartbeat_s: Annotated[float, Option(min=0.01, max=3600)] = 1,
    node_timeout_s: Annotated[float, Option(min=0.01, max=1e5, help="For one attempt.")] = 3,
    deadline_s: Annotated[float, Option(min=0.01, max=1e5, help="For both attempts.")] = 5,
    max_unfinished: Annotated[int, Option(min=1, max=4096, help="More are refused.")] = 256,
    cert: Cert = None,
    key: Key = None,
    token_file: TokenFile = None,
    node_token_file: Annotated[Path | None, Option(help="Default: the same token.")] = None,
    ca: Ca = None,
    max_mib: MaxMib = 128,
    stall_s: StallS = 10,
    for_s: ForS = None,
) -> None:
    """Spread inference requests over nodes. Prints its URL when ready."""
    share_freed_memory()
    from helpers.cluster.scheduler import Rules, Scheduler
    from helpers.transport.credentials import Credentials
    from helpers.transport.grpc_server import GrpcServer
    from helpers.transport.interface import Limits
    from helpers.transport.serving import serve

    with plainly():
        credentials = Credentials.read(token_file, cert=cert, key=key)
        address = credentials.listening("grpc", grpc)
        rules = Rules(
            policy=policy,
            connections=connections,
            stale=stale,
            heartbeat_s=heartbeat_s,
            node_timeout_s=node_timeout_s,
            deadline_s=deadline_s,
            max_unfinished=max_unfinished,
        )
        proxy = Scheduler(node, rules, Credentials.read(node_token_file or token_file, ca))
        limits = Limits(max_mib * 2**20, stall_s, max_unfinished + _SPARE_CALLS)
        start = partial(
            GrpcServer, proxy.answer, credentials=credentials, limits=limits, door=proxy.door
        )
        serve(start, [address], for_s)


if __name__ == "__main__":
    run_alone(scheduler)
