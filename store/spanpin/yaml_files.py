"""Read hand-edited YAML into typed structs, with the line of any error, and write it legibly."""

import re
from collections.abc import Hashable
from typing import Any, TypeVar

import msgspec
import yaml
from yaml.emitter import ScalarAnalysis

from spanpin.errors import SpanpinError
from spanpin.text import visible

T = TypeVar("T")

_PLAIN_TEXT_TAGS = ("tag:yaml.org,2002:timestamp", "tag:yaml.org,2002:value")
_WORDS = re.compile(r"[A-Za-z0-9]+(?: [A-Za-z0-9]+)*+")
_FLOW_WIDTH = 80
_NO_FOLDING = 2**30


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
    found = data.get("version") if isinstance(data, dict) else None
    if isinstance(found, int) and found > version:
        problem = f"format version {found} is newer than this release reads; upgrade spanpin"
        raise YamlError(source, line_of(text, "version"), problem)
    try:
        return msgspec.convert(data, kind)
    except msgspec.ValidationError as error:
        # The message reads like: Object contains unknown field `ownr` - at `$.suite`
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

    # PyYAML goes through each text twice, character by character, which takes a second a megabyte.

    def analyze_scalar(self, scalar: str) -> ScalarAnalysis:
        """Plain words have no bearing on how a text must be quoted."""
        analysis: ScalarAnalysis = super().analyze_scalar(_WORDS.sub("a", scalar))
        analysis.scalar = scalar
        return analysis

    def write_plain(self, text: str, split: bool = True) -> None:
        """No line is folded, so all but the start goes out as it is."""
        super().write_plain(text[:1], split)
        self.stream.write(text[1:])
        self.column += len(text[1:])

    def represent_str(self, data: str) -> yaml.ScalarNode:
        if visible(data) != data:
            style = '"'  # the one style that has escapes
        elif "\n" in data:
            style = "|"
        else:
            style = None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)

    def represent_list(self, data: Any) -> yaml.SequenceNode:
        """A short list of single words goes on one line."""
        words = all(isinstance(item, str) and not re.search(r"[\s:]", item) for item in data)
        flow = words and sum(map(len, data)) < _FLOW_WIDTH
        return self.represent_sequence("tag:yaml.org,2002:seq", data, flow_style=flow)


_Dumper.add_representer(str, _Dumper.represent_str)
_Dumper.add_representer(list, _Dumper.represent_list)
_Dumper.add_representer(tuple, _Dumper.represent_list)


def dump(value: object) -> str:
    """Keys in their declared order, block scalars, umlauts as they are, and no folded lines."""
    return _dumped(msgspec.to_builtins(value))


def dump_inline(value: object) -> str:
    """On one line, as in `{a: 1, b: [2, 3]}`."""
    # All that is inside a flow mapping is written in flow style too.
    return _dumped({"a": value}, flow=True).removeprefix("{a: ").removesuffix("}\n")


def _dumped(data: object, *, flow: bool = False) -> str:
    text = yaml.dump(
        data,
        Dumper=_Dumper,
        default_flow_style=flow,
        sort_keys=False,
        allow_unicode=True,
        width=_NO_FOLDING,
    )
    return visible(text, lambda code: f"\\u{code:04x}")  # PyYAML leaves direction overrides raw
