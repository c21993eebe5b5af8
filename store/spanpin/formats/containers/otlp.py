"""OTLP/JSON that `otlp_json` cannot take: unusual or partly bad. It is read span by span."""

from collections.abc import Iterator

from spanpin.formats.containers.records import (
    BadRecordError,
    Record,
    SpanOrSkip,
    expect_list,
    expect_object,
    read_each,
)
from spanpin.formats.containers.span_dump import attributes_of, read_span
from spanpin.values import first_of

SCOPES = (
    "scopeSpans", "scope_spans",
    "instrumentationLibrarySpans", "instrumentation_library_spans",
)  # fmt: skip


def read(request: Record) -> Iterator[SpanOrSkip]:
    for group in expect_list(first_of(request, "resourceSpans", "resource_spans", "batches")):
        try:
            yield from read_group(expect_object(group))
        except BadRecordError as error:
            yield str(error)


def read_group(group: Record) -> Iterator[SpanOrSkip]:
    """Read one element of `resourceSpans`."""
    try:
        resource = attributes_of(expect_object(group.get("resource")).get("attributes"))
    except (BadRecordError, RecursionError):
        resource = {}
        yield "a resource cannot be read; its spans were loaded without it"
    for key in SCOPES:
        for scope in expect_list(group.get(key)):
            try:
                spans = expect_list(expect_object(scope).get("spans"))
            except BadRecordError as error:
                yield str(error)
            else:
                yield from read_each(read_span, spans, resource)
