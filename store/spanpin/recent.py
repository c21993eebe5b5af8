"""The filters and queries that the user typed last."""

from contextlib import suppress

import msgspec

from spanpin.errors import SpanpinError
from spanpin.files import state_folder, write_atomically

_MAX_ENTRIES = 100


class Recent:
    """An input history, oldest first. If the state folder cannot be used, it is not saved."""

    def __init__(self, name: str) -> None:
        self._path = state_folder() / f"recent-{name}-v1.json"
        self.entries: list[str] = []
        with suppress(OSError, msgspec.DecodeError):
            self.entries = msgspec.json.decode(self._path.read_bytes(), type=list[str])

    def add(self, entry: str) -> None:
        if entry.strip():
            others = [old for old in self.entries if old != entry]
            self.entries = [*others, entry][-_MAX_ENTRIES:]
            with suppress(SpanpinError):
                write_atomically(
                    self._path, msgspec.json.encode(self.entries), private=True, sync=False
                )
