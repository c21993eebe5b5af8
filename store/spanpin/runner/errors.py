"""The ways in which an attempt ends without a verdict."""

from collections.abc import Iterable

from spanpin.errors import SpanpinError
from spanpin.http_server import Reply


class AttemptError(SpanpinError):
    """A timeout, a crash or an endpoint that is down: neither a pass nor a regression."""


class ModelError(AttemptError):
    """The model gave no answer. `reply` is its error response, if it sent one."""

    def __init__(self, message: str, reply: Reply | None = None) -> None:
        super().__init__(message)
        self.reply = reply


class ProxyError(AttemptError):
    """The proxy will not go on with the agent's request."""


class UnsafeError(AttemptError):
    """The agent was out of the proxy's sight or control, so no further attempt may start."""


class RealToolError(UnsafeError):
    """Tools that spanpin did not answer from the recording may have had a real effect."""

    def __init__(self, tools: Iterable[str], why: str) -> None:
        super().__init__(f"{', '.join(tools)} may have run for real: {why}")
