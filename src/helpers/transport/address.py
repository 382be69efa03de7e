"""Where a server listens, and on which wire."""

import ipaddress
import re
from typing import NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit

from helpers.errors import InputError
from helpers.transport.secrets import public

_ROUTE = re.compile(
    r"(?P<prefix>.*?)(/v2(/models/(?P<model>[^/]+))?)?"
    r"(/versions/(?P<version>[^/]+))?(?(model)(/infer|/ready)?)/*"
)


def is_http(url: str) -> bool:
    return url.strip().lower().startswith(("http://", "https://"))


class Route(NamedTuple):
    """The path of an Open Inference address: PREFIX/v2/models/MODEL/versions/VERSION/infer, of
    which any end may be left out."""

    prefix: str
    model: str
    version: str

    @classmethod
    def parse(cls, path: str) -> "Route":
        parts = _ROUTE.fullmatch(path) or dict.fromkeys(cls._fields, "")
        return cls(parts["prefix"], unquote(parts["model"] or ""), unquote(parts["version"] or ""))

    def version_of(self, model: str) -> str:
        return self.version if self.model in ("", model) else ""


class Address(NamedTuple):
    wire: str
    host: str
    port: int
    tls: bool = False
    name: str = ""  # on the certificate, where that is not `host`, as through a tunnel

    @classmethod
    def parse(cls, url: str) -> "Address":
        try:
            parts = urlsplit(url.strip())
            host, port = parts.hostname, parts.port
        except ValueError:
            host = port = None
        if not host or port is None or parts.scheme not in ("grpc", "grpcs", "tcp", "tcps"):
            raise InputError(
                f"{public(url)!r} is no address. Write one such as tcp://127.0.0.1:7227, with "
                "tcp, grpc, or for TLS tcps or grpcs. To listen, give HOST:PORT alone."
            )
        name = parse_qs(parts.query).get("name", [""])[0]
        return cls(parts.scheme.rstrip("s"), host, port, parts.scheme.endswith("s"), name)

    @property
    def target(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def loopback(self) -> bool:
        """Decided without a lookup, so any other name counts as the network."""
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    def __str__(self) -> str:
        scheme = f"{self.wire}s" if self.tls else self.wire
        query = f"?name={self.name}" if self.name else ""
        return f"{scheme}://{self.target}{query}"
