"""Count the requests to the models, and let none through beyond a budget.

A relay stands before each model. So every retry counts, and so do an agent's own requests.
"""

import asyncio
import secrets
import threading
from contextlib import ExitStack
from functools import partial
from http import HTTPStatus

import httpx2
from msgspec.structs import replace

from spanpin.config.runner import Provider, ProviderSettings, RunnerSettings
from spanpin.http_server import LoopbackServer, Reply, Request
from spanpin.runner import judge
from spanpin.runner.proxy.apis import APIS
from spanpin.runner.proxy.endpoint import Address, http_client
from spanpin.runner.proxy.providers import address_of, api_of, provider_addresses
from spanpin.runner.proxy.server import MAX_REQUEST_BYTES, refusal
from spanpin.runner.targets import model

_CONNECTION_HEADERS = ("host", "connection", "content-length", "accept-encoding")


class Meter:
    """Its relays serve until `close`."""

    def __init__(self, budget: int, timeout_seconds: float) -> None:
        self.budget = budget
        self.used = 0
        self.refusals = 0
        self.unreachable = ""
        """Why the last request did not get to its model, if it did not."""
        self._timeout_seconds = timeout_seconds
        self._lock = threading.Lock()
        self._places: dict[str, str] = {}
        self._relays = ExitStack()
        self._prefix = f"/{secrets.token_hex(16)}/v1"  # keeps other users of the host out

    def close(self) -> None:
        self._relays.close()

    def spend(self, requests: int = 1) -> bool:
        with self._lock:
            if self.used + requests > self.budget:
                self.refusals += 1
                return False
            self.used += requests
            return True

    def metered(self, settings: RunnerSettings, *, with_judge: bool) -> RunnerSettings:
        """The settings, with the relays' addresses in place of the models'."""
        changes: dict[str, object] = {}
        endpoints = {
            "model": (None if settings.agent else settings.model, model.KEY_VARIABLE),
            "judge": (settings.judge if with_judge else None, judge.KEY_VARIABLE),
        }
        for key, (endpoint, key_variable) in endpoints.items():
            if endpoint:
                api = api_of(endpoint)
                url = self._relay_to(address_of(endpoint, key_variable), api.provider)
                name = next(name for name, each in APIS.items() if each is api)
                changes[key] = replace(endpoint, url=url, api=name)
        if settings.agent:
            changes["providers"] = {
                provider: replace(
                    settings.providers.get(provider, ProviderSettings()),
                    url=self._relay_to(address, provider),
                )
                for provider, address in provider_addresses(settings).items()
            }
        return replace(settings, **changes)

    def with_real_places(self, text: str) -> str:
        for relay, place in self._places.items():
            text = text.replace(relay, place)
        return text

    def _relay_to(self, address: Address, provider: Provider) -> str:
        server = LoopbackServer(partial(self._handle, address, provider))
        self._relays.enter_context(server)
        self._places[server.url] = address.place
        return server.url + self._prefix

    def _handle(self, address: Address, provider: Provider, request: Request) -> Reply:
        path, _, query = request.path.partition("?")
        if not path.startswith(f"{self._prefix}/"):
            return refusal("no such address", HTTPStatus.NOT_FOUND)
        body = request.read_body(MAX_REQUEST_BYTES)
        if not self.spend():
            return refusal("the budget of requests is used up", HTTPStatus.PAYMENT_REQUIRED)
        url = address.url(provider, path.removeprefix(self._prefix), query)
        try:
            response = asyncio.run(self._forward(request, url, body))
        except (httpx2.HTTPError, TimeoutError) as error:
            self.unreachable = f"{address.place} cannot be reached: {type(error).__name__}"
            return refusal(self.unreachable, HTTPStatus.FAILED_DEPENDENCY)
        self.unreachable = ""
        headers = {name: value for name, value in response.headers.items() if name == "retry-after"}
        return Reply(response.text.encode(), response.status_code, headers)

    async def _forward(self, request: Request, url: httpx2.URL, body: bytes) -> httpx2.Response:
        headers = {k: v for k, v in request.headers.items() if k.lower() not in _CONNECTION_HEADERS}
        async with http_client(url) as client, asyncio.timeout(self._timeout_seconds):
            return await client.request(request.command, url, content=body, headers=headers)
