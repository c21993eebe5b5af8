"""The ways in which an attempt ends without a verdict, told without giving away a key."""

import os
import re

from spanpin.errors import SpanpinError

_KEY_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL", re.IGNORECASE)
_PLACEHOLDER = re.compile(r".{,7}|[A-Za-z]{,15}|\d{,15}")
"""Values such as `none` or `password`: hiding them would garble ordinary words and numbers."""


class AttemptError(SpanpinError):
    """A timeout, a crash or an endpoint that is down: neither a pass nor a regression."""


class UnservedToolError(AttemptError):
    """The agent ran a tool of its own, which may have had a real effect."""

    def __init__(self, tool: str) -> None:
        super().__init__(
            f"the agent called {tool}, and spanpin did not serve that call, so the real tool may "
            "have run; take its result from the recording, or list it in `run.local_tools` if it "
            "is harmless"
        )


def without_keys(text: str, *names: str) -> str:
    """Endpoints and tracebacks echo keys. `names` are further variables known to hold one."""
    for name, value in os.environ.items():
        key = value.strip()
        if (name in names or _KEY_NAME.search(name)) and not _PLACEHOLDER.fullmatch(key):
            text = text.replace(key, f"${name}")
    return text
