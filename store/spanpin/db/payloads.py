"""Store a span's attributes and events so that what repeats is kept once.

Each model call repeats the prompt, the catalogue and the history. So the long values of a large
span are cut into *pieces*, at the boundaries between the objects of a list: a piece is about one
message or one tool. The span keeps the ids of its pieces, and their texts joined are the JSON of
those values again. Nothing is decoded for this, so it works for every dialect.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable
from hashlib import blake2b
from typing import Any

import msgspec
from msgspec import Struct, structs

from spanpin.formats.limits import MB
from spanpin.spans import Attributes, Event, Span

_LARGE_SPAN_BYTES = 4096
_LONG_VALUE = 128
_MANY_ATTRIBUTES = 64  # then they are a history with a key for each field, and the keys repeat too
_REMEMBERED_BYTES = 12 * MB
_ENTRY_BYTES = 100  # what Python needs to remember a piece, apart from its text
_ID_BYTES = 8
_BOUNDARY = re.compile(r'\}"?,\s{0,40}"?\{')  # the objects may each be a string
_END = ","
_NESTED = (list, dict)

_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder().decode
_decode_events = msgspec.json.Decoder(tuple[Event, ...]).decode


class _Cut(Struct, gc=False):
    """A value, and the ids of its pieces."""

    text: str
    """A string as it is, and any other value as JSON."""
    ids: bytes
    boundary: str = ""
    last_start: int = 0
    """Where its last piece begins."""


class Packer:
    """Packs spans, and collects the pieces that it has not seen lately."""

    def __init__(self) -> None:
        self.new_pieces: list[tuple[int, bytes]] = []
        self.large_names: set[str] = set()
        self._forget()

    def _forget(self) -> None:
        self._latest: dict[tuple[str, bool], _Cut] = {}
        """By attribute key, and whether the value is a string."""
        self._ids: dict[tuple[str, bool], dict[str, bytes]] = defaultdict(dict)
        """By the boundary that follows a part and whether it is in a string, then by the part."""
        self._remembered = 0

    def pack(self, span: Span) -> tuple[bytes, bytes | None, bytes, int]:
        """The JSON of the attributes and of the events, the ids of pieces, and the whole size."""
        # Spans of one name are alike, which saves encoding most large ones just to measure them.
        if span.name not in self.large_names:
            attributes = _encode(span.attributes)
            events = _encode(span.events) if span.events else None
            size = len(attributes) + len(events) if events else len(attributes)
            if size < _LARGE_SPAN_BYTES:
                return attributes, events, b"", size
            self.large_names.add(span.name)
        if self._remembered > _REMEMBERED_BYTES:
            self._forget()
        short, long = _short_and_long(span.attributes)
        events = None
        if span.events:
            unused_key = "\0" + max(
                [key for key in long if key.startswith("\0")], default="", key=len
            )
            long[unused_key] = [event.attributes for event in span.events]
            events = _encode([Event(event.name, event.time_ns) for event in span.events])
        cuts = [self._cut(key, value) for key, value in long.items()]
        attributes = _encode(short)
        size = len(attributes) + sum([len(cut.text) for cut in cuts])
        if size < _LARGE_SPAN_BYTES:
            self.large_names.discard(span.name)
        return attributes, events, b"".join([cut.ids for cut in cuts]), size

    def _cut(self, key: str, value: Any) -> _Cut:
        """Most values are the key's latest one again, or go on from where its last piece began."""
        is_string = type(value) is str
        text = value if is_string else _encode(value).decode()
        latest = self._latest.get((key, is_string))
        if latest is None:
            opening = _encode(key).decode() + (':"' if is_string else ":")
            latest = _Cut("", self._id_of(opening, "", is_string=False))
            self._remembered += _ENTRY_BYTES
        elif latest.text == text:
            return latest
        if latest.last_start and text.startswith(latest.text[: latest.last_start]):
            ids, boundary, rest = (
                latest.ids[:-_ID_BYTES],
                latest.boundary,
                text[latest.last_start :],
            )
        else:
            found = _BOUNDARY.search(text)
            ids, boundary, rest = latest.ids[:_ID_BYTES], found[0] if found else "", text
        *parts, last = rest.split(boundary) if boundary else [rest]
        known = self._ids[boundary, is_string].get
        ids += b"".join([known(part) or self._id_of(part, boundary, is_string) for part in parts])
        ids += self._id_of(last, _END, is_string)
        self._remembered += len(text) - len(latest.text)
        cut = self._latest[key, is_string] = _Cut(text, ids, boundary, len(text) - len(last))
        return cut

    def _id_of(self, part: str, boundary: str, is_string: bool) -> bytes:
        known = self._ids[boundary, is_string]
        if part not in known:
            if not is_string:
                piece = (part + boundary).encode()
            elif boundary == _END:
                piece = _encode(part)[1:] + _END.encode()
            else:
                piece = _encode(part + boundary)[1:-1]
            self.new_pieces.append((piece_id := content_id(piece), piece))
            known[part] = piece_id.to_bytes(_ID_BYTES, sys.byteorder, signed=True)
            self._remembered += len(part) + _ENTRY_BYTES
        return known[part]


def content_id(content: bytes) -> int:
    return int.from_bytes(blake2b(content, digest_size=_ID_BYTES).digest(), signed=True)


def _short_and_long(attributes: Attributes) -> tuple[Attributes, Attributes]:
    """Among the short values a null keeps the place of each long one."""
    if len(attributes) > _MANY_ATTRIBUTES:
        return {}, dict(attributes)
    long = {
        key: value
        for key, value in attributes.items()
        if (len(value) >= _LONG_VALUE if type(value) is str else isinstance(value, _NESTED))
    }
    return attributes | dict.fromkeys(long), long


def unpack(span: Span, attributes: str, events: str | None, pieces: Iterable[bytes]) -> None:
    """Give the span the attributes and events that were packed."""
    span.attributes = _decode(attributes)
    if events:
        span.events = _decode_events(events)
    if text := b"".join(pieces):
        long = _decode(b"{%s}" % memoryview(text)[:-1])
        if events:
            pairs = zip(span.events, long.popitem()[1], strict=True)
            span.events = tuple(structs.replace(event, attributes=own) for event, own in pairs)
        span.attributes |= long
