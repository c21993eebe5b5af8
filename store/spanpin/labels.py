"""A person's verdicts on conversations. They hold ids and the person's note, and no trace text."""

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import Literal

import msgspec
from msgspec import Struct

from spanpin.errors import SpanpinError
from spanpin.files import state_folder

VERSION = 1

Rating = Literal["good", "bad"]


class Label(Struct, frozen=True, kw_only=True):
    version: int = VERSION
    trace_ids: tuple[str, ...]
    """The runs of the conversation. Unlike its own id, these are the same in no other export."""
    label: Rating | None
    """None takes an earlier one back."""
    note: str = ""


class Labels:
    """One line is added for each change, so two explorers can be open at once."""

    def __init__(self) -> None:
        self._path = state_folder() / "labels.jsonl"
        self.all: list[Label] = []
        """Oldest first."""
        with suppress(OSError):
            for line in self._path.read_bytes().splitlines():
                with suppress(msgspec.DecodeError, UnicodeError):
                    label = msgspec.json.decode(line, type=Label)
                    if label.version <= VERSION:
                        self.all.append(label)

    def add(self, labels: Iterable[Label]) -> None:
        """If saving raises, the labels are still kept in memory."""
        new = list(labels)
        self.all = self.all + new
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            descriptor = os.open(self._path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
            with os.fdopen(descriptor, "wb") as file:
                # The line break goes first, so a line that was cut off spoils no later one.
                file.write(b"".join(b"\n" + msgspec.json.encode(label) for label in new))
        except OSError as error:
            raise SpanpinError(f"cannot write {self._path}: {error.strerror}") from None
