"""YAML that people edit: read into typed structs with the line of any fault, written to be read."""

import re
from collections.abc import Hashable
from typing import Any, TypeVar

import msgspec
import yaml

from spanpin.errors import SpanpinError

T = TypeVar("T")

_PLAIN_TEXT_TAGS = ("tag:yaml.org,2002:timestamp", "tag:yaml.org,2002:value")
_FLOW_WIDTH = 80
_COMMENT = re.compile("#.*")


class YamlError(SpanpinError):
    def __init__(self, source: str, line: int, problem: str) -> None:
        super().__init__(f"{source}:{line}: {problem}")
        self.line, self.problem = line, problem


class _Loader(yaml.CSafeLoader):
    """Keeps dates as text, and refuses a repeated key, which would silently drop the first."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f"`{key.value}` is given twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


for _tag in _PLAIN_TEXT_TAGS:
    _Loader.add_constructor(_tag, lambda _, node: node.value)


def parse(text: str, source: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise YamlError(source, line, str(error.problem)) from None
    except (yaml.YAMLError, ValueError) as error:
        raise YamlError(source, 1, str(error).splitlines()[0]) from None


def load(text: str, source: str, kind: type[T], *, version: int) -> T:
    """Read a file whose format this release knows up to `version`."""
    data = parse(text, source) or {}
    if isinstance(data, dict) and isinstance(found := data.get("version"), int) and found > version:
        problem = f"format version {found} is newer than this release reads; upgrade spanpin"
        raise YamlError(source, line_of(text, "version"), problem)
    try:
        return msgspec.convert(data, kind)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$")
        path = re.findall(r"[^.\[\]`]+", place) + re.findall(r"unknown field `(.+)`", problem)
        where = f" (in {place.strip('.`')})" if place else ""
        raise YamlError(source, line_of(text, *path), problem + where) from None


def line_of(text: str, *path: str) -> int:
    """The line of a nested key, or of its nearest ancestor that exists."""
    node, line = yaml.compose(text, _Loader), 0
    for part in path:
        if isinstance(node, yaml.MappingNode):
            pairs = [pair for pair in node.value if pair[0].value == part]
        elif isinstance(node, yaml.SequenceNode) and part.isdigit():
            pairs = [(item, item) for item in node.value[int(part) :]]
        else:
            pairs = []
        if not pairs:
            break
        line, node = pairs[0][0].start_mark.line, pairs[0][1]
    return line + 1


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def represent_str(self, data: str) -> yaml.ScalarNode:
        # YAML reads these three as line breaks unless they are escaped.
        style = '"' if re.search("[\x85\u2028\u2029]", data) else "|" if "\n" in data else None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)

    def represent_list(self, data: Any) -> yaml.SequenceNode:
        words = all(isinstance(item, str) and not re.search(r"[\s:]", item) for item in data)
        flow = words and sum(map(len, data)) < _FLOW_WIDTH
        return self.represent_sequence("tag:yaml.org,2002:seq", data, flow_style=flow)


_Dumper.add_representer(str, _Dumper.represent_str)
_Dumper.add_representer(list, _Dumper.represent_list)
_Dumper.add_representer(tuple, _Dumper.represent_list)


def dump(value: object) -> str:
    """Keys in their declared order, block scalars, umlauts as they are, and no folded lines."""
    data = msgspec.to_builtins(value)
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**30)


def edited(text: str, before: object, after: object) -> str:
    """Rewrite only the keys whose values changed, so that comments and layout survive."""
    old, new = msgspec.to_builtins(before), msgspec.to_builtins(after)
    lines = (text.replace("\r\n", "\n").removesuffix("\n") + "\n").split("\n")
    root = yaml.compose(text, _Loader)
    if not isinstance(root, yaml.MappingNode) or root.flow_style:
        return dump(after)
    _splice(lines, root, old, new, end=len(lines) - 1)
    return "\n".join(lines)


def _splice(
    lines: list[str], node: yaml.MappingNode, old: dict[str, Any], new: dict[str, Any], end: int
) -> None:
    """From the last key to the first, so that the marks of earlier keys stay true."""
    indent = " " * node.value[0][0].start_mark.column
    order, present = list(new), {key.value for key, _ in node.value}
    missing = [key for key in order if key not in present and new[key] != old.get(key)]

    def block(keys: list[str]) -> list[str]:
        spelled = dump({key: new[key] for key in keys}).split("\n")[:-1] if keys else []
        return [line and indent + line for line in spelled]

    for key_node, value in reversed(node.value):
        key, start = key_node.value, key_node.start_mark.line
        while end > start + 1 and re.fullmatch(rf" {{0,{len(indent)}}}(#.*)?", lines[end - 1]):
            end -= 1
        is_first = key_node is node.value[0][0]
        later = [
            k for k in missing if is_first or (key in new and order.index(k) > order.index(key))
        ]
        missing = [k for k in missing if k not in later]
        lines[end:end] = block(later)
        if old.get(key) != new.get(key):
            is_block = isinstance(value, yaml.MappingNode) and not value.flow_style
            if is_block and new.get(key) and isinstance(new[key], dict):
                _splice(lines, value, old.get(key, {}), new[key], end)
            else:
                remarks = [
                    f"{indent}{remark}" for _, remark in comments("\n".join(lines[start:end]))
                ]
                lines[start:end] = remarks + block([key] if key in new else [])
        end = start


def comments(text: str) -> list[tuple[int, str]]:
    """Each comment with its line: whatever starts with `#` outside a value."""
    if "#" not in text:
        return []
    found: list[tuple[int, str]] = []
    position = 0
    token: Any
    for token in yaml.scan(text, _Loader):
        for remark in _COMMENT.finditer(text, position, token.start_mark.index):
            found += [(text.count("\n", 0, remark.start()) + 1, remark[0])]
        position = max(position, token.end_mark.index)
    return found
