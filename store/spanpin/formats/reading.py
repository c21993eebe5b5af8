"""Read files, folders and pipes into spans.

Reading has two steps, so that processes can share the second: `read_chunks` only cuts a source
into pieces, and `parse_chunk` turns any one piece into spans. Neither raises on bad input.
"""

from collections.abc import Iterable, Iterator, Sequence
from math import isqrt

from spanpin.formats.chunks import Batch, Chunk
from spanpin.formats.containers.chat_log import Unnamed
from spanpin.formats.containers.recognising import ConversationLine, Found, LineReader
from spanpin.formats.containers.records import HAS_CHILDREN, SpanOrSkip, skip_reason
from spanpin.formats.foreign import EMPTY, FOREIGN, LOGS, METRICS, PLAIN_LOGS
from spanpin.formats.framing.csv_tables import read_csv
from spanpin.formats.framing.framer import Framer
from spanpin.formats.framing.json_records import NOT_JSON, RecordsByLine, read_json
from spanpin.formats.framing.parquet_tables import read_parquet
from spanpin.formats.repeats import Repeats
from spanpin.formats.sources.files import find_sources, read_blocks
from spanpin.formats.sources.parts import Part, lines_before
from spanpin.spans import Skipped, Span

__all__ = ["Batch", "Chunk", "find_sources", "parse_chunk", "read_chunks", "read_spans"]

_BATCH_SPANS = 4000
_REASONS_PER_CHUNK = 20
_LINES_NAMED = 5
_FEW_ROOTS = 3


def read_spans(paths: Sequence[str]) -> Batch:
    """Read all paths into one batch. Records of the same span are not merged."""
    everything = Batch()
    for source in find_sources(paths):
        for chunk in read_chunks(source):
            for batch in parse_chunk(chunk):
                everything.spans += batch.spans
                everything.skipped += batch.skipped
    return everything


def read_chunks(source: str) -> Iterator[Chunk]:
    """Cut a source into chunks: a regular file the same way every time, a pipe as data arrives."""
    return filter(None, read_part(Part(source)))


def read_part(part: Part) -> Iterator[Chunk | None]:
    """The chunks of one worker's part of a source, and None whenever a pipe pauses."""
    chunks = Framer(part.source, read_blocks(part.source, part.start, part.end))
    for number, chunk in enumerate(chunks):
        # Turns grow longer, so that few runs are divided and yet the workers end together.
        if isqrt(4 * number) % part.turns == part.turn:
            if chunk:
                chunk.part_start = part.start
            yield chunk


def parse_chunk(chunk: Chunk) -> Iterator[Batch]:
    """The spans of a chunk, in batches. The last batch lists what was skipped."""
    spans: list[Span] = []
    faults: dict[str, list[int]] = {}
    any_children = False
    repeats = Repeats(chunk)
    for line, records in _with_conversations(chunk):
        for found in records:
            if isinstance(found, str):
                if isinstance(found, Unnamed):
                    repeats.count(str(found), line)
                    continue
                if found not in faults and len(faults) >= _REASONS_PER_CHUNK:
                    found = "a record that cannot be read"
                faults.setdefault(found, []).append(line)
                continue
            if repeats.own_ids:
                found.trace_id = repeats.own_ids.get(found.trace_id, found.trace_id)
            if found.is_log_bundle:
                found.name = chunk.source.encode(errors="replace").decode()
            any_children = any_children or bool(found.parent_id)
            # A run that lies in two batches may have to be built again.
            if len(spans) >= _BATCH_SPANS and found.trace_id != spans[-1].trace_id:
                yield Batch(spans)
                spans = []
            spans.append(found)
    # A span or two at the end of a chunk may have their children in the next.
    if any_children or (not chunk.whole_file and len(faults.get(HAS_CHILDREN, ())) < _FEW_ROOTS):
        faults.pop(HAS_CHILDREN, None)
    if not spans and chunk.whole_file:
        faults = _as_whole_file(chunk, faults)
    else:
        faults.pop(PLAIN_LOGS, None)
    if spans or faults:
        yield Batch(spans, [_skipped(chunk, *fault) for fault in faults.items()])


def _with_conversations(chunk: Chunk) -> Iterator[tuple[int, Iterable[SpanOrSkip]]]:
    """What each record holds. The lines of a conversation give their spans after the last."""
    readers: dict[object, tuple[int, LineReader]] = {}

    def spans_in(line: int, records: Iterable[Found]) -> Iterator[SpanOrSkip]:
        for found in records:
            if not isinstance(found, ConversationLine):
                yield found
                continue
            if found.reader not in readers:
                readers[found.reader] = line, found.reader(chunk.source if chunk.growing else "")
            try:
                readers[found.reader][1].add(found.record)
            except Exception as error:
                yield skip_reason(error)

    for line, records in _records(chunk):
        yield line, spans_in(line, records)
    for line, reader in readers.values():
        try:
            yield line, list(reader.spans())
        except Exception as error:
            yield line, [skip_reason(error)]


def _records(chunk: Chunk) -> RecordsByLine:
    if chunk.syntax == "json":
        yield from read_json(chunk)
    elif chunk.syntax == "protobuf":
        from spanpin.formats.containers import otlp_protobuf

        yield 0, otlp_protobuf.read(chunk.data)
    elif chunk.syntax == "csv":
        yield from read_csv(chunk)
    elif chunk.syntax == "parquet":
        yield from read_parquet(chunk)
    else:
        yield chunk.line, [chunk.note]


def _as_whole_file(chunk: Chunk, faults: dict[str, list[int]]) -> dict[str, list[int]]:
    """A file without spans gets one reason, not one for each of its lines."""
    if not faults:
        return {EMPTY: [0]} if chunk.data.strip() else {}
    if faults.keys() & {FOREIGN, NOT_JSON} and not faults.keys() & {LOGS, METRICS}:
        return {FOREIGN: [0]}
    return faults


def _skipped(chunk: Chunk, reason: str, lines: list[int]) -> Skipped:
    """One report for all records that were skipped for the same reason."""
    source = chunk.source
    if chunk.part_start:
        lines = [line + lines_before(source, chunk.part_start) if line else 0 for line in lines]
    if len(lines) == 1:
        return Skipped(source, lines[0], reason)
    first, *others = dict.fromkeys(lines)
    summary = f"{len(lines):,} times"
    if others:
        noun = "line" if len(others) == 1 else "lines"
        summary += f", also {noun} " + ", ".join(map(str, others[:_LINES_NAMED]))
    if len(others) > _LINES_NAMED:
        summary += ", …"
    return Skipped(source, first, f"{reason} ({summary})", len(lines))
