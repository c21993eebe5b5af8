"""OTLP/JSON in any spelling and any state, span by span."""

from collections.abc import Iterator

from spanpin.formats.containers.span_dump import attributes_of, read_span
from spanpin.formats.framing.json_dividing import SCOPES
from spanpin.formats.normalising import WRONG_SHAPE, Found, Record, each, first, wrong_shape


def read(request: Record) -> Iterator[Found]:
    for group in first(request, "resourceSpans", "resource_spans", "batches") or ():
        try:
            yield from read_group(group)
        except WRONG_SHAPE as error:
            yield wrong_shape(error)


def read_group(group: Record) -> Iterator[Found]:
    try:
        resource = attributes_of((group.get("resource") or {}).get("attributes"))
    except WRONG_SHAPE:
        resource = {}
        yield "a resource cannot be read; its spans were loaded without it"
    for key in SCOPES:
        for scope in group.get(key) or ():
            try:
                yield from each(read_span, scope.get("spans") or (), resource)
            except WRONG_SHAPE as error:
                yield wrong_shape(error)
