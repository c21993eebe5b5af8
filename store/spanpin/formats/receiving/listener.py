"""Receive OTLP on loopback. A port takes both HTTP and gRPC, so one address suits any exporter."""

import socket
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from http import HTTPStatus
from typing import TYPE_CHECKING, Any, Self

from spanpin.errors import SpanpinError
from spanpin.formats.chunks import Batch
from spanpin.formats.receiving import otlp_http
from spanpin.formats.receiving.request import ExportRequest, parse
from spanpin.http_server import HttpError, LoopbackServer, Reply, Request
from spanpin.spans import Skipped

if TYPE_CHECKING:
    from spanpin.formats.receiving.otlp_grpc import GrpcServer

GRPC_PORT = 4317
HTTP_PORT = 4318

_HTTP2_START = b"PRI"
_TLS_START = b"\x16\x03"
_NO_TLS = "a sender uses TLS; its endpoint must begin with http://"


class Listener:
    """Serves in threads inside a `with` block. Port 0 picks a free one.

    `on_export` is called by one thread at a time, and the sender has its answer only afterwards:
    once an exporter has flushed, its spans have arrived. If it raises `SpanpinError`, the sender
    is told to try again. A refused request reaches it too, as a skip. `parse` reads a request
    before that, and may raise `SpanpinError` too.
    """

    def __init__(
        self,
        port: int,
        on_export: Callable[[ExportRequest], None],
        parse: Callable[[ExportRequest, str], None] = parse,
    ) -> None:
        self._on_export, self._parse = on_export, parse
        self._lock = threading.Lock()
        self._stopped = self._has_seen_tls = False
        self._grpc: GrpcServer | None = None
        self._serving = ExitStack()
        self._servers = [self._bind(port)]
        self.port = self._servers[0].port
        self.url = self._servers[0].url
        """The value for OTEL_EXPORTER_OTLP_ENDPOINT."""
        self.notice = ""
        if port == HTTP_PORT:  # then exporters of both kinds arrive with their default address
            try:
                self._servers.append(self._bind(GRPC_PORT))
            except SpanpinError:
                self.notice = f"port {GRPC_PORT} is taken, so point gRPC exporters at {self.url}"

    def _bind(self, port: int) -> LoopbackServer:
        try:
            return _Server(self._handle, port, self._divert)
        except (OSError, OverflowError) as error:
            reason = getattr(error, "strerror", error)
            raise SpanpinError(f"cannot listen on port {port}: {reason}; choose another") from None

    def __enter__(self) -> Self:
        for server in self._servers:
            self._serving.enter_context(server)
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._stopped = True
        self._serving.close()
        if self._grpc:
            self._grpc.stop()

    def _divert(self, connection: socket.socket) -> bool:
        """Serve a connection that does not speak HTTP/1. False if it does."""
        head = connection.recv(len(_HTTP2_START), socket.MSG_PEEK | socket.MSG_WAITALL)
        if head.startswith(_TLS_START):
            if not self._has_seen_tls:  # it will try again and again
                self._has_seen_tls = True
                self._report(_NO_TLS)
            return True
        if head != _HTTP2_START:
            return False
        from spanpin.formats.receiving.otlp_grpc import GrpcServer

        with self._lock:
            if self._stopped:
                return True
            self._grpc = self._grpc or GrpcServer(self._receive)
        self._grpc.relay(connection)
        return True

    def _handle(self, request: Request) -> Reply:
        if request.command != "POST":
            error = HttpError(HTTPStatus.METHOD_NOT_ALLOWED, "send spans by POST")
            return otlp_http.refusal(request, error)
        try:
            return otlp_http.handle(request, self._receive)
        except _AlreadyReportedError as error:
            return otlp_http.refusal(request, error)
        except HttpError as error:
            self._report(f"refused a request: {error}")
            return otlp_http.refusal(request, error)

    def _receive(self, export: ExportRequest) -> None:
        if export.signal == "metrics":
            return
        try:
            self._parse(export, self.url)
            if export.batch.spans or export.batch.skipped:
                self._deliver(export)
        except SpanpinError as error:
            raise _AlreadyReportedError(HTTPStatus.SERVICE_UNAVAILABLE, str(error)) from None
        if export.is_refused:
            raise _AlreadyReportedError(HTTPStatus.BAD_REQUEST, export.problem)

    def _report(self, reason: str) -> None:
        with suppress(SpanpinError):
            self._deliver(
                ExportRequest("traces", b"", False, Batch([], [Skipped(self.url, 0, reason)]))
            )

    def _deliver(self, export: ExportRequest) -> None:
        with self._lock:
            if self._stopped:
                raise SpanpinError("the listener has stopped")
            self._on_export(export)


class _AlreadyReportedError(HttpError):
    """A refusal of which only the sender has yet to learn."""


class _Server(LoopbackServer):
    def __init__(
        self, handle: Callable[[Request], Reply], port: int, divert: Callable[[socket.socket], bool]
    ) -> None:
        super().__init__(handle, port)
        self._divert = divert

    def finish_request(self, request: Any, client_address: Any) -> None:
        if not self._divert(request):
            super().finish_request(request, client_address)
