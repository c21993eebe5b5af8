import gzip
from http.client import HTTPConnection

import pytest
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

from spanpin.errors import SpanpinError
from spanpin.formats.sources.listener import Listener
from tests.support.exports import line, numbers_of, protobuf, spans_in


@pytest.fixture
def received():
    return []


@pytest.fixture
def listener(received):
    with Listener(0, received.append) as listening:
        yield listening


def post(listener, body, path="/v1/traces", headers=None):
    connection = HTTPConnection("127.0.0.1", listener.port, timeout=10)
    connection.request("POST", path, body, headers or {})
    with connection.getresponse() as response:
        return response.status, response.read()


@pytest.mark.parametrize(
    "compression", [Compression.NoCompression, Compression.Gzip, Compression.Deflate]
)
def test_the_real_exporter_is_heard_before_it_returns(listener, received, compression):
    provider = TracerProvider()
    exporter = OTLPSpanExporter(f"{listener.url}/v1/traces", compression=compression)
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    for name in ("one", "two"):
        provider.get_tracer("test").start_span(name).end()
    assert [span.name for span in spans_in(received)] == ["one", "two"]


def test_json_in_a_chunked_and_compressed_body(listener, received):
    body = gzip.compress(line(1, 2))
    headers = {"Content-Type": "application/json", "Content-Encoding": "gzip"}
    assert post(listener, iter([body[:9], body[9:]]), headers=headers) == (200, b"{}")
    assert numbers_of(spans_in(received)) == [1, 2]


@pytest.mark.parametrize("path", ["/v1/logs", "/v1/metrics"])
def test_other_signals_are_acknowledged(listener, received, path):
    assert (post(listener, protobuf(1), path), received) == ((200, b""), [])


@pytest.mark.parametrize(
    ("body", "path", "headers", "status"),
    [
        (None, "/v1/traces", {"Content-Length": str(10**10)}, 413),
        (None, "/v1/traces", {"Content-Length": "-1"}, 400),
        (None, "/v1/traces", {"Origin": "null"}, 403),
        (b"\x1f\x8b not gzip", "/v1/traces", {}, 400),
        (line(1), "/elsewhere", {}, 404),
    ],
)
def test_a_refusal_is_told_to_both_sides(listener, received, body, path, headers, status):
    assert post(listener, body, path, headers)[0] == status
    assert [chunk.syntax for chunk in received] == ["fault"]


def test_a_port_in_use_gives_a_clear_error_and_is_free_afterwards():
    with Listener(0, print) as first, pytest.raises(SpanpinError, match=f"port {first.port}"):
        Listener(first.port, print)
    with Listener(first.port, print) as second:
        assert second.port == first.port
