"""Putting a service on its wires, and what all services share."""

import signal
import sys
import threading
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any

import psutil

from helpers.errors import InputError, WireError, suggest
from helpers.transport._tcp_server import TcpServer
from helpers.transport.address import Address
from helpers.transport.credentials import Credentials
from helpers.transport.interface import Limits, Service

ECHO = "echo"  # every worker has it, for measuring the link
BYTES_IN_AND_OUT = [[("data", "uint8", [-1])], [("data", "uint8", [-1])]]  # a signature


def served(model: str, models: Collection[str]) -> str:
    if model not in models:
        fix = suggest(model[:80], models)
        raise WireError("not_found", f"No model {model!r:.80} was named at the start. {fix}")
    return model


def cpu_seconds() -> dict[str, float]:
    used = psutil.Process().cpu_times()
    return {"user_s": used.user, "kernel_s": used.system}


def server(service: Service, address: Address, credentials: Credentials, limits: Limits) -> Any:
    if address.wire == "tcp":
        return TcpServer(service, address, credentials, limits)
    from helpers.transport.grpc_server import GrpcServer, answer  # slow to import

    return GrpcServer(partial(answer, service), address, credentials, limits, bulk=True)


def serve(
    start: Callable[[Address], Any], addresses: Sequence[Address], for_s: float | None
) -> None:
    """Print each server's URL once all are up, and stay until a signal or for `for_s`."""
    servers, stop = [], threading.Event()
    try:
        for address in addresses:
            try:
                servers.append(start(address))
            except OSError as error:
                raise InputError(f"{address}: {error}. Choose another; port 0 is any.") from None
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stop.set())
        sys.stdout.write("".join(f"{each.address}\n" for each in servers))
        sys.stdout.flush()
        sys.stdout = sys.stderr  # or a workload that prints would fill a pipe that nobody reads
        stop.wait(for_s)
    finally:
        for each in servers:
            each.stop()
