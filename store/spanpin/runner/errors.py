"""The ways in which an attempt ends without a verdict, told without giving away a key."""

import os
import re

from spanpin.errors import SpanpinError

_KEY_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL", re.IGNORECASE)
_PLACEHOLDER = re.compile(r".{,7}|[A-Za-z]{,15}|\d{,15}")
"""Values such as `none` or `password`: hiding them would garble ordinary words and numbers."""
_GIVEN_KEY = re.compile(
    rf"""(?:(?<=\s)|^)((?:--?[\w-]*(?:{_KEY_NAME.pattern})[= ]|\w*(?:{_KEY_NAME.pattern})\w*=))"""
    r"""(?:"[^"]*"|'[^']*'|\S+)""",
    re.IGNORECASE,
)


class AttemptError(SpanpinError):
    """A timeout, a crash or an endpoint that is down: neither a pass nor a regression."""


class BadRequestError(AttemptError):
    """The endpoint is up, and will not take the request as it is."""


class UnservedToolError(AttemptError):
    """The agent ran a tool of its own, which may have had a real effect."""

    def __init__(self, tool: str) -> None:
        super().__init__(
            f"the agent called {tool}, and spanpin did not serve that call, so the real tool may "
            "have run; take its result from the recording, or list it in `run.local_tools` if it "
            "is harmless"
        )


def without_key(text: str, variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    return text if _PLACEHOLDER.fullmatch(key) else text.replace(key, f"${variable}")


def without_keys(text: str) -> str:
    """Endpoints and tracebacks echo keys. The longest goes first, as one may hold another."""
    for name in sorted(filter(_KEY_NAME.search, os.environ), key=lambda n: -len(os.environ[n])):
        text = without_key(text, name)
    return text


def command_without_keys(command: str) -> str:
    """A command may spell a key out, as in `API_KEY=… agent` or `agent --token …`."""
    return _GIVEN_KEY.sub(r"\1…", without_keys(command))
