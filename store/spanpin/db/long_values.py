"""Join the pieces of spans. Most texts are the latest under their key again, or go on from it."""

from collections.abc import Mapping

import msgspec
from msgspec import Struct

from spanpin.spans import Attributes

_decode = msgspec.json.Decoder().decode


class _Text(Struct, gc=False):
    key: str
    ids: list[int]
    """Those of the piece with the key, and of the value's pieces."""
    value: str = ""
    last_start: int = 0
    """Where its last piece begins."""


class LongValues:
    """Only a value's last piece ends with a comma, and only the key of a text with a quote."""

    def __init__(self, pieces: Mapping[int, bytes]) -> None:
        self._pieces = pieces
        self._latest: dict[int, _Text] = {}

    def of(self, ids: list[int]) -> Attributes:
        values: Attributes = {}
        while ids:
            if (opening := self._pieces[ids[0]]).endswith(b'"'):
                text = self._latest.get(ids[0]) or _Text(_decode(opening[:-2]), [ids[0], 0])
                if ids[: len(text.ids)] != text.ids:
                    text = self._latest[ids[0]] = self._continued(text, ids)
                values[text.key], length = text.value, len(text.ids)
            else:  # a list or an object, which no two spans may share
                pieces = self._rest_of_value(ids)
                values |= _decode(b"{%s}" % b"".join(pieces)[:-1])
                length = len(pieces)
            ids = ids[length:]
        return values

    def _continued(self, latest: _Text, ids: list[int]) -> _Text:
        shared, start = len(latest.ids) - 1, latest.value[: latest.last_start]
        if ids[:shared] != latest.ids[:shared]:
            shared, start = 1, ""
        *pieces, last = self._rest_of_value(ids[shared:])
        middle, end = _decode(b'["%s","%s]' % (b"".join(pieces), last[:-1]))
        own = ids[: shared + len(pieces) + 1]
        return _Text(latest.key, own, f"{start}{middle}{end}", len(start) + len(middle))

    def _rest_of_value(self, ids: list[int]) -> list[bytes]:
        pieces = []
        for piece in map(self._pieces.__getitem__, ids):
            pieces.append(piece)
            if piece.endswith(b","):
                break
        return pieces
