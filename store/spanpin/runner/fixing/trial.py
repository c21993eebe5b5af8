"""Edits that are tried against a bare model. No file of the project changes until they are kept."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec
import yaml

from spanpin.cases.case import Case, Input
from spanpin.cases.chat_format import chat_tools
from spanpin.cases.upkeep.history import results_folder
from spanpin.config import Project
from spanpin.errors import SpanpinError
from spanpin.files import read_text, write_atomically
from spanpin.runner.errors import AttemptError
from spanpin.runner.fixing.edits import PROMPT, TextEdit, texts_of, with_edits
from spanpin.runner.targets.model import ModelTarget


class TrialTarget(ModelTarget):
    """Each case gets the edits in its own prompt and tools, so it keeps its own customer."""

    def __init__(self, project: Project, edits: Sequence[TextEdit]) -> None:
        super().__init__(project)
        self._edits = edits

    def opening(self, case: Case) -> Input:
        return with_edits(super().opening(case), self._edits)


class _SavedTrial(msgspec.Struct):
    version: Literal[1]
    edits: list[TextEdit]


class Trial:
    """The edits for one case. They are saved as they are made, and come back as undone."""

    def __init__(self, project: Project, case: Case) -> None:
        self._project, self.case = project, case
        self._path = results_folder(project) / "trials" / f"{case.id}.json"
        self.edits: list[TextEdit] = []
        self.undone: list[TextEdit] = []
        with suppress(OSError, msgspec.DecodeError):
            self.undone = msgspec.json.decode(self._path.read_bytes(), type=_SavedTrial).edits

    def texts(self) -> dict[str, str]:
        """The prompt and the descriptions as the model gets them now."""
        return texts_of(self._opening(self.edits))

    def change(self, name: str, text: str) -> None:
        before = texts_of(self._opening([]))[name]
        edits = [edit for edit in self.edits if edit.name != name]
        if text.strip() != before.strip():
            edits.append(TextEdit(name, before, text.strip()))
        self.undone = []
        self._set(edits)

    def toggle(self) -> None:
        """Undo the edits, or make them again."""
        self.edits, self.undone = self.undone, self.edits

    def reached(self, cases: Sequence[Case]) -> list[Case]:
        """The cases whose prompt or tools the edits change. Without edits, all."""
        if not self.edits:
            return list(cases)
        target, found = ModelTarget(self._project), []
        for case in cases:
            with suppress(AttemptError):  # it cannot run against a model at all
                opening = target.opening(case)
                if with_edits(opening, self.edits) != opening:
                    found.append(case)
        return found

    def prompt_text(self) -> str:
        """For `--system-prompt`."""
        return f"{self.texts()[PROMPT]}\n"

    def catalogue_text(self) -> str:
        """For `--tools`."""
        tools = chat_tools(self._opening(self.edits).tools)
        return json.dumps(tools, indent=2, ensure_ascii=False) + "\n"

    def file_of(self, edit: TextEdit) -> str:
        """The file that the settings take this text from. Empty if it is the recorded one."""
        model = self._project.settings.run.model
        return model.system_prompt if edit.name == PROMPT else model.tools

    def write_to_files(self) -> None:
        """Move the edits that have a file into it. From then on they are no trial."""
        for edit in list(filter(self.file_of, self.edits)):
            path = self._project.root / self.file_of(edit)
            text = read_text(path)
            edited = _with_prompt(text, edit) if edit.name == PROMPT else _with_tool(text, edit)
            if edited == text:
                raise SpanpinError(f"the edit of {edit.name} does not fit {path}; save the diff")
            write_atomically(path, edited.encode())
            self._set([other for other in self.edits if other is not edit])

    def _opening(self, edits: Sequence[TextEdit]) -> Input:
        return TrialTarget(self._project, edits).opening(self.case)

    def _set(self, edits: list[TextEdit]) -> None:
        self.edits = edits
        with suppress(SpanpinError):  # with a read-only home folder they last until the page closes
            write_atomically(self._path, msgspec.json.encode(_SavedTrial(1, edits)), private=True)


def save_new(path: Path, text: str) -> None:
    if path.exists():
        raise SpanpinError(f"{path} exists already; give another name")
    write_atomically(path, text.encode(), replace=False)


def _with_prompt(text: str, edit: TextEdit) -> str:
    prompt = text.strip()
    return text.replace(prompt, edit.applied_to(prompt), 1)


def _with_tool(text: str, edit: TextEdit) -> str:
    """Replace one description in a JSON or YAML catalogue, and leave the rest as it is."""
    try:
        root = yaml.compose(text.replace("\t", " "), yaml.SafeLoader)
    except yaml.YAMLError:
        return text
    for fields in _mappings(root):
        name, node = fields.get("name"), fields.get("description")
        if name and name.value == edit.name and isinstance(node, yaml.ScalarNode):
            if (description := edit.applied_to(node.value)) == node.value:
                break
            start = node.start_mark.index
            end = start + len(text[start : node.end_mark.index].rstrip())
            return text[:start] + json.dumps(description, ensure_ascii=False) + text[end:]
    return text


def _mappings(node: yaml.Node | None) -> Iterator[dict[str, yaml.Node]]:
    if isinstance(node, yaml.MappingNode):
        yield {key.value: value for key, value in node.value if isinstance(key, yaml.ScalarNode)}
        for _, value in node.value:
            yield from _mappings(value)
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _mappings(item)
