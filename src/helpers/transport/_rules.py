"""What both wires share: addresses, credentials, limits, errors and the two interfaces."""

import hmac
import ipaddress
import math
import os
import re
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol
from urllib.parse import parse_qs, urlsplit

import numpy as np

from helpers.errors import InputError, WireError

Arrays = dict[str, Any]
Notes = dict[str, Any]  # what a reply says of itself, such as the time that it took

DTYPES = {  # NumPy's names, and the Open Inference Protocol's
    "bool": "BOOL",
    **{f"float{bits}": f"FP{bits}" for bits in (16, 32, 64)},
    **{f"{kind}{n}": f"{kind.upper()}{n}" for kind in ("int", "uint") for n in (8, 16, 32, 64)},
}


@dataclass(frozen=True)
class Limits:
    request_bytes: int = 128 * 2**20
    stall_s: float = 10
    calls: int = 128  # open at once on a wire; for tcp these are connections

    def stalled(self) -> WireError:
        message = f"The request stalled for {self.stall_s:g} s. Send it at once."
        return WireError("deadline_exceeded", message)

    def refuse_if_oversized(self, size: int) -> None:
        if size > self.request_bytes:
            raise WireError(
                "invalid_argument",
                f"{size:,} bytes is over the limit of {self.request_bytes:,} for a request. "
                "Send smaller tiles, or raise --max-mib.",
            )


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
                f"{url!r} is no address. Write one such as tcp://127.0.0.1:7227, with tcp, grpc, "
                "or for TLS tcps or grpcs. To listen, give HOST:PORT alone."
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
        return f"{self.wire}{'s' * self.tls}://{self.target}" + f"?name={self.name}" * bool(
            self.name
        )


@dataclass(frozen=True)
class Credentials:
    """A server proves itself with `cert` and `key`. A client trusts `ca`. Both hold `token`."""

    token: str = field(default="", repr=False)
    ca: Path | None = None
    cert: Path | None = None
    key: Path | None = None

    @classmethod
    def read(
        cls,
        token_file: Path | None = None,
        ca: Path | None = None,
        cert: Path | None = None,
        key: Path | None = None,
    ) -> "Credentials":
        """From these files, or else from BREAKEVEN_TOKEN and BREAKEVEN_CA."""
        ca = ca or (Path(found) if (found := os.environ.get("BREAKEVEN_CA")) else None)
        for path in filter(None, (token_file, ca, cert, key)):
            if not os.access(path, os.R_OK) or path.is_dir():
                raise InputError(f"{path}: cannot be read. Check the path.")
        token = os.environ.get("BREAKEVEN_TOKEN", "")
        if token_file:
            with token_file.open(encoding="utf-8-sig", errors="replace") as file:
                token = file.read(4096)
        if (token or token_file) and not re.fullmatch(r"[!-~]{1,512}", token := token.strip()):
            raise InputError(
                f"{token_file or 'BREAKEVEN_TOKEN'}: a token is one word of up to 512 ASCII "
                "characters. Make one with: openssl rand -hex 32"
            )
        if bool(cert) != bool(key):
            raise InputError("TLS needs both --cert and --key. Give both.")
        credentials = cls(token, ca, cert, key)
        if cert:
            credentials.server_context()
        if ca:
            credentials.client_context()
        return credentials

    def listening(self, wire: str, where: str) -> Address:
        """The address to bind, if these credentials allow it."""
        address = Address.parse(f"{wire}://{where}")._replace(tls=bool(self.cert))
        if not address.loopback and not (self.cert and self.token):
            raise InputError(
                f"{where} is not loopback, so it needs TLS and a token. Give --cert, --key and "
                "--token-file, or listen on 127.0.0.1."
            )
        return address

    def admit(self, token: Any) -> None:
        offered = str(token).encode(errors="replace")
        if self.token and not hmac.compare_digest(offered, self.token.encode()):
            raise WireError("unauthenticated", "The token is missing or wrong. Give --token-file.")

    def server_context(self) -> ssl.SSLContext:
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        try:
            context.load_cert_chain(str(self.cert), self.key, password="")
        except ssl.SSLError:
            raise InputError(
                f"{self.cert}, {self.key}: not a certificate and its key. Give both as PEM, "
                "with no passphrase."
            ) from None
        return context

    def client_context(self) -> ssl.SSLContext:
        try:
            return ssl.create_default_context(cafile=self.ca)
        except ssl.SSLError:
            raise InputError(f"{self.ca}: holds no certificate. Give one as PEM.") from None


class Service(Protocol):
    """What a wire serves. Its methods raise WireError."""

    def describe(self) -> dict[str, Any]:
        """Models, lanes, hardware and present load."""

    def signature(self, model: str) -> list[list[tuple[str, str, list[int]]]]:
        """Name, dtype and shape of the inputs, then of the outputs."""

    def infer(self, model: str, arrays: Arrays, peer: str) -> tuple[Arrays, Notes]: ...


class Client(Protocol):
    """One connection, for one thread at a time. It is made on first use, and again after a
    failure. Its methods raise WireError."""

    def describe(self, timeout_s: float = 5) -> dict[str, Any]: ...

    def signature(self, model: str) -> list[list[tuple[str, str, list[int]]]]: ...

    def infer(self, model: str, arrays: Arrays, timeout_s: float = 120) -> tuple[Arrays, Notes]: ...

    def close(self) -> None: ...


def connect(url: str, credentials: Credentials | None = None) -> Client:
    address, credentials = Address.parse(url), credentials or Credentials.read()
    if credentials.token and not (address.tls or address.loopback):
        raise InputError(f"{url}: would send the token in clear. Use {address.wire}s://")
    if address.wire == "grpc":
        from helpers.transport._grpc_client import GrpcClient

        return GrpcClient(address, credentials)
    from helpers.transport._tcp import TcpClient

    return TcpClient(address, credentials)


def tensor_bytes(name: Any, dtype: Any, shape: Any) -> int:
    """The size that a tensor claims, once its description has been checked."""
    whole = isinstance(shape, list) and all(type(n) is int and 0 <= n < 2**40 for n in shape)
    if not (isinstance(name, str) and whole and len(shape) <= 16 and str(dtype) in DTYPES):
        raise WireError(
            "invalid_argument",
            f"Tensor {name!r:.80} is {dtype!r:.40} of shape {shape!r:.80}. Give it a real or "
            "integer type, and up to 16 lengths of zero or more.",
        )
    return np.dtype(dtype).itemsize * math.prod(shape)
