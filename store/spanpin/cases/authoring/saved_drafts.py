"""Marks and unfinished forms. They hold ids and the user's own edits, and no text of the trace."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from spanpin.files import state_folder, write_atomically

VERSION = 1


class SavedDraft(Struct, frozen=True, kw_only=True):
    version: int = VERSION
    key: str
    """A trace id, or the path of a case that is being edited."""
    marked: str = ""
    """The id of the marked span."""
    draft_span: str = ""
    """The id of the span that the edits were made for."""
    edits: dict[str, Any] = {}
    """The fields of the form that differ from what was proposed."""


class SavedDrafts:
    """The user's saved drafts. Each has its own file, so two explorers can be open at once."""

    def __init__(self) -> None:
        self._folder = state_folder() / "drafts"
        self.all: dict[str, SavedDraft] = {}
        with suppress(OSError):
            for path in sorted(self._folder.glob("*.json"), key=lambda path: path.stat().st_mtime):
                with suppress(msgspec.DecodeError, OSError):
                    saved = msgspec.json.decode(path.read_bytes(), type=SavedDraft)
                    if saved.version <= VERSION:
                        self.all[saved.key] = saved

    def of(self, key: str) -> SavedDraft:
        return self.all.get(key) or SavedDraft(key=key)

    def change(self, key: str, **changes: object) -> None:
        """Update and save a draft. If saving raises, the change is still kept in memory."""
        saved = msgspec.structs.replace(self.of(key), **changes)
        if saved == self.of(key):
            return
        if saved.marked or saved.edits:
            self.all[key] = saved
            data = msgspec.json.encode(saved)
            write_atomically(self._path(key), data, private=True, sync=False)  # on every key
        else:
            self.forget(key)

    def forget(self, key: str) -> None:
        self.all.pop(key, None)
        with suppress(OSError):
            self._path(key).unlink()

    def _path(self, key: str) -> Path:
        return self._folder / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.json"
