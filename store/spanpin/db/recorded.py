"""Recorded spans on their way out of the store, to this process or to a worker."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

import msgspec
import zstandard
from msgspec import Struct

from spanpin.db.arrow import Row, from_streams, tuples_of
from spanpin.db.long_values import LongValues
from spanpin.db.payloads import unpack
from spanpin.runs.merging import with_reloaded
from spanpin.spans import Attributes, Span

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


class Recorded(Struct, dict=True):
    """All that is stored of some traces."""

    rows: bytes
    """An Arrow stream of the recorded columns, and of whether an earlier load stored the row."""
    pieces: dict[int, bytes]
    resources: dict[int, bytes]
    set_aside: list[tuple[str, bytes, int]]
    """Rows of the table `unsettled`."""

    def traces(self, trace_ids: Iterable[str]) -> Iterator[tuple[list[Span], int]]:
        """The spans of each of these that is stored, and their size. One is unpacked at a time."""
        rows, set_aside = self._by_trace
        for trace_id in trace_ids:
            earlier: list[Span] = []
            arriving: list[Span] = []
            total = 0
            for *plain, resource, attributes, events, pieces, size, is_earlier in rows[trace_id]:
                span = Span(*plain)
                span.resource = self._resources[resource]
                if pieces and not events:
                    unpack(span, attributes, None, ())
                    span.attributes |= self._long_values.of(pieces)
                else:
                    unpack(span, attributes, events, map(self.pieces.__getitem__, pieces or ()))
                (earlier if is_earlier else arriving).append(span)
                total += size
            for _, blob, size in set_aside[trace_id]:
                arriving += _decode_spans(zstandard.decompress(blob))
                total += size
            if earlier or arriving:
                yield with_reloaded(earlier, arriving), total

    @cached_property
    def _by_trace(self) -> list[dict[str, list[Row]]]:
        grouped: list[dict[str, list[Row]]] = []
        for rows in (tuples_of(from_streams([self.rows])), self.set_aside):
            grouped.append(defaultdict(list))
            for row in rows:
                grouped[-1][row[0]].append(row)
        return grouped

    @cached_property
    def _long_values(self) -> LongValues:
        return LongValues(self.pieces)

    @cached_property
    def _resources(self) -> dict[int, Attributes]:
        return {key: msgspec.json.decode(text) for key, text in self.resources.items()}
