"""The HTTP client for real models. It retries while an endpoint is busy."""

import asyncio
import os
import random
import time
from collections.abc import Mapping
from functools import cache
from http import HTTPStatus
from ssl import SSLContext
from typing import Protocol

import httpx2
import msgspec

from spanpin.config.runner import Provider
from spanpin.errors import SpanpinError
from spanpin.http_server import JSON, Reply
from spanpin.messages import Message
from spanpin.runner.api_keys import without_key, without_keys
from spanpin.runner.errors import ModelError, ProxyError
from spanpin.runner.proxy.apis import api_at
from spanpin.runner.proxy.apis.api import Api
from spanpin.text import one_line
from spanpin.values import Json, as_number

BACKOFF_SECONDS = (0.5, 1.0, 2.0, 4.0, 8.0)
CONNECT_SECONDS = 10
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_KEY_HEADERS = ("authorization", "x-api-key")
_ANTHROPIC_VERSION = "2023-06-01"


class RequestOptions(msgspec.Struct):
    """What a request has beside its body."""

    headers: dict[str, str] = {}
    query: str = ""
    method: str = "POST"


class Completion(msgspec.Struct):
    response: Json
    answer: Message
    waited_ms: float = 0
    """Time spent waiting out a busy endpoint, which is not the agent's doing."""


class Model(Protocol):
    """What the proxy forwards to: the real providers, or a recording."""

    async def complete(self, api: Api, request: Json, options: RequestOptions) -> Completion:
        """Raises ModelError if there is no answer. The caller sets the deadline."""

    async def relay(
        self, provider: Provider, path: str, body: bytes, options: RequestOptions
    ) -> Reply:
        """Pass on a request that can call no tool, such as one for embeddings."""


class Address:
    """Where a provider is, and the key for it. Without `key_env`, a key is optional."""

    def __init__(self, url: str, key_env: str, default_key_env: str) -> None:
        self.base = _base_url(url)
        self.place = f"{self.base.scheme}://{self.base.netloc.decode()}"
        """The address without the parts that can hold credentials."""
        self.key_env = key_env or default_key_env
        self.key = os.environ.get(self.key_env, "").strip()
        if key_env and not self.key:
            raise SpanpinError(f"the variable that `key_env` names for {self.place} is not set")
        if not (self.key.isascii() and self.key.isprintable()):
            raise SpanpinError(f"${self.key_env} holds characters that cannot be part of a key")

    def url(self, provider: Provider, path: str, query: str) -> httpx2.URL:
        base = self.base.path.rstrip("/")
        if provider == "anthropic":  # its own clients leave the version out of a base URL
            base = base.removesuffix("/v1") + "/v1"
        url = self.base.copy_with(path=base + path)
        return url.copy_merge_params(query) if query else url

    def headers(self, provider: Provider, given: Mapping[str, str]) -> dict[str, str]:
        headers = {"content-type": JSON, **given}
        if provider == "anthropic":
            headers.setdefault("anthropic-version", _ANTHROPIC_VERSION)
        if not self.key:
            return headers
        headers = {name: value for name, value in headers.items() if name not in _KEY_HEADERS}
        if provider == "anthropic" and not self.key_env.endswith("_AUTH_TOKEN"):
            return headers | {"x-api-key": self.key}
        return headers | {"authorization": f"Bearer {self.key}"}


