"""An array there and back: over our two wires, a bare socket, bare gRPC and Dask."""

import socket
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from breakeven.harness import interleaved
from breakeven.harness.worker_rig import Rig
from helpers.system import machine
from helpers.transport import connect

Echo = Callable[[Any], Any]

_CALLS = {"bulk": 1, "empty": 40}  # in one timed batch; an empty call is too short to time alone
_GRPC_OPTIONS = [("grpc.max_receive_message_length", 2**27), ("grpc.enable_http_proxy", 0)]
_servers: list[Any] = []  # gRPC's and Dask's end once nothing refers to them


class FarEnds(NamedTuple):
    urls: dict[str, str]  # by wire
    bare: dict[str, Any]  # a socket's address, by kind of call
    bare_grpc: str | None
    dask: str | None


def start_far_ends(rig: Rig, settings: Any) -> FarEnds:
    """The bare paths and Dask need a far end of ours, so real workers go without them."""
    urls = {wire: found[0] for wire in ("tcp", "grpc") if (found := rig.urls(wire, only=True))}
    if settings.workers:
        return FarEnds(urls, {}, None, None)
    bare = {call: rig.there(_serve_bare, _bytes(settings, call)) for call in _CALLS}
    with_dask = settings.dask and machine.versions("distributed")
    dask = rig.there(_serve_dask) if with_dask else None
    return FarEnds(urls, bare, rig.there(_serve_bare_grpc), dask)


def time_echoes(ends: FarEnds, settings: Any, call: str) -> Iterator[dict[str, Any]]:
    """Every path takes turns, and every echo is compared with what was sent."""
    rng = np.random.default_rng(settings.seed)
    data = rng.integers(256, size=_bytes(settings, call), dtype=np.uint8)
    echoes = {wire: _our_wire(url) for wire, url in ends.urls.items()}
    if ends.bare:
        echoes["socket"] = _bare_socket(ends.bare[call], len(data))
    if ends.bare_grpc:
        echoes["bare grpc"] = _bare_grpc(ends.bare_grpc, data)
    if ends.dask:
        echoes |= _dask_calls(ends.dask)
    batches = {path: partial(_batch, echo, data, _CALLS[call]) for path, echo in echoes.items()}
    for path, repeat, seconds, back in interleaved(batches, settings.repeats, settle_s=0.05):
        yield {
            "path": path,
            "repeat": repeat,
            "bytes": len(data),
            "seconds": seconds / _CALLS[call],
            "status": "ok" if np.array_equal(back, data) else "wrong_answer",
        }


def _bytes(settings: Any, call: str) -> int:
    return settings.mib * 2**20 if call == "bulk" else 1


def _batch(echo: Echo, data: Any, calls: int) -> Any:
    for _ in range(calls):
        back = echo(data)
    return back


def _our_wire(url: str) -> Echo:
    client = connect(url)
    return lambda data: client.infer("echo", {"data": data})[0]["data"]


def _fill(connection: socket.socket, buffer: Any) -> bool:
    left = memoryview(buffer)
    while len(left) and (got := connection.recv_into(left)):
        left = left[got:]
    return not len(left)


def _serve_bare(size: int) -> Any:
    """Both ends are told the size beforehand. Like a worker, it reads all before it replies."""
    listener, buffer = socket.create_server(("127.0.0.1", 0)), np.ones(size, np.uint8)

    def echo() -> None:
        with listener, listener.accept()[0] as connection:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while _fill(connection, buffer):
                connection.sendall(buffer.data)

    threading.Thread(target=echo, daemon=True).start()
    return listener.getsockname()


def _bare_socket(address: Any, size: int) -> Echo:
    connection, buffer = socket.create_connection(address), np.ones(size, np.uint8)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def echo(data: Any) -> Any:
        connection.sendall(data)
        _fill(connection, buffer)
        return buffer

    return echo


def _serve_bare_grpc() -> str:
    """It returns the bytes that it gets, with no message around them."""
    import grpc

    echo = grpc.unary_unary_rpc_method_handler(lambda data, _: data)
    handler = grpc.method_handlers_generic_handler("bare", {"Echo": echo})
    _servers.append(server := grpc.server(ThreadPoolExecutor(1), [handler], options=_GRPC_OPTIONS))
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    return f"127.0.0.1:{port}"


def _bare_grpc(address: str, data: Any) -> Echo:
    """The array is turned into bytes beforehand, outside the clock."""
    import grpc

    channel, content = grpc.insecure_channel(address, _GRPC_OPTIONS), data.tobytes()
    return lambda _: np.frombuffer(channel.unary_unary("/bare/Echo")(content), np.uint8)


def _serve_dask() -> str:
    from distributed import LocalCluster

    _servers.append(
        LocalCluster(
            n_workers=1,
            processes=False,
            protocol="tcp://",
            host="127.0.0.1",
            dashboard_address=None,
        )
    )
    return _servers[-1].scheduler_address


def _dask_calls(address: str) -> dict[str, Echo]:
    from distributed import Client

    client = Client(address, direct_to_workers=True)
    return {
        "dask task": lambda data: client.submit(np.asarray, data, pure=False).result(),
        "dask scatter": lambda data: client.scatter(data, hash=False).result(),
    }
