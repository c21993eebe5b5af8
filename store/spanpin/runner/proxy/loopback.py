"""A small JSON server for one agent process to talk to."""

import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

import msgspec

from spanpin.http_bodies import read_body

MAX_BODY = 64 * 2**20


class Reply(msgspec.Struct):
    body: bytes
    status: int = 200
    headers: dict[str, str] = {}
    content_type: str = "application/json"


def json_reply(value: object, status: int = 200) -> Reply:
    return Reply(msgspec.json.encode(value), status)


def refusal(message: str, status: int = 400, *, retry: bool = False) -> Reply:
    """An error that the OpenAI and Anthropic clients both understand."""
    error = {"type": "error", "error": {"type": "api_error", "message": f"spanpin: {message}"}}
    headers = {"x-should-retry": str(retry).lower(), "retry-after-ms": "1"}
    return Reply(msgspec.json.encode(error), status, headers)


Handler = Callable[[str, dict[str, Any]], Reply]
"""Takes a path and a JSON body, one request at a time."""


@contextmanager
def serving(handle: Handler) -> Iterator[str]:
    """Yields the base URL. Its random path keeps the recording from other users of the host."""
    prefix = f"/{secrets.token_hex(16)}"
    lock = threading.Lock()

    class Request(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            reply = self._reply()
            with suppress(ConnectionError):  # the agent was stopped while it waited
                self.send_response(reply.status)
                self.send_header("content-type", reply.content_type)
                self.send_header("content-length", str(len(reply.body)))
                for name, value in reply.headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(reply.body)

        def _reply(self) -> Reply:
            try:
                content = read_body(self, MAX_BODY)
                if not self.path.startswith(f"{prefix}/"):
                    return refusal("no such address", 404)
                body = msgspec.json.decode(content, type=dict[str, Any])
                with lock:
                    return handle(self.path.removeprefix(prefix).partition("?")[0], body)
            except (ValueError, msgspec.DecodeError) as error:
                return refusal(f"cannot read the request: {error}")

        def log_message(self, format: str, *args: Any) -> None:
            pass

    with _Server(("127.0.0.1", 0), Request) as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}{prefix}"
        finally:
            server.shutdown()


class _Server(ThreadingTCPServer):
    """Not an HTTPServer, which would ask DNS for the name of the host."""

    daemon_threads = True
    request_queue_size = 128  # agents call tools in parallel
