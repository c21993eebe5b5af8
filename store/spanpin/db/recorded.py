"""Recorded spans on their way out of the store, to this process or to a worker."""

from collections.abc import Iterator

import msgspec
import zstandard
from msgspec import Struct

from spanpin.db.arrow import from_streams, tuples_of
from spanpin.db.payloads import unpack
from spanpin.runs.merging import with_reloaded
from spanpin.spans import Span

# The window reaches back past a whole history, which the next model call repeats.
_COMPRESSION = zstandard.ZstdCompressionParameters.from_level(1, window_log=22, hash_log=16)
_SMALL_BYTES = 64 * 1024
_decode_spans = msgspec.msgpack.Decoder(list[Span]).decode


def compressed(spans: list[Span]) -> tuple[bytes, int]:
    """The spans in the form that the table `unsettled` keeps, and their size before."""
    encoded = msgspec.msgpack.encode(spans)
    if len(encoded) < _SMALL_BYTES:
        return zstandard.compress(encoded, level=1), len(encoded)
    return zstandard.ZstdCompressor(compression_params=_COMPRESSION).compress(encoded), len(encoded)


class Recorded(Struct):
    """All that is stored of some traces."""

    rows: bytes
    """An Arrow stream of the recorded columns, and of whether an earlier load stored the row."""
    pieces: dict[int, bytes]
    resources: dict[int, bytes]
    set_aside: list[bytes]

    def spans(self) -> list[Span]:
        earlier: list[Span] = []
        arriving: list[Span] = []
        for span, is_earlier in self._in_rows():
            (earlier if is_earlier else arriving).append(span)
        for blob in self.set_aside:
            arriving += _decode_spans(zstandard.decompress(blob))
        return with_reloaded(earlier, arriving)

    def _in_rows(self) -> Iterator[tuple[Span, bool]]:
        resources = {key: msgspec.json.decode(text) for key, text in self.resources.items()}
        piece = self.pieces.__getitem__
        for row in tuples_of(from_streams([self.rows])):
            *plain, resource_id, attributes, events, pieces, _, is_earlier = row
            span = Span(*plain)
            span.resource = resources[resource_id]
            unpack(span, attributes, events, map(piece, pieces or ()))
            yield span, is_earlier
