"""A client for OpenAI-compatible chat endpoints, patient with those that are busy."""

import asyncio
import os
import random
import time
from functools import cache
from ssl import SSLContext
from typing import Any

import httpx2
import msgspec

from spanpin.config.runner import Endpoint
from spanpin.conventions.message_shapes import read_messages
from spanpin.errors import SpanpinError
from spanpin.messages import Message
from spanpin.runner.errors import AttemptError, BadRequestError, without_key, without_keys
from spanpin.text import one_line
from spanpin.values import as_number

BACKOFF_SECONDS = (0.5, 1.0, 2.0, 4.0, 8.0)
CONNECT_SECONDS = 10
_PATH = "/chat/completions"
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_BAD_REQUEST = (400, 422)
_CUT_OFF = ("length", "content_filter", "error")


class _Choice(msgspec.Struct):
    message: dict[str, Any]
    finish_reason: str | None = None


class _CacheUsage(msgspec.Struct):
    cached_tokens: int | None = None


class CompletionUsage(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    prompt_tokens_details: _CacheUsage | None = None


class Completion(msgspec.Struct):
    choices: list[_Choice]
    usage: CompletionUsage | None = None
    latency_ms: float = 0
    """Of the request that succeeded: waiting out a rate limit is not the agent's doing."""

    def __post_init__(self) -> None:
        if not self.choices:
            raise ValueError("`choices` is empty")

    @property
    def answer(self) -> Message:
        fields = self.choices[0].message | {"role": "assistant"}
        *_, answer = Message("assistant"), *read_messages([fields], "assistant")
        if isinstance(content := fields.get("content"), str):
            answer.text = content  # as it was said, even if it is JSON that looks like parts
        return answer

    @property
    def cut_off(self) -> str:
        """Why the answer is not whole. What is missing could be the forbidden call."""
        why = self.choices[0].finish_reason
        if why in _CUT_OFF or (why == "tool_calls" and not self.answer.tool_calls):
            return f"the model's answer is incomplete (finish_reason: {why})"
        return ""


class ChatEndpoint:
    def __init__(self, endpoint: Endpoint, default_key_env: str) -> None:
        self.model = endpoint.name
        self._url = _address(endpoint.url)
        self._key_env = endpoint.key_env or default_key_env
        self._key = os.environ.get(self._key_env, "").strip()
        if not self.model:
            raise SpanpinError(f"no model is named for {self.place}; give --model or `name`")
        if endpoint.key_env and not self._key:
            raise SpanpinError(f"the variable that `key_env` names for {self.place} is not set")
        if not (self._key.isascii() and self._key.isprintable()):
            raise SpanpinError(f"${self._key_env} holds characters that no key has")

    @property
    def place(self) -> str:
        """The address without the parts that can hold credentials."""
        return f"{self._url.scheme}://{self._url.netloc.decode()}"

    async def complete(self, request: dict[str, Any]) -> Completion:
        """The caller sets the deadline."""
        body = msgspec.json.encode({**request, "model": self.model})
        try:
            response, latency_ms = await self._post(body)
        except httpx2.HTTPError as error:
            reason = without_key(str(error), self._key_env) or type(error).__name__
            raise AttemptError(f"{self.place} cannot be reached: {_quote(reason)}") from None
        # At the source, so that no reason, cut short or not, and no kept trace can hold the key.
        text = without_key(response.text, self._key_env)
        if not response.is_success:
            hint = f" (set ${self._key_env})" * (response.status_code == 401 and not self._key)
            kind = BadRequestError if response.status_code in _BAD_REQUEST else AttemptError
            raise kind(f"{self.place} answered {response.status_code}{hint}: {_quote(text)}")
        try:
            completion = msgspec.json.decode(text, type=Completion)
        except (msgspec.DecodeError, RecursionError) as error:
            problem = f"sent no chat completion ({error}): {_quote(text)}"
            raise AttemptError(f"{self.place} {problem}") from None
        completion.latency_ms = latency_ms
        return completion

    async def _post(self, body: bytes) -> tuple[httpx2.Response, float]:
        headers = {"content-type": "application/json"}
        if self._key:
            headers["authorization"] = f"Bearer {self._key}"
        async with httpx2.AsyncClient(
            headers=headers,
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
            verify=_trusted_certificates(),
            trust_env=self._url.host not in _LOOPBACK,
        ) as client:
            pauses = iter(BACKOFF_SECONDS)
            while True:
                started = time.perf_counter()
                response = await client.post(self._url, content=body)
                busy = response.status_code == 429 or response.is_server_error
                if not busy or (pause := next(pauses, None)) is None:
                    return response, (time.perf_counter() - started) * 1000
                await asyncio.sleep(_pause_after(response, pause))


def _quote(text: str) -> str:
    return one_line(without_keys(text))


def _address(url: str) -> httpx2.URL:
    try:
        address = httpx2.URL(url)
    except httpx2.InvalidURL:
        address = httpx2.URL()
    if not (
        address.scheme in ("http", "https") and address.host and 0 <= (address.port or 0) < 2**16
    ):
        raise SpanpinError("a model's URL must look like http://localhost:8000/v1")
    return address.copy_with(path=address.path.rstrip("/").removesuffix(_PATH) + _PATH)


def _pause_after(response: httpx2.Response, backoff: float) -> float:
    asked = as_number(response.headers.get("retry-after"))
    # Jitter keeps parallel attempts from coming back all at once.
    return backoff * random.uniform(0.5, 1) if asked is None else asked


@cache
def _trusted_certificates() -> SSLContext:
    return httpx2.create_ssl_context()
