"""Receive OTLP/HTTP on loopback: protobuf or JSON, plain or compressed."""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from typing import Any, Self

from spanpin.errors import SpanpinError
from spanpin.formats.chunks import Chunk, fault
from spanpin.formats.framing.framer import Framer
from spanpin.formats.limits import REQUEST_BYTES
from spanpin.http_bodies import Refused, read_body

_HOST = "127.0.0.1"
_JSON = "application/json"
_PROTOBUF = "application/x-protobuf"
_TRACES = ("", "/v1/traces")
_OTHER_SIGNALS = ("/v1/logs", "/v1/metrics")


class Listener:
    """Binds when made, and serves in a thread inside a `with` block.

    `on_chunk` is called by one thread at a time, and the sender has its answer only afterwards:
    once an exporter has flushed, its spans have arrived.
    """

    def __init__(self, port: int, on_chunk: Callable[[Chunk], None]) -> None:
        try:
            self._server = _Server(port, on_chunk)
        except (OSError, OverflowError) as error:
            reason = getattr(error, "strerror", error)
            raise SpanpinError(f"cannot listen on port {port}: {reason}; choose another") from None
        self._thread = threading.Thread(target=self._server.serve, name="listener", daemon=True)
        self.port = self._server.server_address[1]
        self.url = self._server.url
        """The value for OTEL_EXPORTER_OTLP_ENDPOINT. Traces go to `/v1/traces` below it."""

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.stop()
        self._thread.join()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128
    block_on_close = False

    def __init__(self, port: int, on_chunk: Callable[[Chunk], None]) -> None:
        super().__init__((_HOST, port), _Handler)
        self.url = f"http://{_HOST}:{self.server_address[1]}"
        self._on_chunk = on_chunk
        self._delivering = threading.Lock()
        self._open = True

    def server_bind(self) -> None:
        TCPServer.server_bind(self)  # HTTPServer would also ask DNS for this machine's name

    def serve(self) -> None:
        """Unlike `serve_forever`, this sleeps until a sender or `stop` connects."""
        while self._open:
            self.handle_request()
        self.server_close()

    def stop(self) -> None:
        with self._delivering:
            self._open = False
        with suppress(OSError):  # a sender has woken it already
            socket.create_connection((_HOST, self.server_address[1])).close()

    def deliver(self, chunks: list[Chunk]) -> bool:
        with self._delivering:
            for chunk in chunks if self._open else ():
                self._on_chunk(chunk)
            return self._open

    def handle_error(self, request: Any, client_address: Any) -> None:
        """The sender sees its connection close. A traceback would land on the explorer's screen."""


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 300

    def do_POST(self) -> None:
        try:
            self._receive()
        except Refused as refusal:
            self.server.deliver([fault(f"refused a request: {refusal}", source=self.server.url)])
            self.close_connection = True
            self._answer(refusal.status, "text/plain; charset=utf-8", str(refusal).encode())

    def _receive(self) -> None:
        path = self.path.partition("?")[0].rstrip("/")
        if "Origin" in self.headers:
            raise Refused(HTTPStatus.FORBIDDEN, "web pages may not send spans")
        body = read_body(self, REQUEST_BYTES)
        if path not in _TRACES + _OTHER_SIGNALS:
            raise Refused(HTTPStatus.NOT_FOUND, "send spans to /v1/traces")
        chunks = []
        if path in _TRACES and body.strip() not in (b"", b"{}"):
            chunks = list(filter(None, Framer(self.server.url, [body])))
        if chunks and not any(chunk.data for chunk in chunks):
            raise Refused(HTTPStatus.BAD_REQUEST, chunks[0].note)
        if not self.server.deliver(chunks):
            raise Refused(HTTPStatus.SERVICE_UNAVAILABLE, "the listener has stopped")
        if self.headers.get_content_type() == _JSON:
            self._answer(HTTPStatus.OK, _JSON, b"{}")
        else:
            self._answer(HTTPStatus.OK, _PROTOBUF, b"")

    def _answer(self, status: HTTPStatus, content_type: str, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        if self.close_connection:
            self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """The terminal belongs to the explorer."""
