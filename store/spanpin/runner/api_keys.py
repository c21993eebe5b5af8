"""Keep keys out of reports and kept traces. Endpoints and tracebacks echo them."""

import os
import re

_KEY_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL", re.IGNORECASE)
_PLACEHOLDER = re.compile(r".{,7}|[A-Za-z]{,15}|\d{,15}")
"""Values such as `none` or `password`: hiding them would garble ordinary words and numbers."""
_KEY_IN_COMMAND = re.compile(
    rf"""(?:(?<=\s)|^)((?:--?[\w-]*(?:{_KEY_NAME.pattern})[= ]|\w*(?:{_KEY_NAME.pattern})\w*=))"""
    r"""(?:"[^"]*"|'[^']*'|\S+)""",
    re.IGNORECASE,
)


def is_secret(value: str) -> bool:
    return not _PLACEHOLDER.fullmatch(value)


def without_key(text: str, variable: str) -> str:
    """Replace the value of an environment variable by its name."""
    key = os.environ.get(variable, "").strip()
    return text.replace(key, f"${variable}") if is_secret(key) else text


def without_keys(text: str) -> str:
    """Hide every variable that is named like a key. The longest goes first: it may hold another."""
    for name in sorted(filter(_KEY_NAME.search, os.environ), key=lambda n: -len(os.environ[n])):
        text = without_key(text, name)
    return text


def command_without_keys(command: str) -> str:
    """A command may hold a key itself, as in `API_KEY=… agent` or `agent --token …`."""
    return _KEY_IN_COMMAND.sub(r"\1…", without_keys(command))
