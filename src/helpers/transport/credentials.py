"""Tokens and certificates, and the rule that any address but loopback needs both."""

import hmac
import os
import re
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from helpers.errors import InputError, WireError
from helpers.transport.address import Address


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
        token_file: Path | str | None = None,
        ca: Path | str | None = None,
        cert: Path | str | None = None,
        key: Path | str | None = None,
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


def _path(given: Path | str | None) -> Path | None:
    return Path(given) if given else None
