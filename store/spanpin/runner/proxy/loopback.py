"""A small JSON server for one agent process to talk to."""

import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from spanpin.http_server import LoopbackServer, Reply, Request

MAX_BODY = 64 * 2**20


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

    def reply_to(request: Request) -> Reply:
        try:
            content = request.read_body(MAX_BODY)
            if not request.path.startswith(f"{prefix}/"):
                return refusal("no such address", 404)
            body = msgspec.json.decode(content, type=dict[str, Any])
            with lock:
                return handle(request.path.removeprefix(prefix).partition("?")[0], body)
        except (ValueError, msgspec.DecodeError) as error:
            return refusal(f"cannot read the request: {error}")

    with LoopbackServer(reply_to) as server:
        yield server.url + prefix
