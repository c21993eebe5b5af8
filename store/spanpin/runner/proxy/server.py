"""The HTTP side of the proxy, which one agent process talks to."""

import asyncio
import re
import secrets
from collections.abc import AsyncIterator
from concurrent.futures import CancelledError
from contextlib import asynccontextmanager
from http import HTTPStatus
from typing import Self

import msgspec

from spanpin.config.runner import Provider
from spanpin.http_server import LoopbackServer, Reply, Request, json_reply
from spanpin.runner.errors import AttemptError, ModelError, ProxyError
from spanpin.runner.proxy.apis import api_at
from spanpin.runner.proxy.endpoint import RequestOptions
from spanpin.runner.proxy.providers import PLACEHOLDER_KEY
from spanpin.runner.proxy.recorded_tools import ToolRequest
from spanpin.runner.proxy.session import ProxySession
from spanpin.runs.failed_results import reported_error
from spanpin.values import Json

MAX_REQUEST_BYTES = 64 * 2**20
TOOLS_PATH = "/tools"

_HARMLESS_PATH = re.compile(
    r"/(?P<provider>openai|anthropic)(?:/v1)*(?P<path>/(?:embeddings|moderations|conversations"
    r"|models(?:/\w[\w.:-]*)?|messages/count_tokens|responses/input_tokens))/?"
)
"""Endpoints that call no tool, and so are passed on as they are."""
_CONNECTION_HEADERS = {
    "host", "connection", "keep-alive", "content-length", "transfer-encoding", "expect",
    "accept", "accept-encoding", "idempotency-key",
}  # fmt: skip


class ProxyServer:
    """Serves inside a `with` block, on behalf of one attempt at a time."""

    def __init__(self) -> None:
        self._server = LoopbackServer(self._handle)
        self._prefix = f"/{secrets.token_hex(16)}"  # keeps other users of the host out
        self.url = self._server.url + self._prefix
        self._registered: set[str] = set()
        self._current: tuple[ProxySession, asyncio.AbstractEventLoop] | None = None
        self._running: set[asyncio.Task[Reply]] = set()

    def __enter__(self) -> Self:
        self._server.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.__exit__()

    @asynccontextmanager
    async def serving(self, session: ProxySession) -> AsyncIterator[None]:
        """Hand requests to this session. Those still under way at the end are cancelled."""
        session.policy.registered = self._registered
        self._current = session, asyncio.get_running_loop()
        try:
            yield
        finally:
            self._current = None
            for task in self._running:
                task.cancel()
            await asyncio.gather(*self._running, return_exceptions=True)

    def _handle(self, request: Request) -> Reply:
        """Runs in the connection's thread, and waits for the session's event loop."""
        path, _, query = request.path.partition("?")
        if not path.startswith(f"{self._prefix}/"):
            return refusal("no such address", HTTPStatus.NOT_FOUND)
        path = path.removeprefix(self._prefix)
        try:
            body = request.read_body(MAX_REQUEST_BYTES)
            if path == TOOLS_PATH and (name := _decode(body).get("register")):
                self._registered.add(msgspec.convert(name, str))
                return json_reply({})
        except ValueError as error:
            return refusal(f"cannot read the request: {error}")
        if not (current := self._current):
            return refusal("no attempt is running")
        session, loop = current
        options = RequestOptions(_forwarded_headers(request), query, request.command)
        try:
            job = self._reply(session, path, body, options)
            return asyncio.run_coroutine_threadsafe(job, loop).result()
        except CancelledError:
            return refusal("the attempt has ended")

    async def _reply(
        self, session: ProxySession, path: str, body: bytes, options: RequestOptions
    ) -> Reply:
        if not self._current or self._current[0] is not session:
            return refusal("the attempt has ended")
        task = asyncio.create_task(self._reply_or_refuse(session, path, body, options))
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        return await task

    async def _reply_or_refuse(
        self, session: ProxySession, path: str, body: bytes, options: RequestOptions
    ) -> Reply:
        log = session.log
        try:
            if path == TOOLS_PATH:
                return _serve_tool(session, msgspec.convert(_decode(body), ToolRequest))
            if log.refusal:
                return refusal(str(log.refusal))
            if harmless := _HARMLESS_PATH.fullmatch(path):
                provider = msgspec.convert(harmless["provider"], Provider)
                return await session.model.relay(provider, harmless["path"], body, options)
            if options.method == "POST" and (api := api_at(path)) and "/threads/" not in path:
                return await session.reply(api, _decode(body), options)
            if options.method != "POST":  # clients probe for health and features, and carry on
                return refusal(f"the proxy does not serve {path}", HTTPStatus.NOT_FOUND)
            raise ProxyError(f"the proxy does not forward {path}, which could run a tool")
        except ModelError as error:
            reply = error.reply or refusal(str(error), HTTPStatus.BAD_GATEWAY)
            reply.headers.setdefault("x-should-retry", "false")  # spanpin has retried already
            return reply
        except AttemptError as error:
            log.refusal = log.refusal or error
        except (ValueError, TypeError, AttributeError, KeyError, RecursionError) as error:
            # The request is the agent's own JSON, of which only the outline has been validated.
            log.refusal = ProxyError(f"the proxy cannot read the agent's request: {error}")
        return refusal(str(log.refusal))


def refusal(message: str, status: int = HTTPStatus.BAD_REQUEST, *, retry: bool = False) -> Reply:
    """An error that the OpenAI and Anthropic clients both understand."""
    error = {"type": "error", "error": {"type": "api_error", "message": f"spanpin: {message}"}}
    headers = {"x-should-retry": str(retry).lower(), "retry-after-ms": "1"}
    return Reply(msgspec.json.encode(error), status, headers)


def _decode(body: bytes) -> Json:
    return msgspec.json.decode(body, type=Json)


def _forwarded_headers(request: Request) -> dict[str, str]:
    return {
        name.lower(): value
        for name, value in request.headers.items()
        if name.lower() not in _CONNECTION_HEADERS and PLACEHOLDER_KEY not in value
    }


def _serve_tool(session: ProxySession, request: ToolRequest) -> Reply:
    """`error` is for a tool that threw. One that returned its failure returns it again."""
    step = session.serve(request)
    thrown = "" if reported_error(step.result, request.name) else step.error
    return json_reply({"result": step.result, "error": thrown})
