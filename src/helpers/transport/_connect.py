"""From a URL to a client of the right wire."""

from helpers.errors import InputError
from helpers.transport._tcp_client import TcpClient
from helpers.transport.address import Address
from helpers.transport.credentials import Credentials
from helpers.transport.interface import Client


def connect(url: str, credentials: Credentials | None = None, *, at_once: int = 1) -> Client:
    """Threads may share a tcp or a grpc client. On tcp, the server runs `at_once` of their calls
    at a time."""
    credentials = credentials or Credentials.read()
    if url.strip().lower().startswith(("http://", "https://")):
        from helpers.transport._http_client import HttpClient

        return HttpClient(url, credentials)
    address = Address.parse(url)
    if credentials.token and not (address.tls or address.loopback):
        raise InputError(f"{url}: would send the token in clear. Use {address.wire}s://")
    if address.wire == "tcp":
        return TcpClient(address, credentials, at_once)
    from helpers.transport._grpc_client import GrpcClient  # slow to import

    return GrpcClient(address, credentials)
