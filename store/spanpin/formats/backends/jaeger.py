"""Jaeger's query API, the one that its UI uses. It always answers with whole traces."""

from collections.abc import Mapping

import msgspec

from spanpin.errors import SpanpinError
from spanpin.formats.backends.query import Fetched, Search, Server
from spanpin.formats.containers.times import MICROSECOND
from spanpin.text import one_line


class _SpanStart(msgspec.Struct, rename="camel"):
    start_time: int = 0


class _Trace(msgspec.Struct):
    spans: list[_SpanStart]


class _Answer(msgspec.Struct):
    data: list[msgspec.Raw] | None
    errors: list[msgspec.Raw] | None = None


def fetch_trace(server: Server, trace_id: str) -> Fetched:
    return _export(_traces(server, f"/api/traces/{trace_id}", {}))


def search(server: Server, wanted: Search) -> Fetched:
    parameters: dict[str, str | int] = {
        "service": wanted.service,
        "start": wanted.start_ns // MICROSECOND,
        "end": wanted.end_ns // MICROSECOND,
        "limit": wanted.limit + 1,  # one more shows whether the cap was hit
    }
    traces = _traces(server, "/api/traces", parameters)
    return _export(traces[: wanted.limit], capped=len(traces) > wanted.limit)


def _traces(server: Server, path: str, parameters: Mapping[str, str | int]) -> list[msgspec.Raw]:
    """The traces that a request gives, newest first."""
    try:
        answer = msgspec.json.decode(server.get(path, parameters), type=_Answer)
        traces = sorted(answer.data or (), key=_last_start, reverse=True)
    except (msgspec.DecodeError, RecursionError):
        raise SpanpinError("that is not Jaeger's query API; give the address of its UI") from None
    if answer.errors:
        raise SpanpinError(f"Jaeger reports {one_line(bytes(answer.errors[0]).decode())}")
    return traces


def _last_start(trace: msgspec.Raw) -> int:
    spans = msgspec.json.decode(trace, type=_Trace).spans
    return max((span.start_time for span in spans), default=0)


def _export(traces: list[msgspec.Raw], capped: bool = False) -> Fetched:
    return Fetched(msgspec.json.Encoder().encode_lines(traces), len(traces), capped)
