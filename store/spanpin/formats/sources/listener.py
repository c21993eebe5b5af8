"""Receive OTLP/HTTP on loopback: protobuf or JSON, plain or compressed."""

import threading
from collections.abc import Callable
from http import HTTPStatus
from typing import Self

from spanpin.errors import SpanpinError
from spanpin.formats.chunks import Chunk, fault
from spanpin.formats.framing.framer import Framer
from spanpin.formats.limits import REQUEST_BYTES
from spanpin.http_server import JSON, HttpError, LoopbackServer, Reply, Request

_PROTOBUF = "application/x-protobuf"
_TEXT = "text/plain; charset=utf-8"
_TRACE_PATHS = ("", "/v1/traces")
_IGNORED_PATHS = ("/v1/logs", "/v1/metrics")


class Listener:
    """Binds when made, and serves in a thread inside a `with` block.

    `on_chunk` is called by one thread at a time, and the sender has its answer only afterwards:
    once an exporter has flushed, its spans have arrived.
    """

    def __init__(self, port: int, on_chunk: Callable[[Chunk], None]) -> None:
        try:
            self._server = LoopbackServer(self._handle, port)
        except (OSError, OverflowError) as error:
            reason = getattr(error, "strerror", error)
            raise SpanpinError(f"cannot listen on port {port}: {reason}; choose another") from None
        self._on_chunk = on_chunk
        self._delivering = threading.Lock()
        self._stopped = False
        self.port = self._server.port
        self.url = self._server.url
        """The value for OTEL_EXPORTER_OTLP_ENDPOINT. Traces go to `/v1/traces` below it."""

    def __enter__(self) -> Self:
        self._server.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        with self._delivering:
            self._stopped = True
        self._server.__exit__()

    def _handle(self, request: Request) -> Reply:
        if request.command != "POST":
            return Reply(b"send spans by POST", HTTPStatus.METHOD_NOT_ALLOWED, content_type=_TEXT)
        try:
            if not self._deliver(self._chunks_in(request)):
                raise HttpError(HTTPStatus.SERVICE_UNAVAILABLE, "the listener has stopped")
        except HttpError as error:
            self._deliver([fault(f"refused a request: {error}", source=self.url)])
            return Reply(str(error).encode(), error.status, content_type=_TEXT)
        if request.headers.get_content_type() == JSON:
            return Reply(b"{}")
        return Reply(b"", content_type=_PROTOBUF)

    def _chunks_in(self, request: Request) -> list[Chunk]:
        path = request.path.partition("?")[0].rstrip("/")
        if "Origin" in request.headers:
            raise HttpError(HTTPStatus.FORBIDDEN, "web pages may not send spans")
        body = request.read_body(REQUEST_BYTES)
        if path not in _TRACE_PATHS + _IGNORED_PATHS:
            raise HttpError(HTTPStatus.NOT_FOUND, "send spans to /v1/traces")
        if path in _IGNORED_PATHS or body.strip() in (b"", b"{}"):
            return []
        chunks = list(filter(None, Framer(self.url, [body])))
        if chunks and not any(chunk.data for chunk in chunks):
            raise HttpError(HTTPStatus.BAD_REQUEST, chunks[0].note)
        return chunks

    def _deliver(self, chunks: list[Chunk]) -> bool:
        """Hand the chunks on, unless the listener has stopped."""
        with self._delivering:
            if self._stopped:
                return False
            for chunk in chunks:
                self._on_chunk(chunk)
            return True
