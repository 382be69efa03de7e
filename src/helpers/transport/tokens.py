"""What a language model's reply says of its tokens: when the first came, and how many there were.

A stream is server-sent events, or a JSON object on each line. The keys are those of OpenAI's API,
and of the servers that differ from it: llama.cpp, Ollama and Anthropic's.
"""

import json
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from helpers.transport.endpoint import Response

_STREAMS = ("text/event-stream", "ndjson", "jsonl")
_WORTH_READING = (b'"usage"', b'"timings"', b'"eval_count"', b'"error"')
_INPUT_KEYS = ("prompt_tokens", "input_tokens", "prompt_eval_count")
_OUTPUT_KEYS = ("completion_tokens", "output_tokens", "predicted_n", "eval_count")


class Heard(NamedTuple):
    first_token_at: float | None = None  # by `time.perf_counter`; None unless it was streamed
    input_tokens: int = 0
    output_tokens: int = 0
    error: Any = None  # a stream that has begun can only say so in an event


def heard(response: Response) -> Heard:
    """Reads it to its end. Most of it is not parsed, which would slow the load generator."""
    if not any(kind in response.content_type for kind in _STREAMS):
        content = b"".join(response.pieces)
        return _noted(Heard(), _parsed(content)) if _is_worth_reading(content) else Heard()
    found = Heard()
    for data in _events(response.pieces):
        if found.first_token_at is None and _holds_a_token(_parsed(data)):
            found = found._replace(first_token_at=time.perf_counter())
        if _is_worth_reading(data):
            found = _noted(found, _parsed(data))
    return found._replace(first_token_at=found.first_token_at or time.perf_counter())


def _events(pieces: Iterator[bytes]) -> Iterator[bytes]:
    rest = b""
    for piece in pieces:
        *lines, rest = (rest + piece).split(b"\n")
        yield from (x.removeprefix(b"data:") for x in lines if x.startswith((b"data:", b"{")))
    yield rest.removeprefix(b"data:")


def _is_worth_reading(data: bytes) -> bool:
    return any(key in data for key in _WORTH_READING)


def _parsed(data: bytes) -> dict[str, Any]:
    try:
        event = json.loads(data)
    except (ValueError, RecursionError):
        return {}
    return event if isinstance(event, dict) else {}


def _holds_a_token(event: dict[str, Any]) -> bool:
    """A stream may open with the speaker's role, long before the prompt has been read."""
    if isinstance(choices := event.get("choices"), list):
        parts = [x.get("delta") or {"text": x.get("text")} for x in choices if isinstance(x, dict)]
        return any(value for x in parts for key, value in _members(x).items() if key != "role")
    return "delta" in event or "type" not in event


def _noted(found: Heard, event: dict[str, Any]) -> Heard:
    counts = event | _members(event.get("timings")) | _members(event.get("usage"))

    def count(keys: tuple[str, ...]) -> int:
        return next((counts[key] for key in keys if type(counts.get(key)) is int), 0)

    return found._replace(
        input_tokens=count(_INPUT_KEYS) or found.input_tokens,
        output_tokens=count(_OUTPUT_KEYS) or found.output_tokens,
        error=event.get("error") or found.error,
    )


def _members(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
