"""What `load` and `size` send to a server."""

import json
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from helpers import workloads
from helpers.cluster.sender import Request, Sender
from helpers.cluster.traffic import Deck, Model, Post, Source, Target, inputs_for, varied
from helpers.errors import InputError, WireError, as_sentence, listed, option
from helpers.formats.bodies import Bodies, Body
from helpers.transport import Client, Credentials, connect
from helpers.transport.address import Route, is_http
from helpers.transport.interface import Arrays
from helpers.transport.rest import arrays_of
from helpers.transport.secrets import public
from helpers.transport.serving import ECHO
from helpers.workloads.loading import NOT_MODELS, is_model
from helpers.workloads.model_inputs import Feed, shapes_of

_FIRST_S = 120  # for the first request, which may have to load a model
_A_KEY = "Authorization: Bearer KEY"
_OF_A_POST = " that takes the POSTs, such as http://HOST:8000/v1/chat/completions"


class Traffic(NamedTuple):
    target: Target
    source: Source
    first: Request  # which was answered
    model: str = ""
    shapes: str = ""  # of the arrays, where we made them
    about: dict[str, Any] = {}  # what a server of ours says of itself


@dataclass(frozen=True)
class Requests:
    """What the user said of them."""

    credentials: Credentials
    bodies: Bodies | None = None
    model: str | None = None
    workload: str | None = None
    size: int | None = None
    shape: Sequence[str] = ()
    inputs: Path | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("workload", "size", "shape", "inputs"):
            if self.bodies and getattr(self, name):
                raise InputError(
                    f"{option('bodies')} and {option(name)} both say what to send. Keep one."
                )

    def to(self, url: str, must_stream: bool = False) -> Traffic:
        """One is sent at once, so that a fault shows before any load, and with its message."""
        with self._with_a_hint(url):
            if self.bodies and is_http(url):
                traffic = self._posted(url, self.bodies.each)
            else:
                with closing(connect(url, self.credentials)) as client:
                    traffic = self._inferred(url, client)
        if must_stream and math.isnan(traffic.first.ttft_ms):
            raise InputError(
                f"{public(url)}: its reply is not streamed, so it has no first token. Put "
                f'"stream": true in each body, or leave out {option("ttft-ms")}.'
            )
        return traffic

    def _posted(self, url: str, bodies: list[Body]) -> Traffic:
        if self.model:
            warnings.warn(
                f"{option('model')} is unused: bodies are sent as they are.", stacklevel=1
            )
        target, deck = Post(url, self.credentials), self._deck([x.content for x in bodies], bodies)
        return Traffic(target, deck, _first(target, deck))

    def _inferred(self, url: str, client: Client) -> Traffic:
        model = self._model_at(url, client)
        target = Model(url, model, self.credentials)
        if self.bodies:
            deck = self._deck(list(map(_arrays_in, self.bodies.each)), self.bodies.each)
            return Traffic(target, deck, _first(target, deck), model, about=_description(client))
        arrays = self._arrays_for(client, model)
        source = varied(arrays, list(Feed.of([], self.inputs).arrays))
        try:
            first = _first(target, source)
        except WireError as failure:  # it may be the changes that the model refuses
            if isinstance(source, Deck) or failure.code in ("unavailable", "deadline_exceeded"):
                raise
            first = _first(target, source := Deck([arrays], [b""], self.seed))
        return Traffic(target, source, first, model, shapes_of(arrays), _description(client))

    def _deck(self, contents: list[Any], bodies: list[Body]) -> Deck:
        return Deck(contents, [body.key for body in bodies], self.seed)

    def _model_at(self, url: str, client: Client) -> str:
        in_address = Route.parse(urlsplit(url.strip()).path).model
        if self.model and in_address not in ("", self.model):
            raise InputError(
                f"{public(url)} names the model {in_address!r}, and "
                f"{option('model', self.model)} another. Keep one."
            )
        if named := self.model or in_address:
            return named
        models = [name for name in client.describe().get("models", ()) if name != ECHO]
        models = [name for name in models if name not in NOT_MODELS] or models
        if len(models) != 1:
            choices = f": it has {listed(models)}" if models else ""
            raise InputError(
                f"{public(url)}: say which model, with {option('model', 'NAME')}{choices}."
                + (f" {_how_to_post()}" if is_http(url) else "")
            )
        return str(models[0])

    def _arrays_for(self, client: Client, model: str) -> Arrays:
        """A workload's first tile, or else arrays as the server describes them."""
        is_built_in = model in NOT_MODELS and not (self.shape or self.inputs)
        if not (self.workload or is_built_in):
            return inputs_for(client, model, self.size, self.seed, Feed.of(self.shape, self.inputs))
        source = self.workload or model
        loaded = workloads.load(source, shape=self.shape, inputs=self.inputs)
        first, *others = loaded.split(loaded.inputs(self.size or loaded.size))
        if others and is_model(source):
            raise InputError(
                f"{source}: its batch is fixed at {loaded.size}, so a request cannot have size "
                f"{self.size}. Leave out --size, or export the model with an open batch."
            )
        return first

    @contextmanager
    def _with_a_hint(self, url: str) -> Iterator[None]:
        try:
            yield
        except WireError as failure:
            not_found = f"Give the whole address{_OF_A_POST}." if self.bodies else _how_to_post()
            hints = {
                "not_found": not_found,
                "unimplemented": not_found,
                "unauthenticated": f"Check its key, which goes in {option('header', _A_KEY)}.",
                "unavailable": "Check that it is up, and that this is its HTTP port, not gRPC's.",
                "resource_exhausted": "It refuses even one request, so lift its rate limit.",
            }
            if not (is_http(url) and (hint := hints.get(failure.code))):
                raise
            raise WireError(failure.code, f"{as_sentence(failure)} {hint}") from None


def _how_to_post() -> str:
    return (
        f"If it is no Open Inference server, give the whole address{_OF_A_POST}, and some real "
        f"requests with {option('bodies', 'FILE.jsonl')}."
    )


def _first(target: Target, source: Source) -> Request:
    with Sender(target, source, clients=1) as sender:
        (request,) = sender.closed(1, 0, _FIRST_S).requests
    if sender.last_failure:
        raise sender.last_failure
    return request


def _arrays_in(body: Body) -> Arrays:
    try:
        return arrays_of(json.loads(body.content)["inputs"])
    except (LookupError, TypeError, ValueError, OverflowError):
        raise InputError(
            f"{body.place}: only HTTP carries any JSON. For this node, write an Open Inference "
            'request: {"inputs": [{"name": "x", "shape": [1], "datatype": "FP32", "data": [0.5]}]}'
        ) from None


def _description(client: Client) -> dict[str, Any]:
    """Empty for a server that keeps its own metadata to itself."""
    try:
        return client.describe()
    except WireError:
        return {}