class LiveModel:
    """The real providers. Connections stay open until `aclose`."""

    def __init__(self, addresses: Mapping[Provider, Address]) -> None:
        self._addresses = addresses
        self._clients: dict[Provider, httpx2.AsyncClient] = {}

    async def aclose(self) -> None:
        for client in self._clients.values():
            await client.aclose()

    async def complete(self, api: Api, request: Json, options: RequestOptions) -> Completion:
        body = msgspec.json.encode(request)
        reply, waited_ms = await self._send(api.provider, api.path, body, options)
        address = self._addresses[api.provider]
        if reply.status >= HTTPStatus.MULTIPLE_CHOICES:
            lacks_key = reply.status == HTTPStatus.UNAUTHORIZED and not address.key
            hint = f" (set ${address.key_env})" if lacks_key else ""
            problem = f"answered {reply.status}{hint}: {_quote(reply.body.decode())}"
            raise ModelError(f"{address.place} {problem}", reply)
        try:
            response = msgspec.json.decode(reply.body, type=Json)
            return Completion(response, api.answer(response), waited_ms)
        except (msgspec.DecodeError, RecursionError) as error:
            problem = f"sent no model response ({error}): {_quote(reply.body.decode())}"
            raise ModelError(f"{address.place} {problem}") from None

    async def relay(
        self, provider: Provider, path: str, body: bytes, options: RequestOptions
    ) -> Reply:
        reply, _ = await self._send(provider, path, body, options)
        return reply

    async def _send(
        self, provider: Provider, path: str, body: bytes, options: RequestOptions
    ) -> tuple[Reply, float]:
        """The reply, and the milliseconds that went by before the request that it answers."""
        if provider not in self._addresses:
            prefix = provider.upper()
            raise ProxyError(
                f"spanpin has no model to forward to; set {prefix}_API_KEY or {prefix}_BASE_URL "
                f"in its environment, or `run.providers.{provider}` in spanpin.yaml"
            )
        address = self._addresses[provider]
        client = self._client(provider)
        request = client.build_request(
            options.method,
            address.url(provider, path, options.query),
            content=body,
            headers=address.headers(provider, options.headers),
        )
        started = time.perf_counter()
        for backoff in (*BACKOFF_SECONDS, None):
            waited_ms = (time.perf_counter() - started) * 1000
            try:
                response = await client.send(request)
            except httpx2.HTTPError as error:
                reason = _quote(without_key(str(error), address.key_env) or type(error).__name__)
                raise ModelError(f"{address.place} cannot be reached: {reason}") from None
            is_busy = response.status_code == HTTPStatus.TOO_MANY_REQUESTS
            if backoff is None or not (is_busy or response.is_server_error):
                break
            await asyncio.sleep(_pause_after(response, backoff))
        # The key is hidden at the source, so that no agent, report or kept trace can get it.
        text = without_key(response.text, address.key_env)
        return Reply(text.encode(), response.status_code), waited_ms

    def _client(self, provider: Provider) -> httpx2.AsyncClient:
        if provider not in self._clients:
            self._clients[provider] = http_client(self._addresses[provider].base)
        return self._clients[provider]


def http_client(url: httpx2.URL) -> httpx2.AsyncClient:
    """A client with no read timeout, as the attempt has a deadline. Loopback gets no HTTP proxy."""
    return httpx2.AsyncClient(
        timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
        verify=_trusted_certificates(),
        trust_env=url.host not in _LOOPBACK,
    )


def parse_url(url: str, what: str) -> httpx2.URL:
    try:
        parsed = httpx2.URL(url)
    except httpx2.InvalidURL:
        parsed = httpx2.URL()
    if not (parsed.scheme in ("http", "https") and parsed.host and 0 <= (parsed.port or 0) < 2**16):
        raise SpanpinError(f"{what} must look like http://localhost:8000/v1")
    return parsed


def _base_url(url: str) -> httpx2.URL:
    """The URL may end in the path of an API, as in `…/v1/chat/completions`."""
    parsed = parse_url(url, "a model's URL")
    api = api_at(parsed.path)
    return parsed.copy_with(path=parsed.path.rstrip("/").removesuffix(api.path)) if api else parsed


def _quote(text: str) -> str:
    return one_line(without_keys(text))


def _pause_after(response: httpx2.Response, backoff: float) -> float:
    asked = as_number(response.headers.get("retry-after"))
    # Jitter keeps parallel attempts from coming back all at once.
    return backoff * random.uniform(0.5, 1) if asked is None else asked


@cache
def _trusted_certificates() -> SSLContext:
    return httpx2.create_ssl_context()
