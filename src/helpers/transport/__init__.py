"""Two wires behind one interface. `connect` takes the URL that a worker prints.

`interface` says what a server and a client offer, and `serving` puts a service on its wires.

- tcp: `_frames` is the format, between `_tcp_client` and `_tcp_server`.
- grpc: `grpc_messages` and `_grpc_bulk` are the format, between `_grpc_client` and `grpc_server`.
- `_http_client` only calls other people's servers.

`launch`, `_shaper` and `link_probe` start servers, slow a link and measure one, for experiments.
"""

from helpers.errors import WireError
from helpers.transport._connect import connect
from helpers.transport.credentials import Credentials
from helpers.transport.interface import Client

__all__ = ["Client", "Credentials", "WireError", "connect"]
