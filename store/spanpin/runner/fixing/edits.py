"""An edit of a prompt, of a tool's description or of a file."""

import re
from collections.abc import Sequence
from difflib import unified_diff

from msgspec import Struct
from msgspec.structs import replace

from spanpin.cases.case import Input
from spanpin.runs.alignment import matches, stretches

PROMPT = "system prompt"
"""The name of the prompt among the texts of a conversation. The others are tools' names."""

_SENTENCE = re.compile(r"\s*\S.*?(?:[.!?](?=\s)|$)|\s+", re.MULTILINE)


class TextEdit(Struct, frozen=True):
    name: str
    before: str
    after: str

    def applied_to(self, text: str) -> str:
        """Make the same edit in another version of the text, such as another customer's prompt.

        A text that shares less than half, or differs where the edit is, stays as it is.
        """
        if text == self.before:
            return self.after
        old, new, other = map(sentences, (self.before, self.after, text))
        position = dict(matches(old, other))
        if len(position) * 2 < max(len(old), len(other)):
            return text
        position[len(old)] = len(other)
        for removed, added, is_equal in reversed(list(stretches(old, new))):
            if is_equal:
                continue
            start = position.get(removed.start)
            if start is None and removed.start - 1 in position:
                start = position[removed.start - 1] + 1
            if start is None or other[start:][: len(old[removed])] != old[removed]:
                return text
            other[start : start + len(old[removed])] = new[added]
        return "".join(other)


def sentences(text: str) -> list[str]:
    """The sentences and lines, each with the white space before it."""
    return _SENTENCE.findall(text)


def texts_of(conversation: Input) -> dict[str, str]:
    """What can be edited, by name."""
    return {PROMPT: conversation.system} | {t.name: t.description for t in conversation.tools}


def with_edits(conversation: Input, edits: Sequence[TextEdit]) -> Input:
    texts = texts_of(conversation)
    texts |= {edit.name: edit.applied_to(texts[edit.name]) for edit in edits if edit.name in texts}
    tools = [replace(tool, description=texts[tool.name]) for tool in conversation.tools]
    return replace(conversation, system=texts[PROMPT], tools=tools)


def as_diff(edits: Sequence[TextEdit]) -> str:
    """A unified diff."""
    return "".join(
        f"{line}\n"
        for edit in edits
        for line in unified_diff(
            edit.before.splitlines(),
            edit.after.splitlines(),
            f"a/{edit.name}",
            f"b/{edit.name}",
            lineterm="",
        )
    )
