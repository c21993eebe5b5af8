"""The HTTP server on loopback that the OTLP listener and the model proxy both use."""

import re
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any, Self

import msgspec

HOST = "127.0.0.1"
JSON = "application/json"

_CHUNK_HEADER = re.compile(rb"([0-9a-fA-F]{1,16})(;.*)?\s*")
_MAX_LINE = 1024


class HttpError(ValueError):
    """A request is refused with this status."""

    def __init__(self, status: HTTPStatus, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class Reply(msgspec.Struct):
    body: bytes
    status: int = 200
    headers: dict[str, str] = {}
    content_type: str = JSON


def json_reply(value: object, status: int = 200) -> Reply:
    return Reply(msgspec.json.encode(value), status)


class Request(BaseHTTPRequestHandler):
    """What a handler is given. It must read the body, or answer with an error status."""

    server: "LoopbackServer"
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 300

    def read_body(self, limit: int) -> bytes:
        if self.headers.get("Transfer-Encoding", "").lower() == "chunked":
            return self._read_chunks(limit)
        length = self.headers.get("Content-Length", "0").strip()
        if not re.fullmatch(r"[0-9]{1,18}", length):
            raise HttpError(HTTPStatus.BAD_REQUEST, "its Content-Length must be a number")
        _check_size(int(length), limit)
        return self._read_exactly(int(length))

    def _read_chunks(self, limit: int) -> bytes:
        body = bytearray()
        while header := _CHUNK_HEADER.fullmatch(self.rfile.readline(_MAX_LINE)):
            size = int(header[1], 16)
            if size == 0:
                while self.rfile.readline(_MAX_LINE).strip():  # trailers
                    pass
                return bytes(body)
            _check_size(len(body) + size, limit)
            body += self._read_exactly(size)
            self.rfile.readline(2)
        raise HttpError(HTTPStatus.BAD_REQUEST, "its chunked body is malformed")

    def _read_exactly(self, size: int) -> bytes:
        data = self.rfile.read(size)
        if len(data) < size:
            raise HttpError(HTTPStatus.BAD_REQUEST, "its body is cut off")
        return data

    def do_POST(self) -> None:
        reply = self.server.handle(self)
        self.send_response(reply.status)
        self.send_header("Content-Type", reply.content_type)
        self.send_header("Content-Length", str(len(reply.body)))
        for name, value in reply.headers.items():
            self.send_header(name, value)
        if reply.status >= HTTPStatus.BAD_REQUEST:  # its body may still be unread
            self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(reply.body)

    do_GET = do_DELETE = do_POST  # noqa: N815

    def log_message(self, format: str, *args: Any) -> None:
        """Log nothing: the terminal belongs to the explorer or the report."""


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        reason = f"a request is larger than the limit of {limit >> 20} MB"
        raise HttpError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, reason)


class LoopbackServer(ThreadingTCPServer):
    """Binds when made, and serves in threads inside a `with` block. Port 0 picks a free one.

    It is not an `HTTPServer`, which would ask DNS for this machine's name.
    """

    allow_reuse_address = True
    daemon_threads = True
    block_on_close = False
    request_queue_size = 128

    def __init__(self, handle: Callable[[Request], Reply], port: int = 0) -> None:
        super().__init__((HOST, port), Request)
        self.handle = handle
        self.port = self.server_address[1]
        self.url = f"http://{HOST}:{self.port}"
        self._serving = True
        self._thread = threading.Thread(target=self._serve, name="http server", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._serving = False
        with suppress(OSError):  # a client has woken the thread already
            socket.create_connection((HOST, self.port)).close()
        self._thread.join()

    def _serve(self) -> None:
        """Sleep until someone connects, where `serve_forever` would poll."""
        while self._serving:
            self.handle_request()
        self.server_close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """The client sees its connection close. A traceback would land on the explorer's screen."""
