"""A client of the Open Inference Protocol's REST form, for measuring other people's servers."""

import json
from http.client import BadStatusLine, HTTPConnection, HTTPException, HTTPSConnection
from typing import Any
from urllib.parse import quote, urlsplit

import numpy as np

from helpers.errors import InputError, WireError
from helpers.transport.address import Address
from helpers.transport.credentials import Credentials
from helpers.transport.interface import DTYPES, NUMPY, Arrays, Notes

_MOST_REPLY_BYTES = 256 * 2**20
_CODES = {
    400: "invalid_argument",
    401: "unauthenticated",
    403: "permission_denied",
    404: "not_found",
    422: "invalid_argument",
    429: "resource_exhausted",
    502: "unavailable",
    503: "unavailable",
    504: "deadline_exceeded",
}


class HttpClient:
    """The URL is what stands before /v2. No redirect is followed, and no proxy is used."""

    def __init__(self, url: str, credentials: Credentials) -> None:
        try:
            parts = urlsplit(url := url.strip())
            tls = parts.scheme == "https"
            address = Address("http", parts.hostname or "", parts.port or (443 if tls else 80), tls)
            if not address.host or not url.isascii() or not url.isprintable() or " " in url:
                raise ValueError
        except ValueError:
            raise InputError(f"{url!r} is no address. Write one such as http://HOST:8000") from None
        if credentials.token and not (tls or address.loopback):
            raise InputError(f"{url}: would send the token in clear. Use https://")
        self._url, self._base = url, f"{parts.path}/".partition("/v2/")[0].rstrip("/") + "/v2"
        self._headers = {"Content-Type": "application/json"}
        if credentials.token:
            self._headers["Authorization"] = f"Bearer {credentials.token}"
        self._connection = (
            HTTPSConnection(address.host, address.port, context=credentials.client_context())
            if tls
            else HTTPConnection(address.host, address.port)
        )

    def describe(self, timeout_s: float = 5) -> dict[str, Any]:
        """Empty, since none of our servers speaks this wire."""
        self._call("", None, timeout_s)
        return {}

    def signature(self, model: str) -> list[list[tuple[str, str, list[int]]]]:
        reply = self._call(f"/models/{quote(model, safe='')}", None, 60)
        try:
            return [
                [(x["name"], NUMPY.get(x["datatype"], x["datatype"]), [*x["shape"]]) for x in side]
                for side in (reply.get("inputs") or [], reply.get("outputs") or [])
            ]
        except (LookupError, TypeError):
            raise self._not_the_protocol() from None

    def infer(self, model: str, arrays: Arrays, timeout_s: float = 120) -> tuple[Arrays, Notes]:
        inputs = [
            {
                "name": name,
                "shape": array.shape,
                "datatype": DTYPES[array.dtype.name],
                "data": array.ravel().tolist(),
            }
            for name, array in arrays.items()
        ]
        body = json.dumps({"inputs": inputs}).encode()
        reply = self._call(f"/models/{quote(model, safe='')}/infer", body, timeout_s)
        try:
            numeric = [each for each in reply["outputs"] if each["datatype"] in NUMPY]
            return {
                x["name"]: np.array(x["data"], NUMPY[x["datatype"]]).reshape(x["shape"])
                for x in numeric
            }, {}
        except (LookupError, TypeError, ValueError):
            raise self._not_the_protocol() from None

    def close(self) -> None:
        self._connection.close()

    def _call(self, path: str, body: bytes | None, timeout_s: float) -> dict[str, Any]:
        try:
            status, content = self._exchange(self._base + path, body, timeout_s)
        except TimeoutError:
            self.close()
            message = f"{self._url}: no reply within {timeout_s:g} s."
            raise WireError("deadline_exceeded", message) from None
        except (OSError, HTTPException) as error:
            self.close()
            is_other = type(error) is BadStatusLine
            why = "the reply is not HTTP" if is_other else repr(str(error)[:200])
            raise WireError(
                "unavailable",
                f"{self._url}: {why}. Check that the server is up, and that this is its HTTP port. "
                "A gRPC port needs grpc://.",
            ) from None
        try:
            reply = json.loads(content)
        except (ValueError, RecursionError):
            reply = None
        if status != 200:
            said = reply.get("error") if isinstance(reply, dict) else None
            why = f": {str(said)[:300]!r}" if said else ". Check the address and the model's name"
            raise WireError(_CODES.get(status, "internal"), f"{self._url}: HTTP {status}{why}.")
        if not isinstance(reply, dict):
            raise self._not_the_protocol()
        return reply

    def _exchange(self, path: str, body: bytes | None, timeout_s: float) -> tuple[int, bytes]:
        connection, was_open = self._connection, self._connection.sock is not None
        connection.timeout = timeout_s
        if was_open:
            connection.sock.settimeout(timeout_s)
        try:
            connection.request("POST" if body else "GET", path, body, self._headers)
            response = connection.getresponse()
        except ConnectionError:
            if not was_open:
                raise
            self.close()  # a server closes a connection that has been idle for some seconds
            return self._exchange(path, body, timeout_s)
        content = response.read(_MOST_REPLY_BYTES)
        if len(content) == _MOST_REPLY_BYTES:
            raise HTTPException(f"its reply is over {_MOST_REPLY_BYTES // 2**20} MiB")
        return response.status, content

    def _not_the_protocol(self) -> WireError:
        return WireError(
            "internal", f"{self._url}: its reply is not of the Open Inference Protocol (KServe v2)."
        )
