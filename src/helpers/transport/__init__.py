"""Two wires behind one interface. `connect` takes the URL that a worker prints.

`interface` says what a server and a client offer, and `serving` puts a service on its wires.

- tcp: `_frames` is the format, between `_tcp_client` and `_tcp_server`.
- grpc: `grpc_messages` and `_grpc_bulk` are the format, between `_grpc_client` and `grpc_server`.
- http, only to other people's servers: `endpoint` is a connection, on which `rest` speaks Open
  Inference and `tokens` reads a language model's reply. `rest_node` puts one behind the scheduler.

`launch`, `_shaper` and `link_probe` start servers, slow a link and measure one, for experiments.
"""

from helpers.errors import WireError
from helpers.transport._connect import connect
from helpers.transport.credentials import Credentials
from helpers.transport.interface import Client

__all__ = ["Client", "Credentials", "WireError", "connect"]
