"""A client of any server that speaks the Open Inference Protocol over gRPC."""

import json
from functools import cache, partial
from typing import Any
from urllib.parse import urlsplit

from helpers.errors import WireError
from helpers.transport._grpc_bulk import Bulk
from helpers.transport.address import Address, Route
from helpers.transport.credentials import Credentials
from helpers.transport.grpc_messages import EXTENSION, SERVICE, pack, pb, read_notes, unpack
from helpers.transport.interface import NUMPY, Arrays, Notes
from helpers.transport.secrets import scrubbed

import grpc  # isort: skip (after grpc_messages, which quietens it)

_OPTIONS: dict[str, int | str] = {
    "grpc.use_local_subchannel_pool": 1,  # or equal channels would share one connection
    "grpc.enable_http_proxy": 0,
    "grpc.max_receive_message_length": 2**30,
    "grpc.initial_reconnect_backoff_ms": 200,
    "grpc.max_reconnect_backoff_ms": 1000,
}


class GrpcClient:
    """Threads may share it."""

    def __init__(self, url: str, headers: dict[str, str], credentials: Credentials) -> None:
        address = self._address = Address.parse(url)
        self._route, self._secrets = Route.parse(urlsplit(url).path), credentials.secrets_for(url)
        self._headers, options = list(headers.items()), list(_OPTIONS.items())
        if address.tls:
            trust = grpc.ssl_channel_credentials(credentials.ca and credentials.ca.read_bytes())
            if address.name:
                options.append(("grpc.ssl_target_name_override", address.name))
            self._channel = grpc.secure_channel(address.target, trust, options)
        else:
            self._channel = grpc.insecure_channel(address.target, options)
        self._method: Any = cache(self._bind)

    def call(self, method: str, request: Any, timeout_s: float) -> Any:
        try:
            return self._method(method, type(request))(request, timeout_s, self._headers)
        except grpc.RpcError as error:
            details = scrubbed(error.details() or "", self._secrets)
            raise WireError(error.code().name.lower(), f"{self._address}: {details}") from None
        except ValueError as error:  # the channel was closed meanwhile
            raise WireError("unavailable", f"{self._address}: {error}") from None

    def describe(self, timeout_s: float = 5) -> dict[str, Any]:
        """Empty for a server that is not ours."""
        reply = self.call("ServerMetadata", pb.ServerMetadataRequest(), timeout_s)
        ours = [text for text in reply.extensions if text.startswith(EXTENSION)]
        return json.loads(ours[0].removeprefix(EXTENSION)) if ours else {}

    def signature(self, model: str) -> list[list[tuple[str, str, list[int]]]]:
        request = pb.ModelMetadataRequest(name=model, version=self._route.version_of(model))
        reply = self.call("ModelMetadata", request, 60)
        return [
            [(x.name, NUMPY.get(x.datatype, x.datatype), list(x.shape)) for x in side]
            for side in (reply.inputs, reply.outputs)
        ]

    def infer(self, model: str, arrays: Arrays, timeout_s: float = 120) -> tuple[Arrays, Notes]:
        request = pb.ModelInferRequest(
            model_name=model, model_version=self._route.version_of(model)
        )
        reply, raw = self.call("ModelInfer", Bulk(request, pack(arrays, request.inputs)), timeout_s)
        return unpack(reply.outputs, raw, numbers_only=True), read_notes(reply)

    def close(self) -> None:
        self._channel.close()

    def _bind(self, method: str, request: Any) -> Any:
        reply = getattr(pb, f"{method}Response")
        parse = partial(Bulk.parse, reply) if request is Bulk else reply.FromString
        return self._channel.unary_unary(f"/{SERVICE}/{method}", request.SerializeToString, parse)
