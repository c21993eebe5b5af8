"""Change values in a YAML file, and leave every other line as it is.

ruamel.yaml keeps comments too, but writes the whole file anew in one style. Changing one key of a
66-line case rewrote 35 other lines where lists were not indented, and 50 where the indent was four
spaces. It also respells `True` and `null`, and joins folded text.
"""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any, TypeGuard

import msgspec
import yaml

from spanpin.yaml_files import YamlError, dump, dump_inline, parse

_COMMENT = re.compile("#.*")
_END_OF_DOCUMENT = "..."
_INLINE_WIDTH = 120
_SHORT = 40


def edited(text: str, before: object, after: object) -> str:
    """Rewrite the keys whose values differ between `before`, which `text` holds, and `after`."""
    root = yaml.compose(text, yaml.CSafeLoader)
    if not _is_block_mapping(root):
        return dump(after)
    lines = text.replace("\r\n", "\n").removesuffix("\n").split("\n")
    _edit_mapping(lines, root, msgspec.to_builtins(before), msgspec.to_builtins(after), len(lines))
    return "".join(f"{line}\n" for line in lines)


def compacted(text: str, block_levels: dict[str, int]) -> str:
    """Put each small mapping and list on one line, unless it has a comment or lines of text.

    Only below these top-level keys, and there only so many levels down or further.
    """
    root = yaml.compose(text, yaml.CSafeLoader)
    tokens = yaml.scan(text, yaml.CSafeLoader)
    if not _is_block_mapping(root) or any(isinstance(each, yaml.AnchorToken) for each in tokens):
        return text
    data, commented = parse(text, ""), {line - 1 for line, _ in comments(text)}

    def inlined(
        key: yaml.Node | None, node: yaml.Node, value: Any, levels: int
    ) -> Iterator[tuple[int, int, str]]:
        """The stretches of the text to replace, in order."""
        if not isinstance(node, yaml.CollectionNode) or node.flow_style:
            return
        start, end = key.end_mark if key else node.start_mark, _last_node(node).end_mark
        if levels <= 0 and commented.isdisjoint(range(start.line, end.line + 1)):
            line = f"{': ' if key else ''}{dump_inline(value)}"
            if start.column + len(line) <= _INLINE_WIDTH and not _has_block_text(node):
                yield start.index, end.index, line
                return
            if key and _is_list_of_short_values(node):
                indent = " " * key.start_mark.column
                yield start.index, end.index, f": {_filled_list(value, indent)}"
                return
        values = value.values() if isinstance(value, dict) else value
        for (inner_key, inner), inner_value in zip(_entries(node), values, strict=False):
            yield from inlined(inner_key, inner, inner_value, levels - 1)

    compact = text
    for key, node in reversed(root.value):
        if key.value in block_levels:
            stretches = list(inlined(key, node, data[key.value], block_levels[key.value]))
            for start, end, line in reversed(stretches):
                compact = compact[:start] + line + compact[end:]
    try:
        return compact if parse(compact, "") == data else text
    except YamlError:  # hand-written syntax, such as `? key`
        return text


def _is_list_of_short_values(node: yaml.Node) -> bool:
    return isinstance(node, yaml.SequenceNode) and all(
        isinstance(item, yaml.ScalarNode) and "\n" not in item.value and len(item.value) <= _SHORT
        for item in node.value
    )


def _filled_list(values: list[Any], indent: str) -> str:
    """In flow style, with as many values on a line as fit."""
    lines: list[str] = []
    for item in map(dump_inline, values):
        if not lines or len(lines[-1]) + len(f" {item},") > _INLINE_WIDTH:
            lines.append(f"{indent} ")
        lines[-1] += f" {item},"
    return "[\n" + "\n".join(lines).removesuffix(",") + "]"


def _entries(node: yaml.Node) -> list[tuple[yaml.Node | None, yaml.Node]]:
    """A mapping's values with their keys, or a list's items."""
    if isinstance(node, yaml.SequenceNode):
        return [(None, item) for item in node.value]
    return list(node.value) if isinstance(node, yaml.MappingNode) else []


