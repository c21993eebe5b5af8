"""Read a run's spans without decoding again the history that each repeats from an earlier one.

The shared start of the history is cut out of both spans. What is left is short and has the same
shape, so the usual readers take it, whatever the dialect.
"""

import json
import re
from collections import defaultdict, deque
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any

from msgspec import Struct, structs

from spanpin.conventions.content import content_of
from spanpin.conventions.facts import Facts
from spanpin.messages import Content, Message, ToolDefinition
from spanpin.spans import Attributes

_HISTORY_KEYS = ("messages", "contents", "input", "inputs", "items", "kwargs")
_FIRST_ITEM = re.compile(rf'(?:\A\s*|"(?:{"|".join(_HISTORY_KEYS)})"\s*:\s*)(?:\[\s*)+(?=\{{)')
_COMMA = re.compile(r"\s*,\s*")
_INDEXED_KEY = re.compile(r"(.+?)\.(\d{1,9})(?:\.|$)")
_CONTEXT_ITEMS = 3  # left in, since an item's meaning may depend on those just before it
_MIN_TEXT = 2000
_MIN_MESSAGES = 64
_MAX_AGENTS = 4  # whose calls may take turns

_decode_item = json.JSONDecoder().raw_decode


class _Earlier(Struct):
    """A span whose history a later one may repeat."""

    attributes: Attributes
    cut_sizes: dict[str, int]
    """How much of each text it repeated itself. That part need not be scanned again."""
    facts: Facts | None = None
    tools: list[ToolDefinition] = []


class _Trimmed(Struct):
    """The attributes of two spans, without the start of the history that they share."""

    earlier: Attributes
    later: Attributes
    cut_sizes: dict[str, int]


class Histories:
    """Give it the spans of one run, in order, through one of its methods."""

    def __init__(self) -> None:
        self._recent: dict[str, deque[_Earlier]] = defaultdict(lambda: deque(maxlen=_MAX_AGENTS))

    def new_attributes(self, name: str, attributes: Attributes) -> Attributes:
        """A span's attributes, less most of the messages that an earlier span had too."""
        _, trimmed = self._trim(name, attributes, [*attributes])
        self._recent[name].appendleft(_Earlier(attributes, trimmed.cut_sizes))
        return trimmed.later

    def content_of(self, facts: Facts) -> Content:
        """The same as `content.content_of`. Repeated messages are the same objects each time."""
        if facts.kind != "model" or facts.inputs is not None:
            return content_of(facts)
        name, attributes = facts.span.name, facts.mapped.attributes
        keys = [key for _, key, _ in facts.layout.content.get("inputs", ())]
        earlier, trimmed = self._trim(name, attributes, keys)
        content = (earlier and _continued(earlier, facts, trimmed)) or content_of(facts)
        if len(content.inputs) >= _MIN_MESSAGES:
            self._recent[name].appendleft(
                _Earlier(attributes, trimmed.cut_sizes, facts, content.tools)
            )
        return content

    def _trim(
        self, name: str, attributes: Attributes, keys: list[str]
    ) -> tuple[_Earlier | None, _Trimmed]:
        for position, earlier in enumerate(self._recent[name]):
            if trimmed := _trimmed(earlier, attributes, keys):
                del self._recent[name][position]
                return earlier, trimmed
        return None, _Trimmed({}, attributes, {})


def shared_length(a: list[Any], b: list[Any]) -> int:
    """How many items at their start are equal."""
    shorter = min(len(a), len(b))
    if a[:shorter] == b[:shorter]:
        return shorter
    return next(index for index in range(shorter) if a[index] != b[index])


def _continued(earlier: _Earlier, facts: Facts, trimmed: _Trimmed) -> Content | None:
    """The later span's content. None if trimming changed how the earlier span's end is read."""
    if not earlier.facts or not (history := earlier.facts.inputs):
        return None
    before = _content_with(earlier.facts, trimmed.earlier)
    content = _content_with(facts, trimmed.later)
    shared = shared_length(before.inputs, content.inputs)
    ending: list[Message] = before.inputs[shared - 1 :]
    if not shared or history[-len(ending) :] != ending or before.tools != earlier.tools:
        return None
    facts.inputs = history[: -len(ending)] + content.inputs[shared - 1 :]
    content.inputs = [*facts.inputs]
    return content


