"""An agent brings its own prompt and tools, so an edit for it is an edit of its files."""

import os
import re
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from os.path import relpath
from pathlib import Path
from typing import NamedTuple

from spanpin.errors import SpanpinError
from spanpin.runner.fixing.edits import PROMPT, TextEdit

_MAX_FILE_BYTES = 2**20
_MAX_SEARCHED_BYTES = 2**25
_MAX_PHRASES = 20
_MAX_FILES_PER_TEXT = 3
_PHRASE = re.compile(r"\w+(?: \w+){1,3}")  # without what source code would escape or fill in
_OUTPUT_FOLDERS = {"node_modules", "__pycache__", "dist", "build", "target"}
_OUTPUT_SUFFIXES = {".jsonl", ".log", ".diff", ".patch", ".lock", ".map"}


class SourceLine(NamedTuple):
    path: Path
    number: int


class AgentFiles:
    """The files that the user has opened, with what they held before."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._originals: dict[str, str] = {}
        self.edits: list[TextEdit] = []
        self.undone: list[TextEdit] = []
        self.edited_ns = 0
        """When the edits began. Results since then are those of the edited agent."""

    def watch(self, path: Path) -> str:
        """Call this before a file is edited. Returns its text."""
        name = relpath(path, self._root)
        text = self._read(name)
        self._originals.setdefault(name, text)
        return text

    def refresh(self) -> None:
        """Read the files again. An editor may save after it has returned, or be used on its own."""
        found = []
        for name, original in self._originals.items():
            with suppress(SpanpinError):  # it is gone, and the agent will say so
                if (text := self._read(name)) != original:
                    found.append(TextEdit(name, original, text))
        if found and not self.edits:
            self.edited_ns = time.time_ns()
        self.edits = found
        if found:
            self.undone = []

    def write(self, path: Path, text: str) -> None:
        try:
            path.write_bytes(text.encode())  # in place, which keeps its mode and its links
        except OSError as error:
            raise SpanpinError(f"cannot write {path}: {error.strerror}") from None

    def toggle(self) -> None:
        """Undo the edits, or make them again."""
        self.refresh()
        for edit in self.edits:
            self.write(self._root / edit.name, edit.before)
        for edit in self.undone:
            self.write(self._root / edit.name, edit.after)
        self.undone = self.edits
        self.refresh()

    def _read(self, name: str) -> str:
        try:
            return (self._root / name).read_bytes().decode()
        except OSError as error:
            raise SpanpinError(f"{name}: {error.strerror}") from None
        except UnicodeDecodeError:
            raise SpanpinError(f"{name}: not UTF-8 text") from None


def find_texts(
    texts: Mapping[str, str], folder: Path, left_out: Collection[Path]
) -> dict[str, list[SourceLine]]:
    """Where the recorded prompt and descriptions stand today, going by the phrases they share."""
    files = dict(_source_files(folder.resolve(), {path.resolve() for path in left_out}))
    return {name: _best_lines(name, text, files) for name, text in texts.items()}


def _best_lines(name: str, text: str, files: Mapping[Path, str]) -> list[SourceLine]:
    phrases = list(dict.fromkeys(_PHRASE.findall(text)))
    phrases = phrases[:: len(phrases) // _MAX_PHRASES + 1]
    if name != PROMPT:  # a description that has been rewritten is still near its tool's name
        word = name.rpartition(".")[2]
        files = {path: source for path, source in files.items() if word in source}
        phrases.append(word)
    shared = {path: [one for one in phrases if one in source] for path, source in files.items()}
    most = max(map(len, shared.values()), default=0)
    if name == PROMPT and most * 3 < len(phrases):
        return []
    best = [path for path, found in shared.items() if found and len(found) == most]
    return [
        SourceLine(path, files[path].count("\n", 0, files[path].index(shared[path][0])) + 1)
        for path in best[:_MAX_FILES_PER_TEXT]
    ]


def _source_files(folder: Path, left_out: Collection[Path]) -> Iterator[tuple[Path, str]]:
    def is_wanted(path: Path) -> bool:
        is_output = path.name in _OUTPUT_FOLDERS or path.suffix in _OUTPUT_SUFFIXES
        is_venv = os.path.exists(path / "pyvenv.cfg")  # noqa: PTH110 (it raises on no error)
        return not (path.name.startswith(".") or is_output or is_venv or path in left_out)

    budget = _MAX_SEARCHED_BYTES
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if is_wanted(Path(parent, name)))
        for path in filter(is_wanted, (Path(parent, name) for name in sorted(names))):
            with suppress(OSError, UnicodeDecodeError):
                if path.is_file() and (size := path.stat().st_size) <= _MAX_FILE_BYTES:
                    if (budget := budget - size) < 0:
                        return
                    yield path, path.read_text(encoding="utf-8")