def _last_node(node: yaml.Node) -> yaml.Node:
    """A block collection has no end of its own."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = _entries(node)[-1][1]
    return node


def _has_block_text(node: yaml.Node) -> bool:
    if isinstance(node, yaml.ScalarNode):
        return node.style in ("|", ">")
    return any(_has_block_text(inner) for _, inner in _entries(node))


def comments(text: str) -> list[tuple[int, str]]:
    """Each comment with its line number. A `#` inside a value is not a comment."""
    if "#" not in text:
        return []
    found: list[tuple[int, str]] = []
    position = 0
    token: Any
    for token in yaml.scan(text, yaml.CSafeLoader):
        for comment in _COMMENT.finditer(text, position, token.start_mark.index):
            line = text.count("\n", 0, comment.start()) + 1
            found.append((line, comment[0]))
        position = max(position, token.end_mark.index)
    return found


def _edit_mapping(
    lines: list[str], node: yaml.MappingNode, old: dict[str, Any], new: dict[str, Any], end: int
) -> None:
    """Edit, in place, the mapping that ends before `lines[end]`."""
    indent = " " * node.value[0][0].start_mark.column
    added_after = _added_keys([key.value for key, _ in node.value], old, new)
    # Last key first, so that the line numbers of earlier keys stay true.
    for key_node, value_node in reversed(node.value):
        key, start = key_node.value, key_node.start_mark.line
        end_of_value = max(start + 1, _end_of_block_text(value_node))
        while end > end_of_value and _is_between_entries(lines[end - 1], indent):
            end -= 1
        lines[end:end] = _entry_lines(new, added_after[key], indent)
        if _changed(key, old, new):
            value = new.get(key)
            if value and isinstance(value, dict) and _is_block_mapping(value_node):
                _edit_mapping(lines, value_node, old.get(key) or {}, value, end)
            elif value and _holds_mappings(value) and _is_list_of_mappings(value_node, lines):
                _edit_list(lines, value_node, old[key], value, end)
            else:
                kept = _comment_lines(lines[start:end], indent)
                lines[start:end] = kept + _entry_lines(new, [key], indent)
        end = start


def _edit_list(
    lines: list[str], node: yaml.SequenceNode, old: list[Any], new: list[Any], end: int
) -> None:
    """Rewrite only the items that differ, so that a comment stays beside its item."""
    starts = [*(item.start_mark.line for item in node.value), end]
    indent = " " * lines[starts[0]].index("-")
    matcher = SequenceMatcher(None, [*map(repr, old)], [*map(repr, new)], autojunk=False)
    for change, first, last, new_first, new_last in reversed(matcher.get_opcodes()):
        if change != "equal":
            start, stop = starts[first], starts[last]
            while stop > start and lines[stop - 1][: len(indent) + 1].lstrip() == "#":
                stop -= 1  # it introduces the next item
            kept = _comment_lines(lines[start:stop], indent)
            lines[start:stop] = kept + _dumped_lines(new[new_first:new_last], indent)


def _comment_lines(lines: list[str], indent: str) -> list[str]:
    return [indent + comment for _, comment in comments("\n".join(lines))]


def _added_keys(
    present: list[str], old: dict[str, Any], new: dict[str, Any]
) -> dict[str, list[str]]:
    """For each key in the file, the new keys to write after it, following the order of `new`."""
    added_after: dict[str, list[str]] = {key: [] for key in present}
    anchor = 0
    for key in new:
        if key in present:
            anchor = max(anchor, present.index(key))
        elif _changed(key, old, new):
            added_after[present[anchor]].append(key)
    return added_after


def _changed(key: str, old: dict[str, Any], new: dict[str, Any]) -> bool:
    return (key in old) != (key in new) or old.get(key) != new.get(key)


def _entry_lines(mapping: dict[str, Any], keys: list[str], indent: str) -> list[str]:
    """The YAML for those of the keys that the mapping has."""
    return _dumped_lines({key: mapping[key] for key in keys if key in mapping}, indent)


def _dumped_lines(entries: dict[str, Any] | list[Any], indent: str) -> list[str]:
    if not entries:
        return []
    # PyYAML ends the document after a text with trailing blank lines, but more may follow here.
    lines = dump(entries).removesuffix("\n").removesuffix(f"\n{_END_OF_DOCUMENT}").split("\n")
    return [indent + line if line else "" for line in lines]


def _is_block_mapping(node: yaml.Node | None) -> TypeGuard[yaml.MappingNode]:
    return isinstance(node, yaml.MappingNode) and not node.flow_style


def _holds_mappings(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _is_list_of_mappings(node: yaml.Node, lines: list[str]) -> TypeGuard[yaml.SequenceNode]:
    """Whether it is a block list, each of whose mappings starts on the line of its dash."""
    return (
        isinstance(node, yaml.SequenceNode)
        and not node.flow_style
        and all(isinstance(item, yaml.MappingNode) for item in node.value)
        and all(re.match(" *- ", lines[item.start_mark.line]) for item in node.value)
    )


def _is_between_entries(line: str, indent: str) -> bool:
    """Whether a line is blank or a comment, and not indented enough to be part of a value."""
    return line == _END_OF_DOCUMENT or bool(re.fullmatch(rf" {{0,{len(indent)}}}(#.*)?", line))


def _end_of_block_text(node: yaml.Node) -> int:
    """The line after a value that ends in a block text with blank lines of its own, else 0."""
    node = _last_node(node)
    is_block_text = isinstance(node, yaml.ScalarNode) and node.style == "|"
    keeps_blank_lines = is_block_text and (node.value == "\n" or node.value.endswith("\n\n"))
    return node.end_mark.line if keeps_blank_lines else 0
