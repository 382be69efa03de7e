"""One connection to an HTTP service. No redirect is followed, and no proxy is used."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import urllib3
from urllib3.exceptions import HTTPError, LocationParseError, NewConnectionError, ProtocolError

from helpers.errors import InputError, WireError
from helpers.transport.address import Address
from helpers.transport.credentials import Credentials
from helpers.transport.secrets import public, scrubbed

_MOST_REPLY_BYTES = 256 * 2**20
_IDLE_S = 1  # no server closes an idle connection sooner
_CODES = {
    400: "invalid_argument",
    401: "unauthenticated",
    403: "permission_denied",
    404: "not_found",
    405: "not_found",
    422: "invalid_argument",
    429: "resource_exhausted",
    502: "unavailable",
    503: "unavailable",
    504: "deadline_exceeded",
}


class Response(NamedTuple):
    content_type: str
    pieces: Iterator[bytes]  # each as soon as it has come


class Endpoint:
    """For one thread at a time."""

    def __init__(self, url: str, credentials: Credentials) -> None:
        self.shown = public(url := url.strip())
        try:
            parts = urllib3.util.parse_url(url)
        except LocationParseError:
            parts = urllib3.util.Url()
        if not parts.host or not url.isprintable() or " " in url:
            raise InputError(
                f"{self.shown!r} is no address. Write one such as http://HOST:8000, and in a "
                "password write / as %2F, ? as %3F and # as %23."
            )
        is_tls = parts.scheme == "https"
        address = Address("http", parts.host.strip("[]"), parts.port or 0, is_tls)
        headers = credentials.headers_for(url, is_private=is_tls or address.loopback)
        self.path, self._query = parts.path or "/", f"?{parts.query}" if parts.query else ""
        self._secrets = credentials.secrets_for(url)
        self._pool = urllib3.connection_from_url(
            f"{parts.scheme}://{parts.netloc}",
            headers={"content-type": "application/json", **headers},
            retries=False,
            **({"ssl_context": credentials.client_context()} if is_tls else {}),
        )
        self._socket: Any = None  # that the last reply came on
        self._was_kept, self._used_at = False, 0.0

    @contextmanager
    def request(self, path: str, body: bytes | None, timeout_s: float) -> Iterator[Response]:
        """A POST, or with no body a GET. Any status but success is a WireError."""
        deadline, response = time.monotonic() + timeout_s, None
        try:
            response = self._opened(path, body, timeout_s)
            pieces = self._pieces(response, deadline)
            if not 200 <= response.status < 300:
                raise self._refusal(response.status, b"".join(pieces))
            yield Response(response.headers.get("content-type", "").lower(), pieces)
        except (HTTPError, TimeoutError) as error:
            raise self._fault(error, timeout_s) from None
        finally:
            self._used_at = time.monotonic()
            if response is not None and response.connection:  # it was not read to its end
                response.close()
                response.release_conn()

    def failure(self, code: str, what: str, said: Any = None) -> WireError:
        """`said` is the server's own account of it."""
        quote = f": {scrubbed(str(said), self._secrets)[:300]!r}" if said else ""
        return WireError(code, f"{self.shown}: {what}{quote}.")

    def close(self) -> None:
        self._pool.close()

    def _opened(self, path: str, body: bytes | None, timeout_s: float) -> Any:
        """A server may close a connection just as it is used again. Only then is a request sent
        twice, since any other retry would hide a failure."""
        is_idle = time.monotonic() - self._used_at > _IDLE_S
        may_be_closed = self._socket is not None and (is_idle or not self._was_kept)
        before, self._socket = self._socket, None
        try:
            response = self._pool.urlopen(
                "GET" if body is None else "POST",
                path + self._query,
                body,
                redirect=False,
                timeout=timeout_s,
                preload_content=False,
            )
        except ProtocolError:
            if not may_be_closed:
                raise
            return self._opened(path, body, timeout_s)
        self._socket = getattr(response.connection, "sock", None)
        self._was_kept = self._socket is before
        return response

    def _pieces(self, response: Any, deadline: float) -> Iterator[bytes]:
        size = 0
        while piece := response.read1(2**16):
            if (size := size + len(piece)) > _MOST_REPLY_BYTES:
                raise self.failure("internal", f"its reply is over {_MOST_REPLY_BYTES >> 20} MiB")
            if time.monotonic() > deadline:
                raise TimeoutError
            yield piece

    def _refusal(self, status: int, content: bytes) -> WireError:
        try:
            reply = json.loads(content)
            said = reply.get("error") or reply.get("detail") or reply.get("message")
            said = said.get("message", said) if isinstance(said, dict) else said
        except (ValueError, RecursionError, AttributeError):
            said = None
        what = f"HTTP {status}, a redirect, which is not followed" if 300 <= status < 400 else ""
        return self.failure(_CODES.get(status, "internal"), what or f"HTTP {status}", said)

    def _fault(self, error: Exception, timeout_s: float) -> WireError:
        is_timeout = isinstance(error, TimeoutError | urllib3.exceptions.TimeoutError)
        if is_timeout and not isinstance(error, NewConnectionError):
            return self.failure("deadline_exceeded", f"no reply within {timeout_s:.3g} s")
        return self.failure("unavailable", "no HTTP reply", error.__cause__ or error.args[-1])
