"""An agent brings its own prompt and tools, so an edit for it is an edit of its files."""

import os
import re
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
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
_DOCUMENTATION = re.compile(
    r"(?i)(?:^|/)(?:docs?|documentation|notes)/(?:.*/)?[^/]*\.(?:mdx?|rst|adoc|html)$"
    r"|(?:^|/)(?:readme|changelog|changes|contributing)(?:\.\w+)?$"
)


class SourceLine(NamedTuple):
    path: Path
    number: int
    is_documentation: bool = False


class AgentFiles:
    """The files that the user has opened. Each is written only if it is as spanpin last saw it."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._own: dict[str, TextEdit] = {}
        """What was changed from within spanpin, and so can be undone."""
        self.opened: dict[Path, int] = {}
        """The line at which each file was opened. The latest comes last."""
        self.edits: list[TextEdit] = []
        """How the files differ now, whoever changed them."""
        self.undone: list[TextEdit] = []
        self.edited_ns = 0
        """When the edits began. Results since then are those of the edited agent."""

    def watch(self, path: Path, line: int = 1) -> str:
        """Call this before a file is edited. Returns its text."""
        name = relpath(path, self._root)
        text = self._read(name)
        self._own.setdefault(name, TextEdit(name, text, text))
        self.opened.pop(path.resolve(), None)
        self.opened[path.resolve()] = line
        return text

    @contextmanager
    def editing(self, path: Path) -> Iterator[None]:
        """What happens to a watched file within this block can be undone."""
        name = relpath(path, self._root)
        before = self._read(name)
        try:
            yield
        finally:  # an editor that fails may have saved all the same
            if (after := self._read(name)) != before:
                own = self._own[name]  # an undo must stop at a change from outside
                self._own[name] = TextEdit(
                    name, own.before if own.after == before else before, after
                )
                self.undone = []

    def refresh(self) -> None:
        """Read the files again. An editor may save after it has returned, or be used on its own."""
        found = []
        for name, own in self._own.items():
            with suppress(SpanpinError):  # it is gone, and the agent will say so
                if (text := self._read(name)) != own.before:
                    found.append(TextEdit(name, own.before, text))
        if found and not self.edits:
            self.edited_ns = time.time_ns()
        self.edits = found

    def write(self, path: Path, before: str, after: str) -> None:
        with self.editing(path):
            self._replace([TextEdit(relpath(path, self._root), before, after)])

    def toggle(self) -> None:
        """Undo the edits, or make them again."""
        made = [own for own in self._own.values() if own.before != own.after]
        if made:
            self._replace([TextEdit(own.name, own.after, own.before) for own in made])
            self._own |= {own.name: TextEdit(own.name, own.before, own.before) for own in made}
        elif self.undone:
            self._replace(self.undone)
            self._own |= {edit.name: edit for edit in self.undone}
        elif self.edits:
            raise _changed_outside(self.edits[0].name)
        self.undone = made
        self.refresh()

    def _replace(self, edits: list[TextEdit]) -> None:
        for edit in edits:
            if self._read(edit.name) != edit.before:
                raise _changed_outside(edit.name)
        for edit in edits:
            try:  # in place, which keeps its mode and its links
                (self._root / edit.name).write_bytes(edit.after.encode())
            except OSError as error:
                raise SpanpinError(f"cannot write {edit.name}: {error.strerror}") from None

    def _read(self, name: str) -> str:
        try:
            return (self._root / name).read_bytes().decode()
        except OSError as error:
            raise SpanpinError(f"{name}: {error.strerror}") from None
        except UnicodeDecodeError:
            raise SpanpinError(f"{name}: not UTF-8 text") from None


def _changed_outside(name: str) -> SpanpinError:
    return SpanpinError(
        f"{name} was changed outside spanpin. Nothing was written, as that change would be lost."
    )


def find_texts(
    texts: Mapping[str, str], folder: Path, left_out: Collection[Path], command: str = ""
) -> dict[str, list[SourceLine]]:
    """Where the recorded prompt and descriptions stand today, going by the phrases they share.

    Of files that fit equally well, one that the agent's command names comes first. An old copy
    of the prompt may fit best, so a file that the agent's code names goes before it.
    """
    folder, words = folder.resolve(), re.findall(r"[\w-]+", command)
    found = _source_files(folder, {path.resolve() for path in left_out})
    own: dict[Path, str] = {}
    docs: dict[Path, str] = {}
    for path, source in sorted(found, key=lambda file: file[0].stem not in words):
        group = docs if _DOCUMENTATION.search(path.relative_to(folder).as_posix()) else own
        group[path] = source
    code = "".join(source for path, source in own.items() if path.stem in words)
    named = {path: own[path] for path in own if f'{path.name}"' in code or f"{path.name}'" in code}
    places = {}
    for name, text in texts.items():
        lines = _best_lines(name, text, named) if name == PROMPT else []
        lines += _best_lines(name, text, own)
        lines += [line._replace(is_documentation=True) for line in _best_lines(name, text, docs)]
        places[name] = list(dict.fromkeys(lines))
    return places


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
