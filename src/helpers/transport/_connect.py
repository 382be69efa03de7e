"""From a URL to a client of the right wire."""

from urllib.parse import parse_qs, urlsplit

from helpers.errors import InputError
from helpers.transport._tcp_client import TcpClient
from helpers.transport.address import Address, is_http
from helpers.transport.credentials import Credentials
from helpers.transport.interface import Client
from helpers.transport.secrets import public


def connect(url: str, credentials: Credentials | None = None, *, at_once: int = 1) -> Client:
    """Threads may share a tcp or a grpc client. On tcp, the server runs `at_once` of their calls
    at a time."""
    credentials = credentials or Credentials.read()
    if is_http(url):
        from helpers.transport.rest import RestClient

        return RestClient(url, credentials)
    address = Address.parse(url)
    headers = credentials.headers_for(url, is_private=address.tls or address.loopback)
    if parse_qs(urlsplit(url).query, keep_blank_values=True).keys() - {"name"}:
        raise InputError(f"{public(url)}: only HTTP carries a query. Send a key as a header.")
    if address.wire == "tcp":
        if credentials.headers or "@" in urlsplit(url).netloc:
            raise InputError(f"{address}: tcp carries no header or password. Give --token-file.")
        return TcpClient(address, credentials, at_once)
    from helpers.transport._grpc_client import GrpcClient  # slow to import

    return GrpcClient(url, headers, credentials)
