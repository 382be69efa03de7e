"""An inference message with its tensors' bytes kept outside it.

Protobuf copies a bytes field twice on its way out and twice on its way in, which for a large array
costs more than gRPC itself. A message is only a run of fields in any order. So protobuf handles the
small ones, and the raw contents are written and found here. What travels is the same message.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

_RAW_FIELDS = {
    "ModelInferRequest": "raw_input_contents",
    "ModelInferResponse": "raw_output_contents",
}
_WITH_LENGTH = 2  # the wire type of strings, bytes and messages: all that these two hold
_LARGE_BYTES = 2**16  # below this, protobuf's copies cost less than our loop
_MOST_FIELDS = 1000  # beyond this too, so that no message can keep that loop busy


class Bulk(NamedTuple):
    message: Any  # without its raw contents
    raw: Sequence[Any]  # a buffer for each tensor

    @classmethod
    def parse(cls, kind: Any, data: bytes) -> "Bulk":
        """`raw` then points into `data`. Anything unusual is left to protobuf, errors included."""
        name, view = _RAW_FIELDS[kind.DESCRIPTOR.name], memoryview(data)
        fields = list(islice(_fields(view), _MOST_FIELDS)) if len(data) > _LARGE_BYTES else []
        if not fields or fields[-1].end != len(data):
            message = kind.FromString(data)
            return cls(message, getattr(message, name))
        wanted = kind.DESCRIPTOR.fields_by_name[name].number
        rest = b"".join(view[x.start : x.end] for x in fields if x.number != wanted)
        raw = [view[x.content : x.end] for x in fields if x.number == wanted]
        return cls(kind.FromString(rest), raw)

    def SerializeToString(self) -> bytes:
        descriptor = self.message.DESCRIPTOR
        number = descriptor.fields_by_name[_RAW_FIELDS[descriptor.name]].number
        parts = [self.message.SerializeToString()]
        for content in self.raw:
            parts += [_varint(number << 3 | _WITH_LENGTH), _varint(len(content)), content]
        return b"".join(parts)


class _Field(NamedTuple):
    number: int
    start: int
    content: int  # where that starts, after the key and the length
    end: int


def _fields(view: memoryview) -> Iterator[_Field]:
    """Up to the first that has no length."""
    start = 0
    while start < len(view):
        key, after_key = _read_varint(view, start)
        length, content = _read_varint(view, after_key)
        if key & 7 != _WITH_LENGTH or length < 0 or key < 0:
            return
        yield _Field(key >> 3, start, content, content + length)
        start = content + length


def _read_varint(view: memoryview, start: int) -> tuple[int, int]:
    """Its value, or -1 if it does not end within five bytes; and the place after it."""
    value = 0
    for count, byte in enumerate(view[start : start + 5]):
        value |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return value, start + count + 1
    return -1, start


def _varint(value: int) -> bytes:
    digits = bytearray()
    while value >= 0x80:
        digits.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*digits, value])
