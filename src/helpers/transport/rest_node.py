"""A REST server as a scheduler's node: each gRPC call is put to it as JSON."""

from contextlib import suppress
from queue import Empty, LifoQueue
from typing import Any

import numpy as np
from google.protobuf.json_format import ParseDict, ParseError
from tritonclient.utils import deserialize_bytes_tensor, serialize_byte_tensor

from helpers.errors import WireError
from helpers.transport.credentials import Credentials
from helpers.transport.grpc_messages import pack, pb, unpack
from helpers.transport.rest import RestClient, arrays_of, tensors_of


class RestNode:
    """Threads may share it: each call under way has a connection of its own."""

    def __init__(self, url: str, credentials: Credentials) -> None:
        self._url, self._credentials = url, credentials
        self._idle: LifoQueue[RestClient] = LifoQueue()
        self._idle.put(RestClient(url, credentials))

    def describe(self, timeout_s: float = 5) -> dict[str, Any]:
        """Empty, since none of our servers speaks this wire."""
        return {}

    def call(self, method: str, request: Any, timeout_s: float) -> Any:
        try:
            client = self._idle.get_nowait()
        except Empty:
            client = RestClient(self._url, self._credentials)
        try:
            return _answer(client, method, request, timeout_s)
        except (LookupError, TypeError, ValueError, OverflowError, ParseError):
            raise client.not_the_protocol() from None
        finally:
            self._idle.put(client)


def _answer(client: RestClient, method: str, request: Any, timeout_s: float) -> Any:
    if method == "ServerReady":
        client.fetch("/health/ready", None, timeout_s)
        return pb.ServerReadyResponse(ready=True)
    if method == "ModelInfer":
        path = client.path_of(request.model_name, request.model_version)
        return _reply(client.document(f"{path}/infer", _as_json(request), timeout_s), request)
    path = client.path_of(request.name, request.version)
    if method == "ModelMetadata":
        about = client.document(path, None, timeout_s)
        kept = {key: about[key] for key in ("name", "versions", "platform") if about.get(key)}
        for side in ("inputs", "outputs"):
            described = about.get(side) or []
            kept[side] = [{key: x[key] for key in ("name", "datatype", "shape")} for x in described]
        return ParseDict(kept, pb.ModelMetadataResponse())
    try:
        client.fetch(f"{path}/ready", None, timeout_s)
    except WireError as error:
        if error.code != "invalid_argument":  # which is how the protocol says "not ready"
            raise
        return pb.ModelReadyResponse(ready=False)
    return pb.ModelReadyResponse(ready=True)


def _as_json(request: Any) -> dict[str, Any]:
    raw, inputs = request.raw_input_contents, []
    numbers = unpack(request.inputs, raw, numbers_only=True)
    for place, tensor in enumerate(request.inputs):
        if tensor.name in numbers:
            (described,) = tensors_of({tensor.name: numbers[tensor.name]})
        else:
            described = {"name": tensor.name, "datatype": "BYTES", "shape": list(tensor.shape)}
            described["data"] = _texts(tensor, raw[place] if raw else None)
        inputs.append(described | _parameters(tensor))
    outputs = [{"name": each.name} | _parameters(each) for each in request.outputs]
    optional = {"id": request.id, "outputs": outputs}
    return {"inputs": inputs} | {k: v for k, v in optional.items() if v} | _parameters(request)


def _texts(tensor: Any, raw: bytes | None) -> list[str]:
    if tensor.datatype == "BYTES":
        with suppress(Exception):  # from decoding, or from lengths that run past the end
            items = tensor.contents.bytes_contents if raw is None else deserialize_bytes_tensor(raw)
            return [item.decode() for item in items]
    problem = f"Tensor {tensor.name!r:.80} is neither numbers nor UTF-8 text, which JSON can carry."
    raise WireError("invalid_argument", f"{problem} Give the scheduler the node's grpc address.")


def _parameters(message: Any) -> dict[str, Any]:
    values = {key: x for key, its in message.parameters.items() for _, x in its.ListFields()}
    return {"parameters": values} if values else {}


def _reply(document: dict[str, Any], request: Any) -> Any:
    version = document.get("model_version") or ""
    reply = pb.ModelInferResponse(
        model_name=request.model_name, model_version=version, id=request.id
    )
    for tensor in document["outputs"]:
        if tensor["datatype"] == "BYTES":
            reply.outputs.add(name=tensor["name"], datatype="BYTES", shape=tensor["shape"])
            texts = serialize_byte_tensor(np.array(tensor["data"], object))
            reply.raw_output_contents.append(texts.item() if texts.size else b"")
        else:
            reply.raw_output_contents.extend(map(bytes, pack(arrays_of([tensor]), reply.outputs)))
    return reply
