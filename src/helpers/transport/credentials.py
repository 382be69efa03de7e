"""Tokens, headers and certificates, and the rule that any address but loopback needs both."""

import hmac
import os
import re
import ssl
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from helpers.errors import InputError, WireError
from helpers.transport.address import Address
from helpers.transport.secrets import public

MOST_TOKEN_CHARACTERS = 16_384
_HEADER = re.compile(r"(?P<name>[\w!#$%&'*+.^`|~-]+) *: *(?P<value>[ -~]+)", re.ASCII)

Headers = Mapping[str, str] | Sequence[str]  # or as lines, "NAME: VALUE"


@dataclass(frozen=True)
class Credentials:
    """A server proves itself with `cert` and `key`. A client trusts `ca`. Both hold `token`.
    A client sends `headers` with each call, and takes every value for a secret."""

    token: str = field(default="", repr=False)
    ca: Path | None = None
    cert: Path | None = None
    key: Path | None = None
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)

    @classmethod
    def read(
        cls,
        token_file: Path | str | None = None,
        ca: Path | str | None = None,
        cert: Path | str | None = None,
        key: Path | str | None = None,
        headers: Headers = (),
    ) -> "Credentials":
        """From these files, or else from BREAKEVEN_TOKEN and BREAKEVEN_CA."""
        ca = _path(ca or os.environ.get("BREAKEVEN_CA"))
        token_file, cert, key = _path(token_file), _path(cert), _path(key)
        for path in filter(None, (token_file, ca, cert, key)):
            if not os.access(path, os.R_OK) or path.is_dir():
                raise InputError(f"{path}: cannot be read. Check the path.")
        token = os.environ.get("BREAKEVEN_TOKEN", "")
        if token_file:
            with token_file.open(encoding="utf-8-sig", errors="replace") as file:
                token = file.read(2 * MOST_TOKEN_CHARACTERS)
        pattern = f"[!-~]{{1,{MOST_TOKEN_CHARACTERS}}}"
        if (token or token_file) and not re.fullmatch(pattern, token := token.strip()):
            raise InputError(
                f"{token_file or 'BREAKEVEN_TOKEN'}: a token is one word of up to "
                f"{MOST_TOKEN_CHARACTERS:,} ASCII characters. Make one with: openssl rand -hex 32"
            )
        if bool(cert) != bool(key):
            raise InputError("TLS needs both --cert and --key. Give both.")
        credentials = cls(token, ca, cert, key, _headers(headers))
        if cert:
            credentials.server_context()
        if ca:
            credentials.client_context()
        return credentials

    def headers_for(self, url: str, is_private: bool) -> dict[str, str]:
        """With the address's password, or else the token. The token may have come from the
        environment unasked, so it is sent only where the way there `is_private`."""
        parts, own = urlsplit(url.strip()), dict(self.headers)
        if "authorization" in own:
            return own
        if parts.username is not None:
            pair = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
            return own | {"authorization": f"Basic {b64encode(pair.encode()).decode()}"}
        if self.token and not is_private:
            raise InputError(
                f"{public(url)}: would send the token in clear. Use {parts.scheme}s://"
            )
        return own | ({"authorization": f"Bearer {self.token}"} if self.token else {})

    def secrets_for(self, url: str) -> list[str]:
        parts = urlsplit(url.strip())
        in_query = [value for key, value in parse_qsl(parts.query) if key != "name"]
        in_url = [unquote(parts.password or parts.username or ""), parts.query, *in_query]
        return [*in_url, self.token, *self.headers_for(url, is_private=True).values()]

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


def _headers(given: Headers) -> tuple[tuple[str, str], ...]:
    if isinstance(given, Mapping):
        given = [f"{name}: {value}" for name, value in given.items()]
    pairs = []
    for number, line in enumerate([given] if isinstance(given, str) else given, start=1):
        if not (found := _HEADER.fullmatch(str(line).strip())):
            raise InputError(  # which cannot quote it, since it may hold a key
                f"Header {number} is not 'NAME: VALUE', on one line and in ASCII. Write it as "
                "'Authorization: Bearer KEY'."
            )
        pairs.append((found["name"].lower(), found["value"]))
    return tuple(pairs)


def _path(given: Path | str | None) -> Path | None:
    return Path(given) if given else None
