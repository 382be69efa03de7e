"""The grpc wire: the Open Inference Protocol (KServe v2), for a worker and for the scheduler."""

import json
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from typing import Any

from helpers.errors import WireError, suggest
from helpers.transport._grpc_bulk import Bulk
from helpers.transport.address import Address
from helpers.transport.credentials import MOST_TOKEN_CHARACTERS, Credentials
from helpers.transport.grpc_messages import EXTENSION, SERVICE, pack, pb, unpack, write_notes
from helpers.transport.interface import DTYPES, RELEASE, Limits, Service

import grpc  # isort: skip (after grpc_messages, which quietens it)
from google.protobuf.message import DecodeError  # isort: skip

METHODS = (
    "ServerLive",
    "ServerReady",
    "ServerMetadata",
    "ModelReady",
    "ModelMetadata",
    "ModelInfer",
)
Answer = Callable[[str, Any, Any], Any]  # method, request and context, to the reply
_MODEL_VERSION = "1"  # the only one that a worker has
_VERSIONS_SERVED = ("", _MODEL_VERSION)
_NO_READING_AHEAD = {"grpc.http2.bdp_probe": 0, "grpc.http2.lookahead_bytes": 2**14}


class GrpcServer:
    """With a `door`, an inference request is read only within `with door()`, which may refuse it.
    Until then its sender is held back, so that a request that is refused takes next to no memory.

    With `bulk`, `answer` gets an inference request as a `Bulk`.
    """

    def __init__(
        self,
        answer: Answer,
        address: Address,
        credentials: Credentials,
        limits: Limits,
        door: Callable[[], AbstractContextManager[None]] | None = None,
        bulk: bool = False,
    ) -> None:
        self._answer, self._credentials, self._limits = answer, credentials, limits
        self._door, self._bulk = door, bulk
        self._readers = ThreadPoolExecutor(limits.calls)
        # Taken as streams, which look the same to a client, so that the token is checked before
        # the message is read and a message that never comes can be timed out.
        handlers = {
            name: grpc.stream_unary_rpc_method_handler(partial(self._handle, name))
            for name in METHODS
        }
        options = {"grpc.so_reuseport": 0, "grpc.max_receive_message_length": limits.request_bytes}
        options["grpc.max_metadata_size"] = 2 * MOST_TOKEN_CHARACTERS
        if door:
            options |= _NO_READING_AHEAD
        self._server = grpc.server(
            ThreadPoolExecutor(limits.calls),
            [grpc.method_handlers_generic_handler(SERVICE, handlers)],
            options=list(options.items()),
            maximum_concurrent_rpcs=limits.calls,
        )
        try:
            if credentials.cert and credentials.key:
                pair = (credentials.key.read_bytes(), credentials.cert.read_bytes())
                proof = grpc.ssl_server_credentials([pair])
                port = self._server.add_secure_port(address.target, proof)
            else:
                port = self._server.add_insecure_port(address.target)
        except RuntimeError:
            raise OSError("Address already in use, or not this machine's") from None
        self.address = address._replace(port=port)
        self._server.start()

    def stop(self) -> None:
        self._server.stop(0).wait()

    def _handle(self, method: str, messages: Iterator[bytes], context: Any) -> bytes:
        try:
            offered = dict(context.invocation_metadata()).get("authorization", "")
            self._credentials.admit(offered.removeprefix("Bearer "))
            with ExitStack() as inside:
                if self._door and method == "ModelInfer":
                    inside.enter_context(self._door())
                reply = self._answer(method, self._read(method, messages), context)
                content, leave = reply.SerializeToString(), inside.pop_all().close
                if not context.add_callback(leave):  # a reply takes memory until it has been sent
                    leave()
                return content
        except WireError as error:
            return context.abort(grpc.StatusCode[error.code.upper()], str(error)[:1000])

    def _read(self, method: str, messages: Iterator[bytes]) -> Any:
        try:
            message: Any = self._readers.submit(next, messages, None).result(self._limits.stall_s)
            if self._bulk and method == "ModelInfer":
                return Bulk.parse(pb.ModelInferRequest, message)
            return getattr(pb, f"{method}Request").FromString(message)
        except TimeoutError:
            raise self._limits.stalled() from None
        except (DecodeError, TypeError, grpc.RpcError):
            raise WireError("invalid_argument", f"Malformed. Send one {method}Request.") from None


def metadata(description: dict[str, Any]) -> Any:
    extension = EXTENSION + json.dumps(description)
    return pb.ServerMetadataResponse(name="breakeven", version=RELEASE, extensions=[extension])


def model_of(method: str, request: Any) -> tuple[str, str]:
    """The name and the version that a request about a model asks for."""
    if method == "ModelInfer":
        return request.model_name, request.model_version
    return request.name, request.version


def answer(service: Service, method: str, request: Any, context: Any) -> Any:
    """A service's reply to each of the `METHODS`, for a server that was made with `bulk`."""
    if method == "ModelInfer":
        return _inferred(service, request, context)
    if method == "ModelMetadata":
        return _model_metadata(service, request)
    if method == "ModelReady":
        has_model = request.name in service.describe()["models"]
        return pb.ModelReadyResponse(ready=has_model and request.version in _VERSIONS_SERVED)
    if method == "ServerMetadata":
        return metadata(service.describe())
    if method == "ServerReady":
        return pb.ServerReadyResponse(ready=True)
    return pb.ServerLiveResponse(live=True)


def _inferred(service: Service, message: Bulk, context: Any) -> Bulk:
    request, raw = message
    model = request.model_name
    _check_version(model, request.model_version)
    inputs = unpack(request.inputs, raw)
    outputs, notes = service.infer(model, inputs, context.peer(), context.time_remaining())
    wanted = [output.name for output in request.outputs] or list(outputs)
    if unknown := [name for name in wanted if name not in outputs]:
        fix = suggest(unknown[0], outputs)
        raise WireError("invalid_argument", f"No output {unknown[0]!r:.80}. {fix}")
    reply = pb.ModelInferResponse(model_name=model, model_version=_MODEL_VERSION, id=request.id)
    write_notes(reply, notes)
    return Bulk(reply, pack({name: outputs[name] for name in wanted}, reply.outputs))


def _model_metadata(service: Service, request: Any) -> Any:
    _check_version(request.name, request.version)
    inputs, outputs = (
        [
            {"name": name, "datatype": DTYPES.get(dtype, "BYTES"), "shape": shape}
            for name, dtype, shape in side
        ]
        for side in service.signature(request.name)
    )
    return pb.ModelMetadataResponse(
        name=request.name,
        versions=[_MODEL_VERSION],
        platform="breakeven",
        inputs=inputs,
        outputs=outputs,
    )


def _check_version(model: str, version: str) -> None:
    if version not in _VERSIONS_SERVED:
        raise WireError(
            "not_found",
            f"No version {version!r:.40} of {model!r:.80}. Ask for version {_MODEL_VERSION}, or "
            "for none.",
        )