def _content_with(facts: Facts, attributes: Attributes) -> Content:
    mapped = structs.replace(facts.mapped, attributes=attributes)
    return content_of(structs.replace(facts, mapped=mapped, raw={}, inputs=None))


def _trimmed(earlier: _Earlier, attributes: Attributes, keys: list[str]) -> _Trimmed | None:
    """None if no history under these keys is repeated."""
    old, new = _without_shared_keys(earlier.attributes, attributes, keys)
    is_shorter, cut_sizes = len(new) < len(attributes), {}
    for key in keys:
        before, value = old.get(key), new.get(key)
        if isinstance(before, str) and isinstance(value, str):
            if len(before) < _MIN_TEXT:
                continue
            *pair, cut_sizes[key] = _without_shared_text(
                before, value, earlier.cut_sizes.get(key, 0)
            )
        else:
            pair = [*_without_shared_items(before, value)]
        if pair[1] is not value:
            old, new, is_shorter = old | {key: pair[0]}, new | {key: pair[1]}, True
    return _Trimmed(old, new, cut_sizes) if is_shorter else None


def _without_shared_text(old: str, new: str, known_size: int) -> tuple[str, str, int]:
    """For JSON in a string. Also gives the size of the cut."""
    if not (old_first := _FIRST_ITEM.search(old)) or not (new_first := _FIRST_ITEM.search(new)):
        return old, new, 0
    start, new_start = old_first.end(), new_first.end()
    size = known_size if new.startswith(old[start : start + known_size], new_start) else 0
    sizes = deque([size], maxlen=_CONTEXT_ITEMS)
    with suppress(ValueError, RecursionError):
        while comma := _COMMA.match(old, _decode_item(old, start + size)[1]):
            if not new.startswith(old[start + size : comma.end()], new_start + size):
                break
            size = comma.end() - start
            sizes.append(size)
    if not (size := sizes[0]):
        return old, new, 0
    return old[:start] + old[start + size :], new[:new_start] + new[new_start + size :], size


def _without_shared_items(old: Any, new: Any) -> tuple[Any, Any]:
    """For structured values."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in _HISTORY_KEYS:
            before, value = _without_shared_items(old.get(key), new.get(key))
            if value is not new.get(key):
                return old | {key: before}, new | {key: value}
    elif isinstance(old, list) and isinstance(new, list):
        if len(old) == len(new) == 1:  # LangChain's list of prompts
            before, value = _without_shared_items(old[0], new[0])
            if value is not new[0]:
                return [before], [value]
        elif (cut := shared_length(old, new) - _CONTEXT_ITEMS) > 0:
            return old[cut:], new[cut:]
    return old, new


def _without_shared_keys(
    old: Attributes, new: Attributes, keys: Iterable[str]
) -> tuple[Attributes, Attributes]:
    """For messages that are spread over indexed keys."""
    prefixes = {key.removesuffix(".N") for key in keys if key.endswith(".N")}
    prefixes.update(prefix for prefix, index in map(_prefix_and_index, keys) if index > 0)
    if not prefixes:
        return old, new
    cuts: dict[str, int] = {}
    changed = [key for key, value in old.items() if new.get(key) != value]
    for prefix, index in map(_prefix_and_index, [*changed, *(new.keys() - old.keys())]):
        if prefix in prefixes:
            cuts[prefix] = min(cuts.get(prefix, index), index - _CONTEXT_ITEMS)

    def rest(attributes: Attributes) -> Attributes:
        places = zip(attributes, map(_prefix_and_index, attributes), strict=True)
        return {key: attributes[key] for key, (of, index) in places if index >= cuts.get(of, 0)}

    return rest(old), rest(new)


@lru_cache(maxsize=65536)
def _prefix_and_index(key: str) -> tuple[str, int]:
    match = _INDEXED_KEY.match(key)
    return (match[1], int(match[2])) if match else ("", 0)
