"""A client of the Open Inference Protocol's REST form, for other people's servers."""

import json
from typing import Any
from urllib.parse import quote

import numpy as np

from helpers.errors import WireError
from helpers.transport.address import Route
from helpers.transport.credentials import Credentials
from helpers.transport.endpoint import Endpoint
from helpers.transport.interface import DTYPES, NUMPY, Arrays, Notes


def tensors_of(arrays: Arrays) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "shape": x.shape,
            "datatype": DTYPES[x.dtype.name],
            "data": x.ravel().tolist(),
        }
        for name, x in arrays.items()
    ]


def arrays_of(tensors: list[dict[str, Any]]) -> Arrays:
    """It raises LookupError, TypeError, ValueError or OverflowError for any but numbers."""
    return {
        x["name"]: np.array(x["data"], NUMPY[x["datatype"]]).reshape(x["shape"]) for x in tensors
    }


class RestClient:
    def __init__(self, url: str, credentials: Credentials) -> None:
        self._endpoint = Endpoint(url, credentials)
        self._route = Route.parse(self._endpoint.path)

    def describe(self, timeout_s: float = 5) -> dict[str, Any]:
        """Empty, since none of our servers speaks this wire."""
        self.fetch("", None, timeout_s)
        return {}

    def signature(self, model: str) -> list[list[tuple[str, str, list[int]]]]:
        reply = self.document(self.path_of(model), None, 60)
        try:
            return [
                [(x["name"], NUMPY.get(x["datatype"], x["datatype"]), [*x["shape"]]) for x in side]
                for side in (reply.get("inputs") or [], reply.get("outputs") or [])
            ]
        except (LookupError, TypeError):
            raise self.not_the_protocol() from None

    def infer(self, model: str, arrays: Arrays, timeout_s: float = 120) -> tuple[Arrays, Notes]:
        request = {"inputs": tensors_of(arrays)}
        reply = self.document(f"{self.path_of(model)}/infer", request, timeout_s)
        try:
            return arrays_of([x for x in reply["outputs"] if x["datatype"] in NUMPY]), {}
        except (LookupError, TypeError, ValueError, OverflowError):
            raise self.not_the_protocol() from None

    def close(self) -> None:
        self._endpoint.close()

    def path_of(self, model: str, version: str = "") -> str:
        version = version or self._route.version_of(model)
        of_version = f"/versions/{quote(version, safe='')}" if version else ""
        return f"/models/{quote(model, safe='')}{of_version}"

    def fetch(self, path: str, request: Any, timeout_s: float) -> bytes:
        """`path` is what follows /v2. With no request, it is a GET."""
        body = None if request is None else json.dumps(request).encode()
        with self._endpoint.request(f"{self._route.prefix}/v2{path}", body, timeout_s) as response:
            return b"".join(response.pieces)

    def document(self, path: str, request: Any, timeout_s: float) -> dict[str, Any]:
        try:
            reply = json.loads(self.fetch(path, request, timeout_s))
        except (ValueError, RecursionError):
            reply = None
        if not isinstance(reply, dict):
            raise self.not_the_protocol()
        return reply

    def not_the_protocol(self) -> WireError:
        what = "its reply is not of the Open Inference Protocol (KServe v2)"
        return self._endpoint.failure("unimplemented", what)
