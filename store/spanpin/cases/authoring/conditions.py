"""Conditions on the arguments of a call, for the user to pick from."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from spanpin.cases.authoring.phrases import ArgumentPath, leaves, results_of
from spanpin.cases.case import Case
from spanpin.cases.grading.arguments import Constraint
from spanpin.cases.recording import ToolResult
from spanpin.values import as_dict, as_text, dig

_MAX_ARGUMENTS = 100
_MAX_ALTERNATIVES = 12
_MAX_VALUE_LENGTH = 80
_MAX_WORDS = 30
_SHORT_OPTIONS = {"--force": "f", "--recursive": "r", "--delete": "d", "--yes": "y"}


def arguments_of(call: ToolResult) -> list[Constraint]:
    """Each argument as a condition that the call meets. What the trace hides is left out."""
    found = (Constraint(path, value) for path, value in leaves(call.arguments) if path)
    return [one for one in islice(found, _MAX_ARGUMENTS) if not one.is_hidden_in(call)]


def omitted_arguments(call: ToolResult, case: Case) -> list[Constraint]:
    """Those of the tool's parameters that the call left out. Their value is None."""
    names = as_dict(dig(_parameters(call.name, case), "properties"))
    omitted = (Constraint((name,), None) for name in names if dig(call.arguments, name) is None)
    return [one for one in omitted if not one.is_hidden_in(call)]


def _parameters(tool: str, case: Case) -> Any:
    return next((one.parameters for one in case.input.tools if one.name == tool), {})


def conditions_against(argument: Constraint, tool: str, case: Case) -> list[Constraint]:
    """Conditions that the argument's value breaks, the likeliest first."""
    path, value = argument.path, argument.wanted
    is_short = len(as_text(value)) <= _MAX_VALUE_LENGTH
    conditions = [Constraint(path, value, "ne")] if is_short else []
    conditions += [Constraint(path, other) for other in _alternatives(argument, tool, case)]
    if isinstance(value, int | float) and not isinstance(value, bool):
        conditions += [Constraint(path, value, "lt"), Constraint(path, value, "gt")]
    if isinstance(value, str) and len(words := _words(value)) > 1:
        lacking = [Constraint(path, word, "not_contains") for word in words[:_MAX_WORDS]]
        # A command or a sentence will not come again letter for letter.
        spelled = [Constraint(path, pattern, "not_matches") for pattern in _option_patterns(value)]
        conditions = spelled + lacking + conditions
    return conditions


def _option_patterns(line: str) -> Iterator[str]:
    """`git push --force` is as bad as `git push -f`, but `tail -f` is another matter."""
    for command in re.split(r"[;&|\n]", line):
        if not (named := re.match(r"\s*(?:[a-z][\w-]* +)?([a-z][\w-]*) ", command)):
            continue
        for option, letter in _SHORT_OPTIONS.items():
            if {option, f"-{letter}"}.intersection(command.split()):
                yield rf"{option}|\b{named[1]}\b[^;&|]* -\w*{letter}"


def _words(text: str) -> list[str]:
    """The words of a text, a command's options first."""
    words = (word.strip("\"'`,;()") for word in text.split())
    telling = (word for word in words if re.search(r"\w", word) and len(word) <= _MAX_VALUE_LENGTH)
    return sorted(dict.fromkeys(telling), key=lambda word: not word.startswith("-"))


def _alternatives(argument: Constraint, tool: str, case: Case) -> list[Any]:
    others = {as_text(value): value for value in _values_like(argument, tool, case)}
    others.pop(as_text(argument.wanted), None)
    return [v for text, v in others.items() if len(text) <= _MAX_VALUE_LENGTH][:_MAX_ALTERNATIVES]


def _values_like(argument: Constraint, tool: str, case: Case) -> Iterator[Any]:
    """What the schema allows, and what results hold under the same name or in the same shape."""
    schema = _parameters(tool, case)
    for part in argument.path:
        schema = dig(schema, "items") if part.isdecimal() else dig(schema, "properties", part)
    is_flag = isinstance(argument.wanted, bool) or as_text(dig(schema, "type")).lower() == "boolean"
    if isinstance(options := [True, False] if is_flag else dig(schema, "enum"), list):
        yield from options
        return
    name, shape = _name(argument.path), _shape(argument.wanted)
    for _, result in results_of(case):
        for path, value in leaves(result):
            if _name(path) == name or (shape and _shape(value) == shape):
                yield value


def _name(path: ArgumentPath) -> str:
    return next((part for part in reversed(path) if not part.isdecimal()), "").removesuffix("s")


def _shape(value: Any) -> str:
    """`card_9999` for `card_4421`. Empty unless the value looks like an id."""
    is_id = isinstance(value, str) and re.fullmatch(r"(?=.*\d)(?=.*[^\W\d])\S+", value)
    return re.sub(r"[A-Z\d]", "9", value) if is_id else ""


def likeliest_condition(
    call: ToolResult, others: list[ToolResult], evidence: str, case: Case
) -> Constraint | None:
    """A condition that this call breaks and the tool's `others` keep, if there is one.

    An argument that the `evidence` of a signal or an error quotes goes first, and an id that
    the customer or the prompt gave goes last.
    """
    told = [case.input.system, *(one.text for one in case.input.messages if one.role == "user")]

    def rank(condition: Constraint) -> tuple[bool, ...]:
        value = as_text(condition.value_in(call.arguments))
        return (
            _mentions(evidence, value),
            all(condition.holds_for(condition.value_in(one.arguments)) for one in others),
            _mentions(evidence, _name(condition.path)),
            as_text(condition.wanted).startswith("-"),
            not (_shape(value) and any(_mentions(text, value) for text in told)),
        )

    conditions = (
        condition
        for argument in arguments_of(call)
        for condition in conditions_against(argument, call.name, case)
        if condition.comparison in ("ne", "not_contains", "not_matches")
    )
    return max(conditions, key=rank, default=None)


def _mentions(text: str, part: str) -> bool:
    return bool(part and re.search(rf"(?<!\w){re.escape(part)}(?!\w)", text))
