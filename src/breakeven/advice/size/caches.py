"""Whether a node answers the user's bodies from a cache."""

import json
import secrets
import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.stats import binom

from helpers.cluster.sender import Sender
from helpers.cluster.traffic import Deck, Target, varied

_FASTER, _FAR_FASTER = 1.3, 2  # where there are pairs enough for a test; and where not
_NOTICEABLE_MS = 2  # a first request also pays for its connection
_FEWEST_PAIRS, _PAIRS = 3, 10
_LABELS = {"model", "name", "role", "type", "datatype"}  # whose text a server looks up


def speedup(pairs_ms: Sequence[tuple[float, float]]) -> float | None:
    """Of the second of each pair, which a cache may hold. None unless those were much faster."""
    if not pairs_ms:
        return None
    new_ms, known_ms = np.transpose(pairs_ms)
    speedups = new_ms / known_ms
    is_no_chance = binom.sf((speedups > 1).sum() - 1, len(speedups), 0.5) < 0.01
    is_faster = np.median(speedups) > (_FASTER if is_no_chance else _FAR_FASTER)
    is_noticeable = np.median(new_ms - known_ms) > _NOTICEABLE_MS
    return float(np.median(speedups)) if is_faster and is_noticeable else None


def speedup_from_before(
    target: Target, deck: Deck, seconds: float, first_ms: dict[int, float]
) -> float | None:
    """A cache that an earlier run filled shows no gain on a repeat. So a few bodies are each set
    against a copy that it cannot hold. The copy goes second, when any shared prefix helps it.

    The bodies' own times are added to `first_ms`.
    """
    pairs_ms, deadline = [], time.monotonic() + seconds
    with Sender(target, deck, clients=1) as sender:
        for sent in range(1, _PAIRS + 1):
            requests, drawn = [], deck.draw()
            for each in (drawn.content, _altered(drawn.content)):
                sender.source = Deck([each], [b""], seed=0)
                requests += sender.closed(1, 0, max(5, seconds)).requests
            if not (drawn.is_repeat or requests[0].error):
                first_ms[drawn.body] = requests[0].latency_ms
            if not any(request.error for request in requests):
                pairs_ms.append((requests[1].latency_ms, requests[0].latency_ms))
            if sent >= _FEWEST_PAIRS and time.monotonic() > deadline:
                break
    return speedup(pairs_ms) if len(pairs_ms) >= _FEWEST_PAIRS else None


def _altered(content: Any) -> Any:
    """Its longest text gains a word, or else a fraction moves, or else it gains a key."""
    if not isinstance(content, bytes):
        return varied(content, given=list(content)).draw().content
    root = [json.loads(content)]
    places = [(its[key], its, key) for its, key in _places(root) if key not in _LABELS]
    if texts := [place for place in places if isinstance(place[0], str)]:
        text, its, key = max(texts, key=lambda place: len(place[0]))
        its[key] = f"{text} {secrets.token_hex(2)}"
    elif fractions := [place for place in places if isinstance(place[0], float) and place[0] % 1]:
        fraction, its, key = fractions[-1]
        its[key] = fraction * np.random.default_rng().uniform(0.99, 1)
    elif isinstance(root[0], dict):
        root[0]["_"] = secrets.token_hex(4)
    return json.dumps(root[0]).encode()


def _places(nested: Any) -> Iterator[tuple[Any, Any]]:
    """Each dict or list within it, with each of its keys."""
    for key in nested if isinstance(nested, dict) else range(len(nested)):
        yield nested, key
        if isinstance(nested[key], dict | list):
            yield from _places(nested[key])
