"""Everything of spanpin that needs no terminal. The names below are the Python API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spanpin.api import check, read_runs
    from spanpin.redaction.api import redact

__all__ = ["check", "read_runs", "redact"]

_HOMES = {"check": "api", "read_runs": "api", "redact": "redaction.api"}


def __getattr__(name: str) -> Any:
    """Import on first use: pytest and `--help` import this package and need none of it."""
    if name not in _HOMES:
        raise AttributeError(f"module 'spanpin' has no attribute {name!r}")
    return getattr(import_module(f"spanpin.{_HOMES[name]}"), name)
