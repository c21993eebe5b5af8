"""The filters and queries that the user typed last."""

from contextlib import suppress

import msgspec

from spanpin.errors import SpanpinError
from spanpin.files import state_folder, write_atomically

_KEPT = 100


class Recent:
    """A convenience: a state folder that cannot be used costs only this."""

    def __init__(self, name: str) -> None:
        self._path = state_folder() / f"recent-{name}-v1.json"
        self.entries: list[str] = []
        with suppress(OSError, msgspec.DecodeError):
            self.entries = msgspec.json.decode(self._path.read_bytes(), type=list[str])

    def add(self, entry: str) -> None:
        if entry.strip():
            self.entries = [*(old for old in self.entries if old != entry), entry][-_KEPT:]
            with suppress(SpanpinError):
                write_atomically(self._path, msgspec.json.encode(self.entries), private=True)
