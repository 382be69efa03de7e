"""What a load is made of. Its requests differ, or else a server's cache would be measured."""

from collections.abc import Sequence
from itertools import count
from typing import Any, NamedTuple, Protocol

import numpy as np

from helpers.errors import ChoiceError, InputError
from helpers.transport import Client, Credentials, connect
from helpers.transport.endpoint import Endpoint
from helpers.transport.interface import Arrays
from helpers.transport.secrets import public
from helpers.transport.tokens import Heard, heard
from helpers.workloads.model_inputs import Feed, Input, as_text, is_a_flag, make_inputs

_CHANGED = 32  # elements of an array, from one request to the next


class Drawn(NamedTuple):
    content: Any
    body: int  # its place among the user's, from 1; or 0 for one that was made for this request
    is_repeat: bool  # whether an equal one was drawn before


class Deck:
    """The user's own requests, in a shuffled order that starts again when they run out."""

    def __init__(self, contents: Sequence[Any], keys: Sequence[bytes], seed: int) -> None:
        """Equal contents have equal `keys`."""
        self._contents, self._keys, self.distinct = contents, keys, len(set(keys))
        self._order = np.random.default_rng(seed).permutation(len(contents)).tolist()
        self._turn = count()
        self._seen: set[bytes] = set()

    def draw(self) -> Drawn:
        place = self._order[next(self._turn) % len(self._order)]
        is_repeat = self._keys[place] in self._seen
        self._seen.add(self._keys[place])
        return Drawn(self._contents[place], place + 1, is_repeat)

    def rewind(self) -> None:
        self._turn = count()


class Variations:
    """One request's arrays, each time with a few elements changed within the range that they had.

    It has no seed, since a cache would still hold an earlier run's requests.
    """

    def __init__(self, arrays: Arrays, given: Sequence[str]) -> None:
        """Those that were `given` by the user keep their meaning, as far as can be known."""
        self._arrays, self._rng = arrays, np.random.default_rng()
        ways = {
            name: _way_to_vary(name, np.asarray(x), name in given) for name, x in arrays.items()
        }
        self._ways = {name: way for name, way in ways.items() if way}

    @property
    def is_possible(self) -> bool:
        return bool(self._ways)

    def draw(self) -> Drawn:
        arrays = dict(self._arrays)
        for name, way in self._ways.items():
            arrays[name] = np.array(arrays[name], order="C")
            flat = arrays[name].reshape(-1)
            way(flat, self._rng.choice(flat.size, min(_CHANGED, flat.size), False), self._rng)
        return Drawn(arrays, 0, False)


def _way_to_vary(name: str, array: Any, is_given: bool) -> Any:
    if is_a_flag(name) or not array.size:
        return None
    if array.dtype.kind == "f" and not (is_given and (array % 1 == 0).all()):
        return _nudge
    if array.size < _CHANGED // 2:  # such as a length, or a choice
        return None
    if not is_given:
        return _redraw
    is_encoded = array.dtype == np.uint8 and array.ndim < 3  # as a JPEG file is
    return None if is_encoded or array.min() == array.max() else _shuffle


def _nudge(flat: Any, places: Any, rng: np.random.Generator) -> None:
    """Whole numbers may be categories, and are left."""
    flat[places] *= 1 - 0.01 * rng.random(len(places)) * (flat[places] % 1 != 0)


def _redraw(flat: Any, places: Any, rng: np.random.Generator) -> None:
    """An integer may index a table of unknown length, but 0 and 1 are in any."""
    flat[places] = rng.integers(256 if flat.dtype == np.uint8 else 2, size=len(places))


def _shuffle(flat: Any, places: Any, rng: np.random.Generator) -> None:
    flat[places] = flat[rng.permutation(places)]


Source = Deck | Variations


def varied(arrays: Arrays, given: Sequence[str] = ()) -> Source:
    variations = Variations(arrays, given)
    return variations if variations.is_possible else Deck([arrays], [b""], seed=0)


class Target(Protocol):
    """Where requests go. `send` gives the node that answered, and raises WireError."""

    def connect(self) -> Any: ...

    def send(self, connection: Any, content: Any, timeout_s: float) -> tuple[str, Heard]: ...


class Model(NamedTuple):
    """Arrays, to a model of an Open Inference server."""

    url: str
    name: str
    credentials: Credentials | None = None

    def connect(self) -> Client:
        return connect(self.url, self.credentials)

    def send(self, connection: Client, content: Arrays, timeout_s: float) -> tuple[str, Heard]:
        _, notes = connection.infer(self.name, content, timeout_s)
        return notes.get("node") or public(self.url), Heard()


class Post(NamedTuple):
    """JSON, to any HTTP service."""

    url: str
    credentials: Credentials

    def connect(self) -> Endpoint:
        return Endpoint(self.url, self.credentials)

    def send(self, connection: Endpoint, content: bytes, timeout_s: float) -> tuple[str, Heard]:
        with connection.request(connection.path, content, timeout_s) as response:
            reply = heard(response)
        if reply.error:
            raise connection.failure("internal", "its reply is an error", reply.error)
        return connection.shown, reply


def inputs_for(
    client: Client, model: str, length: int | None, seed: int, feed: Feed | None = None
) -> Arrays:
    """Arrays as the server and `feed` describe them. The first open dimension gets `length`."""
    feed = feed or Feed()
    if not (inputs := [Input(*each) for each in client.signature(model)[0]] or feed.as_inputs()):
        raise ChoiceError(
            f"{model}: the server's metadata lists no inputs, so we cannot tell what to send.",
            "Name the inputs in the server's settings for that model.",
            "--shape INPUT=1x4:float32 or --inputs FILE.npz",
        )
    batches = {each.shape[0] if each.shape else 1 for each in inputs}
    if length and all(each.first_open() is None for each in inputs) and length not in batches:
        fixed = " ".join(f"{each.name}={as_text(each.shape)}" for each in inputs)
        raise InputError(
            f"{model}: its inputs are fixed at {fixed}, so a request cannot have size {length}. "
            "Give no size, or export the model with an open batch."
        )
    return make_inputs(model, inputs, feed, length, seed).announced(model)
