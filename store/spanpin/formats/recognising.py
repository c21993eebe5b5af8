"""Which container a decoded record belongs to."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from spanpin.formats.containers import otlp, span_dump
from spanpin.formats.foreign import FOREIGN, LOGS, METRICS
from spanpin.formats.json_dividing import ENVELOPES
from spanpin.formats.values import WRONG_SHAPE, BadRecordError, Found, Record, wrong_shape

Reader = Callable[[Record], Iterable[Found]]

CONTAINERS: list[tuple[Reader, list[str]]] = [
    (otlp.read, ["resourceSpans", "resource_spans", "batches"]),
    (otlp.read_group, ["scopeSpans", "scope_spans"]),
    (lambda _: [LOGS], ["resourceLogs", "resource_logs"]),
    (lambda _: [METRICS], ["resourceMetrics", "resource_metrics"]),
    (span_dump.read, ["context name", "spanContext", "_spanContext", "span_context"]),
    (span_dump.read, ["span_id", "spanId", "spanID"]),
]
"""A reader, and the sets of keys that each mark a record as its own. The first match wins."""

_SIGNATURES = [(frozenset(keys.split()), read) for read, marks in CONTAINERS for keys in marks]
_MAX_ENVELOPES = 12


def reader_for(keys: Iterable[str]) -> Reader | None:
    present = frozenset(keys)
    return next((read for signature, read in _SIGNATURES if signature <= present), None)


def read_record(record: Any, depth: int = 0) -> Iterator[Found]:
    """The spans in a record, in a list of records, or in an envelope around either."""
    if depth > _MAX_ENVELOPES or not isinstance(record, list | dict):
        yield FOREIGN
    elif isinstance(record, list):
        for element in record:
            yield from read_record(element, depth + 1)
    elif read := reader_for(record):
        try:
            yield from read(record)
        except BadRecordError as error:
            yield str(error)
        except WRONG_SHAPE as error:
            yield wrong_shape(error)
    elif contents := [record[key] for key in ENVELOPES if isinstance(record.get(key), list | dict)]:
        yield from read_record(contents, depth + 1)
    elif record:
        yield FOREIGN
