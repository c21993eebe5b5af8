"""An agent that is an HTTP service. It is started once, and serves one attempt at a time.

Its requests to the model do not say which customer they are for, so attempts that ran side by
side could not be told apart.
"""

import asyncio
import socket
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from string import Template
from typing import Any
from urllib.parse import quote

import httpx2
from msgspec import Struct

from spanpin.cases.case import Input
from spanpin.config.runner import ServiceSettings
from spanpin.http_server import HOST
from spanpin.runner.errors import AttemptError, UnsafeError
from spanpin.runner.proxy.endpoint import http_client, parse_url
from spanpin.runner.proxy.server import ProxyServer
from spanpin.runner.targets.agent_input import input_json, input_variables
from spanpin.runner.targets.agent_output import AgentOutput, AgentResult
from spanpin.runner.targets.command import EnvironmentFor
from spanpin.runner.targets.process import POLL_SECONDS, AgentProcess
from spanpin.runner.targets.target import AttemptState
from spanpin.text import one_line
from spanpin.values import Json, as_text, dig

_SPAN_DELAY_SECONDS = 0.2  # a service exports its spans in batches, after it has answered


class _Started(Struct):
    proxy: ProxyServer
    process: AgentProcess
    variables: dict[str, str]


class ServiceAgent:
    def __init__(
        self, settings: ServiceSettings, folder: Path, environment_for: EnvironmentFor
    ) -> None:
        self.command = settings.start
        self._settings = settings
        self._folder = folder
        self._environment_for = environment_for
        self._started: _Started | None = None
        self._cleanup = ExitStack()
        self._is_traced = True  # until a turn has shown otherwise
        for url in filter(None, (settings.url, settings.ready)):
            _url(url, {"SPANPIN_PORT": 1})

    async def ask(self, state: AttemptState, conversation: Input, output: AgentOutput) -> None:
        started = self._started or await self._start(state)
        started.process.spans.clear()
        started.process.unreadable_spans.clear()
        output.restart_clock()
        variables = started.variables | input_variables(state.case, conversation, state.id)
        variables["SPANPIN_MESSAGES"] = input_json(state.case, conversation)["messages"]
        try:
            async with started.proxy.serving(state.session), state.time_limit():
                output.printed = await self._post(started, variables)
            output.result = self._answer_in(output.printed)
        except AttemptError as error:
            output.crash = str(error)
        except asyncio.CancelledError:
            self.close()
            raise
        output.stop_clock()
        await self._wait_for_spans(started.process)
        output.spans = [s for s in started.process.spans if s.start_ns >= output.start_ns]
        output.unreadable_spans = list(started.process.unreadable_spans)
        if output.crash:  # work that it still does must not count for the next attempt
            self.close()

    def close(self) -> None:
        self._started = None
        self._cleanup.close()

    async def _start(self, state: AttemptState) -> _Started:
        variables = {"SPANPIN_PORT": str(_free_port())}
        url = _url(self._settings.url, variables)
        if await _is_listening(url):
            raise UnsafeError(
                f"something is already listening at {url.netloc.decode()}, and its tools are real; "
                "stop it, or use $SPANPIN_PORT in `start` and `url`"
            )
        try:
            proxy = self._cleanup.enter_context(ProxyServer())
            command = ["/bin/sh", "-c", self._settings.start]
            environment = self._environment_for(proxy) | variables
            process = AgentProcess(command, self._folder, environment, b"")
            self._cleanup.enter_context(process)
            async with proxy.serving(state.session), state.time_limit(shared=False):
                while not await self._is_ready(url, variables):
                    if process.has_ended():
                        raise AttemptError("its command ended; keep it in the foreground")
                    await asyncio.sleep(POLL_SECONDS * 5)
        except BaseException as error:
            self.close()
            if isinstance(error, AttemptError):
                raise UnsafeError(f"the service did not come up: {error}") from None
            raise
        state.session.discard_log()
        self._started = _Started(proxy, process, variables)
        return self._started

    async def _is_ready(self, url: httpx2.URL, variables: Mapping[str, str]) -> bool:
        if not self._settings.ready:
            return await _is_listening(url)
        ready = _url(self._settings.ready, variables)
        with suppress(httpx2.HTTPError):
            async with http_client(ready) as client:
                return not (await client.get(ready)).is_error
        return False

    async def _post(self, started: _Started, variables: Json) -> str:
        url = _url(self._settings.url, variables)
        body = _filled_in(self._settings.body, variables)
        headers = {
            name.encode(): as_text(_filled_in(value, variables)).encode()
            for name, value in self._settings.headers.items()
        }
        try:
            async with http_client(url) as client:
                response = await client.post(url, json=body, headers=headers)
        except httpx2.HTTPError as error:
            reason = one_line(str(error)) or type(error).__name__
            raise AttemptError(
                f"the service gave no response ({reason}){started.process.last_error()}"
            ) from None
        if response.is_server_error:
            cause = started.process.last_error()
            raise AttemptError(f"the service answered {response.status_code}{cause}")
        if not response.is_success:
            problem = f"answered {response.status_code}: {one_line(response.text)}"
            raise AttemptError(f"the service {problem}")
        return response.text

    def _answer_in(self, response: str) -> AgentResult | None:
        if not (path := self._settings.answer):
            return None
        keys = [int(key) if key.isdecimal() else key for key in path.split(".")]
        if (answer := dig(response, *keys)) is None:
            raise AttemptError(f"the service's response has no `{path}`: {one_line(response)}")
        return AgentResult(answer)

    async def _wait_for_spans(self, process: AgentProcess) -> None:
        """Wait briefly for the turn's root span: the trace may show a tool that ran unasked."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_SPAN_DELAY_SECONDS):
                while self._is_traced and all(span.parent_id for span in process.spans):
                    await asyncio.sleep(POLL_SECONDS)
        self._is_traced = bool(process.spans)


def _filled_in(template: Any, variables: Json) -> Any:
    """Put in the variables. A text that is just one variable becomes its value, of any type."""
    if isinstance(template, dict):
        return {key: _filled_in(value, variables) for key, value in template.items()}
    if isinstance(template, list):
        return [_filled_in(value, variables) for value in template]
    if not isinstance(template, str):
        return template
    names = Template(template).get_identifiers()
    if unknown := [n for n in names if n.startswith("SPANPIN_") and n not in variables]:
        raise AttemptError(f"`run.agent` uses ${unknown[0]}, which this case does not give")
    if names and template in (f"${names[0]}", f"${{{names[0]}}}") and names[0] in variables:
        return variables[names[0]]
    texts = {name: as_text(variables[name]) for name in names if name in variables}
    return Template(template).safe_substitute(texts)


def _url(template: str, variables: Mapping[str, Any]) -> httpx2.URL:
    quoted = {name: quote(as_text(value), safe="") for name, value in variables.items()}
    return parse_url(Template(template).safe_substitute(quoted), "a service's URL")


def _free_port() -> int:
    with socket.create_server((HOST, 0)) as server:
        port: int = server.getsockname()[1]
    return port


async def _is_listening(url: httpx2.URL) -> bool:
    default_port = 443 if url.scheme == "https" else 80
    try:
        _, writer = await asyncio.open_connection(url.host, url.port or default_port)
    except OSError:
        return False
    writer.close()
    return True
