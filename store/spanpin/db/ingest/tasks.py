"""What a worker does: read its share of the sources, and answer calls."""

from collections.abc import Iterable, Iterator

from msgspec import structs

from spanpin.config.traces import TraceSettings
from spanpin.db.ingest.assembly import Assembler
from spanpin.db.recorded import Recorded
from spanpin.db.rows import RowBatch, RowMaker
from spanpin.formats.chunks import Chunk
from spanpin.formats.limits import MB
from spanpin.formats.reading import parse_chunk, read_part
from spanpin.formats.receiving.request import ExportRequest, parse
from spanpin.formats.sources.parts import Part
from spanpin.spans import Skipped

_LOOK_EVERY_BYTES = MB // 5  # of input; then the runs that are due are built
_SEND_EVERY_BYTES = 8 * MB
_SEND_EVERY_SPANS = 1500
_LEAST_SPAN_BYTES = 200  # a compressed chunk holds more than its size says


def read_parts(
    parts: list[Part], trace_settings: TraceSettings, *, follow: bool
) -> Iterator[RowBatch]:
    maker = RowMaker(trace_settings)
    assembler = Assembler(maker)
    skipped: list[Skipped] = []
    position = looked_at = sent_at = on_disk = 0

    def take(*, caught_up: bool = False) -> RowBatch:
        nonlocal skipped, sent_at, on_disk
        rows = maker.take()
        rows.skipped += skipped
        rows.bytes_read, rows.caught_up = on_disk, caught_up
        skipped, sent_at, on_disk = [], position, 0
        return rows

    is_idle = False
    for chunk in _chunks_of(parts, follow):
        if chunk is None:
            if not is_idle:
                assembler.pass_on_all()
                yield take(caught_up=follow)
        else:
            on_disk += chunk.size
            position += len(chunk.data)
            for batch in parse_chunk(chunk):
                skipped += batch.skipped
                position += len(batch.spans) * _LEAST_SPAN_BYTES
                assembler.add(batch.spans, position)
                if position - looked_at >= _LOOK_EVERY_BYTES:
                    assembler.pass_on_due(looked_at, position)
                    looked_at = position
                    # The first runs are sent at once, so that the list can appear.
                    is_full = maker.span_count >= _SEND_EVERY_SPANS
                    if not sent_at or is_full or position - sent_at >= _SEND_EVERY_BYTES:
                        yield take()
        is_idle = chunk is None
    assembler.pass_on_all()
    yield take(caught_up=True)


def _chunks_of(parts: list[Part], follow: bool) -> Iterable[Chunk | None]:
    """None among them means that no input is waiting."""
    if follow:
        from spanpin.formats.sources.following import follow_chunks

        return follow_chunks([part.source for part in parts])
    return (chunk for part in parts for chunk in read_part(part))


def rebuild(recorded: Recorded, trace_ids: list[str], trace_settings: TraceSettings) -> RowBatch:
    maker = RowMaker(trace_settings)
    maker.add(spans for spans, _ in recorded.traces(trace_ids))
    return maker.take()


def receive(export: ExportRequest, source: str, trace_settings: TraceSettings) -> RowBatch:
    """The rows of a request to the listener. Only `refused` concerns the sender."""
    parse(export, source)
    maker = RowMaker(trace_settings)
    assembler = Assembler(maker)
    assembler.add(export.batch.spans, position=0)
    assembler.pass_on_all()
    return structs.replace(maker.take(), accepted=export.accepted, refused=export.batch.skipped)
