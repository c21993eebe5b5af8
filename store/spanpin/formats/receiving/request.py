"""One export request, whichever transport brought it, and the answer that OTLP asks for."""

from collections.abc import Callable

import msgspec
from msgspec import Struct

from spanpin.formats.chunks import Batch, Chunk
from spanpin.formats.foreign import EMPTY, LOGS, PLAIN_LOGS
from spanpin.formats.framing.framer import Framer
from spanpin.formats.framing.json_scan import Scanner
from spanpin.formats.framing.protobuf_framing import whole_fields_end
from spanpin.formats.reading import parse_chunk

_REJECTED = {"traces": "rejectedSpans", "logs": "rejectedLogRecords"}
_NO_FAULTS = (EMPTY, LOGS, PLAIN_LOGS)


class ExportRequest(Struct):
    signal: str
    """`traces` or `logs`."""
    body: bytes
    """Decompressed."""
    is_protobuf: bool
    batch: Batch = msgspec.field(default_factory=Batch)
    accepted: int = 0
    """How many spans were read. They are not in `batch` if another process read them."""

    @property
    def is_refused(self) -> bool:
        """Whether the request as a whole is bad. What could be read of it is kept all the same."""
        if not (self.batch.skipped and self.accepted):
            return bool(self.batch.skipped)
        if self.is_protobuf:
            return whole_fields_end(self.body, len(self.body)) < len(self.body)
        return Scanner(self.body).value_end(0) < 0

    @property
    def problem(self) -> str:
        return "; ".join(skipped.reason for skipped in self.batch.skipped)

    def answer(self, *, as_json: bool) -> bytes:
        """The response to a request that was taken in full or in part."""
        rejected = sum(skipped.count for skipped in self.batch.skipped)
        if not rejected:
            return b"{}" if as_json else b""
        if as_json:
            partial = {_REJECTED[self.signal]: str(rejected), "errorMessage": self.problem}
            return msgspec.json.encode({"partialSuccess": partial})
        from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as service

        # The response for logs has the same fields.
        rest = service.ExportTracePartialSuccess(
            rejected_spans=rejected, error_message=self.problem
        )
        return service.ExportTraceServiceResponse(partial_success=rest).SerializeToString()


Receive = Callable[[ExportRequest], None]
"""Parses a request and hands it on. Raises `HttpError` if the request is refused."""


def parse(export: ExportRequest, source: str) -> None:
    """Fill the export's batch. A log line outside any span is of no use, but no fault either."""
    whole = [Chunk("protobuf", export.body, source=source)]
    for chunk in whole if export.is_protobuf else filter(None, Framer(source, [export.body])):
        for batch in parse_chunk(chunk):
            export.batch.spans += batch.spans
            export.accepted += len(batch.spans)
            export.batch.skipped += [
                skipped for skipped in batch.skipped if not skipped.reason.startswith(_NO_FAULTS)
            ]
